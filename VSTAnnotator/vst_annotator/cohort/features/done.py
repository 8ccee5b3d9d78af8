"""The rows that a run has measured so far. They are kept in a file, so that it can be killed and resumed."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from vst_annotator.errors import OutputError
from vst_annotator.features.table import Cell


class DoneRows:
    """The lesions of each row of a table, under a hash of all that they were computed from."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, lesions BLOB)")

    def stored_keys(self) -> set[str]:
        return {key for (key,) in self._database.execute("SELECT key FROM rows")}

    def __getitem__(self, key: str) -> list[list[Cell]]:
        (content,) = self._database.execute("SELECT lesions FROM rows WHERE key = ?", [key]).fetchone()
        return msgspec.msgpack.decode(content)

    def add(self, rows: Mapping[str, list[list[Cell]]]) -> None:
        encoded = [(key, msgspec.msgpack.encode(lesions)) for key, lesions in rows.items()]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", encoded)

    def keep_only(self, keys: Collection[str]) -> None:
        stale = [(key,) for key in self.stored_keys().difference(keys)]
        with self._database:
            self._database.executemany("DELETE FROM rows WHERE key = ?", stale)


@contextmanager
def done_rows(path: Path) -> Iterator[DoneRows]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {path.parent}: {error.strerror}.") from error
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            # A second run with the same output would drop this one's rows.
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            yield DoneRows(database)
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise OutputError(
            f"Cannot keep the run's progress in {path}: {error}. "
            "If another run is using it, wait. If it is damaged, delete it."
        ) from error
