"""From the files that hold labels to rows, as if a TABLE had listed them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from vst_annotator.cohort.labels.aim_images import AimMarks, DicomIndex
from vst_annotator.cohort.labels.aim_terms import aim_labels
from vst_annotator.cohort.labels.boxes import with_boxes
from vst_annotator.cohort.labels.labelled import Labels
from vst_annotator.cohort.labels.rdf_terms import RDF_SUFFIXES, rdf_labels
from vst_annotator.errors import InputError
from vst_annotator.io import aim
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.tables.table import Row, table_records
from vst_annotator.packs.examples import MarkedRow
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Term
from vst_annotator.registry import default_pack

COLUMN = "annotation"  # Of a TABLE: the file that holds the row's labels.


@dataclass(frozen=True)
class LabelledRows:
    rows: list[Row]
    vocabulary: Mapping[str, Term]
    unread: Mapping[str, str]  # By "term = answer", why that answer is no label.


class _Cell(NamedTuple):
    path: Path
    lesion: str  # Which of the file's lesions, if it has several.


def rows_of_aim(
    sources: Sequence[Path], images: Path | None, terms: Sequence[str], vocabulary: Mapping[str, Term]
) -> LabelledRows:
    """A row for each annotation. Its DICOM images are in `images`, or else in the sources' folders."""
    files = list(aim.aim_files(sources))
    if strays := [path for path in sources if not path.is_dir() and path not in files]:
        raise InputError(f"{strays[0]} is not an AIM annotation. Give either annotations or one table.")
    found = {one.uid or one: (file, one) for file in files for one in aim.read_aim(file)}
    labels = aim_labels([one for _, one in found.values()], terms, _known_terms(vocabulary))
    folders = [images] if images else [path if path.is_dir() else path.parent for path in sources]
    index = DicomIndex(folders)
    rows: list[Row] = []
    for (file, annotation), cells in zip(found.values(), labels.cells, strict=True):
        if any(cells.values()):
            marks = AimMarks.of(annotation, index)
            row = MarkedRow(
                line=0,
                case_id=marks.series_uid,
                image=next(iter(marks.files), None),
                patient_id=annotation.patient_id,
                reader=annotation.reader,
                cells=cells,
                marks=marks,
                origin=f"{file.name}, {annotation.name}" if annotation.name else file.name,
            )
            rows.append(row)
    if not rows:
        raise InputError(
            f"No annotation gives a value to these terms. Not read: {', '.join(_unread(labels)) or 'none'}."
        )
    return LabelledRows(rows, labels.vocabulary, _unread(labels))


def rows_with_files(
    table: Path,
    rows: Sequence[Row],
    terms: Sequence[str],
    vocabulary: Mapping[str, Term],
    renaming: Renaming = (),
) -> LabelledRows:
    """A TABLE's rows, with the labels in their files and the lesions in their boxes.

    A term that has a column of its own is not read from the files.
    """
    if table.is_dir():
        return LabelledRows(list(rows), {}, {})
    records = {record.line: record for record in table_records(table, renaming=renaming)}
    rows = with_boxes(table, rows, records)
    cells = {row.line: _cell(table, records[row.line][COLUMN]) for row in rows}
    files = {line: cell for line, cell in cells.items() if cell}
    asked = [term for term in terms if not rows[0].has(term)]
    if not (files and asked):
        return LabelledRows(rows, {}, {})
    if missing := [(line, cell.path) for line, cell in files.items() if not cell.path.is_file()]:
        raise InputError(f"{table.name}, line {missing[0][0]}: there is no {missing[0][1]}.")
    known = _known_terms(vocabulary)
    if any(aim.is_aim(cell.path) for cell in files.values()):
        labels = aim_labels([_annotation(cell) for cell in files.values()], asked, known)
    else:
        labels = rdf_labels(list(files.values()), asked, known)
    read = dict(zip(files, labels.cells, strict=True))
    empty: dict[str, tuple[str, ...]] = dict.fromkeys(map(column_key, asked), ())
    rows = [replace(row, cells=row.cells | read.get(row.line, empty)) for row in rows]
    return LabelledRows(rows, labels.vocabulary, _unread(labels))


def _cell(table: Path, text: str) -> _Cell | None:
    """From FILE or FILE#LESION. None for any other text, as the column may hold remarks."""
    text = text.replace("\\", "/")
    for name, lesion in ((text, ""), text.rpartition("#")[::2]):
        if Path(name).suffix.lower() in (*RDF_SUFFIXES, *aim.SUFFIXES):
            return _Cell(table.parent / name, lesion)
    return None


def _annotation(cell: _Cell) -> aim.Annotation:
    annotations = aim.read_aim(cell.path)
    named = [one for one in annotations if cell.lesion in ("", one.name, one.uid)]
    if len(named) != 1:
        names = ", ".join(one.name or one.uid for one in annotations) or "none"
        raise InputError(f"Name one annotation of {cell.path}, as in {cell.path.name}#NAME. It has: {names}.")
    return named[0]


def _known_terms(vocabulary: Mapping[str, Term]) -> dict[str, Term]:
    """By `column_key`: the user's terms, and behind them those of the default pack."""
    terms = (*load_pack(default_pack()).terms.values(), *vocabulary.values())
    return {column_key(term.name): term for term in terms}


def _unread(labels: Labels) -> dict[str, str]:
    counts = Counter(labels.unread)
    return {
        f"{term} = {answer}": f"Not learned, as it is not a single value of the term (lesions: {count})."
        for (term, answer), count in counts.items()
    }
