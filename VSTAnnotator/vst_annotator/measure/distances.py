"""Distance maps of masks. They run between voxel centres, in the units of the spacing."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.measure.morphology import padded


def distance_to(mask: np.ndarray, spacing: ArrayLike = 1.0) -> np.ndarray:
    """To the nearest voxel of the mask: 0 inside it, and infinite if it is empty."""
    if not mask.any():
        return np.full(mask.shape, np.inf)
    return ndimage.distance_transform_edt(~mask, spacing)


def depth_in(mask: np.ndarray, spacing: ArrayLike = 1.0) -> np.ndarray:
    """To the nearest voxel outside the mask, counting what lies beyond the array: 0 outside it."""
    unpadded = (slice(1, -1),) * mask.ndim
    return distance_to(~padded(mask), spacing)[unpadded]


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """In voxels from the outline, which runs half a voxel beyond the outermost centres. Negative inside."""
    distance = distance_to(mask) - 0.5
    if mask.any():
        # The way out of the mask ends within a voxel of its extent.
        (extent,) = ndimage.find_objects(mask.astype(np.uint8))
        box = tuple(slice(max(axis.start - 1, 0), axis.stop + 1) for axis in extent)
        np.copyto(distance[box], 0.5 - distance_to(~mask[box]), where=mask[box])
    return distance
