"""Settings for a command's own process. On a small case, starting and ending it are most of the time."""

from __future__ import annotations

import atexit
import gc
import importlib.util
import os
import pathlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")
_SELDOM_USED = ("numpy.f2py", "numpy.testing", "numpy.polynomial", "scipy.special")


@contextmanager
def brisk_process() -> Iterator[None]:
    """The libraries make a few hundred thousand lasting objects: do not rescan them, or free each."""
    gc.set_threshold(500_000, 2, 2)
    succeeded = False

    @atexit.register  # The first to register is the last to run.
    def leave() -> None:
        if succeeded:
            with suppress(OSError):  # The interpreter will try again, and report it.
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(0)

    try:
        yield
    except SystemExit as ending:
        succeeded = not ending.code
        raise


def prepare_libraries() -> None:
    """For a command that works on one case. Call it before NumPy is imported."""
    # On crops this small, their threads only spin.
    for name in ("OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"):
        os.environ.setdefault(name, "1")
    # `scipy.ndimage` imports these, which takes 0.15 s. This way each loads when it is first used.
    for name in _SELDOM_USED:
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            package, _, attribute = name.partition(".")
            setattr(import_module(package), attribute, module)
    # Once it has freed a block this large, glibc reuses smaller ones and does not map each afresh.
    import_module("numpy").empty(30 * 2**20, "B")


@contextmanager
def meanwhile(function: Callable[[T], R], argument: T) -> Iterator[Future[R]]:
    """Run Python code, such as imports, in a thread while this one waits for a file to be inflated."""
    from concurrent.futures import ThreadPoolExecutor

    sys.setswitchinterval(0.0005)  # Or each call into NumPy would then wait 5 ms for its turn.
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(function, argument)


def let_paths_be_freed() -> None:
    """In Python 3.12 alone, pathlib interns each file's name for ever, so a long run's memory would grow."""
    if sys.version_info[:2] == (3, 12):
        vars(pathlib)["sys"] = SimpleNamespace(**vars(sys) | {"intern": str})
