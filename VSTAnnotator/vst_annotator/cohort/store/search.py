"""Understanding a search in plain words, such as "hypodense, segment VII, over 20 mm, confirmed"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from vst_annotator.cohort.store.phrases import ValueChoice, choose, is_known, number_term
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import may_be_thousands
from vst_annotator.packs.vocabulary import Scale, Term

_OPERATORS = {
    ">=": ("at least", ">=", "≥"),
    "<=": ("at most", "up to", "<=", "≤"),
    ">": ("over", "above", "more than", "larger than", ">"),
    "<": ("under", "below", "less than", "smaller than", "<"),
}
_OPERATOR_OF = {words: operator for operator, spellings in _OPERATORS.items() for words in spellings}
_NUMBER = r"[-−]?\d{1,9}(?:[.,]\d{1,9})?"
_QUANTITY, _UNIT = r"(?P<quantity>.*?) ?", r" ?(?P<unit>\S*)"
_BOUND = re.compile(
    rf"{_QUANTITY}(?P<operator>{'|'.join(_OPERATOR_OF)}) ?(?P<number>{_NUMBER}){_UNIT}", re.IGNORECASE
)
_RANGE = re.compile(
    rf"{_QUANTITY}(?:between |from )?(?P<low>{_NUMBER}) (?:and|to) (?P<high>{_NUMBER}){_UNIT}", re.IGNORECASE
)
_SEPARATOR = re.compile(r";|(?<!\d),|,(?!\d)")  # A comma between digits is a decimal comma.
_MEASURES = {"mm": "long_axis_mm", "ml": "volume_ml", "hu": "mean_hu"}
# What may stand before a bound, and the units that it takes.
_MEASURE_NAMES = {
    "": ("mm", "ml", "hu"),
    "size": ("mm", "ml"),
    "long axis": ("mm",),
    "volume": ("ml",),
    "mean": ("hu",),
}
_CONFIRMED = re.compile(r"(confirmed|reviewed)( by (a |any )?readers?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    quantity: Term | str  # A term that is a number, or a measurement's column in the lesion table.
    operator: str
    number: float

    def __str__(self) -> str:
        quantity = self.quantity.label if isinstance(self.quantity, Term) else self.quantity
        return f"{quantity} {self.operator} {self.number:g}"


@dataclass
class Search:
    """Conditions that a lesion must all meet."""

    choices: list[ValueChoice] = field(default_factory=list)
    bounds: list[Bound] = field(default_factory=list)
    case_ids: list[str] = field(default_factory=list)  # Any of them.
    confirmed: bool = False
    signed: bool = False

    def __str__(self) -> str:
        """How the words were understood."""
        parts = [f"{choice.term.label}: {' or '.join(choice.values)}" for choice in self.choices]
        parts += map(str, self.bounds)
        parts += [f"case {' or '.join(self.case_ids)}"] if self.case_ids else []
        parts += ["confirmed by a reader"] if self.confirmed else []
        parts += ["in a signed report"] if self.signed else []
        return "; ".join(parts) or "every lesion"


def parse_search(text: str, vocabularies: Iterable[Mapping[str, Term]]) -> Search:
    terms = [term for vocabulary in vocabularies for term in vocabulary.values()]
    search = Search()
    for part in _SEPARATOR.split(text):
        if phrase := " ".join(part.split()):
            _add(search, phrase, terms)
    return search


def _add(search: Search, phrase: str, terms: list[Term]) -> None:
    """A value's own name comes before any grammar, as it may hold "over", "and" or "not"."""
    if _CONFIRMED.fullmatch(phrase):
        search.confirmed = True
    elif phrase.casefold() == "signed":
        search.signed = True
    elif is_known(phrase, terms):
        search.choices.append(choose(phrase, terms))
    elif phrase.casefold().startswith("case "):
        search.case_ids.append(phrase[len("case ") :])
    elif found := _BOUND.fullmatch(phrase):
        search.bounds.append(_bound(found, _OPERATOR_OF[found["operator"].lower()], found["number"], terms))
    elif found := _RANGE.fullmatch(phrase):
        search.bounds.append(_bound(found, ">=", found["low"], terms))
        search.bounds.append(_bound(found, "<=", found["high"], terms))
    elif len(parts := re.split(" and ", phrase, flags=re.IGNORECASE)) > 1:
        for part in parts:
            _add(search, part, terms)
    elif phrase.casefold().startswith("not "):
        search.choices.append(_others(_alternatives(phrase[len("not ") :], terms)))
    else:
        search.choices.append(_alternatives(phrase, terms))


def _alternatives(phrase: str, terms: list[Term]) -> ValueChoice:
    """As in "segment VI or VII", where the first value says which term the others belong to."""
    first, *others = re.split(" or ", phrase, flags=re.IGNORECASE)
    choice = choose(first, terms)
    same = [term for term in terms if term.name == choice.term.name]
    if wrong := [other for other in others if not is_known(other, same)]:
        raise InputError(
            f'"or" joins values of one term, and "{wrong[0]}" is not a value of {choice.term.name}.'
        )
    values = [*choice.values, *(value for other in others for value in choose(other, same).values)]
    return ValueChoice(choice.term, tuple(dict.fromkeys(values)))


def _others(choice: ValueChoice) -> ValueChoice:
    """A lesion whose term was not assessed is never "not X"."""
    if choice.term.scale is Scale.MULTIPLE:
        raise InputError(f'{choice.term.name} may have several values at once, so "not" needs SPARQL.')
    return ValueChoice(
        choice.term, tuple(name for name in choice.term.value_names if name not in choice.values)
    )


def _bound(found: re.Match[str], operator: str, digits: str, terms: list[Term]) -> Bound:
    name, unit = found["quantity"], found["unit"]
    if may_be_thousands(digits):
        meanings = " or ".join(digits.replace(",", mark) for mark in ("", "."))
        raise InputError(f"{digits} may be {meanings}. Write one of those.")
    number = float(digits.replace(",", ".").replace("−", "-"))
    if unit.lower() == "cm":
        number, unit = round(number * 10, 9), "mm"
    if name.casefold() in _MEASURE_NAMES:
        if unit.lower() not in _MEASURES:
            raise InputError(f"Give {digits} a unit: mm or cm (long axis), mL (volume) or HU (mean).")
        if unit.lower() not in _MEASURE_NAMES[name.casefold()]:
            raise InputError(f"The {name} is not in {unit}.")
        return Bound(_MEASURES[unit.lower()], operator, number)
    term = number_term(name, terms)
    if unit and unit.casefold() != term.unit.casefold():
        raise InputError(f"{term.label} is not in {unit}. Its unit is: {term.unit or 'none'}.")
    return Bound(term, operator, number)
