"""What is bright at a lesion's border: a rim, read on rays across its wider slices, or nodules."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.distances import depth_in
from vst_annotator.measure.morphology import largest_island
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Window
from vst_annotator.measure.rays import ray_angles, ray_directions, ray_points, sample, sample_mask
from vst_annotator.measure.slices import largest_slice, spread_slices

DIRECTIONS = ray_directions(ray_angles(48))
STEP_MM = 0.5
SMOOTHING_MM = 0.9
# An outline may run inside or outside the rim, so the rim is sought this far to either side of it.
SEARCH_MM, SEARCH_PER_RADIUS = 4.0, 0.08
MOST_SEARCH_MM = 10.0
FALL_MM = 5.0  # Beyond the search, the room for the band to fall off. A kidney beside the lesion does not.
CENTRE_SHARE = 0.4  # Of the radius. A band that reaches into this is the lesion itself, and no rim.
CENTRE_PERCENTILE = 85  # So that the bright patches of a mottled lesion make no rim.
LEAST_EXCESS_HU = 15.0
NOISE_MULTIPLE = 2.0
# From the liver's HU: fat or lung lies below, and bone or the aorta above.
TISSUE_RANGE_HU = (-120.0, 220.0)
LEAST_READABLE_SHARE = 0.3
# Of the border. Vessels and noise reach the first beside real lesions, and a real rim has gaps.
CHANCE_SHARE, LEAST_RIM_SHARE = 0.25, 0.4
NODULE_EXCESS_HU = 25.0
LEAST_NODULE_MM = 4.0


@dataclass(frozen=True)
class Rim:
    share: float  # Of the border that could be read.
    excess_hu: float  # Over the liver.
    width_mm: float  # At half its height.
    depth_mm: float  # How far its inner edge lies inside the outline.


def find_rim(window: Window, excess_hu: np.ndarray) -> Rim | None:
    """`excess_hu` is a scan less the liver's HU, over a window with room around the lesion."""
    slices, weights = spread_slices(window.lesion.region)
    readings = [_read_slice(window, excess_hu, index) for index in slices - window.start[0]]
    readable = np.array([count for count, _ in readings]) @ weights
    if readable < LEAST_READABLE_SHARE * len(DIRECTIONS):
        raise NotAssessable("Too little of the border lies against liver to show a rim.")
    share = np.array([len(bands) for _, bands in readings]) @ weights / readable
    if share < CHANCE_SHARE:
        return None
    if share < LEAST_RIM_SHARE:
        raise NotAssessable(f"Needs a reader: only {share:.0%} of the border is brighter than the liver.")
    heights_hu, widths_mm, depths_mm = np.vstack([bands for _, bands in readings]).T
    return Rim(
        share=float(share),
        excess_hu=float(np.median(heights_hu)),
        width_mm=float(np.median(widths_mm)),
        depth_mm=max(0.0, float(np.median(depths_mm))),
    )


def peripheral_nodules(window: Window, excess_hu: np.ndarray) -> list[float]:
    """How far each bright nodule along the inside of a dark lesion's border outshines the liver."""
    index = largest_slice(window.lesion.region) - window.start[0]
    pixel_mm = np.array(window.case.image.grid.spacing_mm[1:])
    plane = window.plane(index)
    smooth, mask = _smoothed(window, excess_hu[index]), plane.mask[0]
    depth_mm = depth_in(mask, pixel_mm)
    if np.median(smooth[depth_mm > depth_mm.max() / 2]) > -LEAST_EXCESS_HU:
        return []
    labels, _ = ndimage.label((smooth > NODULE_EXCESS_HU) & ~plane.vessels[0])
    nodules = []
    for label in np.unique(labels[mask & (labels > 0)]):
        spot = labels == label
        is_wide = spot.sum() * pixel_mm.prod() >= np.pi * (LEAST_NODULE_MM / 2) ** 2
        # A vessel beside the lesion lies mostly outside the outline.
        if is_wide and mask[spot].mean() > 0.6 and depth_mm[spot].min() <= SEARCH_MM:
            nodules.append(float(smooth[spot].max()))
    return nodules


def _read_slice(window: Window, excess_hu: np.ndarray, index: int) -> tuple[int, np.ndarray]:
    """How many rays could be read, and the height, width and depth of the band on each that has one."""
    pixel_mm = np.array(window.case.image.grid.spacing_mm[1:])
    smooth = _smoothed(window, excess_hu[index])
    plane = window.plane(index)
    mask = largest_island(plane.mask[0])
    pixels = np.argwhere(mask)
    middle = pixels.mean(axis=0)
    farthest_mm = np.linalg.norm((pixels - middle) * pixel_mm, axis=1).max()
    distances_mm = np.arange(0, farthest_mm + MOST_SEARCH_MM + FALL_MM, STEP_MM)
    points = ray_points(middle, DIRECTIONS / pixel_mm, distances_mm)
    profiles = sample(smooth, points)

    radii_mm = (sample_mask(mask, points) * distances_mm).max(axis=1, keepdims=True)
    in_centre = distances_mm <= CENTRE_SHARE * radii_mm
    search_mm = np.minimum(SEARCH_MM + SEARCH_PER_RADIUS * radii_mm, MOST_SEARCH_MM)
    searched = (np.abs(distances_mm - radii_mm) <= search_mm) & ~in_centre
    peaks = np.where(searched, profiles, -np.inf).argmax(axis=1)[:, None]
    heights_hu = np.take_along_axis(profiles, peaks, axis=1)

    floor_hu = max(0.0, float(np.percentile(profiles[in_centre], CENTRE_PERCENTILE)))
    least_hu = max(LEAST_EXCESS_HU, NOISE_MULTIPLE * _noise_hu(smooth[plane.parenchyma[0]]))
    is_low = profiles < (heights_hu + floor_hu) / 2
    steps = np.arange(distances_mm.size)
    inner_mm = np.where(is_low & (steps < peaks), distances_mm, 0).max(axis=1, keepdims=True)
    outer_mm = np.where(is_low & (steps > peaks), distances_mm, np.inf).min(axis=1, keepdims=True)
    is_band = (
        (heights_hu >= floor_hu + least_hu)
        & (heights_hu < TISSUE_RANGE_HU[1])
        & (inner_mm >= CENTRE_SHARE * np.minimum(radii_mm, outer_mm))
        & (outer_mm <= radii_mm + search_mm + FALL_MM)
    )[:, 0]

    is_foreign = (profiles < TISSUE_RANGE_HU[0]) | (profiles > TISSUE_RANGE_HU[1])
    is_foreign |= sample_mask(plane.other_lesions[0], points)
    at_border = searched & (distances_mm <= radii_mm + SEARCH_MM / 2)
    readable = is_band | ~(is_foreign & at_border).any(axis=1)
    bands = np.hstack([heights_hu, outer_mm - inner_mm - STEP_MM, radii_mm - inner_mm])
    return int(readable.sum()), bands[is_band]


def _smoothed(window: Window, plane: np.ndarray) -> np.ndarray:
    sigma = SMOOTHING_MM / np.array(window.case.image.grid.spacing_mm[1:])
    return ndimage.gaussian_filter(plane, sigma, mode="nearest")


def _noise_hu(around_hu: np.ndarray) -> float:
    liver_hu = around_hu[np.abs(around_hu) < 3 * LEAST_EXCESS_HU]
    return robust_sd(liver_hu - np.median(liver_hu)) if liver_hu.size else 0.0
