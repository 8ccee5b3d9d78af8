"""The cases of a TABLE, each once, and the names of their files."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from vst_annotator.case.organ_type import OrganType
from vst_annotator.case.patients import pseudonym
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.io.tables.table import Row, read_table

KEY = "case_files.csv"
_PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .-]{0,58}\w)?", re.IGNORECASE | re.ASCII)


def file_stem(text: str) -> str:
    """The text itself where every file system and locale takes it; else its plain letters and a hash."""
    if _PLAIN.fullmatch(text):
        return text
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    letters = re.sub(r"\W+", "_", unaccented).strip("_")[:40] or "case"
    return f"{letters}~{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:10]}"


def version_path(folder: Path, case_id: str, version: int) -> Path:
    return folder / f"{file_stem(case_id)}{f'~v{version}' if version > 1 else ''}.json"


def latest_version(folder: Path, case_id: str) -> Path | None:
    """Versions follow each other without a gap, as only a signed one has a next."""
    version = 0
    while version_path(folder, case_id, version + 1).exists():
        version += 1
    return version_path(folder, case_id, version) if version else None


def reported_rows(
    table: PathLike, *, key_folder: Path | None = None, labels: bool = False, organ: OrganType | None = None
) -> list[Row]:
    """The rows, with the IDs that reports carry. A file's name may name a patient, so it is never one.

    For a folder per class, `key_folder` gets the one file that says which image each ID stands for.
    """
    rows = read_table(table, images=not labels, labels=labels, organ=organ)
    if not Path(table).is_dir():
        return rows
    named = {f"case-{pseudonym(os.fsencode(row.case_id))}": row for row in rows}
    if key_folder:
        key = ({"case_id": case_id, "file": row.case_id} for case_id, row in named.items())
        write_csv(key_folder / KEY, ("case_id", "file"), key)
    return [replace(row, case_id=case_id) for case_id, row in named.items()]


def case_key(case_id: str) -> str:
    """Windows and macOS would give "A" and "a" one file."""
    return unicodedata.normalize("NFC", case_id).casefold()


def distinct_cases(rows: Iterable[Row]) -> list[Row]:
    """One row for each case. It may be listed again, for another reader or another label of its mask."""
    cases: dict[str, Row] = {}
    for row in rows:
        first = cases.setdefault(case_key(row.case_id), row)
        if first is not row and _inputs(first) != _inputs(row):
            raise InputError(
                f"Lines {first.line} and {row.line} of the table give the case_id {first.case_id!r} and "
                f"{row.case_id!r} to different inputs or spellings. Give each case an ID of its own."
            )
        labels = tuple(sorted({*first.mask_labels, *row.mask_labels}))
        cases[case_key(row.case_id)] = replace(first, mask_labels=labels)
    return list(cases.values())


def _inputs(row: Row) -> Row:
    """What the rows of one case must share. Either all of them pick labels, or none."""
    return replace(row, line=0, reader="", fold="", cells={}, mask_labels=("any",) if row.mask_labels else ())
