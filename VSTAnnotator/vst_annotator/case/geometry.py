"""Where voxels lie. Positions are LPS millimetres; indices follow the array's own axis order."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

Index = tuple[int, int, int]
Vector = tuple[float, float, float]
Box = tuple[slice, slice, slice]


def as_index(values: ArrayLike) -> Index:
    first, second, third = np.asarray(values).tolist()
    return int(first), int(second), int(third)


def as_vector(values: ArrayLike) -> Vector:
    first, second, third = np.asarray(values).tolist()
    return float(first), float(second), float(third)


def box_between(start: ArrayLike, stop: ArrayLike) -> Box:
    first, second, third = map(slice, as_index(start), as_index(stop))
    return first, second, third


def span(used: ArrayLike) -> slice:
    """From the first true entry to the last. There must be one."""
    indices = np.flatnonzero(used)
    return slice(int(indices[0]), int(indices[-1]) + 1)


@dataclass(frozen=True)
class Grid:
    """A lattice of voxel centres: `origin_mm` is that of voxel 0, `steps_mm[a]` one step along axis a."""

    shape: Index
    origin_mm: Vector
    steps_mm: tuple[Vector, Vector, Vector]

    @classmethod
    def axial(cls, shape: ArrayLike, spacing_mm: ArrayLike, origin_mm: ArrayLike = (0, 0, 0)) -> Grid:
        """Upright axial slices. Shape and spacing are given as (slice, row, column)."""
        thickness, height, width = as_vector(spacing_mm)
        steps = ((0.0, 0.0, thickness), (0.0, height, 0.0), (width, 0.0, 0.0))
        return cls(as_index(shape), as_vector(origin_mm), steps)

    @property
    def spacing_mm(self) -> Vector:
        return _sizes(self.steps_mm)[0]

    @property
    def voxel_volume_mm3(self) -> float:
        return _sizes(self.steps_mm)[1]

    def to_world(self, indices: ArrayLike) -> np.ndarray:
        """Positions of (..., 3) indices, which may be fractional."""
        return np.asarray(indices) @ np.array(self.steps_mm) + self.origin_mm

    def to_index(self, points_mm: ArrayLike) -> np.ndarray:
        """Fractional indices of (..., 3) positions."""
        return (np.asarray(points_mm) - np.array(self.origin_mm)) @ np.linalg.inv(self.steps_mm)

    def cropped(self, box: Box) -> Grid:
        origin = self.to_world([axis.start for axis in box])
        shape = [axis.stop - axis.start for axis in box]
        return replace(self, shape=as_index(shape), origin_mm=as_vector(origin))


@lru_cache(maxsize=64)
def _sizes(steps_mm: tuple[Vector, Vector, Vector]) -> tuple[Vector, float]:
    return as_vector(np.linalg.norm(steps_mm, axis=1)), abs(float(np.linalg.det(steps_mm)))


@dataclass(frozen=True, eq=False)
class Region:
    """A set of voxels on some grid, cropped to its extent, so that its cost does not grow with the scan."""

    start: Index
    voxels: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, start: ArrayLike = (0, 0, 0)) -> Region:
        """The non-zero voxels of `mask`, whose first voxel has the index `start`."""
        slices = np.flatnonzero(mask.any(axis=(1, 2)))
        if not slices.size:
            return cls((0, 0, 0), np.zeros((0, 0, 0), bool))
        shadow = np.asarray(mask[slices[0] : slices[-1] + 1].any(axis=0))
        used = (slices, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0)))
        low = np.array([axis[0] for axis in used])
        box = box_between(low, [axis[-1] + 1 for axis in used])
        return cls(as_index(low + np.asarray(start)), mask[box].astype(bool, order="C"))

    @classmethod
    def union(cls, *regions: Region) -> Region:
        filled = [region for region in regions if region.count]
        if len(filled) < 2:
            return filled[0] if filled else cls.of(np.zeros((0, 0, 0), bool))
        start = np.min([region.start for region in filled], axis=0)
        voxels = np.zeros(np.max([region.stop for region in filled], axis=0) - start, bool)
        for region in filled:
            voxels[box_between(region.start - start, region.stop - start)] |= region.voxels
        return cls(as_index(start), voxels)

    @property
    def stop(self) -> Index:
        (k, j, i), (slices, rows, columns) = self.start, self.voxels.shape
        return k + slices, j + rows, i + columns

    @cached_property
    def box(self) -> Box:
        return box_between(self.start, self.stop)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.voxels))

    @cached_property
    def profiles(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Along each axis, the number of voxels in each plane across it."""
        shadow = self.voxels.sum(axis=0, dtype=np.min_scalar_type(len(self.voxels)))
        areas = np.array([np.count_nonzero(plane) for plane in self.voxels], int)
        return areas, shadow.sum(axis=1, dtype=int), shadow.sum(axis=0, dtype=int)

    @cached_property
    def centroid(self) -> np.ndarray:
        """The mean index of the voxels."""
        return (
            np.array([counts @ np.arange(counts.size) for counts in self.profiles]) / self.count + self.start
        )

    @cached_property
    def digest(self) -> str:
        """A hash that changes if any voxel does."""
        extent = np.array([self.start, self.stop], "<i8")
        return hashlib.sha256(extent.tobytes() + np.packbits(self.voxels).tobytes()).hexdigest()

    def indices(self) -> np.ndarray:
        return np.argwhere(self.voxels) + self.start

    def contains(self, indices: ArrayLike) -> np.ndarray:
        """For each row of voxel indices, whether the nearest voxel belongs to the region."""
        nearest = np.rint(np.reshape(indices, (-1, 3))).astype(int) - self.start
        inside = np.asarray(((nearest >= 0) & (nearest < self.voxels.shape)).all(axis=1))
        inside[inside] = self.voxels[tuple(nearest[inside].T)]
        return inside

    def meets(self, box: Box) -> bool:
        """Whether the region's extent overlaps `box`."""
        (a, b, c), (x, y, z) = self.box, box
        return (
            (a.start < x.stop and x.start < a.stop)
            and (b.start < y.stop and y.start < b.stop)
            and (c.start < z.stop and z.start < c.stop)
        )

    def within(self, box: Box) -> np.ndarray:
        """The region as a boolean array over `box`."""
        return covered([self], box)

    def padded_box(self, grid: Grid, margin_mm: ArrayLike) -> Box:
        """The extent with a margin (one, or one per axis) on every side, as far as `grid` reaches."""
        # The allowance keeps a spacing stored in single precision from adding a voxel.
        margin = np.ceil(np.asarray(margin_mm) / np.array(grid.spacing_mm) - 1e-4).astype(int)
        return box_between(np.maximum(self.start - margin, 0), np.minimum(self.stop + margin, grid.shape))

    def overlap(self, other: Region) -> int:
        """The number of voxels in both."""
        if not self.meets(other.box):
            return 0
        both = self.voxels[_part(self.box, other.box)] & other.voxels[_part(other.box, self.box)]
        return int(np.count_nonzero(both))


def covered(regions: Iterable[Region], box: Box) -> np.ndarray:
    """Which voxels of `box` lie in any of the regions."""
    mask = np.zeros([axis.stop - axis.start for axis in box], bool)
    for region in regions:
        if region.meets(box):
            mask[_part(box, region.box)] |= region.voxels[_part(region.box, box)]
    return mask


def _part(own: Box, other: Box) -> Box:
    """Where two boxes that meet overlap, in an array over the first."""
    (a, b, c), (x, y, z) = own, other
    return (
        slice(max(x.start - a.start, 0), x.stop - a.start),
        slice(max(y.start - b.start, 0), y.stop - b.start),
        slice(max(z.start - c.start, 0), z.stop - c.start),
    )
