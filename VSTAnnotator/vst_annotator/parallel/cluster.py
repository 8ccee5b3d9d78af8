"""The workers of an existing Dask cluster."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from vst_annotator.case.patients import SECRET_VARIABLE, patient_key
from vst_annotator.errors import InputError
from vst_annotator.extras import import_extra
from vst_annotator.parallel.processes import Lost, Processes
from vst_annotator.version import __version__

T = TypeVar("T")
R = TypeVar("R")
CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60
_RECOUNT_SECONDS = 2
_DAEMON_LOCK = threading.Lock()
_DAEMON_FLAGS: list[bool] = []


class Cluster:
    """`jobs`, if given, limits the items in hand; otherwise each thread has one running and one waiting."""

    def __init__(self, address: str, jobs: int | None, seconds: float | None) -> None:
        distributed = import_extra("distributed", "dask")
        self._address, self._jobs, self._seconds = address, jobs, seconds
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
        self._executor = self._client.get_executor(pure=False)
        self._setup = _setup()
        self._threads, self._counted, self._staffed = 0, -float("inf"), time.monotonic()

    def slots(self) -> int:
        if (now := time.monotonic()) - self._counted > _RECOUNT_SECONDS:
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError, AttributeError) as error:
                raise self._failed(error) from error
            self._counted, self._staffed = now, now if self._threads else self._staffed
        if now - self._staffed > WORKERLESS_SECONDS:
            raise InputError(
                f"The Dask scheduler at {self._address} has no workers. Start some, and run again."
            )
        return self._jobs or max(2 * self._threads, 1)

    def submit(self, function: Callable[[T], R], item: T) -> Future[R | Lost]:
        from distributed import KilledWorker

        def relay(done: Future[R]) -> None:
            error = OSError("the connection was lost") if done.cancelled() else done.exception()
            if error is None:
                future.set_result(done.result())
            elif isinstance(error, KilledWorker):
                future.set_result(Lost.DIED)
            else:
                future.set_exception(error if isinstance(error, InputError) else self._failed(error))

        future: Future[R | Lost] = Future()
        try:
            self._executor.submit(
                _checked, self._setup, self._seconds, _Sealed(function, item)
            ).add_done_callback(relay)
        except Exception as error:  # Dask raises plain Exception once its connection has closed.
            raise self._failed(error) from error
        return future

    def close(self) -> None:
        self._client.close()

    def _failed(self, error: BaseException) -> InputError:
        return InputError(
            f"The Dask cluster at {self._address} failed: {str(error).strip()[:300]}. Its scheduler and "
            f"workers must be running, with VSTAnnotator {__version__}. What was finished is kept."
        )


class _Sealed:
    """Keeps Dask from searching the item's text and dataclasses for tasks of its own."""

    def __init__(self, function: Callable[[T], R], item: T) -> None:
        self.function, self.item = function, item


def _setup() -> tuple[str, str]:
    return __version__, patient_key("the same secret?")


def _checked(expected: tuple[str, str], seconds: float | None, work: _Sealed) -> object:
    """Checked for each item, as a worker may join at any time."""
    version, secret = _setup()
    if version != expected[0]:
        raise InputError(f"A Dask worker has VSTAnnotator {version}, not {expected[0]}. Install that one.")
    if secret != expected[1]:
        raise InputError(
            f"A Dask worker would give patients other pseudonyms. Set one {SECRET_VARIABLE} everywhere."
        )
    if seconds is None:
        return work.function(work.item)
    # A thread cannot be stopped, and the worker is not ours to restart. So each thread has a process.
    with _may_start_processes():
        return _process(threading.get_ident(), seconds).submit(work.function, work.item).result()


@contextmanager
def _may_start_processes() -> Iterator[None]:
    """A Dask worker is a daemon, which may start no process, lest it outlive it. Ours end with their parent.

    The last of the worker's threads to finish puts back what the first one found.
    """
    worker = multiprocessing.current_process()
    with _DAEMON_LOCK:
        _DAEMON_FLAGS.append(worker.daemon)
        worker.daemon = False
    try:
        yield
    finally:
        with _DAEMON_LOCK:
            worker.daemon = _DAEMON_FLAGS.pop()


@cache
def _process(thread: int, seconds: float) -> Processes:
    return Processes(1, seconds)
