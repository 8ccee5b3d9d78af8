"""Where a lesion ends, from the tones of its core and of the organ around it. Nothing here is trained."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Box, Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.errors import InputError

BLUR_MM = 0.8
LEAST_CONTRAST_HU = 8.0
FAT_BELOW_CORE_HU = 35.0
BONE_ABOVE_CORE_HU = 130.0
RIM_CONTRAST, WIDEST_RIM_MM = 0.4, 9.0
MOST_VOXELS = 50_000_000
_IN_PLANE = ndimage.generate_binary_structure(2, 1)[None]
_SAMPLES_ACROSS = 48  # Distances and shapes are smooth, so a large lesion's are found on a coarser grid.


@dataclass(frozen=True)
class Settings:
    """Lengths are in radii of the guess; tones run from 0, the organ, to 1, the lesion."""

    threshold: float = 0.42
    core: float = 0.35  # The least depth of what is taken to be lesion.
    slack: float = 0.15  # How far beyond the guess the lesion may reach at no cost.
    pull: float = 0.6  # The cost of each further radius.
    roundness: float = 3.0  # The cost of a thin spur, as a vessel or a fissure makes.


@dataclass(frozen=True)
class Tones:
    lesion: float
    organ: float


class Surroundings:
    """The image around a guess at a lesion, on one slice or on several."""

    def __init__(self, case: Case, guess: Region, settings: Settings) -> None:
        grid, self.settings = case.image.grid, settings
        self.spacing = np.array(grid.spacing_mm)
        self.flat = len(guess.voxels) == 1
        self.radius = radius_mm(guess, self.spacing)
        margin = self.radius * (1 if self.flat else 0.7) + 3 * self.spacing[1]
        self.box: Box = guess.padded_box(grid, (0 if self.flat else margin, margin, margin))
        if np.prod([axis.stop - axis.start for axis in self.box]) > MOST_VOXELS:
            raise InputError(f"The outline and its surroundings exceed the limit of {MOST_VOXELS:,} voxels.")
        self.distance = self._distance(guess.within(self.box))
        self.core = self.distance <= max(-settings.core, 0.6 * self.distance.min())
        self.hounsfield = is_hounsfield(case.image)
        values = np.nan_to_num(case.image.voxels[self.box].astype(np.float32), posinf=0, neginf=0)
        values = values.clip(-1000, 3000) if self.hounsfield else values
        in_liver = case.organ is not None and 3 * guess.overlap(case.organ) > guess.count
        self.organ = case.organ.within(self.box) if case.organ and in_liver else self._soft_tissue(values)
        # Averaged within the organ only, or the fat beyond it would draw a dark line along the capsule.
        self.values = self.blurred(values * self.organ, BLUR_MM) / np.maximum(
            self.blurred(self.organ, BLUR_MM), 1e-3
        )

    def tones(self) -> Tones | None:
        """None if the core does not stand out."""
        core, ring = (
            self.values[self.core & self.organ],
            self.values[self.organ & (np.abs(self.distance - 0.3) < 0.5)],
        )
        if not core.size or not ring.size:
            return None
        lesion = np.median(core)
        if self.hounsfield and (soft := ring[ring < lesion + BONE_ABOVE_CORE_HU]).size > ring.size / 4:
            ring = soft
        # The ring holds some lesion too, so the organ's tone is sought on its far side.
        low, high = np.percentile(ring, [30, 70], method="nearest")
        organ = high if lesion < (low + high) / 2 else low
        organ = np.median(ring[np.abs(ring - organ) <= abs(organ - lesion) / 2])
        for _ in range(4):  # And the core may hold some organ.
            lesion = np.median(core[(core - (lesion + organ) / 2) * (lesion - organ) >= 0])
        least = LEAST_CONTRAST_HU if self.hounsfield else 0.5 * core.std()
        return Tones(float(lesion), float(organ)) if abs(lesion - organ) > least else None

    def likeness(self, tones: Tones) -> np.ndarray:
        return (self.values - tones.organ) / (tones.lesion - tones.organ)

    def lesion(self, tones: Tones) -> Region:
        """The connected part that is like the core and near the guess."""
        settings = self.settings
        evidence = np.where(self.organ, (self.likeness(tones) - settings.threshold).clip(-0.6, 0.6), -0.2)
        score = self.blurred(evidence, 0.06 * self.radius)
        score -= settings.pull * np.maximum(self.distance - settings.slack, 0)
        bulk = self.blurred((score > 0) & self.organ, 0.3 * self.radius * min(1, -self.distance.min()))
        labels, count = ndimage.label(self.organ & (score > settings.roundness * np.maximum(0.35 - bulk, 0)))
        weights = np.bincount(
            labels[self.distance < 0], np.exp(-3 * self.distance[self.distance < 0]), count + 1
        )
        weights[0] = 0
        kept = (weights > weights.max() / 10)[labels]
        filled = np.array([ndimage.binary_fill_holes(plane) for plane in kept])
        return Region.of(self._with_rim(filled, tones), [axis.start for axis in self.box])

    def _with_rim(self, core: np.ndarray, tones: Tones) -> np.ndarray:
        """A shell that departs from the organ the other way, all round and not far, is the lesion's rim."""
        if not core.any():
            return core
        layers = np.ceil(self._distance(core) * self.radius / self.spacing[1] - 0.3)
        near = self.organ & (layers > 0) & (layers <= WIDEST_RIM_MM / self.spacing[1])
        likeness, numbers = self.likeness(tones)[near], layers[near]
        profile = {n: np.median(likeness[numbers == n]) for n in np.unique(numbers)}
        peak = min(profile.values(), default=0)
        last = max((n for n, value in profile.items() if value <= peak / 2), default=0)
        return (
            core | (self.organ & (layers <= last)) if peak < -RIM_CONTRAST and last < max(profile) else core
        )

    def blurred(self, values: np.ndarray, sigma_mm: float) -> np.ndarray:
        sigma = sigma_mm / self.spacing * [not self.flat, 1, 1]
        if sigma.max() > 4:  # Two boxes are near enough to a wide Gaussian, at a fixed cost.
            size = (2 * np.rint(sigma * 1.22).astype(int) + 1).tolist()
            return ndimage.uniform_filter(ndimage.uniform_filter(values, size, np.float32), size)
        return ndimage.gaussian_filter(values, sigma * (sigma > 0.3), output=np.float32, truncate=2.5)

    def _distance(self, guess: np.ndarray) -> np.ndarray:
        """From the guess's border, negative inside."""
        steps = np.ones(3, int) if self.flat else np.array(guess.shape) // _SAMPLES_ACROSS // 2 * 2 + 1
        coarse = guess[tuple(slice(step // 2, None, step) for step in steps)]
        inside, outside = (
            ndimage.distance_transform_edt(part, steps * self.spacing) for part in (coarse, ~coarse)
        )
        nearest = np.ix_(
            *(
                np.minimum(np.arange(n) // s, m - 1)
                for n, s, m in zip(guess.shape, steps, coarse.shape, strict=True)
            )
        )
        return ((outside - inside) / self.radius).astype(np.float32)[nearest]

    def _soft_tissue(self, values: np.ndarray) -> np.ndarray:
        """For want of a liver mask: all but the fat and lung that reach in from outside, and their edge."""
        everything = np.ones(values.shape, bool)
        if not self.hounsfield:
            return everything
        smooth = self.blurred(values, BLUR_MM)
        core_hu = np.percentile(smooth[self.core], 60)
        dark = smooth < min(core_hu - FAT_BELOW_CORE_HU, 0.45 * core_hu)
        labels, _ = ndimage.label(dark)
        tissue = ~ndimage.binary_dilation(
            dark & np.isin(labels, np.unique(labels[self.distance > 0])), _IN_PLANE
        )
        # With no organ around it, as in the lung, the dark is what the lesion stands out from.
        beside = tissue[np.abs(self.distance - 0.4) < 0.3]
        return tissue if beside.sum() > 0.15 * beside.size else everything


def radius_mm(region: Region, spacing_mm: ArrayLike) -> float:
    """Of the ball with the region's volume or, on one slice, of the circle with its area."""
    spacing = np.asarray(spacing_mm)
    if len(region.voxels) == 1:
        return float(np.sqrt(region.count * spacing[1:].prod() / np.pi))
    return float(np.cbrt(region.count * spacing.prod() * 3 / 4 / np.pi))
