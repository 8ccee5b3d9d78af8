"""The connected components of a thresholded field, measured all at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region, as_index


@dataclass(frozen=True, eq=False)
class Blobs:
    labels: np.ndarray  # Over the field; only tells components apart.
    cells: np.ndarray  # Flat indices, component by component.
    sizes: np.ndarray
    spacing_mm: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, spacing_mm: np.ndarray, least_diameter_mm: float) -> "Blobs":
        labels, _ = ndimage.label(mask)
        cells = np.flatnonzero(mask)
        owners = labels.take(cells)
        sizes = np.bincount(owners, minlength=1)
        kept = (sizes > 1) & (_diameters_mm(sizes, mask.shape, spacing_mm) >= least_diameter_mm)
        cells, owners = cells[kept[owners]], owners[kept[owners]]
        return cls(labels, cells[np.argsort(owners, kind="stable")], sizes[kept], spacing_mm)

    @cached_property
    def axes(self) -> np.ndarray:
        """Those along which there is anything to see: two on a single slice."""
        return np.flatnonzero(np.array(self.labels.shape) > 1)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def indices(self) -> np.ndarray:
        return np.array(np.unravel_index(self.cells, self.labels.shape))

    @property
    def diameters_mm(self) -> np.ndarray:
        return _diameters_mm(self.sizes, self.labels.shape, self.spacing_mm)

    def mean(self, values: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        """Each component's mean of values whose last axis runs over `cells`; 0 if `where` leaves none."""
        if where is None:
            return np.add.reduceat(values, self.starts, axis=-1, dtype=float) / self.sizes
        return self.mean(values * where) / np.maximum(self.mean(where), 1e-9)

    def spread(self, values: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        return np.sqrt(np.maximum(self.mean(values**2, where) - self.mean(values, where) ** 2, 0))

    def each(self, values: np.ndarray) -> np.ndarray:
        """One value a component, repeated for its cells."""
        return values.repeat(self.sizes, axis=-1)

    def widths_mm(self) -> np.ndarray:
        """The standard deviations along each component's principal axes, the least first."""
        spacing = self.spacing_mm[self.axes]
        points = self.indices[self.axes] * spacing[:, None]
        points -= self.each(self.mean(points))
        moments = np.array([self.mean(points * row) for row in points]).T + np.diag(spacing**2 / 12)
        return np.sqrt(np.linalg.eigvalsh(moments))

    def ring(self, reach_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """The cells at that distance either way along each axis, and which lie outside the component."""
        shape, around = self.labels.shape, []
        for axis in self.axes:
            step, index = max(1, round(reach_mm / self.spacing_mm[axis])), self.indices[axis]
            for moved in (np.maximum(index - step, 0), np.minimum(index + step, shape[axis] - 1)):
                around.append(self.cells + (moved - index) * int(np.prod(shape[axis + 1 :])))
        return np.array(around), self.labels.take(around) != self.labels.take(self.cells)

    def region(self, number: int) -> Region:
        indices = self.indices[:, self.starts[number] : self.starts[number] + self.sizes[number]]
        start = indices.min(axis=1)
        cells = np.zeros(indices.max(axis=1) - start + 1, bool)
        cells[tuple(indices - start[:, None])] = True
        return Region(as_index(start), cells)


def _diameters_mm(sizes: np.ndarray, shape: tuple[int, ...], spacing_mm: np.ndarray) -> np.ndarray:
    if shape[0] == 1:
        return np.sqrt(sizes * spacing_mm[1:].prod() * 4 / np.pi)
    return np.cbrt(sizes * spacing_mm.prod() * 6 / np.pi)
