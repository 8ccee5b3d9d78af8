"""Up to five of a lesion's own slices, on a common fine grid, with intensities relative to its contrast.

Nothing above or below the lesion is read, and on CT nothing beyond 9 mm in plane, so a crop gives what
the whole scan does. Lengths are in units of `unit_mm`: 1 mm wherever that is 1 to 2.5 pixels, and more for
a lesion over 40 units across, so that the cost is bounded.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.distances import signed_distance
from vst_annotator.measure.filters import gaussian
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.slices import largest_radius_mm, spread_slices
from vst_annotator.memo import memoised

STEP = 0.5  # Between the grid's points.
REACH = 8.5
# By distance from the outline, each with the words that place it.
ZONES = {
    "core": "deep inside",
    "inner": "just inside the outline",
    "edge": "on the outline",
    "outer": "just outside the outline",
    "near": "near the lesion",
    "far": "farther from the lesion",
}
_ZONE_LIMITS = (-2.2, -0.8, 0.6, 2.0, 4.0, 7.5)


@dataclass(frozen=True, eq=False)
class Slab:
    """Arrays are (slice, row, column)."""

    unit_mm: float
    weights: np.ndarray  # Of the slices; they sum to 1.
    image: np.ndarray
    mask: np.ndarray  # Interpolated, so from about 0 to 1.

    @cached_property
    def distance(self) -> np.ndarray:
        """From the outline; negative inside."""
        inside = self.mask > np.minimum(0.5, 0.8 * self.mask.max(axis=(1, 2), keepdims=True))
        return np.array([signed_distance(plane) for plane in inside], np.float32) * STEP

    @cached_property
    def deep(self) -> np.ndarray:
        """The deeper half of each slice."""
        return self.distance <= self.distance.min(axis=(1, 2), keepdims=True) / 2

    @cached_property
    def ring(self) -> np.ndarray:
        return (self.distance > 2) & (self.distance < 8)

    @cached_property
    def normal(self) -> tuple[np.ndarray, np.ndarray]:
        """The outward direction, down the rows and along them."""
        down, along = slopes(blur(self.distance, 0.7))
        length = np.hypot(down, along) + 1e-6
        return down / length, along / length

    @cached_property
    def polarity(self) -> float:
        """1 if most of the edge falls outwards, as a bright lesion's does; else −1."""
        down, along = slopes(self.smooth)
        rises = (down * self.normal[0] + along * self.normal[1])[np.abs(self.distance) < 1]
        typical = np.median(np.abs(rises)) or np.abs(rises).max()
        return -1.0 if rises.clip(-typical, typical).sum() > 0 else 1.0

    @cached_property
    def smooth(self) -> np.ndarray:
        return blur(self.image, 0.8)

    @cached_property
    def noise(self) -> float:
        return robust_sd((self.image - self.smooth)[self.ring])

    @cached_property
    def deep_level(self) -> float:
        """The top of the relative scale. It is read on these slices alone, as the border's levels are."""
        return float(np.median(self.image[self.deep]))

    @cached_property
    def background(self) -> float:
        """The quartile of the surroundings that is least like the lesion: lung, say, and not chest wall."""
        return float(np.percentile(self.image[self.ring], 50 - 25 * self.polarity))

    @cached_property
    def contrast(self) -> float:
        """Kept above the noise, so that a lesion which barely shows does not magnify it."""
        spread = float(np.subtract(*np.percentile(self.image, [98, 2])))
        contrast = max(self.polarity * (self.deep_level - self.background), 3 * self.noise, 0.02 * spread)
        return contrast if contrast > 1e-5 * abs(self.deep_level) else 1.0

    @cached_property
    def relative(self) -> np.ndarray:
        """0 for the background and 1 for the deep level, whether the lesion is bright or dark."""
        return ((self.image - self.background) * (self.polarity / self.contrast)).clip(-0.3, 1.25)

    @cached_property
    def wall(self) -> np.ndarray:
        """Broad structures that look like the lesion, against which its edge cannot be judged."""
        alike = (self.relative > 0.55) & (self.distance > 0.5)
        return (blur((blur(alike, 2) > 0.7) & alike, 2) > 0.06) & (self.distance > -1)

    @cached_property
    def zones(self) -> np.ndarray:
        """Each point's index in ZONES, or one more beyond them."""
        zones = np.digitize(self.distance, _ZONE_LIMITS)
        zones[self.deep & (self.distance < _ZONE_LIMITS[1])] = 0
        return zones

    def by_zone(self, values: np.ndarray, with_wall: bool = False) -> dict[str, float]:
        """Means. A lesion too thin to have its two innermost zones is given those of the zone beside it."""
        weights = self.weights[:, None, None] * (np.ones_like(self.wall) if with_wall else 1.02 - self.wall)
        count, zones = len(ZONES), self.zones.ravel()
        sums = np.bincount(zones, (weights * values).ravel(), count)[:count]
        totals = np.bincount(zones, weights.ravel(), count)[:count]
        filled = np.flatnonzero(totals)
        sources = filled[np.abs(np.arange(count)[:, None] - filled).argmin(axis=1)]  # The nearest filled.
        return dict(zip(ZONES, (sums[sources] / totals[sources]).tolist(), strict=True))

    def rms_by_zone(self, values: np.ndarray) -> dict[str, float]:
        return {zone: mean**0.5 for zone, mean in self.by_zone(np.square(values)).items()}


