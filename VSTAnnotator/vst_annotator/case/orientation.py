"""Bringing voxels into the one axis order of an Image, whichever of the 48 orders they were stored in."""

import math
from itertools import permutations

import numpy as np

from vst_annotator.case.geometry import Grid, as_index, as_vector
from vst_annotator.errors import InputError

_THICK_SLICE_RATIO = 1.2
# The LPS axes of (slice, row, column), by the LPS axis that is nearest the slices' normal.
_LAYOUTS = {2: (2, 1, 0), 1: (1, 2, 0), 0: (0, 2, 1)}


def grid_of(shape: tuple[int, ...], origin_mm: np.ndarray, steps_mm: np.ndarray) -> Grid:
    """A Grid from arrays, checked to span a volume."""
    if not (np.isfinite(origin_mm).all() and np.isfinite(steps_mm).all() and np.linalg.det(steps_mm)):
        raise InputError(f"The geometry is not valid: the voxel steps are {np.round(steps_mm, 4).tolist()}.")
    first, second, third = map(as_vector, steps_mm)
    return Grid(as_index(shape), as_vector(origin_mm), (first, second, third))


def grid_from_affine(shape: tuple[int, ...], ijk_to_world: np.ndarray, *, ras: bool = False) -> Grid:
    """The grid of an array indexed (k, j, i), from the 4 × 4 matrix that maps (i, j, k) to LPS or RAS."""
    rows = np.asarray(ijk_to_world, float)[:3] * ([[-1], [-1], [1]] if ras else 1)
    return grid_of(shape, rows[:, 3], rows[:, 2::-1].T)


def upright(voxels: np.ndarray, grid: Grid) -> tuple[np.ndarray, Grid]:
    """A view of the voxels in an Image's axis order, and its grid. Axes beyond the third are kept."""
    if _is_upright_axial(grid):
        return voxels, grid
    steps = np.array(grid.steps_mm)
    nearest = _nearest_axes(steps)
    layout = _LAYOUTS[_acquisition_normal(grid, nearest)]
    order = [nearest[world] for world in layout]
    steps, shape = steps[order], np.array(grid.shape)[order]
    backward = steps[range(3), layout] < 0
    origin = grid.origin_mm + ((shape - 1) * backward) @ steps
    turned = np.flip(voxels.transpose(*order, *range(3, voxels.ndim)), tuple(np.flatnonzero(backward)))
    return turned, grid_of(tuple(shape), origin, np.where(backward[:, None], -steps, steps))


def _is_upright_axial(grid: Grid) -> bool:
    """The usual case, in which there is nothing to turn."""
    is_axial = grid.steps_mm == Grid.axial(grid.shape, grid.spacing_mm).steps_mm
    return is_axial and _acquisition_normal(grid, _LAYOUTS[2]) == 2


def tidy(grid: Grid) -> Grid:
    """The grid without the digits that differ between file formats, some of which store single precision."""
    steps, spacing = np.array(grid.steps_mm), np.array(grid.spacing_mm)
    steps[np.abs(steps) < 1e-6 * spacing[:, None]] = 0
    decimals = max(3, 2 - math.floor(math.log10(spacing.min())))
    return grid_of(grid.shape, _single(np.array(grid.origin_mm)).round(decimals) + 0.0, _single(steps))


def _single(values: np.ndarray) -> np.ndarray:
    """By way of text, so that 0.7 stays 0.7."""
    return values.astype(np.float32).astype(str).astype(float)


def _nearest_axes(steps: np.ndarray) -> tuple[int, ...]:
    """The array axes that lie nearest L, P and S."""
    cosines = (steps / np.linalg.norm(steps, axis=1, keepdims=True)).round(5)

    def fit(axes: tuple[int, ...]) -> tuple[float, list[list[float]]]:
        chosen = cosines[list(axes)]
        # At 45° the directions themselves break the tie, which the storage order must not.
        alignment = round(np.abs(chosen.diagonal()).sum(), 4)
        directions = chosen * np.sign(chosen.diagonal())[:, None]
        return alignment, directions.tolist()

    return max(permutations(range(3)), key=fit)


def _acquisition_normal(grid: Grid, nearest: tuple[int, ...]) -> int:
    """S, unless there is one slice, or square pixels and thicker slices, along L or P."""
    single = [world for world in range(3) if grid.shape[nearest[world]] == 1]
    if single:
        return single[-1]
    left, posterior, superior = (grid.spacing_mm[axis] for axis in nearest)
    for world, across, within in ((0, left, posterior), (1, posterior, left)):
        if math.isclose(within, superior, rel_tol=0.01) and across > _THICK_SLICE_RATIO * superior + 1e-4:
            return world
    return 2
