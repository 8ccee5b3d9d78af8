"""Dilation and erosion of masks. Shifted copies do them about ten times as fast as SciPy's filters."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def dilate(mask: np.ndarray, spacing_mm: ArrayLike, by_mm: float) -> np.ndarray:
    """The mask with whole layers of voxels added along each axis, as many as come nearest to `by_mm`."""
    layers = np.rint(by_mm / np.asarray(spacing_mm) - 1e-3).astype(int)
    result = mask.copy()
    for layer in range(layers.max()):
        # Crosses and cubes in turn make a rounder structuring element than either alone.
        add_layer = with_corners if layer % 3 == 1 else with_faces
        result = add_layer(result, np.flatnonzero(layers > layer))
    return result


def erode(mask: np.ndarray, spacing_mm: ArrayLike, by_mm: float) -> np.ndarray:
    """The mask less its outer layers. Nothing is eroded from the array's own border."""
    return ~dilate(~mask, spacing_mm, by_mm)


def padded(array: np.ndarray) -> np.ndarray:
    """With a border of zeros. On a small lesion, `np.pad` would take longer than the features."""
    result = np.zeros([size + 2 for size in array.shape], array.dtype)
    result[(slice(1, -1),) * array.ndim] = array
    return result


def with_faces(mask: np.ndarray, axes: Iterable[int]) -> np.ndarray:
    """The mask and the voxels that are one step from it along one of the axes."""
    result = mask.copy()
    for axis in axes:
        earlier, later = ((slice(None),) * axis + (part,) for part in (slice(-1), slice(1, None)))
        result[later] |= mask[earlier]
        result[earlier] |= mask[later]
    return result


def with_corners(mask: np.ndarray, axes: Iterable[int] | None = None) -> np.ndarray:
    """Like `with_faces`, with the diagonal neighbours too. An axis that is named twice gains two layers."""
    for axis in range(mask.ndim) if axes is None else axes:
        mask = with_faces(mask, (axis,))
    return mask


def largest_island(mask: np.ndarray) -> np.ndarray:
    """Only faces connect, so that what merely touches it at a corner stays apart. Empty if the mask is."""
    from scipy import ndimage  # Slow to import, and the rest of this module does without it.

    labels, _ = ndimage.label(mask)
    sizes = np.bincount(labels.ravel(), minlength=2)[1:]
    return labels == sizes.argmax() + 1
