"""Which of a TABLE's headers serves as which column, however it was typed."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from vst_annotator.case.organ_type import LESION, OrganType, known_organs
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import Record, column_key

# What the user says of headers: {"case_id": "Number"}, or the same as "case_id=Number".
Renaming = Mapping[str, str] | str | Sequence[str]

_ID_ENDINGS = ("id", "", "ids", "no", "nr", "num", "number", "code", "key", "uid", "name")
_FILE_ENDINGS = ("", "s", "path", "paths", "file", "files", "filename", "filepath", "name", "dir", "folder")
_PATIENTS = ("patient", "pat", "pt", "subject", "subj", "participant", "person", "mrn", "pid")
_MASKS = ("mask", "lesionmask", "tumormask", "tumourmask", "segmentation", "seg", "labelmap")
_TYPO = 0.85  # The likeness, from 0 to 1, from which a header is taken for a misspelt patient_id.


def _joined(words: Iterable[str], endings: Sequence[str]) -> tuple[str, ...]:
    return tuple(word + ending for word in words for ending in endings)


# The headers of each column, in letters and digits alone. Of several in one table, the earliest here serves.
_HEADERS = {
    "case_id": (*_joined(["case"], _ID_ENDINGS), "id", "examid", "scanid", "imageid", "sampleid"),
    "image": _joined(["image", "img"], _FILE_ENDINGS),
    "mask": _joined(_MASKS, _FILE_ENDINGS),
    "mask_label": ("masklabel", "labelvalue"),
    "patient_id": _joined(_PATIENTS, _ID_ENDINGS),
    "reader": _joined(["reader", "rater", "annotator", "observer", "radiologist"], _ID_ENDINGS),
    "phase": ("phase", "contrastphase", "ctphase"),
    "fold": (*_joined(["fold", "cvfold", "kfold"], _ID_ENDINGS), "folds"),
    "pixel_mm": ("pixelmm", "pixelsizemm", "pixelspacingmm"),
    "series": ("series",),
    "frame": ("frame",),
    "study_date": ("studydate", "examdate", "scandate"),
}


@dataclass(frozen=True)
class Columns:
    """`used` gives the header of each column that says what to read, and `others` are labels or ignored."""

    used: dict[str, str]
    others: tuple[str, ...]
    roles: dict[str, str]  # The role of each `mask_ROLE` column among `used`.
    renamed: dict[str, str] = field(default_factory=dict)  # The written header of each that the user named.

    @property
    def outlines_lesions(self) -> bool:
        return "mask" in self.used or LESION in self.roles.values()

    def cells(self, record: Record) -> dict[str, str]:
        """A row's cells in the used columns."""
        return {column: record[header] for column, header in self.used.items()}

    def text(self, terms: Sequence[str] = ()) -> str:
        """Two lines, for a user to check: the columns used, `terms` among them, and those ignored."""
        asked = set(map(column_key, terms))
        used = [self._shown(header, column) for column, header in self.used.items()]
        used += [self._shown(header, header) for header in self.others if column_key(header) in asked]
        ignored = [header for header in self.others if column_key(header) not in asked]
        return f"Columns used: {', '.join(used)}\nColumns ignored: {', '.join(ignored) or 'none'}"

    def _shown(self, header: str, column: str) -> str:
        written = self.renamed.get(header, header)
        return written if column_key(written) == column_key(column) else f"{written} (as {column})"


def given_headers(renaming: Renaming) -> dict[str, str]:
    """The header that the user gave for each name, by the name's `column_key`."""
    if isinstance(renaming, Mapping):
        renaming = [f"{name}={header}" for name, header in renaming.items()]
    given: dict[str, str] = {}
    for text in [renaming] if isinstance(renaming, str) else renaming:
        name, _, header = (part.strip() for part in text.partition("="))
        if not (name and header):
            raise InputError(f'A column is given as NAME=HEADER, such as case_id=Number, not as "{text}".')
        if given.setdefault(column_key(name), header) != header:
            raise InputError(f"Two headers are given for the column {name}.")
    return given


def renamed(record: Record, given: Mapping[str, str]) -> Record:
    """As if the headers were their given names. One that had such a name gets "table_" in front."""
    cells: dict[str, str] = {}
    for header in record.headers:
        names = [name for name, written in given.items() if column_key(written) == column_key(header)]
        own = f"table_{header}" if column_key(header) in given else header
        cells |= dict.fromkeys(names or [own], record[header])
    return Record(record.line, {column_key(name): cell for name, cell in cells.items()}, tuple(cells))


def pyradiomics_label(columns: Columns, terms: Sequence[str]) -> str:
    """The header `Label`, if the others are those of pyradiomics. Elsewhere it is usually a class."""
    is_asked = "label" in map(column_key, terms)
    if "mask" not in columns.used or "mask_label" in columns.used or is_asked:
        return ""
    label = next((header for header in columns.others if column_key(header) == "label"), "")
    is_ours = _letters(columns.used.get("case_id", "")).startswith("case")
    return "" if is_ours and (columns.used["mask"], label) != ("Mask", "Label") else label


def names_column(header: str, column: str) -> bool:
    return _letters(header) in _HEADERS[column]


def columns_of(record: Record, organ: OrganType | None, terms: Sequence[str] = ()) -> Columns:
    """From a table's first row. `organ` gives the roles; a header among `terms` is a term's if it can be.

    A header that starts with `mask_` and names no role, such as `mask_quality`, holds labels.
    """
    roles = {f"mask_{role}": role for each in ([organ] if organ else known_organs()) for role in each.roles}
    choices = _HEADERS | {
        column: _joined([_letters(column), _letters(f"{role}_mask")], _FILE_ENDINGS)
        for column, role in roles.items()
    }
    asked = set(map(column_key, terms))
    keys = {column_key(header): header for header in record.headers}
    used = {column: keys.pop(column) for column in choices if column in keys}
    free = {_letters(header): header for key, header in keys.items() if key not in asked}
    for column, spellings in choices.items():
        if column not in used:
            found = [spelling for spelling in spellings if spelling in free]
            if column == "mask" or column in roles:
                found = [spelling for spelling in found if _may_name_files(record, free[spelling])]
            if column == "patient_id":
                found = found or difflib.get_close_matches("patientid", free, cutoff=_TYPO)
            if found:
                used[column] = free.pop(found[0])
    others = tuple(header for header in record.headers if header not in used.values())
    in_order = {column: used[column] for column in choices if column in used}
    return Columns(in_order, others, {column: role for column, role in roles.items() if column in used})


def _may_name_files(record: Record, header: str) -> bool:
    """A column "segmentation" may as well rate one: good, very poor, 3."""
    says_so = _letters(header).endswith(("path", "file", "dir", "folder"))
    return says_so or not re.fullmatch(r"[\w ,-]+|[\d.]+", record[header])


def _letters(header: str) -> str:
    return "".join(filter(str.isalnum, column_key(header)))
