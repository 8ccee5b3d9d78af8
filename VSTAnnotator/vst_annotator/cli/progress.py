"""Showing on standard error how far a command has come."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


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
