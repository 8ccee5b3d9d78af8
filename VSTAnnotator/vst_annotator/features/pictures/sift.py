"""Gradients sorted by direction and pooled in cells, and the dense SIFT descriptors made of them."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vst_annotator.features.pictures.picture import exposed_field, resized
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

SIZE, DIRECTIONS = 128, 8
GRIDS = (24, 16, 10)  # Cells across the picture. A descriptor spans 4 × 4 of them.
CODEBOOK = Path(__file__).with_name("sift_codebook.npz")
MIRRORED_DIRECTIONS = (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS


@memoised
def gradient_planes(patch: Patch) -> np.ndarray:
    """(direction, row, column): each gradient's strength, shared between the two nearest directions."""
    down, across = np.gradient(resized(exposed_field(patch), SIZE, SIZE))
    angle = np.arctan2(down, across) * np.float32(DIRECTIONS / (2 * np.pi))  # In steps between directions.
    apart = abs(angle - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    apart_on_circle = np.minimum(apart, abs(apart - DIRECTIONS))
    return np.hypot(down, across) * np.maximum(1 - apart_on_circle, 0)


def pooled(planes: np.ndarray, cells: int) -> np.ndarray:
    """Means over a grid of cells, where a pixel counts towards the nearest four."""
    positions = (np.arange(SIZE) + 0.5) * cells / SIZE - 0.5
    tents = (np.maximum(1 - abs(positions - np.arange(cells)[:, None]), 0) * cells / SIZE).astype(np.float32)
    return tents @ planes @ tents.T


@memoised
def descriptors(patch: Patch) -> np.ndarray:
    """RootSIFT at every cell of each grid, row by row, and then the same of the mirror image."""
    planes = gradient_planes(patch)
    windows = [sliding_window_view(pooled(planes, cells), (4, 4), (1, 2)) for cells in GRIDS]
    plain = np.vstack([window.transpose(1, 2, 3, 4, 0).reshape(-1, 4, 4, DIRECTIONS) for window in windows])
    # The constant keeps the noise of an empty background from being raised to full strength.
    plain = np.sqrt(plain / (plain.sum(axis=(1, 2, 3), keepdims=True) + 0.05))
    return np.vstack([plain, plain[:, :, ::-1, MIRRORED_DIRECTIONS]]).reshape(2 * len(plain), -1)


def descriptor_heights() -> np.ndarray:
    """Where each descriptor lies, from -1 at the top to 1 at the bottom."""
    return np.concatenate([np.linspace(-1, 1, cells - 3).repeat(cells - 3) for cells in GRIDS * 2])


@cache
def codebook(part: str) -> np.ndarray:
    """The `words` that descriptors cluster around, or their `centre` and main `axes`."""
    with np.load(CODEBOOK, allow_pickle=False) as arrays:
        return arrays[part].astype(np.float32)
