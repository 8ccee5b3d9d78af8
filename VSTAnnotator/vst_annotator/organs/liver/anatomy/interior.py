"""The inside of a lesion, with the noise averaged out and clear of its edge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Vector
from vst_annotator.measure.core import CORE_DEPTH_MM, lesion_core
from vst_annotator.measure.filters import bounded, smoothed, smoothed_within
from vst_annotator.measure.morphology import dilate, with_faces
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.memo import memoised

MARGIN_MM = 6.0
SMOOTHING_MM = 4.0
LEAST_TISSUE_HU = -30.0
LEAST_UNBLENDED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Interior:
    """Arrays over `window`."""

    window: Window
    raw: np.ndarray
    smooth: np.ndarray
    core: np.ndarray  # The lesion's core, less any fat or lung that a loose outline takes in.

    @property
    def spacing_mm(self) -> Vector:
        return self.window.case.image.grid.spacing_mm

    @cached_property
    def core_values(self) -> np.ndarray:
        """In HU, smoothed within the core, so that the edge does not leak in."""
        return smoothed_within(self.raw, self.core, self.spacing_mm, SMOOTHING_MM)

    @cached_property
    def blended(self) -> np.ndarray:
        """Beside fat or lung outside the lesion, where partial volume can darken tissue to fluid."""
        thickness_mm, *pixel_mm = self.spacing_mm
        outside = (self.smooth < LEAST_TISSUE_HU) & ~self.window.mask
        near = dilate(outside, (min(thickness_mm, CORE_DEPTH_MM), *pixel_mm), CORE_DEPTH_MM)
        if self.window.organ is not None and thickness_mm > CORE_DEPTH_MM:
            # The liver's last thick slice can hide a whole layer of fat.
            near |= with_faces(~(self.window.organ | self.window.mask), (0,))
        return near

    @cached_property
    def unblended_values(self) -> np.ndarray:
        """The core's values that are clear of that; none if too few are."""
        clear = self.core_values[~self.blended[self.core]]
        return clear if clear.size >= LEAST_UNBLENDED_SHARE * self.core_values.size else clear[:0]

    @cached_property
    def noise_hu(self) -> float:
        """The standard deviation of one voxel about its neighbourhood."""
        residuals = self.raw[self.core]
        residuals -= self.smooth[self.core]
        return robust_sd(residuals)


@memoised
def interior(patch: Patch) -> Interior:
    window = patch.surroundings(MARGIN_MM)
    raw = bounded(patch.case.image.voxels[window.box])
    smooth = smoothed(raw, patch.spacing_mm, SMOOTHING_MM)
    core = lesion_core(patch).region.within(window.box)
    own = core & ~dilate(
        _surrounding_fat(smooth, window.mask, patch.spacing_mm), patch.spacing_mm, CORE_DEPTH_MM
    )
    return Interior(window, raw, smooth, own if own.any() else core)


def _surrounding_fat(smooth: np.ndarray, mask: np.ndarray, spacing_mm: Vector) -> np.ndarray:
    """The fat or lung that a loose outline takes in: it goes on well outside, as a lesion's own does not."""
    dark = smooth < LEAST_TISSUE_HU
    if not (dark & mask).any():
        return np.zeros_like(mask)
    labels, count = ndimage.label(dark)
    outside = np.zeros(count + 1, bool)
    outside[labels[dark & ~dilate(mask, spacing_mm, MARGIN_MM / 2)]] = True
    return outside[labels]
