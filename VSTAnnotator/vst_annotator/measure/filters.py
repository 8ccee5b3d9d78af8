"""Smoothing and morphology in millimetres, for small crops."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.geometry import Grid
from vst_annotator.measure.morphology import with_corners, with_faces

CT_RANGE_HU = (-1000.0, 3000.0)


def bounded(voxels: np.ndarray) -> np.ndarray:
    """HU that are safe to average: no padding, no wild voxel, and the median in place of a non-number."""
    values = np.clip(voxels, *CT_RANGE_HU, dtype=np.float32)
    if voxels.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values[missing] = 0 if missing.all() else np.median(values[~missing])
    return values


def box_size(spacing_mm: ArrayLike, width_mm: float) -> np.ndarray:
    """The odd numbers of voxels, one per axis, that come nearest to a width."""
    return 2 * np.floor(width_mm / np.asarray(spacing_mm) / 2 + 1e-3).astype(int) + 1


def smoothed(values: np.ndarray, spacing_mm: ArrayLike, width_mm: float) -> np.ndarray:
    return ndimage.uniform_filter(values, box_size(spacing_mm, width_mm).tolist(), mode="nearest")


def grown(mask: np.ndarray, spacing_mm: ArrayLike, by_mm: float) -> np.ndarray:
    """The mask with whole layers of voxels added along each axis, as many as come nearest to `by_mm`."""
    layers = np.rint(by_mm / np.asarray(spacing_mm) - 1e-3).astype(int)
    result = mask.copy()
    for layer in range(layers.max()):
        # Crosses and cubes in turn make a rounder brush than either alone.
        result = (with_corners if layer % 3 == 1 else with_faces)(result, np.flatnonzero(layers > layer))
    return result


def shrunk(mask: np.ndarray, spacing_mm: ArrayLike, by_mm: float) -> np.ndarray:
    """The mask less its outer layers. The array's own border wears nothing away."""
    return ~grown(~mask, spacing_mm, by_mm)


def strides(grid: Grid, step_mm: ArrayLike) -> np.ndarray:
    """How many voxels to step along each axis, to sample about every `step_mm`."""
    return np.maximum(np.rint(np.asarray(step_mm) / np.array(grid.spacing_mm) - 1e-3), 1).astype(int)


def every(steps: ArrayLike) -> tuple[slice, ...]:
    return tuple(slice(None, None, int(step)) for step in np.asarray(steps))
