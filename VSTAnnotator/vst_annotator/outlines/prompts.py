"""What a reader gives to have a lesion outlined: a point in it, its long axis, or a box around it."""

import math
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.errors import InputError

WIDEST_MM = 300.0
_ROUNDING = 0.25  # In voxels. The end of an axis may lie on the very edge of the image.


@dataclass(frozen=True, init=False)
class Prompt:
    """Positions in LPS mm that point out one lesion."""

    kind: ClassVar[str]
    _counts: ClassVar[tuple[int, ...]]  # How many positions it may have.
    _form: ClassVar[str]

    positions_mm: tuple[tuple[float, ...], ...]

    def __init__(self, positions_mm: ArrayLike) -> None:
        positions = self._checked(positions_mm)
        if np.ptp(positions, axis=0).max() > WIDEST_MM:
            raise InputError(f"The {self.kind} is wider than {WIDEST_MM:g} mm. Draw it on one lesion.")
        object.__setattr__(self, "positions_mm", tuple(map(tuple, positions.tolist())))

    @classmethod
    def at_voxels(cls, image: Image, indices: ArrayLike) -> "Prompt":
        """The prompt at (column, row, slice) indices of the image's file, counted from 0."""
        grid = image.stored_grid or image.grid
        return cls(grid.to_world(cls._spelled_out(cls._checked(indices)[:, ::-1])))

    @classmethod
    def _checked(cls, numbers: ArrayLike) -> np.ndarray:
        try:
            positions = np.asarray(numbers, float).reshape(-1, 3)
        except (TypeError, ValueError):
            raise InputError(cls._form) from None
        if len(positions) not in cls._counts or not np.isfinite(positions).all():
            raise InputError(cls._form)
        return positions

    @staticmethod
    def _spelled_out(indices: np.ndarray) -> np.ndarray:
        return indices

    def indices(self, grid: Grid) -> np.ndarray:
        """The positions as fractional indices. They must lie on the grid."""
        indices = grid.to_index(self.positions_mm)
        if (indices < -0.5 - _ROUNDING).any() or (indices > np.add(grid.shape, _ROUNDING - 0.5)).any():
            raise self._outside(grid)
        return indices.clip(0, np.subtract(grid.shape, 1))

    def require_within(self, image: Image) -> None:
        """Refuse a prompt outside the image, and say which indices its file has."""
        try:
            self.indices(image.grid)
        except InputError as error:
            last = ",".join(str(count - 1) for count in (image.stored_grid or image.grid).shape[::-1])
            raise InputError(f"{error} Its voxels run from 0,0,0 to {last}.") from None

    def _outside(self, grid: Grid) -> InputError:
        ends = grid.to_world(np.outer((0, 1), np.subtract(grid.shape, 1))).round().tolist()
        return InputError(
            f"The {self.kind} lies outside the image, which spans {ends[0]} to {ends[1]} mm (LPS)."
        )


class PointPrompt(Prompt):
    """A point inside a lesion, in LPS mm."""

    kind = "point"
    _counts = (1,)
    _form = "A point is three numbers."


class AxisPrompt(Prompt):
    """The two ends of a lesion's long axis, in LPS mm."""

    kind = "axis"
    _counts = (2,)
    _form = "An axis is its two ends: six numbers."

    def __init__(self, positions_mm: ArrayLike) -> None:
        super().__init__(positions_mm)
        if not self.length_mm:
            raise InputError("The two ends of the axis are the same point.")

    @property
    def length_mm(self) -> float:
        return math.dist(*self.positions_mm)


class BoxPrompt(Prompt):
    """A box around a lesion, in LPS mm: two opposite corners, or all eight if it is turned."""

    kind = "box"
    _counts = (2, 8)
    _form = "A box is two opposite corners: six numbers."

    @staticmethod
    def _spelled_out(indices: np.ndarray) -> np.ndarray:
        """All eight corners, since a file's axes may be turned in LPS."""
        return np.array(list(product(*zip(indices.min(axis=0), indices.max(axis=0), strict=True))))

    def indices(self, grid: Grid) -> np.ndarray:
        """The first and last corner of the part that lies on the grid."""
        box = self.voxels(grid)
        return np.array([box.start, box.stop]) - 0.5

    def voxels(self, grid: Grid) -> Region:
        """The part of the grid that the box holds."""
        indices = np.clip(grid.to_index(self.positions_mm), -1, grid.shape)
        low, high = indices.min(axis=0), indices.max(axis=0)
        # The allowance leaves out a voxel that the box's face only touches.
        start = np.rint(low + 1e-3).clip(0).astype(int)
        last = np.maximum(np.rint(high - 1e-3).astype(int), start)
        stop = np.minimum(last + 1, grid.shape)
        if (stop <= start).any() or (high < -0.5).any():
            raise self._outside(grid)
        return Region.of(np.ones(stop - start, bool), start)
