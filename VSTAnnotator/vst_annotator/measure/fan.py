"""A slab seen along rays from the middle of each slice, and the borders that the rays meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from vst_annotator.measure.memo import memoised
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.slab import STEP, blur, slab_of

ANGLES = np.arange(64) * (2 * np.pi / 64)
RAY_STEP = 0.35
# Borders in the image: the share of the lesion's contrast, and how far beyond the outline it is followed.
_LEVELS = {"halo": (0.18, 6), "faint": (0.35, 3), "visible": (0.55, 2), "dense": (0.78, 1)}


@dataclass(frozen=True, eq=False)
class Fan:
    """Samples of the slab's arrays, as (slice, ray, step)."""

    relative: np.ndarray
    distance: np.ndarray
    wall: np.ndarray
    mask: np.ndarray
    peaks: np.ndarray  # Each slice's own core intensity: the outer ones are fainter.

    @cached_property
    def radii(self) -> dict[str, np.ndarray]:
        """(slice, ray) for the "drawn" outline and each level. They vary smoothly with the image."""
        radii = {"drawn": _filled(((self.mask - 0.4) / 0.2).clip(0, 1)).sum(axis=2)}
        deep = self.distance < -0.7
        for name, (level, reach) in _LEVELS.items():
            within = ((self.relative / self.peaks[:, None, None] - level) / 0.12 + 0.5).clip(0, 1)
            within = np.where(deep, _filled(within * deep), within)
            within[..., 0] = 1
            within *= (reach - self.distance).clip(0, 1) * (1 - self.wall * (self.distance > 0))
            radii[name] = np.minimum.accumulate(within, axis=2).sum(axis=2)
        return {name: np.maximum(steps * RAY_STEP, 0.2) for name, steps in radii.items()}

    @cached_property
    def free(self) -> np.ndarray:
        """The rays that leave the lesion clear of any wall."""
        return (self.wall * (np.abs(self.distance) < 1.5)).max(axis=2) < 0.5

    @cached_property
    def sides(self) -> dict[str, np.ndarray]:
        """What each ray passes through, "near" the outline and "far" from it."""
        sides = {}
        for name, low, high in (("near", 1, 3), ("far", 3, 7)):
            within = (self.distance > low) & (self.distance < high)
            sides[name] = (self.relative * within).sum(axis=2) / np.maximum(within.sum(axis=2), 1)
        return sides


@memoised
def fan_of(patch: Patch) -> Fan:
    slab = slab_of(patch)
    count, height, width = slab.image.shape
    centres = np.array([np.argwhere(core).mean(axis=0) for core in slab.core])
    inside = np.argwhere(slab.distance < 0)
    longest = np.hypot(*(inside[:, 1:] - centres[inside[:, 0]]).T).max() + 7 / STEP
    steps = np.arange(0.25, longest, RAY_STEP / STEP)
    rows = (centres[:, 0, None, None] + np.sin(ANGLES)[:, None] * steps).clip(0, height - 1)
    columns = (centres[:, 1, None, None] + np.cos(ANGLES)[:, None] * steps).clip(0, width - 1)
    points = np.array([rows + height * np.arange(count)[:, None, None], columns])
    relative, distance, wall, mask = (
        ndimage.map_coordinates(planes.reshape(-1, width), points, np.float32, order=1, mode="nearest")
        for planes in (blur(slab.relative, 0.35), slab.distance, slab.wall, blur(slab.mask, 0.5))
    )
    peaks = [np.median(plane[core]) for plane, core in zip(slab.relative, slab.core, strict=True)]
    return Fan(relative, distance, wall, mask, np.clip(peaks, 0.3, 1.1))


def _filled(within: np.ndarray) -> np.ndarray:
    """With the holes closed that lie between the centre and a ray's last point within."""
    return np.maximum.accumulate(within[..., ::-1], axis=2)[..., ::-1]
