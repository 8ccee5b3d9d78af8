"""The slice through a lesion's middle, seen along rays from its centre, as a radiologist judges a margin."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import box_between
from vst_annotator.errors import NotAssessable
from vst_annotator.measure import ranks
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.morphology import with_corners
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.organs.liver.features.contrast import NearbyLiver, nearby_liver

RAY_COUNT = 96
ANGLES = np.linspace(0, 2 * np.pi, RAY_COUNT, endpoint=False)
RAYS = np.stack([np.sin(ANGLES), np.cos(ANGLES)])  # (row, column) × ray
MARGIN_MM = 17.0
CALCIUM_HU = 300.0
LEAST_PIXELS = 9
# Beyond the lesion, tissue this far from nearby liver is something else: fat, lung, bone or a vessel.
LIVER_TOLERANCE_HU = (75.0, 130.0)


@dataclass(frozen=True, eq=False)
class Section:
    image: np.ndarray
    usable: np.ndarray  # 1 on this lesion and on liver; 0 on other lesions and tissues.
    pixel_mm: np.ndarray
    centre_mm: np.ndarray
    outline_mm: np.ndarray  # Per ray, how far out the drawn outline lies.
    cut: np.ndarray  # Per ray, whether it ends at the image's edge.
    scatter: float  # The share of the section that lies in other pieces, or hidden from the centre.
    liver: NearbyLiver | None

    @property
    def grain_mm(self) -> float:
        """The distance over which noise is correlated."""
        return 1.5 * max(float(self.pixel_mm.max()), 1.0)

    def along_rays(self, radii_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image at (ray, sample) radii, and whether each sample is usable."""
        points = _points(self.centre_mm, self.pixel_mm, radii_mm)
        values = ndimage.map_coordinates(self.image, points, order=1, mode="nearest")
        usable = ndimage.map_coordinates(self.usable, points, order=0)
        return values, (usable > 0) & (radii_mm >= 0)


@memoised
def middle_section(patch: Patch) -> Section:
    region, grid = patch.lesion.region, patch.case.image.grid
    middle, weights = _slab(patch)
    _, rows, columns = region.padded_box(grid, MARGIN_MM)
    first, last = np.flatnonzero(weights)[[0, -1]]
    box = box_between((first, rows.start, columns.start), (last + 1, rows.stop, columns.stop))
    window = Window(patch.case, patch.lesion, box)
    mask = window.mask[middle - first]
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    piece = pieces == np.bincount(pieces[mask]).argmax()
    if np.count_nonzero(piece) < LEAST_PIXELS:
        raise NotAssessable("The lesion covers too few pixels to show a border.")

    liver = None
    with suppress(NotAssessable):
        liver = nearby_liver(patch)
    image = np.tensordot(weights[first : last + 1], window.image, 1)
    finite = np.isfinite(image)
    image = np.where(finite, image, liver.mean_hu if liver else 0).clip(-1024, 3071)
    if (calcium := piece & (image > CALCIUM_HU)).any():  # It would pass for enhancement.
        halo = ndimage.binary_dilation(calcium, iterations=round(2 / patch.spacing_mm[1]) or 1)
        image[halo] = ranks.median(image[piece])
    usable = finite & _usable(window, image, piece, middle - first, liver)

    pixel_mm = np.array(patch.spacing_mm[1:])
    inside_mm = np.argwhere(piece) * pixel_mm
    centre_mm = inside_mm.mean(axis=0)
    outline_mm = _outline(piece, centre_mm, pixel_mm, np.linalg.norm(inside_mm - centre_mm, axis=1).max())
    if liver is not None:
        usable &= ~_bright_spots(image - liver.mean_hu, piece, centre_mm, pixel_mm, outline_mm)
    beyond = _points(centre_mm, pixel_mm, outline_mm[:, None])[..., 0].T
    cut = ((beyond < 0) | (beyond > np.subtract(mask.shape, 1))).any(axis=1)
    seen = np.pi * np.mean(outline_mm**2) / pixel_mm.prod()
    scatter = (np.count_nonzero(mask & ~piece) + abs(seen - len(inside_mm))) / np.count_nonzero(mask)
    return Section(image, usable.view(np.uint8), pixel_mm, centre_mm, outline_mm, cut, float(scatter), liver)


