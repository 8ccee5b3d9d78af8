"""What each reader said of each lesion, from reports, a TABLE, or a TABLE beside the model's reports."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import are_one_lesion
from vst_annotator.case.matching import match_lesions
from vst_annotator.case.placement import place
from vst_annotator.errors import InputError
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.csv_files import (
    column_key,
    is_table_file,
    may_be_thousands,
    parse_number,
    spelling_key,
)
from vst_annotator.io.tables.table import Row, read_table
from vst_annotator.packs.examples import Example
from vst_annotator.packs.labels import term_of
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.packs.vocabulary_file import listed_values, value_spellings
from vst_annotator.reports.report import Answer, Report, Status
from vst_annotator.review.opinions import patients, read_reports, standing

MOST_VALUES_UNASKED = 20  # A table's column with more is taken for a term only if it is named.
Values = tuple[str, ...]


@dataclass(frozen=True)
class Rating:
    case_id: str
    lesion_id: str  # Of the first reader who outlined it; empty for a table's row or the whole case.
    patient: str
    reader: str
    values: tuple[str, ...]
    proposed: tuple[str, ...] | None = None  # Empty where the model abstained, None where it was not asked.
    blind: bool = True


Ratings = dict[Term, list[Rating]]


def read_ratings(
    sources: Sequence[Path],
    names: Sequence[str],
    ordinal: Sequence[str],
    vocabulary: Mapping[str, Term],
    renaming: Renaming = (),
) -> Ratings:
    """`names` chooses terms; without any, all are taken."""
    tables = tables_among(sources)
    reports = read_reports(path for path in sources if path not in tables)
    if len(tables) > 1:
        raise InputError("Give one TABLE, with a row for each reader of each case.")
    listed = {column_key(name): term for report in reports for name, term in report.terms.items()}
    listed |= {column_key(name): term for name, term in vocabulary.items()}
    graded = set(map(column_key, ordinal))
    ratings = (
        _of_table(tables[0], reports, names, graded, listed, renaming)
        if tables
        else _of_reports(reports, graded)
    )
    found = {column_key(term.name): term for term in ratings}
    if unknown := {*map(column_key, names), *graded} - found.keys():
        raise InputError(
            f"No reader has rated {min(unknown)!r}. They rated: {', '.join(found) or 'nothing'}."
        )
    return {found[key]: ratings[found[key]] for key in map(column_key, names or found)}


def tables_among(sources: Sequence[Path]) -> list[Path]:
    return [path for path in sources if is_table_file(path)]


def _of_reports(reports: Sequence[Report], graded: set[str]) -> Ratings:
    """A decision entered in bulk counts in no agreement. A reader's later decision replaces their earlier."""
    patient = patients(reports)
    terms: dict[str, Term] = {}
    found: dict[str, dict[tuple[str, str, str], Rating]] = defaultdict(dict)
    for report, lesion_id, answers in _subjects(reports):
        for name, answer in answers.items():
            if (decision := standing(answer)) and not decision.bulk:
                term = report.terms[name]
                if terms.setdefault(name, term).value_names != term.value_names:
                    raise InputError(
                        f"The reports give {name!r} different values. Compare one pack's reports."
                    )
                found[name][report.case_id, lesion_id, decision.reader] = Rating(
                    report.case_id,
                    lesion_id,
                    patient[report.case_id],
                    decision.reader,
                    decision.values,
                    None if answer.out_of_date else answer.proposal.values,
                    decision.status is Status.ANSWERED,
                )
    return {
        replace(term, scale=Scale.ORDINAL) if column_key(name) in graded else term: list(found[name].values())
        for name, term in terms.items()
    }


def _subjects(reports: Sequence[Report]) -> Iterator[tuple[Report, str, dict[str, Answer]]]:
    """Readers' own outlines of one case are the same lesion where they overlap one to one."""
    cases: dict[str, tuple[Grid, dict[str, Region]]] = {}
    for report in reports:
        yield report, "", report.answers
        grid, known = cases.setdefault(report.case_id, (report.grid, {}))
        own = {each.id: place(each.outline.region(), report.grid, grid) for each in report.kept_lesions}
        same = {match.after[0]: match.before[0] for match in match_lesions(known, own) if match.is_pair}
        for finding in report.kept_lesions:
            name = same.get(finding.id) or (
                f"{finding.id}/{len(known)}" if finding.id in known else finding.id
            )
            known.setdefault(name, own[finding.id])
            yield report, name, finding.answers


