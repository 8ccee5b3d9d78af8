"""Processes of this machine that do work which may crash or hang."""

import faulthandler
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from enum import Enum, auto
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_IDLE_SECONDS = 60  # A Dask worker's process gives its memory back after a run.
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    ),
    "1",
)


class Lost(Enum):
    """In place of an item's result."""

    DIED = auto()
    TIMED_OUT = auto()


class Processes:
    """A pool of one for each job, so that a death costs one item and names it."""

    def __init__(self, jobs: int | None, seconds: float | None) -> None:
        from joblib.externals import loky

        self._jobs, self._seconds = jobs or loky.cpu_count(), seconds
        self._lifeline, self._held = Pipe(duplex=False)
        self._pools: dict[Any, Future[Any]] = {}

    def slots(self) -> int:
        return self._jobs

    def submit(self, function: Callable[[T], R], item: T) -> Future[R | Lost]:
        from joblib.externals import loky

        def relay(done: Future[R]) -> None:
            if isinstance(error := done.exception(), loky.BrokenProcessPool):
                is_late = self._seconds and time.monotonic() - start >= self._seconds
                future.set_result(Lost.TIMED_OUT if is_late else Lost.DIED)
            elif error:
                future.set_exception(error)
            else:
                future.set_result(done.result())

        future: Future[R | Lost] = Future()
        start = time.monotonic()
        self._start(function, item).add_done_callback(relay)
        return future

    def close(self) -> None:
        if not all(last.done() for last in self._pools.values()):
            self._held.close()  # Ends the workers now, in the middle of their items.
        for pool in self._pools:
            pool.shutdown()
        self._held.close()
        self._lifeline.close()

    def _start(self, function: Callable[[T], R], item: T) -> Future[R]:
        from joblib.externals import loky

        for pool in [pool for pool, last in self._pools.items() if last.done()]:
            try:
                self._pools[pool] = pool.submit(_within, self._seconds, function, item)
                return self._pools[pool]
            except loky.BrokenProcessPool:
                del self._pools[pool]
        pool = loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_serve, initargs=(self._lifeline,), env=_ONE_THREAD
        )
        self._pools[pool] = pool.submit(_within, self._seconds, function, item)
        return self._pools[pool]


def _within(seconds: float | None, function: Callable[[T], R], item: T) -> R:
    """faulthandler's watchdog ends the process even while a library holds the interpreter's lock."""
    if seconds is None:
        return function(item)
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            return function(item)
        finally:
            faulthandler.cancel_dump_traceback_later()


def _serve(lifeline: Any) -> None:
    """Leave Ctrl+C to the parent, and end with it even if it is killed."""

    def follow() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
