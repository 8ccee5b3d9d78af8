"""Building blocks of synthetic images."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special

from vst_annotator.case.geometry import Grid

Axes = tuple[np.ndarray, np.ndarray, np.ndarray]


def axes_mm(grid: Grid, centre_mm: ArrayLike = (0, 0, 0)) -> Axes:
    """The S, P and L offsets of an axial grid's voxels from an LPS point, ready to broadcast."""
    first = (np.array(grid.origin_mm) - centre_mm)[::-1]
    lines = zip(first, grid.spacing_mm, grid.shape, strict=True)
    s, p, left = np.ix_(*((start + step * np.arange(size)).astype(np.float32) for start, step, size in lines))
    return s, p, left


def filled(depth_mm: np.ndarray, sigma_mm: float) -> np.ndarray:
    """How much of each point a blurred object fills, given the depth below its surface."""
    return special.ndtr(depth_mm / np.float32(sigma_mm))


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], sigma: ArrayLike) -> np.ndarray:
    """Gaussian noise of unit variance, correlated over `sigma` voxels."""
    noise = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), sigma, mode="wrap", truncate=3)
    return (noise - noise.mean()) / noise.std()
