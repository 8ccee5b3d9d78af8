"""The TABLE that lists cases and their labels, and the Case of each of its rows."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vst_annotator.case.assembly import parse_phase, whole_image
from vst_annotator.case.case import Case, Phase
from vst_annotator.case.organ_type import IGNORE, LESION, OrganType
from vst_annotator.case.origin import read_date
from vst_annotator.case.patients import pseudonym
from vst_annotator.case.role_options import RoleOption
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.cases import read_case, with_given_origin
from vst_annotator.io.tables.columns import (
    Columns,
    Renaming,
    columns_of,
    given_headers,
    names_column,
    pyradiomics_label,
    renamed,
)
from vst_annotator.io.tables.csv_files import (
    MissingColumnError,
    Record,
    column_key,
    csv_records,
    parse_number,
    spelling_key,
    tidy,
)
from vst_annotator.io.tables.spellings import Spellings, is_blank, patient_id, usual_spellings
from vst_annotator.io.volumes.files import is_listed_volume
from vst_annotator.io.volumes.pictures import is_picture

CLASS_TERM = "class"  # The one term of a folder that holds a folder per class.
NO_MASK = "The row gives no mask, though other rows do. Give one, or remove the row."
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
_LIKE_A_MASK = re.compile(r"mask|seg|label|roi|outline|contour|annot|truth|gt", re.IGNORECASE)
_SPELT = ("reader", "fold")  # Like labels, these take their column's usual spelling.

Terms = Mapping[str, Collection[str]]  # The spelling keys of a vocabulary's values, or none, by term.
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
    study_date: str = ""
    cells: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Every other column, by `column_key`.
    lacks_mask: bool = False  # Other rows have one, so this is no table of whole images.
    mask_labels: tuple[str, ...] = ()  # The values or names of the segments of `masks` that are its lesions.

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
    path: PathLike,
    *,
    images: bool = True,
    labels: bool = True,
    organ: OrganType | None = None,
    terms: Terms | None = None,
    renaming: Renaming = (),
) -> list[Row]:
    """The rows of a CSV or a workbook, or of a folder with a folder of images per class.

    With `images=False` the table may be of labels alone; with `labels=False` they are dropped.
    `organ` is the pack's, whose roles may have `mask_ROLE` columns. `terms` are those that will be asked for.
    """
    path = Path(path).absolute()
    if path.is_dir():
        return _class_folders(path)
    listed = {column_key(term): values for term, values in (terms or {}).items()}
    columns = read_columns(path, images=images, organ=organ, terms=list(listed), renaming=renaming)
    records = list(table_records(path, images, renaming))
    headers = {column: columns.used[column] for column in _SPELT if column in columns.used}
    headers |= {column_key(header): header for header in columns.others if labels}
    if "reader" in headers:  # Initials such as N.D. are a name, and no mark for an empty cell.
        listed["reader"] = {spelling_key(record[headers["reader"]]) for record in records}
    spellings = {
        column: usual_spellings((record[header] for record in records), listed.get(column, ()))
        for column, header in headers.items()
    }
    seen: dict[str, Spelling] = {}
    return list(_rows(path, lambda: records, columns, spellings, seen.setdefault, images))


def stream_table(
    path: PathLike, first_seen: FirstSeen, organ: OrganType | None = None, renaming: Renaming = ()
) -> Iterator[Row]:
    """The rows without their labels. Of a CSV, one is in memory at a time."""
    path = Path(path).absolute()
    columns = read_columns(path, organ=organ, renaming=renaming)
    return _rows(path, partial(table_records, path, renaming=renaming), columns, {}, first_seen, True)


def read_columns(
    path: PathLike,
    *,
    images: bool = True,
    organ: OrganType | None = None,
    terms: Sequence[str] = (),
    renaming: Renaming = (),
) -> Columns:
    """How a table's headers are understood."""
    records = partial(table_records, path, images, renaming)
    if (first := next(records(), None)) is None:
        raise InputError(f"{path} has a header but no rows.")
    columns = replace(columns_of(first, organ, terms), renamed=given_headers(renaming))
    if "case_id" not in columns.used and "mask" not in columns.used:
        raise InputError(f"{path} has no column case_id. {_renaming_hint('case_id')}")
    label = pyradiomics_label(columns, terms)
    if label and all(_may_be_label_value(record[label]) for record in records()):
        others = tuple(header for header in columns.others if header != label)
        return replace(columns, used=columns.used | {"mask_label": label}, others=others)
    return columns


