"""Sharing a list of work with forked copies of this process, which start with the case already in memory.

The copies only help: this process does whatever none of them delivers. So an error is raised here, as it
would be without them, and a copy that dies costs only time.
"""

import mmap
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, TypeVar

import msgspec

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """Windows cannot fork, and on macOS the system's libraries do not survive it."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


@contextmanager
def helped_map(
    function: Callable[[T], R], items: Sequence[T], kind: type[R], helpers: int
) -> Iterator[Callable[[], list[R]]]:
    """The helpers start at once. Call what this gives to join in, and to have all results in order."""
    with ExitStack() as stack:
        # Two processes may take one item in the same instant, and then it is merely done twice.
        taken = stack.enter_context(mmap.mmap(-1, len(items) + 1))

        def work() -> dict[int, R]:
            done = {}
            for index, item in enumerate(items):
                if not taken[index]:
                    taken[index] = 1
                    done[index] = function(item)
            return done

        def finish() -> list[R]:
            done = work()
            for pipe in pipes:
                with suppress(msgspec.DecodeError):
                    done |= msgspec.msgpack.decode(pipe.read(), type=dict[int, kind])  # type: ignore[valid-type]
            return [done[index] if index in done else function(item) for index, item in enumerate(items)]

        pipes = []
        with suppress(OSError):  # No memory or no leave for another process.
            for _ in range(helpers):
                pipes.append(_fork(work, stack))
        yield finish


def _fork(work: Callable[[], Any], stack: ExitStack) -> BinaryIO:
    """The pipe on which the copy sends what `work` returns. It ends with `stack`, at the latest."""
    reading, writing = os.pipe()
    pipe = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as results:
        if child := os.fork():
            stack.callback(_end, child)
            return pipe
        try:
            pipe.close()
            results.write(msgspec.msgpack.encode(work()))
            results.close()
        finally:
            os._exit(0)


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # Where SIGCHLD is ignored, it leaves no trace.
        if not os.waitpid(child, os.WNOHANG)[0]:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
