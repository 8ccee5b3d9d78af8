"""A batch's cases, checked and then kept on disk, so that memory does not grow with the table."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from vst_annotator.case.organ_type import OrganType
from vst_annotator.errors import OutputError
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.table import Row, Spelling, stream_table
from vst_annotator.review.case_list import case_key, distinct_cases, reported_rows

_ENCODE = msgspec.msgpack.Encoder(enc_hook=os.fsencode).encode
_DECODE = msgspec.msgpack.Decoder(Row, dec_hook=lambda _, path: Path(os.fsdecode(path))).decode


class Cases:
    """One row for each case, in the table's order. Saving the table during the run changes nothing."""

    def __init__(self, database: sqlite3.Connection, rows: Iterable[Row]) -> None:
        self._database, self.count = database, 0
        database.execute("CREATE TABLE cases (key TEXT UNIQUE, row BLOB)")
        for row in rows:
            key = case_key(row.case_id)
            if first := database.execute("SELECT row FROM cases WHERE key = ?", [key]).fetchone():
                (joined,) = distinct_cases([_DECODE(first[0]), row])
                database.execute("UPDATE cases SET row = ? WHERE key = ?", [_ENCODE(joined), key])
            else:
                database.execute("INSERT INTO cases VALUES (?, ?)", [key, _ENCODE(replace(row, cells={}))])
                self.count += 1

    def __iter__(self) -> Iterator[Row]:
        return (_DECODE(row) for (row,) in self._database.execute("SELECT row FROM cases ORDER BY rowid"))


@contextmanager
def cases_of(
    table: Path, key_folder: Path, organ: OrganType | None = None, renaming: Renaming = ()
) -> Iterator[Cases]:
    """A bad table is refused here, before any work."""
    # A temporary file, which even a killed run does not leave.
    with closing(sqlite3.connect("")) as database:

        def first_seen(key: str, spelling: Spelling) -> Spelling:
            database.execute("INSERT OR IGNORE INTO spellings VALUES (?, ?, ?)", [key, *spelling])
            return database.execute("SELECT line, text FROM spellings WHERE key = ?", [key]).fetchone()

        rows = (
            reported_rows(table, key_folder=key_folder)
            if table.is_dir()
            else stream_table(table, first_seen, organ, renaming)
        )
        try:
            database.execute("PRAGMA cache_size = -256")  # kB
            database.execute("CREATE TABLE spellings (key TEXT UNIQUE, line INTEGER, text TEXT)")
            cases = Cases(database, rows)
        except sqlite3.OperationalError as error:
            raise OutputError(f"Cannot keep the table in the folder for temporary files: {error}.") from error
        del rows
        yield cases
