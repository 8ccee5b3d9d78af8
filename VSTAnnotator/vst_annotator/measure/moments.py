"""The principal axes of a mask."""

from functools import lru_cache

import numpy as np


def principal_axes_mm(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> list[float]:
    """Four standard deviations of the voxel centres along each principal axis, longest first (IBSI)."""
    # Weighting each axis in turn by 1, x and x² gives every moment without listing the voxels.
    sums = mask
    for size in mask.shape[::-1]:
        sums = (sums.reshape(-1, size) @ _powers(size)).T
    sums = sums.ravel()
    first_powers = 3 ** np.arange(mask.ndim)
    count, totals = sums[0], sums[first_powers]
    scatter = sums[first_powers[:, None] + first_powers] - totals[:, None] * totals / count
    steps = np.array(spacing_mm[::-1])  # The sums have the last axis first.
    variances = np.linalg.eigvalsh(scatter * steps * steps[:, None] / max(count - 1, 1))[::-1]
    return (4 * np.sqrt(np.maximum(variances, 0))).tolist()


@lru_cache(maxsize=256)
def _powers(size: int) -> np.ndarray:
    return np.vander(np.arange(size, dtype=float) - size // 2, 3, increasing=True)
