"""The TABLE that lists cases and their labels, and the Case of each of its rows."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from vst_annotator.case.assembly import parse_phase, whole_image
from vst_annotator.case.case import Case, Phase
from vst_annotator.case.organ_type import OrganType, known_organs
from vst_annotator.case.patients import patient_key
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.cases import read_case
from vst_annotator.io.tables.csv_files import Record, column_key, csv_records, parse_number, read_csv, tidy
from vst_annotator.io.tables.spellings import MISSING, Spellings, patient_id, usual_spellings
from vst_annotator.io.volumes.files import volume_suffix
from vst_annotator.io.volumes.pictures import is_picture

CLASS_TERM = "class"  # The one term of a folder that holds a folder per class.
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
_RESERVED = {
    "case_id",
    "image",
    "mask",
    "patient_id",
    "reader",
    "phase",
    "fold",
    "pixel_mm",
    "series",
    "frame",
}
_SPELT = {"reader", "fold"}  # Like labels, these take their column's usual spelling.

Spelling = tuple[int, str]  # A line, and how an ID is written on it.
FirstSeen = Callable[[str, Spelling], Spelling]  # Like `dict.setdefault`.


@dataclass(frozen=True)
class Row:
    """One row of a TABLE. Paths are absolute; whether they exist shows when the case is read."""

    line: int
    case_id: str
    image: Path | None
    masks: tuple[Path, ...] = ()
    role_masks: dict[str, Path] = field(default_factory=dict)
    patient_id: str = ""
    reader: str = ""
    phase: Phase | None = None
    fold: str = ""
    pixel_mm: float | None = None
    series: str | None = None
    frame: int | None = None
    cells: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Every other column, by `column_key`.

    def has(self, term: str) -> bool:
        """Whether the table has a column for the term."""
        return column_key(term) in self.cells

    def values(self, term: str) -> tuple[str, ...]:
        """A term's values, spelt as most of its column spells them. Empty if the row is unlabelled."""
        return self.cells.get(column_key(term), ())

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that the case is read from."""
        return (*filter(None, [self.image]), *self.masks, *self.role_masks.values())


def read_table(
    path: PathLike, *, images: bool = True, labels: bool = True, organ: OrganType | None = None
) -> list[Row]:
    """The rows of a CSV, or of a folder with a folder of images per class.

    With `images=False` the table may be of labels alone; with `labels=False` they are dropped.
    `organ` is the pack's, whose roles may have `mask_ROLE` columns.
    """
    path = Path(path).absolute()
    if path.is_dir():
        return _class_folders(path)
    mask_columns = _mask_columns(organ)
    unlabelled = {*_RESERVED, *mask_columns}
    records = read_csv(path, ["case_id", "image"] if images else ["case_id"], None if labels else unlabelled)
    spellings = usual_spellings(records, but=unlabelled - _SPELT)
    seen: dict[str, Spelling] = {}
    return list(_rows(path, records, spellings, mask_columns, seen.setdefault))


def stream_table(path: PathLike, first_seen: FirstSeen, organ: OrganType | None = None) -> Iterator[Row]:
    """The rows of a CSV without their labels, one in memory at a time."""
    path = Path(path).absolute()
    mask_columns = _mask_columns(organ)
    records = csv_records(path, ["case_id", "image"], {*_RESERVED, *mask_columns} - _SPELT)
    return _rows(path, records, {}, mask_columns, first_seen)


def read_row(
    row: Row, *, roles: Iterable[str] = (), split: bool = True, organ: OrganType | None = None
) -> Case:
    """The Case of a row. Without any mask, the whole image is its one object."""
    if row.image is None:
        raise InputError(f'Line {row.line} gives no image for the case "{row.case_id}".')
    masked = bool(row.masks or row.role_masks)
    case = read_case(
        row.image,
        row.masks,
        roles=roles if row.masks else (),
        role_masks=row.role_masks,
        split=split,
        phase=row.phase,
        case_id=row.case_id,
        pixel_mm=row.pixel_mm,
        series=row.series,
        frame=row.frame,
        organ=organ,
    )
    case = replace(case, patient_key=patient_key(row.patient_id) or case.patient_key)
    return case if masked else whole_image(case)


def _mask_columns(organ: OrganType | None) -> dict[str, str]:
    """The role of each `mask_ROLE` column. Others, such as `mask_quality`, hold labels."""
    organs = [organ] if organ else known_organs()
    return {f"mask_{role}": role for each in organs for role in each.roles}


def _rows(
    path: Path,
    records: Iterable[Record],
    spellings: Spellings,
    mask_columns: dict[str, str],
    first_seen: FirstSeen,
) -> Iterator[Row]:
    record = None
    for record in records:
        try:
            row = _row(record, path.parent, spellings, mask_columns)
        except InputError as error:
            raise InputError(f"{path}, line {record.line}: {error}") from error
        _require_one_spelling(path, row, first_seen)
        yield row
    if record is None:
        raise InputError(f"{path} has a header but no rows.")


def _require_one_spelling(path: Path, row: Row, first_seen: FirstSeen) -> None:
    """Or one case, or one patient, would count as two."""
    for column, text in (("case_id", row.case_id), ("patient_id", row.patient_id)):
        line, other = first_seen(f"{column} {tidy(text).casefold()}", (row.line, text))
        if other != text:
            raise InputError(
                f"{path}, lines {line} and {row.line}: the {column} is spelt {other!a} and {text!a}. "
                "Spell it one way, or make the two clearly different."
            )


def _row(record: Record, folder: Path, spellings: Spellings, mask_columns: dict[str, str]) -> Row:
    cells = record.cells
    if not cells["case_id"]:
        raise InputError("the row has no case_id.")
    for column in ("case_id", "patient_id"):
        if _ROUNDED_ID.fullmatch(text := cells.get(column, "")):
            raise InputError(f'a spreadsheet rounded the {column} to "{text}". Enter it again, as text.')
    values = {column: spellings[column][cell] for column, cell in cells.items() if column in spellings}
    frame = _positive(record, "frame")
    return Row(
        line=record.line,
        case_id=cells["case_id"],
        image=_path(folder, cells["image"]) if cells.get("image") else None,
        masks=tuple(_path(folder, part.strip()) for part in cells.get("mask", "").split("|") if part.strip()),
        role_masks={role: _path(folder, cells[key]) for key, role in mask_columns.items() if cells.get(key)},
        patient_id=patient_id(cells.get("patient_id", "")),
        reader="|".join(values.pop("reader", ())),
        phase=parse_phase(cells["phase"]) if cells.get("phase") else None,
        fold="|".join(values.pop("fold", ())),
        pixel_mm=_positive(record, "pixel_mm"),
        series=cells.get("series") or None,
        frame=None if frame is None else int(frame),
        cells=values,
    )


def _positive(record: Record, column: str) -> float | None:
    if not (text := record.cells.get(column)) or MISSING.fullmatch(text):
        return None
    number = parse_number(text.removesuffix("mm"))
    if number is None or number <= 0:
        raise InputError(f'{column} must be a positive number, not "{text}".')
    return number


def _path(folder: Path, text: str) -> Path:
    """A table from Windows parts its paths with backslashes, and macOS takes accents apart in names."""
    path = folder / (text := text.replace("\\", os.sep))
    if text.isascii():
        return path
    forms = (path, *(folder / unicodedata.normalize(form, text) for form in ("NFC", "NFD")))
    return next(filter(os.path.exists, forms), path)


def _class_folders(root: Path) -> list[Row]:
    files = [file.relative_to(root) for file in sorted(root.glob("*/**/*")) if _is_image(file)]
    files = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    if not files:
        raise InputError(
            f"{root} is a folder, but holds no folder of images. Give a CSV, or a folder per class."
        )
    return [
        Row(line, file.as_posix(), root / file, cells={CLASS_TERM: (file.parts[0],)})
        for line, file in enumerate(files, 1)
    ]


def _is_image(path: Path) -> bool:
    return bool(is_picture(path) or volume_suffix(path) or path.suffix.lower() == ".dcm") and path.is_file()