def _of_table(
    path: Path,
    reports: Sequence[Report],
    names: Sequence[str],
    graded: set[str],
    listed: Mapping[str, Term],
    renaming: Renaming,
) -> Ratings:
    rows = read_table(path, images=False, terms=listed_values(names or listed, listed), renaming=renaming)
    _require_readers(path, rows, bool(reports))
    columns = [
        key for key in rows[0].cells if key in {*map(column_key, names), *graded, *(() if names else listed)}
    ]
    if not names and not listed:
        columns = [key for key in rows[0].cells if key in graded or _few_values(rows, key)]
    proposals = _proposals(path, [row for row in rows if any(map(row.values, columns))], reports)
    ratings = {}
    for key in columns:
        labelled = [row for row in rows if row.values(key)]
        examples = [
            Example("", "", {}, {key: row.values(key)}, origin=f"{path}, line {row.line}") for row in labelled
        ]
        if not examples:
            continue
        term = term_of(key, examples, listed.get(key), key in graded)
        if term.scale is Scale.NUMBER:
            _require_clear_commas(path, labelled, key)
        spellings = value_spellings(term)
        ratings[term] = [
            Rating(
                row.case_id,
                "",
                row.patient_id or row.case_id,
                row.reader or "the table",
                _values(path, row, key, term, spellings),
                proposals.get(row.case_id, {}).get(term.name),
            )
            for row in labelled
        ]
    return ratings


def _proposals(path: Path, rows: Sequence[Row], reports: Sequence[Report]) -> dict[str, dict[str, Values]]:
    """What the model said of each row's lesion, by case and term. Leaving a case out would go unnoticed."""
    by_case = {report.case_id: report for report in reports}
    proposals = {}
    for row in rows if reports else ():
        if row.case_id in proposals:
            continue
        where = f"{path}, line {row.line}: "
        if not (report := by_case.get(row.case_id)):
            raise InputError(
                f"{where}the case {row.case_id!r} has no report. Give its report, or remove the row."
            )
        lesions = report.kept_lesions
        if not are_one_lesion([lesion.outline.region() for lesion in lesions], report.grid):
            raise InputError(
                f"{where}a row is one lesion, but the report of {row.case_id!r} has {len(lesions)}. Give "
                "each lesion a row and a mask of its own, or make the reports with `split=False`."
            )
        largest = max(lesions, key=lambda lesion: lesion.measurements.voxel_count, default=None)
        answers = report.answers | (largest.answers if largest else {})
        said = {name: answer.proposal.values for name, answer in answers.items()}
        proposals[row.case_id] = dict.fromkeys(report.terms, ()) | said
    return proposals


def _require_readers(path: Path, rows: Sequence[Row], beside_model: bool) -> None:
    lines: dict[tuple[str, str], int] = {}
    for row in rows:
        if not row.reader and not beside_model:
            raise InputError(
                f"{path}, line {row.line}: the row names no reader. Name one in the column reader."
            )
        if (first := lines.setdefault((row.case_id, row.reader), row.line)) != row.line:
            raise InputError(
                f"{path}, lines {first} and {row.line}: one reader rates {row.case_id!r} twice. "
                "Give each lesion a case_id of its own, or each row a reader of its own."
            )


def _require_clear_commas(path: Path, rows: Sequence[Row], key: str) -> None:
    """A cell such as 1,5 shows that the column's commas are decimal."""
    cells = {value: row.line for row in rows for value in row.values(key) if "," in value}
    if cells and all(map(may_be_thousands, cells)):
        value, line = next(iter(cells.items()))
        raise InputError(
            f"{path}, line {line}: the comma in {value} is ambiguous. Write the number without a comma."
        )


def _few_values(rows: Sequence[Row], key: str) -> bool:
    return len({value for row in rows for value in row.values(key)}) <= MOST_VALUES_UNASKED


def _values(path: Path, row: Row, key: str, term: Term, spellings: Mapping[str, str]) -> tuple[str, ...]:
    cells = row.values(key)
    if len(cells) == 1 and term.scale is Scale.NUMBER and (number := parse_number(cells[0])) is not None:
        return (str(number),)
    values = {spellings.get(spelling_key(cell)) for cell in cells}
    if None in values or (len(values) > 1 and term.scale is not Scale.MULTIPLE):
        raise InputError(
            f"{path}, line {row.line}: {'|'.join(cells)!r} is not a value of {term.name!r}. "
            f"It takes: {', '.join(term.value_names) or 'a number'}. Correct it, or choose other `terms`."
        )
    return tuple(name for name in term.value_names if name in values)
