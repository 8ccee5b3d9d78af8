"""Resampling as a matrix product per axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from vst_annotator.blas import one_blas_thread


@one_blas_thread()
def along_axes(
    values: np.ndarray, matrices: Sequence[np.ndarray], dtype: DTypeLike = np.float32
) -> np.ndarray:
    """Apply an (out, in) matrix to each of the last three axes, by default in single precision."""
    slices, rows, columns = (np.asarray(matrix, dtype) for matrix in matrices)
    lines = values.astype(dtype, copy=False).reshape(-1, values.shape[-1]) @ columns.T
    planes = rows @ lines.reshape(*values.shape[:-1], -1)
    stacked = slices @ planes.reshape(*planes.shape[:-2], -1)
    return stacked.reshape(*stacked.shape[:-1], *planes.shape[-2:])


def interpolation(positions: np.ndarray, length: int, reach: float = 1) -> np.ndarray:
    """The matrix of linear interpolation at fractional indices. A reach above 1 also smooths."""
    distances = np.abs(positions.clip(0, length - 1)[:, None] - np.arange(length))
    weights = (1 - distances / reach).clip(min=0)
    return weights / weights.sum(axis=1, keepdims=True)
