"""A U-Net for `network.Network`, in 3D or 2D as its weights are.

It works on cells: each block of 2 × 2 × 2 voxels is folded into one cell with 8 channels, and the answer is
unfolded likewise. So it draws voxels for the cost of cells.
"""

from functools import cache

import numpy as np

from vst_annotator.learning.layers import add, convolution, relu, upsampling
from vst_annotator.learning.network import Network, Weights

LEVELS = 4  # Each length, in voxels, must be a multiple of 2**LEVELS.


def unet_scores(weights: Weights, cells: np.ndarray) -> np.ndarray:
    """The log-odds of each voxel, from cells of (*space, channels)."""
    (scores,) = _unet().run({**weights, "cells": cells[None]})
    return _to_voxels(scores[0])


def to_cells(voxels: np.ndarray) -> np.ndarray:
    """From (*space) to (*halved space, voxels of a cell)."""
    halved = [length // 2 for length in voxels.shape]
    blocks = voxels.reshape([size for length in halved for size in (length, 2)])
    cell_axes, voxel_axes = range(0, blocks.ndim, 2), range(1, blocks.ndim, 2)
    return blocks.transpose(*cell_axes, *voxel_axes).reshape(*halved, -1)


def _to_voxels(cells: np.ndarray) -> np.ndarray:
    halved = cells.shape[:-1]
    blocks = cells.reshape(*halved, *[2] * len(halved))
    interleaved = np.arange(blocks.ndim).reshape(2, -1).T.ravel()
    return blocks.transpose(interleaved).reshape([2 * length for length in halved])


@cache
def _unet() -> Network:
    network = Network()

    def linear(name: str, values: str, **options: int) -> str:
        return network.add(convolution, f"{name}.kernel", f"{name}.bias", values, **options)

    def block(name: str, values: str, **options: int) -> str:
        return network.add(relu, linear(name, values, **options))

    encoded = [block("encode0", "cells")]
    for level in range(1, LEVELS):
        halved = block(f"down{level}", encoded[-1], stride=2, padded=False)
        encoded.append(block(f"encode{level}", halved))
    values = block("bottom", encoded[-1])
    for level in range(LEVELS - 1, 0, -1):
        doubled = network.add(upsampling, linear(f"up{level}", values), factor=2)
        joined = network.add(relu, network.add(add, doubled, encoded[level - 1]))
        values = block(f"decode{level - 1}", joined)
    network.outputs = [linear("head", block("refine", values))]
    return network