def table_records(path: PathLike, images: bool = True, renaming: Renaming = ()) -> Iterator[Record]:
    given = given_headers(renaming)
    own = [column for column in ("case_id", "image")[: 1 + images] if column not in given]
    if images and "mask" in given:
        own = [column for column in own if column != "case_id"]
    quoted = {f'"{header}"': column_key(header) for header in given.values()}

    def names(header: str, column: str) -> bool:
        if column in quoted:
            return column_key(header) == quoted[column]
        # A list of images and masks, as pyradiomics takes, needs no IDs.
        return names_column(header, column) or (
            images and column == "case_id" and names_column(header, "mask")
        )

    try:
        for record in csv_records(path, [*own, *quoted], names):
            yield renamed(record, given) if given else record
    except MissingColumnError as error:
        if error.column in quoted:
            raise
        raise InputError(f"{error}\n{_renaming_hint(error.column)}") from error


def _renaming_hint(column: str) -> str:
    return f"If it has another header, rename it or give `columns={ {column: 'HEADER'} }`."


def _may_be_label_value(cell: str) -> bool:
    """A mask's 0 is its background, so a column that has one holds classes."""
    number = parse_number(cell) or 0.0
    return is_blank(cell) or (number >= 1 and number.is_integer())


def read_row(
    row: Row,
    *,
    roles: Iterable[str] = (),
    split: bool = True,
    organ: OrganType | None = None,
    modality: str | None = None,
) -> Case:
    """The Case of a row. In a table without any mask, the whole image is its one object."""
    if row.image is None:
        raise InputError(f'Line {row.line} gives no image for the case "{row.case_id}".')
    if row.lacks_mask:
        raise InputError(NO_MASK)
    masked = bool(row.masks or row.role_masks)
    if row.mask_labels:
        roles = _with_picked_lesions(roles, row)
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
        modality=modality,
    )
    # A date may come with a time of day. One in another form could be read in two ways.
    study_date = read_date(row.study_date[: len("2024-03-31")].replace("/", "-"))
    if row.study_date and not study_date:
        case = replace(
            case, notes=(*case.notes, "The table's study_date was not used: write it as YYYY-MM-DD.")
        )
    case = with_given_origin(case, row.patient_id, study_date)
    return case if masked else whole_image(case)


def _with_picked_lesions(roles: Iterable[str], row: Row) -> list[str]:
    """The masks' other segments are left out, unless `roles` makes them something other than lesions."""
    kept = [text for text in roles if RoleOption.parse(text).role != LESION]
    picked = [f"{LESION}={mask}:{label}" for mask in row.masks for label in row.mask_labels]
    return [*kept, *picked, *(f"{IGNORE}={mask}:*" for mask in row.masks)]


def _rows(
    path: Path,
    records: Callable[[], Iterable[Record]],
    columns: Columns,
    spellings: Mapping[str, Spellings],
    first_seen: FirstSeen,
    images: bool,
) -> Iterator[Row]:
    mask_headers = [header for column, header in columns.used.items() if column in ("mask", *columns.roles)]
    has_masks = any(not is_blank(record[header]) for record in records() for header in mask_headers)
    for record in records():
        try:
            row = _row(record, path.parent, columns, spellings)
            if images and not columns.outlines_lesions:
                _refuse_unread_masks(record, path.parent, columns, row.image)
        except InputError as error:
            raise InputError(f"{path}, line {record.line}: {error}") from error
        _require_one_spelling(path, row, first_seen)
        yield replace(row, lacks_mask=True) if has_masks and not (row.masks or row.role_masks) else row


