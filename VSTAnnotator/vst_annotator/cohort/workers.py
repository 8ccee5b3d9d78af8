"""Running one function on many items in other processes, here or on a Dask cluster, whichever of them die."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing import Pipe
from typing import Any, Protocol, TypeVar

from vst_annotator.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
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
DIED = "Its worker process died twice, as when memory runs out or a reader crashes on a damaged file."


class Died:
    """In place of the result of an item that killed its worker, and again when it was tried alone."""


class Workers(Protocol):
    """Where items are run."""

    death: type[BaseException]  # What a future raises when its worker has died.

    def slots(self) -> int: ...

    def submit(self, function: Callable[[T], R], item: T) -> Future[R]: ...

    def close(self) -> None: ...


def run(
    function: Callable[[T], R], items: Iterable[T], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[tuple[T, R | Died]]:
    """Each item with its result, as they finish. Items are taken only as needed, so memory stays flat."""
    items = iter(items)
    if not (first := list(islice(items, 1))):
        return
    with closing(_workers(jobs, scheduler)) as workers:
        running = {workers.submit(function, item): item for item in first}
        finished: list[tuple[T, R]] = []
        suspects = []
        while running or finished:
            # Workers get their next items before the caller gets the last results.
            for item in islice(items, max(workers.slots() - len(running), 0)):
                running[workers.submit(function, item)] = item
            yield from finished
            finished = []
            for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                item = running.pop(future)
                try:
                    finished.append((item, future.result()))
                except workers.death:
                    suspects.append(item)
            if not running and not finished:
                running = {workers.submit(function, item): item for item in islice(items, 1)}
        for item in suspects:  # One at a time: the worker may have been killed, or short of memory.
            yield item, _alone(workers, function, item)


def ordered_map(
    function: Callable[[T], R], items: Sequence[T], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[R]:
    """Like `map`, for work that cannot do without any of its items."""
    early: dict[int, R] = {}
    turn = 0
    for (number, item), result in run(_Numbered(function), enumerate(items), jobs, scheduler):
        if isinstance(result, Died):
            raise InputError(f"Case {getattr(item, 'case_id', number + 1)!r} cannot be measured. {DIED}")
        early[number] = result
        while turn in early:
            yield early.pop(turn)
            turn += 1


@dataclass(frozen=True)
class _Numbered:
    function: Callable[[Any], Any]

    def __call__(self, numbered: tuple[int, Any]) -> Any:
        return self.function(numbered[1])


def _alone(workers: Workers, function: Callable[[T], R], item: T) -> R | Died:
    future = workers.submit(function, item)
    while not wait([future], timeout=5).done:
        workers.slots()  # Raises if the cluster has gone.
    try:
        return future.result()
    except workers.death:
        return Died()


def _workers(jobs: int | None, scheduler: str | None) -> Workers:
    if scheduler:
        from vst_annotator.cohort.cluster import Cluster

        return Cluster(scheduler, jobs)
    return _Processes(jobs)


class _Processes:
    """A pool of one for each job, so that a death costs one item and names it."""

    def __init__(self, jobs: int | None) -> None:
        from joblib.externals import loky

        self.death: type[BaseException] = loky.BrokenProcessPool
        self._jobs = jobs or loky.cpu_count()
        self._lifeline, self._held = Pipe(duplex=False)
        self._pools: dict[Any, Future[Any]] = {}

    def slots(self) -> int:
        return self._jobs

    def submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        from joblib.externals import loky

        for pool in [pool for pool, last in self._pools.items() if last.done()]:
            try:
                self._pools[pool] = pool.submit(function, item)
                return self._pools[pool]
            except self.death:
                del self._pools[pool]
        pool = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(self._lifeline,), env=_ONE_THREAD)
        self._pools[pool] = pool.submit(function, item)
        return self._pools[pool]

    def close(self) -> None:
        if not all(last.done() for last in self._pools.values()):
            self._held.close()  # Ends the workers now, in the middle of their items.
        for pool in self._pools:
            pool.shutdown()
        self._held.close()
        self._lifeline.close()


def _serve(lifeline: Any) -> None:
    """Leave Ctrl+C to the parent, and end with it even if it is killed."""

    def follow() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
