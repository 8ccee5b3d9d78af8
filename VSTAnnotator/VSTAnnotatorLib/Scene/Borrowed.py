"""Settings of the user's that are changed for a while, and then given back."""

from collections.abc import Callable, Hashable
from typing import Any

import vtk


class Borrowed:
    def __init__(self) -> None:
        self._held: dict[Hashable, tuple[Callable[[Any], object], Any]] = {}

    def __bool__(self) -> bool:
        return bool(self._held)

    def set(self, owner: vtk.vtkObject, **values: object) -> None:
        """`set(node, Opacity=0)` calls `node.SetOpacity(0)`, and remembers the value that it first had."""
        for name, value in values.items():
            self.remember(owner, name)
            getattr(owner, f"Set{name}")(value)

    def remember(self, owner: vtk.vtkObject, *names: str) -> None:
        for name in names:
            self.rememberWith((owner, name), getattr(owner, f"Get{name}"), getattr(owner, f"Set{name}"))

    def rememberWith(self, key: Hashable, read: Callable[[], Any], write: Callable[[Any], object]) -> None:
        """For a setting that is more than one property."""
        if key not in self._held:
            self._held[key] = write, read()

    def giveBack(self) -> None:
        """Last first, as a later setting may rest on an earlier one."""
        while self._held:
            write, value = self._held.popitem()[1]
            write(value)