@memoised
def slab_of(patch: Patch) -> Slab:
    region, spacing = patch.lesion.region, np.array(patch.spacing_mm[1:])
    if region.voxels.shape[1:] == patch.case.image.grid.shape[1:]:
        raise NotAssessable("The outline spans the whole image, so it has no surroundings.")
    slices, weights = spread_slices(region)
    points = np.argwhere(region.voxels[slices - region.start[0]].any(axis=0))
    extent_mm = (np.ptp(points, axis=0) + 1) * spacing
    diameter_mm = 2 * largest_radius_mm(region, patch.spacing_mm)
    finest_unit_mm = np.clip(1, spacing.max(), 2.5 * spacing.max())
    unit_mm = max(finest_unit_mm, diameter_mm / 40, extent_mm.max() / 64)

    _, rows, columns = region.padded_box(patch.case.image.grid, (0, 9 * unit_mm, 9 * unit_mm))
    image = patch.case.image.voxels[slices, rows, columns].astype(np.float32)
    if not (finite := np.isfinite(image)).all():
        image[~finite] = np.median(patch.values)
    mask = np.vstack([region.within((slice(index, index + 1), rows, columns)) for index in slices])

    middle = (points.min(axis=0) + points.max(axis=0)) / 2 + region.start[1:] - (rows.start, columns.start)
    half_sizes = np.ceil((extent_mm / 2 / unit_mm + REACH) / STEP - 1e-4)
    steps = STEP * unit_mm / spacing
    (down, rows_known), (across, columns_known) = map(_resampler, middle, half_sizes, steps, image.shape[1:])
    fine_image = down @ image.clip(-1e12, 1e12) @ across.T
    # Beyond the image its edge is repeated, but the outline's is not.
    fine_mask = (down * rows_known[:, None]) @ mask @ (across * columns_known[:, None]).T
    return Slab(float(unit_mm), weights, fine_image, fine_mask)


def _resampler(middle: float, half: float, step: float, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Cubic interpolation as a matrix, widened where it shrinks; and which points lie in the image."""
    positions = middle + np.arange(-half, half + 1) * step
    t = np.abs(positions.clip(0, size - 1)[:, None] - np.arange(size)) / max(step, 1)
    # Keys' cubic convolution kernel (Catmull-Rom), at a distance of t samples.
    near = (1.5 * t - 2.5) * t * t + 1
    far = ((2.5 - t / 2) * t - 4) * t + 2
    weights = np.where(t < 1, near, far * (t < 2))
    known = np.abs(positions - (size - 1) / 2) <= size / 2
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32), known


def blur(planes: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian of `sigma` units in plane, which takes in nothing from beyond the grid."""
    sigmas = (0, sigma / STEP, sigma / STEP)
    coverage = gaussian(np.ones((1, *planes.shape[1:]), np.float32), sigmas, truncate=4)
    return gaussian(planes, sigmas, truncate=4) / coverage


def slopes(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per unit, down the rows and along them."""
    down, along = np.gradient(planes, STEP, axis=(1, 2))
    return down, along
