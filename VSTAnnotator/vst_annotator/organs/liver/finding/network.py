"""The U-Net that scores each 3 mm voxel as liver or not."""

import numpy as np

from vst_annotator.learning.network import Array, Weights
from vst_annotator.learning.unet import LEVELS, to_cells, unet_scores

VOXEL_MM = 3.0
WINDOW_HU = (-40.0, 160.0)  # Most training scans hold no more, so fat, lung and air look alike.
_HU_PER_UNIT = 100


def liver_scores(weights: Weights, hu: np.ndarray) -> np.ndarray:
    """The log-odds that each voxel is liver. The axes of `hu` run along S, P and L."""
    padding = [(0, -length % 2**LEVELS) for length in hu.shape]
    cells = to_cells(np.pad(network_inputs(hu), padding))
    return unet_scores(weights, cells)[tuple(map(slice, hu.shape))]


def network_inputs(hu: Array) -> Array:
    """0 is air, as is the padding around a scan."""
    return (hu.clip(*WINDOW_HU) - WINDOW_HU[0]) / _HU_PER_UNIT
