"""Adding layers of voxels to a mask. Shifted copies do it about ten times as fast as SciPy's filters."""

from collections.abc import Iterable

import numpy as np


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
