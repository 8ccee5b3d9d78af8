"""A lesion from a box around it, by thresholding the liver inside the box and refining the result."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Box, Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.errors import InputError
from vst_annotator.outlines.contrast import Settings, Surroundings
from vst_annotator.outlines.refining import smoothed

MARGIN_MM = 10.0
BLUR_MM = 1.0
CLOSING_MM = 2.0
CENTRE_SHARE = 0.6  # Of the box's width: what is lesion, unless the box is very loose.
LEAST_CONTRAST_HU = 8.0
LEAST_TISSUE_HU = -30.0
WIDEST_MM = 300.0


def parse_box(text: str, image: Image | None = None) -> np.ndarray:
    """Corners from six numbers: LPS mm or, given the image, its file's (column, row, slice) indices."""
    try:
        corners = np.array(text.replace(",", " ").split(), float).reshape(2, 3)
    except ValueError:
        raise InputError(f"The box {text!r} is not six numbers, such as 120,85,30,160,130,42.") from None
    if image is None:
        return corners
    low, high = np.sort(corners[:, ::-1], axis=0)
    return (image.stored_grid or image.grid).to_world(np.where(np.argwhere(np.ones((2, 2, 2))), high, low))


def with_boxed_lesion(case: Case, corners_mm: ArrayLike, name: str = "Box") -> Case:
    """The case with one more lesion, outlined in the box."""
    region = outline_from_box(case, corners_mm)
    for lesion in case.lesions:
        if 2 * region.overlap(lesion.region) > region.count:
            raise InputError(
                f"The box lies on what is already outlined as a lesion ({lesion.name or lesion.id}). "
                'If that is the liver, give it the role liver, as in `roles={"liver": 1}`.'
            )
    lesions = sorted((*case.lesions, Lesion.of(region, name)), key=lambda lesion: -lesion.region.count)
    return replace(case, lesions=tuple(lesions))


def outline_from_box(case: Case, corners_mm: ArrayLike) -> Region:
    """The lesion in a box, which is given in LPS by two opposite corners, or by all eight if it is turned."""
    first = threshold_in_box(case, corners_mm)
    around = Surroundings(case, first, Settings())
    found = around.lesion(tones) if (tones := around.tones()) else first
    extent = _extent(case.image.grid, np.asarray(corners_mm, float).reshape(-1, 3))
    refined = Region.of(smoothed(case.image, found).within(extent.box), extent.start)
    return refined if refined.count else first


def threshold_in_box(case: Case, corners_mm: ArrayLike) -> Region:
    """The published method, from which the snake sets out."""
    grid = case.image.grid
    extent = _extent(grid, np.asarray(corners_mm, float).reshape(-1, 3))
    flat = extent.voxels.shape[0] == 1
    window = extent.padded_box(grid, (0 if flat else MARGIN_MM, MARGIN_MM, MARGIN_MM))
    box = extent.within(window)
    values = np.nan_to_num(np.clip(case.image.voxels[window], -1000, 3000, dtype=np.float32))
    liver = _soft_tissue(values, box) if case.organ is None else case.organ.within(window)
    # Averaged within the liver only, or the fat beyond it would draw a dark line along the capsule.
    blur = BLUR_MM / np.array(grid.spacing_mm)
    weights = ndimage.gaussian_filter(liver.astype(np.float32), blur)
    values = ndimage.gaussian_filter(values * liver, blur) / np.maximum(weights, 1e-6)
    radius = _radius(extent, window)
    centre, around = liver & (radius <= CENTRE_SHARE), liver & (radius > 1.1)
    if not centre.any() or not around.any():
        raise InputError("The box must be centred on a lesion in the liver, with some liver around it.")
    liver_hu = float(np.median(values[around]))
    # The very middle is lesion however loose the box; the wider centre is, around a scar or necrosis.
    levels = [
        np.median(values[part]) for part in (centre, centre & (radius <= CENTRE_SHARE / 2)) if part.any()
    ]
    lesion_hu = float(max(levels, key=lambda level: abs(level - liver_hu)))
    if abs(lesion_hu - liver_hu) < LEAST_CONTRAST_HU:
        raise InputError(
            f"Nothing in the box stands out: its centre measures {lesion_hu:.0f} and its surroundings "
            f"{liver_hu:.0f}. Draw the box closer around the lesion, or outline it."
        )
    contrast = (values - liver_hu) * np.sign(lesion_hu - liver_hu)
    kept = box & liver & (contrast > _threshold(contrast[centre], abs(lesion_hu - liver_hu) / 2))
    return Region.of(_tidied(kept, centre, grid) & box & liver, [axis.start for axis in window])


def _soft_tissue(values: np.ndarray, box: np.ndarray) -> np.ndarray:
    """For want of a liver mask: all but the fat and lung that reach into the box, and their blurred edge."""
    dark = ndimage.uniform_filter(values, (1, 3, 3)) < LEAST_TISSUE_HU
    outer = ndimage.binary_propagation(dark & ~box, mask=dark)
    return ~ndimage.maximum_filter(outer, (3, 5, 5))


def _threshold(contrast: np.ndarray, threshold: float) -> float:
    """Halfway between the liver and the part of the centre that passes the threshold itself."""
    for _ in range(5):
        threshold = float(np.median(contrast[contrast > threshold])) / 2
    return threshold


def _extent(grid: Grid, corners_mm: np.ndarray) -> Region:
    if len(corners_mm) not in (2, 8) or not np.isfinite(corners_mm).all():
        raise InputError("A box is two opposite corners: six numbers.")
    if np.ptp(corners_mm, axis=0).max() > WIDEST_MM:
        raise InputError(f"The box is wider than {WIDEST_MM:g} mm. Draw it closely around one lesion.")
    indices = np.clip(grid.to_index(corners_mm), -1, grid.shape)
    start = np.maximum(np.rint(indices.min(axis=0) + 1e-3), 0).astype(int)
    stop = np.minimum(np.maximum(np.rint(indices.max(axis=0) - 1e-3) + 1, start + 1), grid.shape).astype(int)
    if (stop <= start).any() or (indices.max(axis=0) < -0.5).any():
        ends = grid.to_world(np.outer((0, 1), np.subtract(grid.shape, 1))).round().tolist()
        raise InputError(f"The box lies outside the image, which spans {ends[0]} to {ends[1]} mm (LPS).")
    return Region.of(np.ones(stop - start, bool), start)


def _radius(extent: Region, window: Box) -> np.ndarray:
    """Distance from the box's centre, where 1 is the ellipsoid that the box holds."""
    parts = zip(np.ogrid[window], extent.start, extent.stop, strict=True)
    return np.sqrt(sum(((2 * axis + 1 - start - stop) / (stop - start)) ** 2 for axis, start, stop in parts))


def _tidied(kept: np.ndarray, centre: np.ndarray, grid: Grid) -> np.ndarray:
    """The island that fills the centre, without the threads of vessels, and with its gaps closed."""
    size = (2 * np.rint(CLOSING_MM / np.array(grid.spacing_mm) / 2).astype(int) + 1).tolist()
    opened = ndimage.maximum_filter(ndimage.minimum_filter(kept, size), size)
    if 2 * np.count_nonzero(opened & centre) > np.count_nonzero(kept & centre):
        kept = kept & ndimage.maximum_filter(opened, 3)
    labels, _ = ndimage.label(kept)
    island = labels == np.bincount(labels[centre & kept]).argmax()
    closed = ndimage.minimum_filter(ndimage.maximum_filter(island, size), size)
    return np.array([ndimage.binary_fill_holes(plane) for plane in closed])
