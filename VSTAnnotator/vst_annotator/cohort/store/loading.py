"""Loading triples into the store in the background, while the next ones are worked out."""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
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

    `receipt` is called as a load begins, and what it returns is called once that load is in the store.
    """

    def __init__(
        self, store: Any, folder: Path, receipt: Callable[[], Callable[[], None]] = lambda: lambda: None
    ) -> None:
        self._store, self._folder, self._receipt = store, folder, receipt
        self._thread = ThreadPoolExecutor(1)
        self._loading: Future[None] | None = None
        self._file: TextIO | None = None
        self._loads = self._waiting_bytes = self._loaded_bytes = 0
        self._clean()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.finish()
                if self._loaded_bytes > _FIRST_LOAD_BYTES:
                    self._store.optimize()  # Each load leaves files that every look-up would search.
        finally:
            self._thread.shutdown()
            try:
                if self._file:
                    self._file.close()
            finally:
                self._clean()

    def add(self, trig: str) -> None:
        if not self._file:
            path = self._folder / f"loading-{self._loads}.trig"
            self._file = path.open("w", encoding="utf-8", newline="")
        self._waiting_bytes += self._file.write(trig)
        if self._waiting_bytes > min(max(_FIRST_LOAD_BYTES, self._loaded_bytes // 2), _MOST_LOAD_BYTES):
            self._start()

    def finish(self) -> None:
        """Wait until all that was added is in the store."""
        self._start()
        self._wait()

    def _start(self) -> None:
        if self._file:
            self._file.close()
            self._wait()
            self._loading = self._thread.submit(self._load, Path(self._file.name), self._receipt())
            self._loads, self._loaded_bytes = self._loads + 1, self._loaded_bytes + self._waiting_bytes
            self._file, self._waiting_bytes = None, 0

    def _wait(self) -> None:
        if self._loading:
            self._loading.result()

    def _load(self, path: Path, then: Callable[[], None]) -> None:
        self._store.bulk_load(path=path, lenient=True)  # Our IRIs need no second check.
        path.unlink()
        then()

    def _clean(self) -> None:
        """A run that was killed leaves our text, and the files that Oxigraph was making of it."""
        for pattern in ("loading-*.trig", "bulk-*.sst"):
            for path in self._folder.glob(pattern):
                path.unlink()
