"""Checking what a reader enters."""

import math
from collections.abc import Sequence

from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Scale, Term

_MAGNITUDES = ("mm", "mL", "deg")  # Units of lengths, volumes and arcs.


def checked_values(term: Term, values: str | Sequence[str]) -> tuple[str, ...]:
    """The values in the vocabulary's order, or an error that says what the term allows."""
    given = [value.strip() for value in ([values] if isinstance(values, str) else values)]
    if not given or (len(given) > 1 and term.scale is not Scale.MULTIPLE):
        raise InputError(f"{term.label} takes {'one' if given else 'a'} value, not {len(given)}.")
    if term.scale is Scale.NUMBER:
        try:
            number = float(given[0])
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{term.label} takes a number such as 12.5, not {given[0]!r}.")
        if number < 0 and term.unit in _MAGNITUDES:
            raise InputError(f"{term.label} cannot be negative, as {given[0]} {term.unit} is.")
        return (f"{number:.15g}",)
    for value in given:
        if value not in term.value_names:
            raise InputError(f"{term.label} cannot be {value!r}. Choose from: {', '.join(term.value_names)}.")
    return tuple(value for value in term.value_names if value in given)
