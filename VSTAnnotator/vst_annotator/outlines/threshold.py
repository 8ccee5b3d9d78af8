"""The threshold outliner: where a lesion ends, from a guess at it and its contrast with the organ.

Rough outlines, boxes, neighbouring slices and the candidates of a search are all outlined here. Nothing is
trained. Lengths without a unit are in radii of the guess.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Box, Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.errors import InputError
from vst_annotator.measure.filters import CT_RANGE_HU
from vst_annotator.measure.morphology import with_faces

BLUR_MM = 0.8
LEAST_CONTRAST_HU = 8.0
FAT_BELOW_LESION_HU = 35.0
BONE_ABOVE_LESION_HU = 130.0
RIM_CONTRAST, WIDEST_RIM_MM = 0.4, 9.0
MOST_VOXELS = 50_000_000
_MOST_EVIDENCE = 0.6  # Of one voxel, so that a vessel or a calcification does not outvote its neighbours.
_EVIDENCE_OUTSIDE_ORGAN = -0.2
_SPUR_DENSITY = 0.35  # A voxel lies in a spur if less of its neighbourhood passes the threshold.
_SAMPLES_ACROSS = 48  # Distances are smooth, so a large lesion's are found on a coarser grid.


@dataclass(frozen=True)
class ThresholdSettings:
    threshold: float = 0.42  # On the scale of `ThresholdOutliner.likeness`.
    depth: float = 0.35  # What lies this deep in the guess is taken to be lesion.
    slack: float = 0.15  # How far beyond the guess the lesion may reach at no cost.
    pull: float = 0.6  # The cost of each further radius.
    roundness: float = 3.0  # The cost of a thin spur, as a vessel or a fissure makes.
    rim: bool = True  # Whether to look for a rim, and take it in.


@dataclass(frozen=True)
class Intensities:
    """The two image values between which the threshold lies."""

    lesion: float
    organ: float


class ThresholdOutliner:
    """The image around a guess at a lesion, on one slice or on several. Its arrays cover `box`."""

    def __init__(self, case: Case, guess: Region, settings: ThresholdSettings) -> None:
        grid, self.settings = case.image.grid, settings
        self.spacing_mm = np.array(grid.spacing_mm)
        self.flat = len(guess.voxels) == 1
        self.radius_mm = equivalent_radius_mm(guess, self.spacing_mm)
        margin_mm = self.radius_mm * (1 if self.flat else 0.7) + 3 * self.spacing_mm[1]
        self.box: Box = guess.padded_box(grid, (0 if self.flat else margin_mm, margin_mm, margin_mm))
        if np.prod([axis.stop - axis.start for axis in self.box]) > MOST_VOXELS:
            raise InputError(f"The outline and its surroundings exceed the limit of {MOST_VOXELS:,} voxels.")
        self.distance = self._signed_distance(guess.within(self.box))
        # A thin guess has nothing at the full depth, so its deepest part serves.
        self.seed = self.distance <= max(-settings.depth, 0.6 * self.distance.min())

        self.hounsfield = is_hounsfield(case.image)
        values = np.nan_to_num(case.image.voxels[self.box].astype(np.float32), posinf=0, neginf=0)
        if self.hounsfield:
            values = values.clip(*CT_RANGE_HU)
        if case.organ is not None and guess.overlap(case.organ) > guess.count / 3:
            self.organ = case.organ.within(self.box)
        else:
            self.organ = self._soft_tissue(values)
        # Averaged within the organ only, or the fat beyond it would draw a dark line along its surface.
        weights = np.maximum(self._blur(self.organ, BLUR_MM), 1e-3)
        self.values = self._blur(values * self.organ, BLUR_MM) / weights

    def intensities(self) -> Intensities | None:
        """Of the seed and of a ring along the guess's border. None if the organ holds only one of them."""
        seed = self.values[self.seed & self.organ]
        shell = self._shell(middle=0.3, half_width=0.5)
        if not shell.any():  # Around a guess of a voxel or two, it falls between the voxels.
            shell = self.distance > 0
        ring = self.values[self.organ & shell]
        if not seed.size or not ring.size:
            return None
        lesion = np.median(seed)
        without_bone = ring[ring < lesion + BONE_ABOVE_LESION_HU]
        if self.hounsfield and without_bone.size > ring.size / 4:
            ring = without_bone

        # The ring holds some lesion too, so the organ is sought on the far side of its histogram.
        low, high = np.percentile(ring, [30, 70], method="nearest")
        far_side = high if lesion < (low + high) / 2 else low
        organ = np.median(ring[np.abs(ring - far_side) <= abs(far_side - lesion) / 2])
        # The seed may hold some organ, so only its voxels on the lesion's side of the midpoint count.
        for _ in range(4):
            midpoint = (lesion + organ) / 2
            lesion = np.median(seed[(seed - midpoint) * (lesion - organ) >= 0])
        return Intensities(float(lesion), float(organ))

    def stands_out(self, intensities: Intensities) -> bool:
        least = LEAST_CONTRAST_HU if self.hounsfield else 0.5 * self.values[self.seed & self.organ].std()
        return abs(intensities.lesion - intensities.organ) > least

    def likeness(self, intensities: Intensities) -> np.ndarray:
        """The image on a scale from 0, the organ, to 1, the lesion."""
        return (self.values - intensities.organ) / (intensities.lesion - intensities.organ)

    def outline(self, intensities: Intensities) -> Region:
        """What passes the threshold and lies near the guess, without thin spurs and with its rim."""
        settings = self.settings
        evidence = (self.likeness(intensities) - settings.threshold).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
        evidence = np.where(self.organ, evidence, _EVIDENCE_OUTSIDE_ORGAN)
        distance_cost = settings.pull * np.maximum(self.distance - settings.slack, 0)
        score = self._blur(evidence, 0.06 * self.radius_mm) - distance_cost

        thickness = min(1, -self.distance.min())
        density = self._blur(self.organ & (score > 0), 0.3 * self.radius_mm * thickness)
        spur_cost = settings.roundness * np.maximum(_SPUR_DENSITY - density, 0)
        lesion = self._main_components(score > spur_cost)
        return self.region(self._with_rim(lesion, intensities) if settings.rim else lesion)

    def _main_components(self, mask: np.ndarray) -> np.ndarray:
        """The mask's components in the organ that fill the guess, above all its depths. Holes are filled."""
        labels, count = ndimage.label(mask & self.organ)
        in_guess = self.distance < 0
        weights = np.bincount(labels[in_guess], np.exp(-3 * self.distance[in_guess]), count + 1)
        weights[0] = 0
        is_main = weights > weights.max() / 10
        return fill_holes(is_main[labels])

    def region(self, mask: np.ndarray) -> Region:
        return Region.of(mask, [axis.start for axis in self.box])

    def _with_rim(self, lesion: np.ndarray, intensities: Intensities) -> np.ndarray:
        """A shell that departs from the organ the other way, all round and not far, is the lesion's rim."""
        if not lesion.any():
            return lesion
        pixel_mm = self.spacing_mm[1]
        layers = np.ceil(self._signed_distance(lesion) * self.radius_mm / pixel_mm - 0.3)
        near = self.organ & (layers > 0) & (layers <= WIDEST_RIM_MM / pixel_mm)
        likeness, near_layers = self.likeness(intensities)[near], layers[near]
        profile = {layer: np.median(likeness[near_layers == layer]) for layer in np.unique(near_layers)}

        peak = min(profile.values(), default=0)
        if peak >= -RIM_CONTRAST:
            return lesion
        outermost = max(layer for layer, value in profile.items() if value <= peak / 2)
        ends_within_reach = outermost < max(profile)
        return lesion | (self.organ & (layers <= outermost)) if ends_within_reach else lesion

    def _soft_tissue(self, values: np.ndarray) -> np.ndarray:
        """For want of an organ mask: all but the fat and lung that reach in from outside, and their edge."""
        everything = np.ones(values.shape, bool)
        if not self.hounsfield:
            return everything
        smooth = self._blur(values, BLUR_MM)
        seed_hu = np.percentile(smooth[self.seed], 60)
        dark = smooth < min(seed_hu - FAT_BELOW_LESION_HU, 0.45 * seed_hu)
        labels, _ = ndimage.label(dark)
        reaching_in = dark & np.isin(labels, np.unique(labels[self.distance > 0]))
        tissue = ~with_faces(reaching_in, axes=(1, 2))
        # With no tissue around it, as in the lung, the dark is what the lesion stands out from.
        beside = tissue[self._shell(middle=0.4, half_width=0.3)]
        return tissue if beside.sum() > 0.15 * beside.size else everything

    def _shell(self, middle: float, half_width: float) -> np.ndarray:
        return np.abs(self.distance - middle) < half_width

    def _blur(self, values: np.ndarray, sigma_mm: float) -> np.ndarray:
        sigma = sigma_mm / self.spacing_mm * [not self.flat, 1, 1]
        if sigma.max() > 4:
            # Two boxes of width σ√6 have a Gaussian's variance, and their cost does not grow with it.
            size = (2 * np.rint(sigma * 1.22).astype(int) + 1).tolist()
            return ndimage.uniform_filter(ndimage.uniform_filter(values, size, np.float32), size)
        return ndimage.gaussian_filter(values, sigma * (sigma > 0.3), output=np.float32, truncate=2.5)

    def _signed_distance(self, mask: np.ndarray) -> np.ndarray:
        """From the mask's border, negative inside."""
        steps = np.ones(3, int) if self.flat else np.array(mask.shape) // _SAMPLES_ACROSS // 2 * 2 + 1
        coarse = mask[tuple(slice(step // 2, None, step) for step in steps)]
        inside = ndimage.distance_transform_edt(coarse, steps * self.spacing_mm)
        outside = ndimage.distance_transform_edt(~coarse, steps * self.spacing_mm)
        distance = ((outside - inside) / self.radius_mm).astype(np.float32)
        for axis, step in enumerate(steps):
            distance = distance.take(np.arange(mask.shape[axis]) // step, axis, mode="clip")
        return distance


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """On each slice."""
    return ndimage.binary_fill_holes(mask, ndimage.generate_binary_structure(2, 1)[None])


def equivalent_radius_mm(region: Region, spacing_mm: ArrayLike) -> float:
    """Of the ball with the region's volume or, on one slice, of the circle with its area."""
    spacing = np.asarray(spacing_mm)
    if len(region.voxels) == 1:
        return float(np.sqrt(region.count * spacing[1:].prod() / np.pi))
    return float(np.cbrt(region.count * spacing.prod() * 3 / 4 / np.pi))
