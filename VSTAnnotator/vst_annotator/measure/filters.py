"""Smoothing and subsampling, for small crops."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region

CT_RANGE_HU = (-1000.0, 3000.0)
SLAB_VOXELS = 2**21


def bounded(voxels: np.ndarray) -> np.ndarray:
    """HU that are safe to average: no padding, no wild voxel, and the median in place of a non-number."""
    values = np.clip(voxels, *CT_RANGE_HU, dtype=np.float32)
    if voxels.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values[missing] = 0 if missing.all() else np.median(values[~missing])
    return values


def box_size(spacing_mm: ArrayLike, width_mm: float) -> np.ndarray:
    """The odd numbers of voxels, one per axis, that come nearest to a width."""
    return 2 * np.floor(width_mm / np.asarray(spacing_mm) / 2 + 1e-3).astype(int) + 1


def smoothed(values: np.ndarray, spacing_mm: ArrayLike, width_mm: float, mode: str = "nearest") -> np.ndarray:
    """Means over a box. `mode` says what lies beyond the array, as in SciPy."""
    return ndimage.uniform_filter(values, box_size(spacing_mm, width_mm).tolist(), mode=mode)


def smoothed_within(
    values: np.ndarray, mask: np.ndarray, spacing_mm: ArrayLike, width_mm: float
) -> np.ndarray:
    """Box means at the mask's voxels that take in no voxel from elsewhere."""

    def blur(part: np.ndarray) -> np.ndarray:
        return smoothed(part, spacing_mm, width_mm, "constant")

    # A slab at a time, with the slices that its boxes reach, so that a large lesion is never copied.
    reach, depth = box_size(spacing_mm, width_mm)[0] // 2, max(SLAB_VOXELS // mask[0].size, 1)
    means = []
    for first in range(0, len(mask), depth):
        slab = slice(max(first - reach, 0), first + depth + reach)
        if count := np.count_nonzero(mask[first : first + depth]):
            before = np.count_nonzero(mask[slab.start : first])
            means.append(_normalised(blur, values[slab], mask[slab])[before : before + count])
    return np.concatenate(means)


def gaussian_within(values: np.ndarray, mask: np.ndarray, sigma: ArrayLike) -> np.ndarray:
    """The same with a Gaussian of `sigma` voxels."""
    return _normalised(lambda part: gaussian(part, sigma), values, mask)


def gaussian(values: np.ndarray, sigma: ArrayLike, truncate: float = 2.5) -> np.ndarray:
    """A Gaussian blur of `sigma` voxels in single precision, with zeros beyond the array."""
    return ndimage.gaussian_filter(values, sigma, output=np.float32, mode="constant", truncate=truncate)


def _normalised(blur: Callable[[np.ndarray], np.ndarray], values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Normalised convolution: blur(values × mask) / blur(mask), on the mask's extent alone."""
    region = Region.of(mask)
    inside = region.voxels
    sums = blur(values[region.box] * inside)
    weights = blur(inside.astype(np.float32))
    return sums[inside] / weights[inside]


def strides(grid: Grid, step_mm: ArrayLike) -> np.ndarray:
    """How many voxels to step along each axis, to sample about every `step_mm`."""
    return np.maximum(np.rint(np.asarray(step_mm) / np.array(grid.spacing_mm) - 1e-3), 1).astype(int)


def every(steps: ArrayLike) -> tuple[slice, ...]:
    return tuple(slice(None, None, int(step)) for step in np.asarray(steps))
