"""The least distance between two sets of points.

SciPy's k-d tree would do, but importing it takes longer than all the searches of a liver with 70 lesions.
"""

import math
from dataclasses import dataclass

import numpy as np

from vst_annotator.learning.neighbours import squared_distances

POINTS_PER_CELL = 128


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points of a surface, sorted into cubic cells. Only cells that are near enough are ever compared."""

    points: np.ndarray  # (point, axis), as they were given.
    cells: list[np.ndarray]
    lows: np.ndarray  # (axis, cell): the corners of each cell's points.
    highs: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "Cloud":
        if not len(points):
            return cls(points, [], points.T, points.T)
        axes = np.ascontiguousarray(points.T)
        offsets = axes - axes.min(axis=1, keepdims=True)
        across = min(int(math.sqrt(len(points) / POINTS_PER_CELL / 2)) + 1, 40)  # So that keys fit 16 bits.
        x, y, z = (offsets * (0.999 * across / (offsets.max() or 1))).astype(np.uint16)
        keys = (x * across + y) * across + z
        counts = np.bincount(keys)
        stops = np.cumsum(counts)[counts > 0]
        starts = stops - counts[counts > 0]
        axes = axes.take(np.argsort(keys, kind="stable"), axis=1)
        cells = [axes[:, start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
        return cls(points, cells, np.minimum.reduceat(axes, starts, 1), np.maximum.reduceat(axes, starts, 1))

    def distance(self, other: "Cloud") -> float:
        """Infinite if either is empty."""
        least = math.inf
        if not (self.cells and other.cells):
            return least
        gaps = np.zeros((len(self.cells), len(other.cells)))  # Squared, as is `least`.
        for axis in range(3):
            apart = np.subtract.outer(self.lows[axis], other.highs[axis])
            np.maximum(apart, other.lows[axis] - self.highs[axis, :, None], out=apart)
            gaps += np.square(np.maximum(apart, 0, out=apart), out=apart)
        for index in np.argsort(gaps.min(axis=1)):
            if gaps[index].min() >= least:
                break
            least = min(least, _least_square(self.cells[index], other.cells[gaps[index].argmin()]))
            if near := [other.cells[cell] for cell in np.flatnonzero(gaps[index] < least)]:
                least = min(least, _least_square(self.cells[index], np.hstack(near)))
        return math.sqrt(least)


def _least_square(first: np.ndarray, second: np.ndarray) -> float:
    origin = first[:, :1]  # Far from the origin, the expanded squares would lose digits.
    return float(squared_distances((first - origin).T, (second - origin).T).min())
