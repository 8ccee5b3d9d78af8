"""The Couinaud segments of a case: the user's own, or else estimated from the liver's outline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case, with_why_no_organ
from vst_annotator.case.geometry import Grid, Region, span
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every, strides
from vst_annotator.measure.separable import along_axes
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.coverage import require_whole_liver
from vst_annotator.organs.liver.anatomy.orientation import require_upright
from vst_annotator.organs.liver.couinaud.lattice import Lattice, lattice_of
from vst_annotator.organs.liver.couinaud.model import (
    MOST_DOUBT,
    NODE_STRIDE,
    SEGMENTS,
    CouinaudModel,
    shipped_model,
)
from vst_annotator.organs.liver.roles import COUINAUD_ROLES

SEGMENT_NAMES = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")
GAP_MM = 10.0  # How far from a lesion to look, where the user's segments leave it out.
LEAST_COVERED = 0.5  # Of a lesion, or of the liver beside it, by the user's segments.
_MOST_SAMPLES = 200_000
_SLAB_VOXELS = 2**16


class LiverSegments(ABC):
    """Every array has one value for each of the segments I to VIII."""

    estimated: bool

    @abstractmethod
    def shares(self, region: Region) -> np.ndarray:
        """The share of the region's voxels that lies in each segment."""

    @abstractmethod
    def regions(self) -> dict[int, Region]:
        """The segments by number, on the case's grid."""

    @abstractmethod
    def labels(self, stride: int) -> np.ndarray:
        """Each voxel's segment, or 0, over the liver's extent at every `stride`-th row and column."""

    @property
    @abstractmethod
    def volumes_ml(self) -> np.ndarray: ...

    def shares_and_probabilities(self, region: Region) -> tuple[np.ndarray, np.ndarray]:
        """With the shares, the probability that a voxel of the region lies in each segment."""
        shares = self.shares(region)
        return shares, shares


@memoised
def liver_segments(case: Case) -> LiverSegments:
    if case.organ is None:
        raise NotAssessable(with_why_no_organ(case, "Needs a liver mask, or masks of the Couinaud segments."))
    if any(role in case.anatomy for role in COUINAUD_ROLES):
        given = tuple(case.anatomy.get(role, Region.union()) for role in COUINAUD_ROLES)
        return GivenSegments(given, case.organ, case.image.grid)
    return estimate_segments(case.organ, case.image.grid)


def estimate_segments(liver: Region, grid: Grid, model: CouinaudModel | None = None) -> "EstimatedSegments":
    """Raises NotAssessable for a liver that is cut off, resected, or shaped like none in training."""
    model = model or shipped_model()
    lattice = lattice_of(liver, grid)
    require_whole_liver(liver, grid, at_border_only=False)
    require_upright(liver, grid)
    if model.doubt(lattice) > MOST_DOUBT:
        raise NotAssessable(
            "The mask is not shaped like a whole liver: it looks resected, or mirrored by a wrong "
            "orientation in its header. Needs masks of the Couinaud segments."
        )
    return EstimatedSegments(liver, grid, lattice, model.probabilities(lattice))


@dataclass(frozen=True, eq=False)
class GivenSegments(LiverSegments):
    given: tuple[Region, ...]
    liver: Region
    grid: Grid
    estimated = False

    def shares(self, region: Region) -> np.ndarray:
        counts = np.array([region.overlap(segment) for segment in self.given], float)
        if counts.sum() < LEAST_COVERED * region.count:
            counts = self._nearest_counts(region)
        if not counts.sum():
            raise NotAssessable("The lesion lies in none of the given Couinaud segments.")
        return counts / counts.sum()

    def regions(self) -> dict[int, Region]:
        return {number: region for number, region in enumerate(self.given, 1) if region.count}

    def labels(self, stride: int) -> np.ndarray:
        labels = np.zeros(self.liver.voxels[:, ::stride, ::stride].shape, np.uint8)
        for number, segment in self.regions().items():
            labels[segment.within(self.liver.box)[:, ::stride, ::stride]] = number
        return labels

    @property
    def volumes_ml(self) -> np.ndarray:
        counts = np.array([segment.count for segment in self.given])
        if counts.sum() < LEAST_COVERED * self.liver.count:
            raise NotAssessable("The given Couinaud segments cover only a part of the liver.")
        return counts * self.grid.voxel_volume_mm3 / 1000

    def _nearest_counts(self, region: Region) -> np.ndarray:
        """Segments are often drawn around a lesion. Each of its voxels then takes the nearest."""
        box, steps = region.padded_box(self.grid, GAP_MM), strides(self.grid, 1.5)
        inside = region.within(box)
        steps = steps if inside[every(steps)].any() else np.ones(3, int)
        inside, liver = inside[every(steps)], self.liver.within(box)[every(steps)]
        labels = np.zeros(inside.shape, np.uint8)
        for number, segment in self.regions().items():
            labels[segment.within(box)[every(steps)]] = number
        beside = labels[liver & ~inside]
        if not (inside & liver).any() or np.count_nonzero(beside) <= LEAST_COVERED * beside.size:
            return np.zeros(SEGMENTS)
        nearest = ndimage.distance_transform_edt(
            labels == 0, steps * self.grid.spacing_mm, return_distances=False, return_indices=True
        )
        return np.bincount(labels[tuple(nearest[:, inside])] - 1, minlength=SEGMENTS).astype(float)


