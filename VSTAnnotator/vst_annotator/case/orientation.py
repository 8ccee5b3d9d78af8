"""Bringing voxels into the one axis order of an Image, whichever of the 48 orders they were stored in."""

import math
from functools import lru_cache
from itertools import permutations

import numpy as np

from vst_annotator.case.geometry import Grid, Vector, as_index, as_vector
from vst_annotator.errors import InputError

_THICK_SLICE_RATIO = 1.2
# The LPS axes of (slice, row, column), by the LPS axis that is nearest the slices' normal.
_LAYOUTS = {2: (2, 1, 0), 1: (1, 2, 0), 0: (0, 2, 1)}


def grid_of(shape: tuple[int, ...], origin_mm: np.ndarray, steps_mm: np.ndarray) -> Grid:
    """A Grid from arrays, checked to span a volume."""
    origin, (first, second, third) = as_vector(origin_mm), map(as_vector, steps_mm)
    if not (all(map(math.isfinite, origin + first + second + third)) and _determinant(first, second, third)):
        raise InputError(f"The geometry is not valid: the voxel steps are {np.round(steps_mm, 4).tolist()}.")
    return Grid(as_index(shape), origin, (first, second, third))


def _determinant(a: Vector, b: Vector, c: Vector) -> float:
    """NumPy's takes ten times as long, which shows in a cohort of small files."""
    return (
        a[0] * (b[1] * c[2] - b[2] * c[1])
        - a[1] * (b[0] * c[2] - b[2] * c[0])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
    )


def grid_from_affine(shape: tuple[int, ...], ijk_to_world: np.ndarray, *, ras: bool = False) -> Grid:
    """The grid of an array indexed (k, j, i), from the 4 × 4 matrix that maps (i, j, k) to LPS or RAS."""
    rows = np.asarray(ijk_to_world, float)[:3] * ([[-1], [-1], [1]] if ras else 1)
    return grid_of(shape, rows[:, 3], rows[:, 2::-1].T)


def upright(voxels: np.ndarray, grid: Grid) -> tuple[np.ndarray, Grid]:
    """A view of the voxels in an Image's axis order, and its grid. Axes beyond the third are kept."""
    if is_upright_axial(grid):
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


def is_upright_axial(grid: Grid) -> bool:
    """The usual case, in which there is nothing to turn."""
    thickness, height, width = grid.spacing_mm
    is_axial = grid.steps_mm == ((0, 0, thickness), (0, height, 0), (width, 0, 0))
    return is_axial and _acquisition_normal(grid, _LAYOUTS[2]) == 2


def tidy(grid: Grid) -> Grid:
    """The grid without the digits that differ between file formats, some of which store single precision."""
    steps, decimals = _tidy_steps(grid.steps_mm, grid.spacing_mm)
    return grid_of(grid.shape, _single(np.array(grid.origin_mm)).round(decimals) + 0.0, steps)


@lru_cache(maxsize=64)
def _tidy_steps(steps_mm: tuple[Vector, ...], spacing_mm: Vector) -> tuple[np.ndarray, int]:
    """The steps, and how many decimals the origin keeps."""
    steps = np.array(steps_mm)
    steps[np.abs(steps) < 1e-6 * np.array(spacing_mm)[:, None]] = 0
    return _single(steps), max(3, 2 - math.floor(math.log10(min(spacing_mm))))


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
