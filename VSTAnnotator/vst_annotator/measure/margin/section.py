"""The slice through a lesion's middle, seen along rays from its centre, as a radiologist judges a margin."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import span
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.morphology import padded, with_corners
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.measure.rays import (
    fill_to_last_crossing,
    ray_angles,
    ray_directions,
    ray_points,
    sample,
    sample_mask,
)
from vst_annotator.measure.reference import ReferenceTissue, reference_tissue
from vst_annotator.measure.slices import middle_position, middle_weights
from vst_annotator.memo import memoised

RAY_COUNT = 96
ANGLES = ray_angles(RAY_COUNT)
DIRECTIONS = ray_directions(ANGLES)
MARGIN_MM = 17.0
CALCIUM_HU = 300.0
LEAST_PIXELS = 9
# Beyond the lesion, what lies this far below or above the reference tissue is fat, lung, bone or a vessel.
TISSUE_TOLERANCE_HU = (75.0, 130.0)


@dataclass(frozen=True, eq=False)
class RayFrame:
    """Rays from a centre on a slice whose pixels need not be square."""

    centre_mm: np.ndarray
    pixel_mm: np.ndarray

    def points(self, radii_mm: np.ndarray) -> np.ndarray:
        """Fractional (row, column) indices at (ray, sample) radii."""
        return ray_points(self.centre_mm, DIRECTIONS, radii_mm) / self.pixel_mm[:, None, None]


@dataclass(frozen=True, eq=False)
class MiddleSection:
    image: np.ndarray
    usable: np.ndarray  # True on this lesion and the reference tissue; not on other lesions and tissues.
    frame: RayFrame
    outline_mm: np.ndarray  # Per ray, how far out the drawn outline lies.
    cut: np.ndarray  # Per ray, whether it ends at the image's edge.
    scatter: float  # The share of the section that lies in other pieces, or hidden from the centre.
    reference: ReferenceTissue | None

    @property
    def pixel_mm(self) -> float:
        """The longer side of a pixel."""
        return float(self.frame.pixel_mm.max())

    @property
    def grain_mm(self) -> float:
        """The distance over which noise is correlated."""
        return 1.5 * max(self.pixel_mm, 1.0)

    def along_rays(self, radii_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image at (ray, sample) radii, and whether each sample is usable."""
        points = self.frame.points(radii_mm)
        return sample(self.image, points), sample_mask(self.usable, points) & (radii_mm >= 0)


@memoised
def middle_section(patch: Patch) -> MiddleSection:
    region, grid = patch.lesion.region, patch.case.image.grid
    weights = middle_weights(region, grid)
    averaged = span(weights)
    _, rows, columns = region.padded_box(grid, MARGIN_MM)
    window = Window(patch.case, patch.lesion, (averaged, rows, columns))
    middle = round(middle_position(region)) - averaged.start
    mask = window.mask[middle]
    piece = largest_piece(mask)

    reference = None
    with suppress(NotAssessable):
        reference = reference_tissue(patch)
    image = np.tensordot(weights[averaged], window.image, 1)
    finite = np.isfinite(image)
    image = np.where(finite, image, reference.mean_hu if reference else 0).clip(-1024, 3071)
    if (calcium := piece & (image > CALCIUM_HU)).any():  # It would pass for enhancement.
        halo = ndimage.binary_dilation(calcium, iterations=round(2 / patch.spacing_mm[1]) or 1)
        image[halo] = np.median(image[piece])

    pixel_mm = np.array(patch.spacing_mm[1:])
    frame = RayFrame(np.argwhere(piece).mean(axis=0) * pixel_mm, pixel_mm)
    outline_mm = _outline_radii_mm(piece, frame)
    usable = np.zeros_like(piece)
    if reference is not None:
        contrast = image - reference.mean_hu
        foreign = _foreign_tissue(contrast, piece, window.parenchyma[middle])
        usable = finite & ~foreign & ~_bright_spots(contrast, piece, frame, outline_mm)

    ends = frame.points(outline_mm[:, None])[..., 0].T
    cut = ((ends < 0) | (ends > np.subtract(mask.shape, 1))).any(axis=1)
    pixels_within_rays = np.pi * np.mean(outline_mm**2) / pixel_mm.prod()
    stray_pixels = np.count_nonzero(mask & ~piece) + abs(pixels_within_rays - np.count_nonzero(piece))
    scatter = float(stray_pixels / np.count_nonzero(mask))
    return MiddleSection(image, usable, frame, outline_mm, cut, scatter, reference)


def largest_piece(mask: np.ndarray) -> np.ndarray:
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    piece = pieces == np.bincount(pieces[mask]).argmax()
    if np.count_nonzero(piece) < LEAST_PIXELS:
        raise NotAssessable("The lesion covers too few pixels to show a border.")
    return piece


def _outline_radii_mm(piece: np.ndarray, frame: RayFrame) -> np.ndarray:
    """Where each ray last leaves the piece."""
    reach_mm = np.linalg.norm(np.argwhere(piece) * frame.pixel_mm - frame.centre_mm, axis=1).max()
    step_mm = max(frame.pixel_mm.min() / 3, reach_mm / 120)
    radii_mm = np.arange(step_mm / 2, reach_mm + 2 * frame.pixel_mm.max(), step_mm)
    # Padded, so that a piece which touches the image's edge ends there.
    inside = sample(padded(piece).astype(np.float32), frame.points(radii_mm) + 1)
    return fill_to_last_crossing(inside).sum(axis=1).clip(1) * step_mm


def _foreign_tissue(contrast: np.ndarray, piece: np.ndarray, parenchyma: np.ndarray) -> np.ndarray:
    """What is neither this piece nor parenchyma, by the masks or by its HU, with a pixel to spare."""
    smooth = ndimage.uniform_filter(contrast, 3)
    own_median, own_bright = np.percentile(smooth[piece], (50, 95))
    low = min(-TISSUE_TOLERANCE_HU[0], own_median - 45)
    high = max(TISSUE_TOLERANCE_HU[1], own_bright + 30)
    return with_corners((smooth < low) | (smooth > high) | ~(parenchyma | piece))


def _bright_spots(
    contrast: np.ndarray, piece: np.ndarray, frame: RayFrame, outline_mm: np.ndarray
) -> np.ndarray:
    """Nodules and calcium in a dark lesion, which would pass for its edge or for a rim."""
    smooth = ndimage.gaussian_filter(contrast, 1.0 / frame.pixel_mm, truncate=2)
    body_hu, spot_hu = np.percentile(smooth[piece], (25, 99))
    periphery_mm = (outline_mm[:, None] + np.arange(-8.0, 3)).clip(0)
    brightest_per_ray = sample(smooth, frame.points(periphery_mm)).max(axis=1)
    gaps_hu, peaks_hu = np.percentile(brightest_per_ray, (20, 80))
    is_ring = gaps_hu > 0.25 * peaks_hu or peaks_hu - gaps_hu < 25
    if body_hu > -10 or spot_hu < 15 or is_ring:
        return np.zeros_like(piece)
    return ndimage.binary_dilation(piece & (smooth > 10), iterations=round(2 / frame.pixel_mm.max()) or 1)
