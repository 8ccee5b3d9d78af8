"""The principal axes of a mask."""

from functools import lru_cache

import numpy as np


def principal_axes_mm(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> list[float]:
    """Four standard deviations of the voxel centres along each principal axis, longest first (IBSI)."""
    # Weighting each axis in turn by 1, x and x² gives every moment without listing the voxels.
    sums = mask
    for size, step in zip(mask.shape[::-1], spacing_mm[::-1], strict=True):
        sums = (sums.reshape(-1, size) @ _powers(size, step)).T
    sums = sums.ravel()
    first_powers = 3 ** np.arange(mask.ndim)
    count, totals = sums[0], sums[first_powers]
    scatter = sums[first_powers[:, None] + first_powers] - totals[:, None] * totals / count
    variances = np.linalg.eigvalsh(scatter / max(count - 1, 1))[::-1]
    return (4 * np.sqrt(np.maximum(variances, 0))).tolist()


@lru_cache(maxsize=256)
def _powers(size: int, step: float) -> np.ndarray:
    return np.vander((np.arange(size) - size // 2) * step, 3, increasing=True)
