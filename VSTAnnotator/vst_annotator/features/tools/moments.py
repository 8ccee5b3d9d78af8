"""The principal axes of a mask."""

import numpy as np


def principal_axes_mm(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> list[float]:
    """Four standard deviations of the voxel centres along each principal axis, longest first (IBSI)."""
    # Weighting each axis in turn by 1, x and x² gives every moment without listing the voxels.
    sums = mask
    for size, step in zip(mask.shape[::-1], spacing_mm[::-1], strict=True):
        powers = ((np.arange(size) - size // 2) * step)[:, None] ** (0, 1, 2)
        sums = (sums.reshape(-1, size) @ powers).T
    sums = sums.ravel()
    first_powers = 3 ** np.arange(mask.ndim)
    count, totals = sums[0], sums[first_powers]
    scatter = sums[first_powers[:, None] + first_powers] - totals[:, None] * totals / count
    variances = np.linalg.eigvalsh(scatter / max(count - 1, 1))[::-1]
    return (4 * np.sqrt(np.maximum(variances, 0))).tolist()
