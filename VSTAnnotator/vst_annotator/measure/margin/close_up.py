"""One slice of a lesion, zoomed so that every lesion is as large, with the levels that an eye compares.

It needs no organ mask, and reads nothing above or below the slice.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.distances import signed_distance
from vst_annotator.measure.filters import gaussian
from vst_annotator.measure.margin.section import largest_piece
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.measure.reference import SOFT_TISSUE_HU, commonest_tissue

STEPS_PER_RADIUS = 20
MOST_STEPS_ACROSS = 120  # Bounds the work on a long, thin outline.
MARGIN_MM = 8.0
WINDOW_HU = (-200.0, 300.0)  # Lung and bone would outweigh every soft tissue.
LEAST_SAMPLES = 30
BORDER_STEPS = 2.5  # To each side of the outline, a point may belong to either.
CORE_DEPTH = 0.35  # Of the outline's greatest depth.
# Beyond both the lesion and its background by this much, a tissue is another one: fat below, a vessel above.
DARKER_HU, BRIGHTER_HU = 35.0, 50.0
VESSEL_HU = 40.0  # Above the background.
CLEARANCE_MM = 1.2  # Another tissue's blur reaches this far.


@dataclass(frozen=True, eq=False)
class CloseUp:
    """2D arrays of one shape, whose points lie `step_mm` apart."""

    image: np.ndarray
    outline: np.ndarray
    step_mm: float
    pixel_mm: float  # Of the scan; the longer side.
    radius_mm: float  # Of a disc with the outline's area.
    usable: np.ndarray  # The lesion and the tissue that it lies in, clear of other tissues.
    background: np.ndarray  # That tissue alone, near the lesion.
    background_hu: float
    contrast_hu: float  # The core less the background; at least 1 HU either way.

    def noise_hu(self, image: np.ndarray) -> float:
        """What is left of the background's noise in this image, or in a smoothed copy."""
        values = image[self.background]
        return robust_sd(values - np.median(values))

    def smoothed(self, sigma_mm: float) -> np.ndarray:
        """The image, without the blur of other tissues. Vessels beside a dark lesion are dimmed."""
        ceiling_hu = self.background_hu + VESSEL_HU if self.contrast_hu < 0 else np.inf
        return smoothed_over(np.minimum(self.image, ceiling_hu), self.usable, sigma_mm / self.step_mm)


def smoothed_over(image: np.ndarray, where: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur that takes in only the points `where`, and reaches a little beyond them."""
    return gaussian(image * where, sigma, 3) / (gaussian(where.astype(np.float32), sigma, 3) + 1e-4)


def close_up(patch: Patch, index: int) -> CloseUp:
    """Of the largest piece of the lesion on the image's slice `index`."""
    region, pixel_mm = patch.lesion.region, np.array(patch.spacing_mm[1:])
    piece = largest_piece(region.voxels[index - region.start[0]])
    section = Region.of(piece[None], (index, *region.start[1:]))
    radius_mm = float(np.sqrt(section.count * pixel_mm.prod() / np.pi))
    extent_mm = np.array(section.voxels.shape[1:]) * pixel_mm
    step_mm = max(radius_mm / STEPS_PER_RADIUS, extent_mm.max() / MOST_STEPS_ACROSS)
    margin_mm = float(np.clip(MARGIN_MM, radius_mm / 2, 2 * radius_mm))

    reach_mm = margin_mm + 4 * max(step_mm, *pixel_mm)  # With room for the interpolation.
    window = Window(patch.case, patch.lesion, section.padded_box(patch.case.image.grid, (0, *[reach_mm] * 2)))
    middle = (np.add(section.start, section.stop) - 1)[1:] / 2 - window.start[1:]
    halves = ((extent_mm / 2 + margin_mm) / step_mm).astype(int)
    offsets = np.mgrid[-halves[0] : halves[0] + 1, -halves[1] : halves[1] + 1]
    points = middle[:, None, None] + offsets * (step_mm / pixel_mm)[:, None, None]

    def zoomed(mask: np.ndarray) -> np.ndarray:
        shares = ndimage.map_coordinates(mask[0].astype(np.float32), points, order=1, mode="grid-constant")
        return shares > 0.5

    finite = np.isfinite(window.image)
    plane = np.where(finite, window.image, np.median(patch.values))[0].clip(*WINDOW_HU)
    against_aliasing = 0.45 * np.sqrt(((step_mm / pixel_mm) ** 2 - 1).clip(0))
    image = ndimage.map_coordinates(ndimage.gaussian_filter(plane, against_aliasing), points, mode="nearest")
    known = zoomed(finite)
    organ = np.ones_like(known) if window.organ is None else zoomed(window.organ | window.mask)
    outline = zoomed(section.within(window.box))
    if np.count_nonzero(outline) < LEAST_SAMPLES:
        raise NotAssessable("The outline is too thin to show a border.")
    tissues = _tissues(image, outline, known, organ, step_mm, margin_mm)
    return CloseUp(image, outline, step_mm, float(pixel_mm.max()), radius_mm, *tissues)


def _tissues(
    image: np.ndarray,
    outline: np.ndarray,
    known: np.ndarray,
    organ: np.ndarray,
    step_mm: float,
    margin_mm: float,
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The last four fields of a CloseUp."""
    distance = signed_distance(outline)
    ring = known & (distance > 1) & (distance < margin_mm / step_mm)
    if np.count_nonzero(ring) < LEAST_SAMPLES:
        raise NotAssessable("The outline spans the whole image, so it has no surroundings.")
    smooth = ndimage.gaussian_filter(image, max(1.9, 0.7 / step_mm), truncate=3)
    soft_tissue = organ & (smooth > SOFT_TISSUE_HU[0]) & (smooth < SOFT_TISSUE_HU[1])
    around_hu = smooth[_narrowed(ring, soft_tissue)]
    background_hu = float(around_hu[commonest_tissue(around_hu)].mean())
    dark_hu, core_hu, bright_hu = np.percentile(smooth[distance < CORE_DEPTH * distance.min()], (10, 50, 90))
    contrast_hu = math.copysign(max(abs(core_hu - background_hu), 1), core_hu - background_hu)

    foreign = smooth < min(background_hu, dark_hu) - DARKER_HU
    if contrast_hu > 0:
        foreign |= smooth > max(background_hu, bright_hu) + BRIGHTER_HU
    foreign &= distance > -BORDER_STEPS  # Deeper in, it is part of the lesion.
    usable = known & ~dilate(foreign | ~organ, (step_mm, step_mm), max(CLEARANCE_MM, step_mm))
    alike = _narrowed(ring, np.abs(smooth - background_hu) < DARKER_HU)
    background = _narrowed(alike, usable & (distance > BORDER_STEPS))
    return usable, background, background_hu, contrast_hu


def _narrowed(where: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The wanted part of `where`, or all of it if that part is too small to measure."""
    return where & wanted if np.count_nonzero(where & wanted) >= LEAST_SAMPLES else where
