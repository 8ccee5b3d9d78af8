"""The connected components of a mask, measured all at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region

LEAST_DIAMETER_MM = 5.0


@dataclass(frozen=True, eq=False)
class Components:
    """Arrays "by cell" follow `cells` along their last axis. Results have one value for each component."""

    labels: np.ndarray  # Over the whole grid, with the components that are too small to keep.
    cells: np.ndarray  # Flat indices, component by component.
    sizes: np.ndarray
    spacing_mm: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, spacing_mm: np.ndarray) -> "Components":
        """Those that are large enough to be a lesion."""
        labels, _ = ndimage.label(mask)
        cells = np.flatnonzero(mask)
        sizes = np.bincount(labels.take(cells), minlength=1)
        kept = (sizes > 1) & (_diameters_mm(sizes, mask.shape, spacing_mm) >= LEAST_DIAMETER_MM)
        cells = cells[kept[labels.take(cells)]]
        by_label = np.argsort(labels.take(cells), kind="stable")
        return cls(labels, cells[by_label], sizes[kept], spacing_mm)

    @classmethod
    def single(cls, mask: np.ndarray, spacing_mm: np.ndarray) -> "Components":
        """The whole mask as one component."""
        cells = np.flatnonzero(mask)
        return cls(mask.astype(np.int32), cells, np.array([cells.size]), spacing_mm)

    def mean(self, by_cell: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_cell, self._starts, axis=-1, dtype=float) / self.sizes

    def deviation(self, by_cell: np.ndarray) -> np.ndarray:
        variance = self.mean(by_cell**2) - self.mean(by_cell) ** 2
        return np.sqrt(variance.clip(0))

    def by_cell(self, by_component: np.ndarray) -> np.ndarray:
        return by_component.repeat(self.sizes, axis=-1)

    def widths_mm(self) -> np.ndarray:
        """The standard deviations along each component's principal axes, the least first."""
        spacing_mm = self.spacing_mm[self._axes]
        points = self._indices[self._axes] * spacing_mm[:, None]
        points -= self.by_cell(self.mean(points))
        covariances = np.array([self.mean(points * coordinate) for coordinate in points]).T
        within_cell = np.diag(spacing_mm**2 / 12)  # The variance of a uniform distribution.
        return np.sqrt(np.linalg.eigvalsh(covariances + within_cell))

    def ring(self, reach_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """The cells at that distance either way along each axis, and which of them lie outside the component.

        Both are (directions, by cell).
        """
        neighbours = []
        for axis in self._axes:
            step = max(1, round(reach_mm / self.spacing_mm[axis]))
            for signed_step in (-step, step):
                moved = self._indices.copy()
                moved[axis] += signed_step
                neighbours.append(np.ravel_multi_index(tuple(moved), self.labels.shape, mode="clip"))
        return np.array(neighbours), self.labels.take(neighbours) != self.labels.take(self.cells)

    def ring_mean(self, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """The mean of values over the counted cells of a ring, or 0 if there are none."""
        sums, counts = (values * counted).sum(axis=0), counted.sum(axis=0)
        return self.mean(sums) / np.maximum(self.mean(counts), 1e-9)

    def region(self, number: int) -> Region:
        label = self.labels.flat[self.cells[self._starts[number]]]
        box = self._boxes[label - 1]
        return Region.of(self.labels[box] == label, [axis.start for axis in box])

    @cached_property
    def _boxes(self) -> list[tuple[slice, ...]]:
        return ndimage.find_objects(self.labels)

    @cached_property
    def _axes(self) -> np.ndarray:
        """Those along which there is anything to see: two on a single slice."""
        return np.flatnonzero(np.array(self.labels.shape) > 1)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _indices(self) -> np.ndarray:
        return np.array(np.unravel_index(self.cells, self.labels.shape))


def _diameters_mm(sizes: np.ndarray, shape: tuple[int, ...], spacing_mm: np.ndarray) -> np.ndarray:
    """Of balls with these volumes or, on one slice, of circles with these areas."""
    if shape[0] == 1:
        return np.sqrt(sizes * spacing_mm[1:].prod() * 4 / np.pi)
    return np.cbrt(sizes * spacing_mm.prod() * 6 / np.pi)