@dataclass(frozen=True, eq=False)
class EstimatedSegments(LiverSegments):
    liver: Region
    grid: Grid
    lattice: Lattice
    nodes: np.ndarray  # As `CouinaudModel.probabilities` gives them.
    estimated = True

    def shares(self, region: Region) -> np.ndarray:
        return _shares(self._sampled(region))

    def shares_and_probabilities(self, region: Region) -> tuple[np.ndarray, np.ndarray]:
        values = self._sampled(region)
        positive = values + np.float32(1e-30)
        return _shares(values), (positive / positive.sum(axis=0)).mean(axis=1, dtype=float)

    @cached_property
    def volumes_ml(self) -> np.ndarray:
        return self.shares(self.liver) * self.liver.count * self.grid.voxel_volume_mm3 / 1000

    def labels(self, stride: int) -> np.ndarray:
        slabs = self._slabs(self.liver, stride)
        return np.concatenate([(_likeliest(values) + 1) * inside for values, inside in slabs])

    def regions(self) -> dict[int, Region]:
        labels = self.labels(1)
        found = {number: Region.of(labels == number, self.liver.start) for number in range(1, SEGMENTS + 1)}
        return {number: region for number, region in found.items() if region.count}

    def _sampled(self, region: Region) -> np.ndarray:
        """(segment, voxel) for the region, or for an even sample of a large one."""
        if region is not self.liver and not region.overlap(self.liver):
            raise NotAssessable("The lesion lies outside the liver.")
        slabs = self._slabs(region, int(np.sqrt(region.count / _MOST_SAMPLES)) + 1)
        return np.hstack(
            [values.reshape(SEGMENTS, -1).compress(inside.ravel(), axis=1) for values, inside in slabs]
        )

    def _slabs(self, region: Region, stride: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Slab by slab, the interpolated nodes and the region, at every `stride`-th row and column."""
        across, rows, columns = (self._interpolation(region, axis) for axis in range(3))
        voxels = region.voxels[:, ::stride, ::stride]
        depth = max(1, _SLAB_VOXELS // voxels[0].size)
        for first in range(0, len(voxels), depth):
            matrices = (across[first : first + depth], rows[::stride], columns[::stride])
            used = [span(matrix.any(axis=0)) for matrix in matrices]
            needed = [matrix[:, part] for matrix, part in zip(matrices, used, strict=True)]
            yield along_axes(self.nodes[:, *used], needed), voxels[first : first + depth]

    def _interpolation(self, region: Region, axis: int) -> np.ndarray:
        """(voxels, nodes): the matrix of linear interpolation along one axis."""
        indices, nodes = np.arange(region.start[axis], region.stop[axis]), self.nodes.shape[axis + 1]
        places = (indices - self.lattice.first_index[axis]) / (self.lattice.steps[axis] * NODE_STRIDE)
        return np.maximum(1 - np.abs(places.clip(0, nodes - 1)[:, None] - np.arange(nodes)), 0)


def _shares(values: np.ndarray) -> np.ndarray:
    return np.bincount(_likeliest(values), minlength=SEGMENTS) / values.shape[1]


def _likeliest(values: np.ndarray) -> np.ndarray:
    """`argmax(axis=0)`, which NumPy does slowly along a short first axis."""
    top = values.max(axis=0)
    index, searching = np.zeros(top.shape, np.uint8), np.ones(top.shape, bool)
    for segment in values[:-1]:
        searching &= segment < top
        index += searching
    return index
