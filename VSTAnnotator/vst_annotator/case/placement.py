"""Moving a Region from one grid to another by where its voxels lie in the patient."""

import math
from functools import lru_cache
from itertools import product
from operator import le, mul

import numpy as np

from vst_annotator.case.geometry import Grid, Index, Region, as_index

_TIE = 1e-3  # Of a voxel: settles a centre that falls on a border, whatever the rounding in the headers.
_SAME_VOXEL = 0.05  # Of a voxel: two grids that differ by less have the same voxels.


def place(region: Region, source: Grid, target: Grid) -> Region:
    """The voxels of `target` whose centres lie in the region. What is beyond `target` is dropped."""
    if not region.count:
        return region
    if (moved := _shifted(region, source, target)) is not None:
        return moved
    corners = _corners(region, source, target)
    start = np.maximum(np.ceil(corners.min(axis=0) - 2 * _TIE), 0).astype(int)
    stop = np.minimum(np.floor(corners.max(axis=0) + 2 * _TIE) + 1, target.shape).astype(int)
    if (stop <= start).any():
        return Region.union()
    # The target's steps and its first voxel, in the region's own indices.
    steps = np.array(target.steps_mm) @ np.linalg.inv(source.steps_mm)
    first = (
        source.to_index(target.to_world(start) + _TIE * np.sum(target.steps_mm, axis=0) / 2) - region.start
    )
    axes = np.abs(steps).argmax(axis=1)
    crosswise = np.abs(steps).sum(axis=1) - np.abs(steps).max(axis=1)
    drift = crosswise @ (stop - start)  # In voxels: how far the two grids' axes part over the region.
    if len(set(axes)) == 3 and drift < _SAME_VOXEL:
        voxels = _sample_along_axes(
            region.voxels.transpose(axes), first[axes], steps[range(3), axes], stop - start
        )
    else:
        voxels = _sample_obliquely(region.voxels, first, steps, stop - start)
    return Region.of(voxels, start)


def lost_share(region: Region, source: Grid, target: Grid) -> float:
    """The share of the region's voxels whose centres lie beyond `target`."""
    if not region.count or _shifted(region, source, target):
        return 0.0
    if _inside(_corners(region, source, target, reach=0), target).all():
        return 0.0
    kept = 0
    for index, plane in enumerate(region.voxels):
        indices = np.argwhere(plane[None]) + region.start + (index, 0, 0)
        kept += int(_inside(target.to_index(source.to_world(indices)), target).sum())
    return 1 - kept / region.count


def have_same_voxels(grid: Grid, other: Grid) -> bool:
    return grid.shape == other.shape and _shift(grid, other) == (0, 0, 0)


def extent_mm(grid: Grid) -> np.ndarray:
    """The lowest and the highest L, P and S that a grid reaches."""
    corners = grid.to_world(list(product(*((-0.5, length - 0.5) for length in grid.shape))))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def extent_text(grid: Grid) -> str:
    """Where a grid lies, for a message."""
    ranges = zip("LPS", *extent_mm(grid), strict=True)
    return ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in ranges) + " mm"


def _corners(region: Region, source: Grid, target: Grid, reach: float = 0.5) -> np.ndarray:
    ends = [(low - reach, high - 1 + reach) for low, high in zip(region.start, region.stop, strict=True)]
    return target.to_index(source.to_world(list(product(*ends))))


def _inside(indices: np.ndarray, grid: Grid) -> np.ndarray:
    return ((indices > -0.5 - _TIE) & (indices < np.array(grid.shape) - 0.5 + _TIE)).all(axis=1)


def _shifted(region: Region, source: Grid, target: Grid) -> Region | None:
    """The usual case, which needs no copy: the grids have the same voxels, and the region fits."""
    if (shift := _shift(source, target)) is None:
        return None
    moved = Region(as_index(np.add(region.start, shift)), region.voxels)
    return moved if min(moved.start) >= 0 and all(map(le, moved.stop, target.shape)) else None


@lru_cache(maxsize=16)
def _shift(source: Grid, target: Grid) -> Index | None:
    # The usual case: no corner moves further than the origin and each axis do together.
    moves = map(math.dist, source.steps_mm, target.steps_mm)
    furthest_mm = math.dist(source.origin_mm, target.origin_mm) + sum(map(mul, moves, source.shape))
    if furthest_mm < _TIE * min(target.spacing_mm):
        return 0, 0, 0
    corners = np.array(list(product(*((0, length) for length in source.shape))))
    offsets = target.to_index(source.to_world(corners)) - corners
    return (
        as_index(np.rint(offsets[0])) if np.abs(offsets - np.rint(offsets[0])).max() < _SAME_VOXEL else None
    )


def _sample_along_axes(
    voxels: np.ndarray, first: np.ndarray, steps: np.ndarray, shape: np.ndarray
) -> np.ndarray:
    for axis in range(3):
        indices = np.rint(first[axis] + steps[axis] * np.arange(shape[axis])).astype(int)
        if not np.array_equal(indices, np.arange(voxels.shape[axis])):
            beyond = (indices < 0) | (indices >= voxels.shape[axis])
            voxels = voxels.take(indices, axis, mode="clip")
            np.moveaxis(voxels, axis, 0)[beyond] = False
    return voxels


def _sample_obliquely(
    voxels: np.ndarray, first: np.ndarray, steps: np.ndarray, shape: np.ndarray
) -> np.ndarray:
    from scipy import ndimage  # Slow to import.

    return ndimage.affine_transform(
        voxels.view(np.uint8), steps.T, first, as_index(shape), order=0, mode="grid-constant"
    )
