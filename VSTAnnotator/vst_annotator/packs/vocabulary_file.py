"""A vocabulary as a CSV that a researcher can write: a row per value, and optionally one per term."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from statistics import mode
from typing import TypeVar

from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import (
    Record,
    column_key,
    parse_number,
    read_csv,
    spelling_key,
    tidy,
    write_csv,
)
from vst_annotator.packs.vocabulary import Code, Scale, Scope, Term, Translation, Value
from vst_annotator.registry import ONTOLOGIES

E = TypeVar("E", bound=StrEnum)
COLUMNS = ("term", "scale", "value", "meaning", "codes", "broader", "scope", "group", "unit", "normal")
MOST_ROWS = 20_000
_TRANSLATED = re.compile(r"meaning_([a-z]{2,3}(?:_[a-z]{2,4})?)")
_SCHEMES = ("RADLEX", "SCT", "DCM", *ONTOLOGIES)  # The exports know these, in any letter case.


def read_vocabulary(path: PathLike, *, as_stored: bool = False) -> dict[str, Term]:
    """A pack's own is read `as_stored`, since its models know the names letter for letter."""
    records = read_csv(path, ["term", "value"])
    if not as_stored:
        records = [Record(one.line, {key: tidy(cell) for key, cell in one.cells.items()}) for one in records]
        if not records:
            raise InputError(f"{path} has a header but no rows.")
    if len(records) > MOST_ROWS:
        raise InputError(f"{path} has {len(records):,} rows; the limit for a vocabulary is {MOST_ROWS:,}.")
    by_term = defaultdict(list)
    for record in records:
        by_term[column_key(record["term"])].append(record)
    try:
        terms = {term.name: term for term in (_term(rows, as_stored) for rows in by_term.values())}
        if len(terms) > 1 and not as_stored:
            _refuse_totals(by_term[column_key(records[-1]["term"])])
        return terms
    except InputError as error:
        raise InputError(f"{path}, {error}") from error


def write_vocabulary(path: PathLike, terms: Iterable[Term]) -> None:
    rows = [row for term in terms for row in _rows(term)]
    write_csv(path, list(dict.fromkeys([*COLUMNS, *(column for row in rows for column in row)])), rows)


def value_spellings(term: Term) -> dict[str, str]:
    """Each value's name, by the `spelling_key` of anything that a table may call it."""
    return {spelling_key(text): value.name for value in term.values for text in value.spellings}


def listed_values(names: Iterable[str], vocabulary: Mapping[str, Term]) -> dict[str, set[str]]:
    """For the reader of tables: the spellings of each named term's values, if the vocabulary has it."""
    known = {column_key(name): set(value_spellings(term)) for name, term in vocabulary.items()}
    return {name: known.get(column_key(name), set()) for name in names}


def _refuse_totals(last_term: list[Record]) -> None:
    """A row of totals under a word that the reader of tables does not know."""
    row, *others = last_term
    if not others and not row["scale"] and parse_number(row["value"]) is not None:
        raise _fault(row, f'"{row["term"]}" looks like a row of totals. Delete it, or give the term a scale')


def _term(records: list[Record], as_stored: bool) -> Term:
    name = mode(record["term"] for record in records)
    if not name:
        raise _fault(records[0], "the row names no term. Repeat the term on each of its rows")
    own = [record for record in records if not record["value"]]
    if len(own) > 1:
        raise _fault(own[1], f'"{name}" has a second row without a value')
    values = _values([record for record in records if record["value"]], as_stored)
    scale = _choice(records, "scale", Scale.NOMINAL)
    if bool(values) == (scale is Scale.NUMBER):
        raise _fault(records[0], f'"{name}" must either list its values or have the scale "number"')
    term = Term(
        name=name,
        label=(own[0]["meaning"] if own else "") or default_label(name),
        scale=scale,
        values=values,
        codes=_codes(own[0]) if own else (),
        scope=_choice(records, "scope", Scope.LESION),
        group=_agreed(records, "group"),
        unit=_agreed(records, "unit"),
        translations=_translations(own[0]) if own else (),
    )
    if not (normal := _agreed(records, "normal")):
        return term
    if spelling_key(normal) not in value_spellings(term):
        raise _fault(records[0], f'the normal value "{normal}" is not a value of "{name}"')
    return replace(term, normal=value_spellings(term)[spelling_key(normal)])


