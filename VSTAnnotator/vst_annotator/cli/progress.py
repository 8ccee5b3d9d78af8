"""Showing on standard error how far a command has come, and which cases failed."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vst_annotator.errors import InputError

T = TypeVar("T")
MOST_LISTED = 20


def track(items: Sequence[T], title: str) -> Iterable[T]:
    """A bar in a terminal, and nothing elsewhere."""
    from rich.console import Console
    from rich.progress import track as with_bar

    console = Console(stderr=True)
    return with_bar(items, f"{title:<10}", console=console, disable=not console.is_terminal)


def logged(items: Sequence[T], title: str) -> Iterator[T]:
    """Lines such as "Evaluating 3/35", for a log or the panel's progress bar."""
    for number, item in enumerate(items):
        print(f"{title} {number}/{len(items)}", file=sys.stderr, flush=True)
        yield item


@contextmanager
def counting(title: str, things: str) -> Iterator[Callable[[int, int], None]]:
    """A function that shows how many of a total are done: a bar in a terminal, and in a log each tenth."""
    if not sys.stderr.isatty():
        tenths = {0, 10}

        def log(done: int, total: int) -> None:
            if (tenth := 10 * done // total) not in tenths:
                tenths.add(tenth)
                print(f"{done} of {total} {things}", file=sys.stderr, flush=True)

        yield log
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def refuse_failures(failures: Sequence[tuple[int, str, str]], listed_in: Path) -> None:
    """End a run whose other cases are written. A failure is its line, its case and its cause."""
    from vst_annotator.reports.lines import one_line

    if lines := [one_line(f"{case} (line {line}): {cause}") for line, case, cause in failures[:MOST_LISTED]]:
        raise InputError("\n".join([f"These cases failed; {listed_in} lists all.", *lines]))
