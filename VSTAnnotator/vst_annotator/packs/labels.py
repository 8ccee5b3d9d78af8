"""From readers' labels to a term and its targets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import parse_number, spelling_key
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.examples import Example
from vst_annotator.packs.vocabulary import Scale, Scope, Term, Value
from vst_annotator.packs.vocabulary_file import default_label, value_spellings

LEAST_PATIENTS = 5  # With a value, and without it: one for each fold.
MOST_VALUES = 200
_MISSING_CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)


def term_of(name: str, examples: Sequence[Example], listed: Term | None, ordinal: bool) -> Term:
    """The vocabulary's term or, where there is none, the one that the labels show."""
    if listed is not None:
        if ordinal and listed.scale is Scale.MULTIPLE:
            raise InputError(f'"{name}" is multiple-choice in the vocabulary, so it cannot be ordinal.')
        return replace(listed, scale=Scale.ORDINAL if ordinal else listed.scale, scope=Scope.LESION)
    cells = [example.labels.get(name, ()) for example in examples]
    names = sorted({spelling_key(value): value for cell in cells for value in cell}.values())
    numbers = {value: number for value in names if (number := parse_number(value)) is not None}
    if len(numbers) == len(names):
        names.sort(key=numbers.__getitem__)
    elif ordinal:
        word = next(value for value in names if value not in numbers)
        raise InputError(
            f'"{name}" is ordinal, but "{word}" is not a number. List its values in order in a `vocabulary`.'
        )
    _refuse_strays(name, examples, numbers)
    several = any(len(cell) > 1 for cell in cells)
    scale = Scale.ORDINAL if ordinal else Scale.MULTIPLE if several else Scale.NOMINAL
    return Term(name, default_label(name), scale, tuple(map(Value, names)))


def _refuse_strays(name: str, examples: Sequence[Example], numbers: Mapping[str, float]) -> None:
    """Without a vocabulary, an abbreviation, a doubt or a code for "missing" would become a class."""
    counts = Counter(value for example in examples for value in example.labels.get(name, ()))
    if len(counts) > MOST_VALUES:
        return
    for value in counts:
        if doubt := _doubt(value, counts, numbers):
            origin = next(one.origin for one in examples if value in one.labels.get(name, ()))
            raise InputError(
                f'{origin}: "{value}" under "{name}" {doubt}. Correct or empty the cell, or list the '
                "term's values in a `vocabulary`."
            )


def _doubt(value: str, counts: Mapping[str, int], numbers: Mapping[str, float]) -> str:
    others = [number for other, number in numbers.items() if other != value]
    may_be_code = numbers.get(value) in _MISSING_CODES and len(others) >= 2
    if may_be_code and not min(others) - 1 <= numbers[value] <= 2 * max(others):
        return "looks like a code for a missing value"
    key = spelling_key(value)
    for other in (other for other in counts if other != value):
        is_initial = len(key) == 1 and key.isalpha() and spelling_key(other).startswith(key)
        if is_initial and counts[value] < LEAST_PATIENTS <= counts[other]:
            return f'may stand for "{other}"'
        if key.strip("?() ") == spelling_key(other) and "?" in key:
            return f'is a doubtful "{other}"'
    return ""


def targets_of(
    term: Term, name: str, examples: Sequence[Example], all_values: bool = False
) -> tuple[list[Example], Targets]:
    """One example of each labelled lesion, and what its readers said, over the values that occur or all."""
    columns = {key: term.value_names.index(value) for key, value in value_spellings(term).items()}
    lesions: dict[str, Example] = {}
    readings: dict[str, dict[object, list[int]]] = {}
    for number, example in enumerate(examples):
        if labels := example.labels.get(name):
            lesions.setdefault(example.lesion, example)
            said = sorted({_column(term, columns, example, label) for label in labels})
            if len(said) > 1 and term.scale is not Scale.MULTIPLE:
                raise InputError(f'{example.origin}: "{name}" takes one value, not "{"|".join(labels)}".')
            if readings.setdefault(example.lesion, {}).setdefault(example.reader or number, said) != said:
                raise InputError(
                    f'{example.origin}: {example.reader} already gave this lesion another "{name}".'
                )
    keys = sorted(lesions, key=lambda key: (lesions[key].patient, key))  # The order of rows changes nothing.
    counts = np.zeros((len(keys), len(term.values)))
    for row, key in zip(counts, keys, strict=True):
        for said in readings[key].values():
            row[said] += 1
    seen, readers = counts.any(axis=0) | all_values, np.array([len(readings[key]) for key in keys], float)
    targets = Targets(
        values=tuple(term.value_names[column] for column in np.flatnonzero(seen)),
        shares=counts[:, seen] / readers[:, None],
        readers=readers,
        patients=np.unique([lesions[key].patient for key in keys], return_inverse=True)[1],
        grades=_grades(term)[seen] if term.scale is Scale.ORDINAL else None,
        multiple=term.scale is Scale.MULTIPLE,
    )
    return [lesions[key] for key in keys], targets


def why_unlearnable(targets: Targets) -> str:
    """Empty if some value, or some cut between grades, has enough patients on both sides."""
    if not len(targets):
        return "Left out, as no lesion is labelled."
    if targets.tied.all():
        return "Left out, as the readers are evenly split on every lesion."
    targets = targets[~targets.tied]
    sides = targets.consensus if targets.grades is None else targets.consensus.cumsum(axis=1) > 0
    if np.minimum(_patients(targets, sides), _patients(targets, ~sides)).max() >= LEAST_PATIENTS:
        return ""
    pairs = zip(targets.values, _patients(targets, targets.consensus), strict=True)
    counts = ", ".join(f"{value}: {count}" for value, count in list(pairs)[:8])
    return (
        f"Left out: too few examples. It takes {LEAST_PATIENTS} patients with a value and {LEAST_PATIENTS} "
        f"without it. Patients by value: {counts}."
    )


def rare_values(term: Term, targets: Targets) -> dict[str, int]:
    """The values that too few patients had for a model to know them, with that number."""
    counts = dict(zip(targets.values, _patients(targets, targets.shares > 0).tolist(), strict=True))
    return {name: counts.get(name, 0) for name in term.value_names if counts.get(name, 0) < LEAST_PATIENTS}


def _patients(targets: Targets, sides: np.ndarray) -> np.ndarray:
    return np.array([np.unique(targets.patients[side]).size for side in sides.T])


def _column(term: Term, columns: dict[str, int], example: Example, label: str) -> int:
    if spelling_key(label) not in columns:
        choices = ", ".join(value.key or value.name for value in term.values)
        raise InputError(
            f'{example.origin}: "{label}" is not a value of "{term.name}". Its values are: {choices}.'
        )
    return columns[spelling_key(label)]


def _grades(term: Term) -> np.ndarray:
    """The values' own numbers if they rise; else 1, 2, 3..."""
    numbers = np.array([parse_number(value.key or value.name) for value in term.values], float)
    rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if rising else np.arange(1.0, len(term.values) + 1)
