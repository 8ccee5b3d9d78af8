"""The engine's one way to run in parallel: in processes of this machine (joblib) or on a Dask cluster.

`parallel_map` is for work that needs every result. `run` goes on when an item crashes or hangs.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol, TypeVar

from vst_annotator.errors import InputError
from vst_annotator.parallel.processes import Lost, Processes

T = TypeVar("T")
R = TypeVar("R")
DIED = "Its worker process died twice, as when memory runs out or a reader crashes on a damaged file."


class Workers(Protocol):
    """Where items are run."""

    def slots(self) -> int: ...

    def submit(self, function: Callable[[T], R], item: T) -> Future[R | Lost]: ...

    def close(self) -> None: ...


def run(
    function: Callable[[T], R],
    items: Iterable[T],
    jobs: int | None = None,
    scheduler: str | None = None,
    seconds: float | None = None,
) -> Iterator[tuple[T, R | Lost]]:
    """Each item with its result, as they finish. Items are taken only as needed, so memory stays flat.

    One that kills its worker is tried again, alone. One that takes over `seconds` is not.
    """
    items = iter(items)
    if not (first := list(islice(items, 1))):
        return
    with closing(_workers(jobs, scheduler, seconds)) as workers:
        running = {workers.submit(function, item): item for item in first}
        finished: list[tuple[T, R | Lost]] = []
        suspects = []
        while running or finished:
            # Workers get their next items before the caller gets the last results.
            for item in islice(items, max(workers.slots() - len(running), 0)):
                running[workers.submit(function, item)] = item
            yield from finished
            finished = []
            for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                item = running.pop(future)
                if (result := future.result()) is Lost.DIED:
                    suspects.append(item)
                else:
                    finished.append((item, result))
            if not running and not finished:
                running = {workers.submit(function, item): item for item in islice(items, 1)}
        for item in suspects:  # One at a time: the worker may have been killed, or short of memory.
            yield item, _alone(workers, function, item)


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], jobs: int | None = None, scheduler: str | None = None
) -> Iterator[R]:
    """Like `map`, in `jobs` processes (by default one a core) or on the cluster of a `scheduler`.

    With one job, the work is done in this process.
    """
    if jobs == 1 and not scheduler:
        yield from map(function, items)
        return
    early: dict[int, R] = {}
    turn = 0
    for (number, item), result in run(_Numbered(function), enumerate(items), jobs, scheduler):
        if isinstance(result, Lost):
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


def _alone(workers: Workers, function: Callable[[T], R], item: T) -> R | Lost:
    future = workers.submit(function, item)
    while not wait([future], timeout=5).done:
        workers.slots()  # Raises if the cluster has gone.
    return future.result()


def _workers(jobs: int | None, scheduler: str | None, seconds: float | None) -> Workers:
    if scheduler:
        from vst_annotator.parallel.cluster import Cluster

        return Cluster(scheduler, jobs, seconds)
    return Processes(jobs, seconds)
