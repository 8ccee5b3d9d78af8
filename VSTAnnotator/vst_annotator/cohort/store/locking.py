"""Taking turns at a store: many queries at once, or one indexing run.

Oxigraph cannot be read while another process writes. The lock is that of an empty SQLite database:
it can be shared, works on every system, and is released when its process dies.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vst_annotator.errors import InputError

LOCK_FILE = "turns.lock"
_RETRY_SECONDS = 0.2  # Ctrl+C is heard between attempts.


@contextmanager
def locked(
    folder: Path, *, writing: bool = False, on_wait: Callable[[], None] | None = None
) -> Iterator[None]:
    """Wait for a turn, and hold it through the block. `on_wait` is called once, if there is a wait."""
    path = folder / LOCK_FILE
    try:
        if writing or (folder / "CURRENT").exists():
            path.touch()
    except OSError:
        if writing:
            raise
    if not path.exists():  # No store, or a read-only one from before there were locks.
        yield
        return
    with closing(sqlite3.connect(path, timeout=_RETRY_SECONDS, isolation_level=None)) as database:
        while not _try_lock(database, writing, folder):
            if on_wait:
                on_wait()
            on_wait = None
        yield


def _try_lock(database: sqlite3.Connection, writing: bool, folder: Path) -> bool:
    try:
        database.execute("PRAGMA journal_mode = OFF")  # So the lock needs no room on the disk.
        database.execute("BEGIN EXCLUSIVE" if writing else "BEGIN")
        database.execute("SELECT count(*) FROM sqlite_master").fetchall()  # Reading takes the shared lock.
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise InputError(f"Cannot lock the store {folder}: {error}.") from error
        database.rollback()
        return False
    return True
