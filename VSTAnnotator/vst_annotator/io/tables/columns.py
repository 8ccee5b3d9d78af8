"""Which of a TABLE's headers serves as which column, however it was typed."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vst_annotator.case.organ_type import LESION, OrganType, known_organs
from vst_annotator.io.tables.csv_files import Record, column_key

_ID_ENDINGS = ("id", "", "ids", "no", "nr", "num", "number", "code", "key", "uid", "name")
_FILE_ENDINGS = ("", "s", "path", "paths", "file", "files", "filename", "filepath", "name", "dir", "folder")
_PATIENTS = ("patient", "pat", "pt", "subject", "subj", "participant", "person", "mrn", "pid")
_MASKS = ("mask", "lesionmask", "tumormask", "tumourmask", "segmentation", "seg", "labelmap")
_TYPO = 0.85  # The likeness, from 0 to 1, from which a header is taken for a misspelt patient_id.


def _joined(words: Iterable[str], endings: Sequence[str]) -> tuple[str, ...]:
    return tuple(word + ending for word in words for ending in endings)


# The headers of each column, in letters and digits alone. Of several in one table, the earliest here serves.
_HEADERS = {
    "case_id": _joined(["case"], _ID_ENDINGS),
    "image": _joined(["image", "img"], _FILE_ENDINGS),
    "mask": _joined(_MASKS, _FILE_ENDINGS),
    "patient_id": _joined(_PATIENTS, _ID_ENDINGS),
    "reader": _joined(["reader", "rater", "annotator", "observer", "radiologist"], _ID_ENDINGS),
    "phase": ("phase",),
    "fold": (*_joined(["fold", "cvfold", "kfold"], _ID_ENDINGS), "folds"),
    "pixel_mm": ("pixelmm", "pixelsizemm", "pixelspacingmm"),
    "series": ("series",),
    "frame": ("frame",),
    "study_date": ("studydate",),
}


@dataclass(frozen=True)
class Columns:
    """`used` gives the header of each column that says what to read, and `others` are labels or ignored."""

    used: dict[str, str]
    others: tuple[str, ...]
    roles: dict[str, str]  # The role of each `mask_ROLE` column among `used`.

    @property
    def outlines_lesions(self) -> bool:
        return "mask" in self.used or LESION in self.roles.values()

    def cells(self, record: Record) -> dict[str, str]:
        """A row's cells in the used columns."""
        return {column: record[header] for column, header in self.used.items()}

    def text(self, terms: Sequence[str] = ()) -> str:
        """Two lines, for a user to check: the columns used, `terms` among them, and those ignored."""
        asked = set(map(column_key, terms))
        used = [
            header if column_key(header) == column else f"{header} (as {column})"
            for column, header in self.used.items()
        ]
        used += [header for header in self.others if column_key(header) in asked]
        ignored = [header for header in self.others if column_key(header) not in asked]
        return f"Columns used: {', '.join(used)}\nColumns ignored: {', '.join(ignored) or 'none'}"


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
