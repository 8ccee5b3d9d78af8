"""How bumpy the liver's surface is. It is traced in the image, since a mask is as smooth as its maker."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import covered
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.rays import (
    ray_points,
    sample,
)

SLICES = 12
WIDEST_PIXEL_MM = 1.0
STEP_MM = 1.0  # Along the surface.
OFFSETS_MM = np.arange(-6, 6.01, 0.5)  # Across it, from inside to outside.
TREND_MM = 4.0  # Bends broader than this are the liver's shape.
FAT_HU = (-200, -20)
LEAST_STRETCH_MM = 25
LEAST_TOTAL_MM = 100


def surface_roughness_mm(case: Case, liver_hu: float) -> float:
    """The mean distance of the surface from its own trend, where it borders fat."""
    liver, grid = require_organ(case), case.image.grid
    pixel_mm = np.array(grid.spacing_mm[1:])
    if pixel_mm.max() > WIDEST_PIXEL_MM:
        raise NotAssessable(
            f"Needs pixels of {WIDEST_PIXEL_MM:g} mm or less; these are {pixel_mm.max():.1f} mm."
        )
    _, rows, columns = liver.padded_box(grid, 10)
    stretches = []
    for index in np.unique(np.rint(np.linspace(0.15, 0.85, SLICES) * (len(liver.voxels) - 1)).astype(int)):
        box = (slice(liver.start[0] + index, liver.start[0] + index + 1), rows, columns)
        tumour = covered((lesion.region for lesion in case.lesions), box)
        image = np.where(tumour[0], np.nan, bounded(case.image.voxels[box][0]))
        stretches += list(_residuals_mm(image, liver.within(box)[0], pixel_mm, liver_hu))
    total_mm = STEP_MM * sum(map(len, stretches))
    if total_mm < LEAST_TOTAL_MM:
        raise NotAssessable("Too little of the liver's surface borders fat to be traced.")
    return float(np.median([np.abs(stretch).mean() for stretch in stretches]))


def _residuals_mm(
    image: np.ndarray, mask: np.ndarray, pixel_mm: np.ndarray, liver_hu: float
) -> Iterator[np.ndarray]:
    guide = _guide_mm(mask, pixel_mm)
    if len(guide) < LEAST_STRETCH_MM:
        return
    tangents = np.gradient(guide, axis=0)
    outward = tangents[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(tangents, axis=1), 1e-6)[:, None]
    profiles = sample(image, ray_points(guide / pixel_mm, outward / pixel_mm, OFFSETS_MM))
    profiles = ndimage.gaussian_filter(profiles, 1.0)
    edge_hu, darkest = (liver_hu + FAT_HU[1] - 60) / 2, profiles.min(axis=1)
    beyond = (profiles < edge_hu).argmax(axis=1)
    seen = (
        (darkest > FAT_HU[0])
        & (darkest < min(FAT_HU[1], edge_hu) - 20)
        & (abs(profiles[:, 0] - liver_hu) < 35)
    )
    seen &= beyond > 0
    for (run,) in ndimage.find_objects(ndimage.label(seen)[0]):
        if (run.stop - run.start) * STEP_MM >= LEAST_STRETCH_MM:
            along = np.arange(run.start, run.stop)
            inner, outer = profiles[along, beyond[run] - 1], profiles[along, beyond[run]]
            offsets = OFFSETS_MM[beyond[run]] - 0.5 * (edge_hu - outer) / (inner - outer)
            yield (offsets - ndimage.gaussian_filter1d(offsets, TREND_MM / STEP_MM, mode="nearest"))[3:-3]


def _guide_mm(mask: np.ndarray, pixel_mm: np.ndarray) -> np.ndarray:
    """The mask's longest contour, smoothed and evenly spaced, with the liver on its left."""
    from skimage.measure import find_contours

    contours = find_contours(np.pad(mask, 1), 0.5, positive_orientation="high")
    if not contours:
        return np.zeros((0, 2))
    contour = (max(contours, key=len) - 1) * pixel_mm
    travelled = np.r_[0, np.linalg.norm(np.diff(contour, axis=0), axis=1).cumsum()]
    stations = np.arange(0, travelled[-1], STEP_MM)
    even = np.column_stack([np.interp(stations, travelled, axis) for axis in contour.T])
    return ndimage.gaussian_filter1d(even, 1.5 * TREND_MM / STEP_MM, axis=0, mode="wrap")