def _refuse_unread_masks(record: Record, folder: Path, columns: Columns, image: Path | None) -> None:
    """Masks under a header that is not understood would be passed over, and whole images described."""
    for header in columns.others:
        file = _path(folder, record[header].partition("|")[0].strip())
        is_other_image = _has_image_suffix(file) and file != image
        if is_other_image and (_LIKE_A_MASK.search(header) or os.path.exists(file)):  # noqa: PTH110
            raise InputError(
                f'the column "{header}" names the file {file.name}, but the table has no column mask. '
                'If these are the masks, call the column "mask". For whole images, add an empty one.'
            )


def _require_one_spelling(path: Path, row: Row, first_seen: FirstSeen) -> None:
    """Or one case, or one patient, would count as two."""
    for column, text in (("case_id", row.case_id), ("patient_id", row.patient_id)):
        line, other = first_seen(f"{column} {tidy(text).casefold()}", (row.line, text))
        if other != text:
            raise InputError(
                f"{path}, lines {line} and {row.line}: the {column} is spelt {other!a} and {text!a}. "
                "Spell it one way, or make the two clearly different."
            )


def _row(record: Record, folder: Path, columns: Columns, spellings: Mapping[str, Spellings]) -> Row:
    cells = columns.cells(record)
    if "case_id" not in cells:
        cells["case_id"] = _made_up_id(cells)
    if not cells["case_id"]:
        raise InputError("the row has no case_id.")
    for column in ("case_id", "patient_id"):
        if _ROUNDED_ID.fullmatch(text := cells.get(column, "")):
            raise InputError(f'a spreadsheet rounded the {column} to "{text}". Enter it again, as text.')
    values = {column: spelt[cells.get(column, record[column])] for column, spelt in spellings.items()}
    given = {column: cell for column, cell in cells.items() if not is_blank(cell)}
    frame = _positive(given, "frame")
    return Row(
        line=record.line,
        case_id=cells["case_id"],
        image=_path(folder, given["image"]) if "image" in given else None,
        masks=tuple(_path(folder, part.strip()) for part in given.get("mask", "").split("|") if part.strip()),
        role_masks={role: _path(folder, given[key]) for key, role in columns.roles.items() if key in given},
        patient_id=patient_id(cells.get("patient_id", "")),
        reader="|".join(values.pop("reader", ())),
        phase=parse_phase(spelling_key(given["phase"])) if "phase" in given else None,
        fold="|".join(values.pop("fold", ())),
        pixel_mm=_positive(given, "pixel_mm"),
        series=given.get("series"),
        frame=None if frame is None else int(frame),
        study_date=given.get("study_date", ""),
        cells=values,
        mask_labels=tuple(map(spelling_key, filter(str.strip, given.get("mask_label", "").split("|")))),
    )


def _made_up_id(cells: Mapping[str, str]) -> str:
    """It outlasts sorting and moving the table, and hides the files' names, which may name a patient."""
    files = cells["image"], "" if "reader" in cells else cells.get("mask", "")  # Readers share their case.
    return "case-" + pseudonym("|".join(files).replace("\\", "/").encode())


def _positive(cells: Mapping[str, str], column: str) -> float | None:
    if column not in cells:
        return None
    number = parse_number(cells[column].removesuffix("mm"))
    if number is None or number <= 0:
        raise InputError(f'{column} must be a positive number, not "{cells[column]}".')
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
    return _has_image_suffix(path) and path.is_file()


def _has_image_suffix(path: Path) -> bool:
    return bool(is_picture(path) or is_listed_volume(path) or path.suffix.lower() == ".dcm")
