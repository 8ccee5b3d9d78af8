"""A slab seen along rays from the middle of each slice, and the borders that the rays meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.measure.margin.slab import STEP, blur, slab_of
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import (
    fill_to_last_crossing,
    ray_angles,
    ray_directions,
    ray_points,
    sample,
)
from vst_annotator.memo import memoised

ANGLES = ray_angles(64)
DIRECTIONS = ray_directions(ANGLES)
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
    peaks: np.ndarray  # Each slice's own deep level: the outer ones are fainter.

    @cached_property
    def radii(self) -> dict[str, np.ndarray]:
        """(slice, ray) for the "drawn" outline and each level. They vary smoothly with the image."""
        radii = {"drawn": fill_to_last_crossing(((self.mask - 0.4) / 0.2).clip(0, 1)).sum(axis=2)}
        deep = self.distance < -0.7
        share_of_peak = self.relative / self.peaks[:, None, None]
        for name, (level, reach) in _LEVELS.items():
            within = ((share_of_peak - level) / 0.12 + 0.5).clip(0, 1)  # A soft threshold.
            within = np.where(deep, fill_to_last_crossing(within * deep), within)
            within[..., 0] = 1
            within *= (reach - self.distance).clip(0, 1) * (1 - self.wall * (self.distance > 0))
            radii[name] = np.minimum.accumulate(within, axis=2).sum(axis=2)
        return {name: np.maximum(steps * RAY_STEP, 0.2) for name, steps in radii.items()}

    def shows(self, border: str) -> np.ndarray:
        """The slices that have this border. On a fainter or thinner one every ray stops at its first step."""
        return self.radii[border].max(axis=1) > 2 * RAY_STEP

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
    centres = np.array([np.argwhere(deep).mean(axis=0) for deep in slab.deep])
    inside = np.argwhere(slab.distance < 0)
    longest = np.hypot(*(inside[:, 1:] - centres[inside[:, 0]]).T).max() + 7 / STEP
    steps = np.arange(0.25, longest, RAY_STEP / STEP)
    points = [ray_points(centre, DIRECTIONS, steps) for centre in centres]

    def along_rays(planes: np.ndarray) -> np.ndarray:
        return np.array(list(map(sample, planes.astype(np.float32, copy=False), points)))

    relative, mask = along_rays(blur(slab.relative, 0.35)), along_rays(blur(slab.mask, 0.5))
    distance, wall = along_rays(slab.distance), along_rays(slab.wall)
    peaks = [np.median(plane[deep]) for plane, deep in zip(slab.relative, slab.deep, strict=True)]
    return Fan(relative, distance, wall, mask, np.clip(peaks, 0.3, 1.1))
