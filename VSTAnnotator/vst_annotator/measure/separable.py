"""Filtering and resampling as a matrix product per axis, which on small arrays is faster than a filter."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import ndimage


def along_axes(values: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Apply an (out, in) matrix to each of the last three axes, in single precision."""
    slices, rows, columns = (matrix.astype(np.float32, copy=False) for matrix in matrices)
    lines = values.astype(np.float32, copy=False).reshape(-1, values.shape[-1]) @ columns.T
    planes = rows @ lines.reshape(*values.shape[:-1], -1)
    stacked = slices @ planes.reshape(*planes.shape[:-2], -1)
    return stacked.reshape(*stacked.shape[:-1], *planes.shape[-2:])


def blurred(values: np.ndarray, sigmas: np.ndarray, mode: str, truncate: float) -> np.ndarray:
    """SciPy's `gaussian_filter` on the last three axes."""
    sizes = zip(values.shape[-3:], sigmas.tolist(), strict=True)
    return along_axes(values, [_gaussian(length, sigma, mode, truncate) for length, sigma in sizes])


@lru_cache(maxsize=256)
def _gaussian(length: int, sigma: float, mode: str, truncate: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, 0, mode=mode, truncate=truncate)