def _slab(patch: Patch) -> tuple[int, np.ndarray]:
    """The middle slice, and weights over the image's slices that vary smoothly with the outline."""
    region, thickness_mm = patch.lesion.region, patch.spacing_mm[0]
    areas = region.profiles[0]
    largest = int(areas.argmax())
    runs, _ = ndimage.label(areas > 0.6 * areas[largest])
    bulge = (areas - 0.6 * areas[largest]) * (runs == runs[largest])
    centre = region.start[0] + float(bulge @ np.arange(areas.size) / bulge.sum())
    radius_mm = np.sqrt(areas[largest] * patch.spacing_mm[1] * patch.spacing_mm[2] / np.pi)
    sigma = max(min(0.22 * radius_mm, 1.6) / thickness_mm, 0.3)
    weights = np.exp(-0.5 * ((np.arange(patch.case.image.grid.shape[0]) - centre) / sigma) ** 2)
    weights = (weights - 0.05 * weights.max()).clip(0)
    return round(centre), (weights / weights.sum()).astype(np.float32)


def _usable(
    window: Window, image: np.ndarray, piece: np.ndarray, middle: int, liver: NearbyLiver | None
) -> np.ndarray:
    if liver is None:
        return np.zeros_like(piece)
    difference = ndimage.uniform_filter(image, 3) - liver.mean_hu
    own = difference[piece]
    low = min(-LIVER_TOLERANCE_HU[0], ranks.median(own) - 45)
    high = max(LIVER_TOLERANCE_HU[1], ranks.percentile(own, 95) + 30)
    foreign = (difference < low) | (difference > high) | (window.mask[middle] & ~piece)
    foreign |= (window.other_lesions | window.vessels)[middle] & ~piece
    if window.organ is not None:
        foreign |= ~window.organ[middle] & ~piece
    return ~with_corners(foreign)


def _bright_spots(
    difference: np.ndarray,
    piece: np.ndarray,
    centre_mm: np.ndarray,
    pixel_mm: np.ndarray,
    outline_mm: np.ndarray,
) -> np.ndarray:
    """Nodules and calcium in a dark lesion, which would pass for its edge or for a rim."""
    smooth = ndimage.gaussian_filter(difference, 1.0 / pixel_mm, truncate=2)
    body_hu, spot_hu = ranks.percentiles(smooth[piece], 25, 99)
    points = _points(centre_mm, pixel_mm, (outline_mm[:, None] + np.arange(-8.0, 3)).clip(0))
    gaps_hu, peaks_hu = ranks.percentiles(
        ndimage.map_coordinates(smooth, points, order=1).max(axis=1), 20, 80
    )
    is_ring = gaps_hu > 0.25 * peaks_hu or peaks_hu - gaps_hu < 25
    if body_hu > -10 or spot_hu < 15 or is_ring:
        return np.zeros_like(piece)
    return ndimage.binary_dilation(piece & (smooth > 10), iterations=round(2 / pixel_mm.max()) or 1)


def _outline(piece: np.ndarray, centre_mm: np.ndarray, pixel_mm: np.ndarray, reach_mm: float) -> np.ndarray:
    step_mm = max(pixel_mm.min() / 3, reach_mm / 120)
    radii_mm = np.arange(step_mm / 2, reach_mm + 2 * pixel_mm.max(), step_mm)
    points = _points(centre_mm, pixel_mm, radii_mm[None])
    filled = ndimage.map_coordinates(piece.astype(np.float32), points, order=1, mode="grid-constant")
    # Counting from outside in fills holes, so that each ray ends at its last crossing.
    return np.maximum.accumulate(filled[:, ::-1], axis=1).sum(axis=1).clip(1) * step_mm


def _points(centre_mm: np.ndarray, pixel_mm: np.ndarray, radii_mm: np.ndarray) -> np.ndarray:
    return (centre_mm[:, None, None] + RAYS[..., None] * radii_mm) / pixel_mm[:, None, None]
