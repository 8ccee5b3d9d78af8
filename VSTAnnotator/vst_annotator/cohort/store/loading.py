"""Loading triples into the store in bulk."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self, TextIO

from vst_annotator.reports.rdf.names import Triple

# RocksDB rewrites much of the store after each load, so loads grow with the run. About 130 bytes a triple.
_FIRST_LOAD_BYTES, _MOST_LOAD_BYTES = 30 * 10**6, 10**9


def as_text(triples: Iterable[Triple]) -> str:
    """N-Triples. Oxigraph parses text faster than Python can build its objects."""
    quoted, lines = json.encoder.encode_basestring, []
    for subject, predicate, value in triples:
        if isinstance(value, str):
            lines.append(f"<{subject}> <{predicate}> <{value}> .\n")
        elif value.datatype:
            lines.append(f"<{subject}> <{predicate}> {quoted(value.text)}^^<{value.datatype}> .\n")
        else:
            lines.append(f"<{subject}> <{predicate}> {quoted(value.text)} .\n")
    return "".join(lines)


class Loader:
    """Each load reaches the store whole or not at all. Its text waits in a file of the store's folder.

    `after_load` is called once a load is in the store.
    """

    def __init__(self, store: Any, folder: Path, after_load: Callable[[], None]) -> None:
        self._store, self._folder, self._after_load = store, folder, after_load
        self._path = folder / "loading-0.trig"
        self._file: TextIO | None = None
        self._waiting_bytes = self._loaded_bytes = 0
        self._clean()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.load()
                if self._loaded_bytes > _FIRST_LOAD_BYTES:
                    self._store.optimize()  # Each load leaves files that every look-up would search.
        finally:
            try:
                if self._file:
                    self._file.close()
            finally:
                self._clean()

    def add(self, trig: str) -> None:
        if not self._file:
            self._file = self._path.open("w", encoding="utf-8", newline="")
        self._waiting_bytes += self._file.write(trig)
        if self._waiting_bytes > min(max(_FIRST_LOAD_BYTES, self._loaded_bytes // 2), _MOST_LOAD_BYTES):
            self.load()

    def load(self) -> None:
        """Put all that was added into the store."""
        if self._file:
            self._file.close()
            self._store.bulk_load(path=self._path, lenient=True)  # Our IRIs need no second check.
            self._path.unlink()
            self._loaded_bytes += self._waiting_bytes
            self._file, self._waiting_bytes = None, 0
        self._after_load()

    def _clean(self) -> None:
        """A run that was killed leaves our text, and the files that Oxigraph was making of it."""
        for pattern in ("loading-*.trig", "bulk-*.sst"):
            for path in self._folder.glob(pattern):
                path.unlink()
