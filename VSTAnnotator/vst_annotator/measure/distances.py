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
    return np.where(mask, 0.5 - distance_to(~mask), distance_to(mask) - 0.5)