def default_label(name: str) -> str:
    return f"{name[0].upper()}{name[1:]}".replace("_", " ")


def _values(records: list[Record], as_stored: bool) -> tuple[Value, ...]:
    values = []
    taken: set[str] = set()
    for record in records:
        key, name = record["value"], record["meaning"] or record["value"]
        if "|" in key + name:
            raise _fault(record, f'the value "{name}" holds a |, which separates values in a table')
        translations = _translations(record)
        texts = (key, name, *(other.text for other in translations))
        spellings = set(map(str.casefold if as_stored else spelling_key, texts))
        if spellings & taken:
            raise _fault(record, f'"{min(spellings & taken)}" is already a value of "{record["term"]}"')
        taken |= spellings
        broader = tuple(_parts(record["broader"]))
        if any("=" not in implied for implied in broader):
            raise _fault(record, f'write broader as term=value, not "{record["broader"]}"')
        values.append(Value(name, _codes(record), broader, "" if key == name else key, translations))
    return tuple(values)


def _translations(record: Record) -> tuple[Translation, ...]:
    """From columns such as meaning_de."""
    cells = sorted(
        (column, text) for column, text in record.cells.items() if text and _TRANSLATED.fullmatch(column)
    )
    return tuple(Translation(column.partition("_")[2].replace("_", "-"), text) for column, text in cells)


def _codes(record: Record) -> tuple[Code, ...]:
    codes = []
    for text in _parts(record["codes"]):
        scheme, value, meaning = (part.strip() for part in [*text.split(":", 2), "", ""][:3])
        if not re.fullmatch(r"\w[\w. -]*", scheme) or not value:
            raise _fault(record, f'write a code as SCHEME:code:meaning, not "{text}"')
        codes.append(Code(scheme.upper() if scheme.upper() in _SCHEMES else scheme, value, meaning))
    return tuple(codes)


def _agreed(records: list[Record], column: str) -> str:
    """What a term's rows say in a column that one row is enough to fill."""
    filled = [record for record in records if record[column]]
    for record in filled:
        if spelling_key(record[column]) != spelling_key(filled[0][column]):
            raise _fault(record, f'the {column} is "{record[column]}" here, but "{filled[0][column]}" above')
    return filled[0][column] if filled else ""


def _choice(records: list[Record], column: str, default: E) -> E:
    text, kind = _agreed(records, column), type(default)
    try:
        return kind(text.lower() or default)
    except ValueError:
        raise _fault(records[0], f'the {column} "{text}" is none of: {", ".join(kind)}') from None


def _parts(cell: str) -> list[str]:
    return [part.strip() for part in cell.split("|") if part.strip()]


def _fault(record: Record, text: str) -> InputError:
    return InputError(f"line {record.line}: {text}.")


def _rows(term: Term) -> Iterator[dict[str, str]]:
    common = {"term": term.name, "scale": term.scale}
    details = {"scope": term.scope, "group": term.group, "unit": term.unit, "normal": term.normal}
    yield common | details | _translated(term) | {"meaning": term.label, "codes": _code_text(term.codes)}
    for value in term.values:
        names = {"value": value.key, "meaning": value.name} if value.key else {"value": value.name}
        names |= _translated(value)
        yield common | names | {"codes": _code_text(value.codes), "broader": "|".join(value.broader)}


def _translated(owner: Term | Value) -> dict[str, str]:
    return {column_key(f"meaning_{other.language}"): other.text for other in owner.translations}


def _code_text(codes: Iterable[Code]) -> str:
    return "|".join(":".join(filter(None, (code.scheme, code.value, code.meaning))) for code in codes)
