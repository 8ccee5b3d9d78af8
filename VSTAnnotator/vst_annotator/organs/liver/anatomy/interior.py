"""The inside of a lesion, with the noise averaged out and clear of its edge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Vector
from vst_annotator.measure import ranks
from vst_annotator.measure.filters import bounded, grown, shrunk, smoothed
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.organs.liver.features.contrast import MAD_TO_SD

MARGIN_MM = 6.0
SMOOTHING_MM = 4.0
# The deepest that leaves a fair sample is taken. Partial volume and a loose outline stay outside it.
CORE_DEPTHS_MM = (4.0, 3.0, 2.0, 1.0)
LEAST_CORE_SHARE = 0.04
LEAST_CORE_VOXELS = 4
LEAST_TISSUE_HU = -30.0


@dataclass(frozen=True, eq=False)
class Interior:
    """Arrays over `window`."""

    window: Window
    raw: np.ndarray
    smooth: np.ndarray
    core: np.ndarray

    @property
    def spacing_mm(self) -> Vector:
        return self.window.case.image.grid.spacing_mm

    @cached_property
    def core_hu(self) -> np.ndarray:
        """The smoothed values of the core."""
        return self.smooth[self.core]

    @cached_property
    def noise_hu(self) -> float:
        """The standard deviation of one voxel about its neighbourhood."""
        return MAD_TO_SD * ranks.median(np.abs(self.raw[self.core] - self.core_hu))


@memoised
def interior(patch: Patch) -> Interior:
    window = patch.window((0, MARGIN_MM, MARGIN_MM) if patch.is_flat else MARGIN_MM)
    raw = bounded(patch.case.image.voxels[window.box])
    smooth = smoothed(raw, patch.spacing_mm, SMOOTHING_MM)
    own = window.mask & ~_surrounding_fat(smooth, window.mask, patch.spacing_mm)
    return Interior(window, raw, smooth, lesion_core(own if own.any() else window.mask, patch.spacing_mm))


def _surrounding_fat(smooth: np.ndarray, mask: np.ndarray, spacing_mm: Vector) -> np.ndarray:
    """The fat or lung that a loose outline takes in: it goes on well outside, as a lesion's own does not."""
    dark = smooth < LEAST_TISSUE_HU
    if not (dark & mask).any():
        return np.zeros_like(mask)
    labels, count = ndimage.label(dark)
    outside = np.zeros(count + 1, bool)
    outside[labels[dark & ~grown(mask, spacing_mm, MARGIN_MM / 2)]] = True
    return outside[labels]


def lesion_core(mask: np.ndarray, spacing_mm: Vector) -> np.ndarray:
    least = max(LEAST_CORE_VOXELS, LEAST_CORE_SHARE * np.count_nonzero(mask))
    thickness_mm, *pixel_mm = spacing_mm
    for depth_mm in CORE_DEPTHS_MM:
        # However thick the slices, the first and last share their voxels with the liver.
        core = shrunk(mask, (min(thickness_mm, depth_mm), *pixel_mm), depth_mm)
        if np.count_nonzero(core) < least and thickness_mm > depth_mm:
            core = shrunk(mask, (np.inf, *pixel_mm), depth_mm)
        if np.count_nonzero(core) >= least:
            return core
    return mask
