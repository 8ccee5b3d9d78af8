"""Telling apart nodules that touch, and so make one island."""

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import largest_first
from vst_annotator.case.labels import label_regions
from vst_annotator.measure.filters import every

NECK_RATIO = 0.8  # Two bodies are apart where the neck between them is under this share of the thinner one.
# A split that nobody asked for needs a plainer neck, and nodules large enough to be measured.
PROPOSED_NECK_RATIO = 0.7
LEAST_NODULE_MM = 10.0
LEAST_SPLIT_SHARE = 0.1  # Of the volume, that all but the largest nodule must have.
_SAMPLES = 150_000  # Of an outline's box, so that a large one costs no more than a small one.


def propose_split(region: Region, grid: Grid) -> tuple[Region, ...]:
    """The nodules that make up the outline, largest first. Empty if it looks like one lesion."""
    if np.multiply(region.voxels.shape, grid.spacing_mm).max() < 1.5 * LEAST_NODULE_MM:
        return ()
    parts = cut_at_necks(region, grid, PROPOSED_NECK_RATIO, LEAST_NODULE_MM)
    return parts if parts[0].count <= (1 - LEAST_SPLIT_SHARE) * region.count else ()


def cut_at_necks(
    region: Region, grid: Grid, neck_ratio: float = NECK_RATIO, least_thickness_mm: float = 0
) -> tuple[Region, ...]:
    """The region's bodies, largest first. One that is too thin stays with its neighbour."""
    sample_mm = np.cbrt(region.voxels.size * grid.voxel_volume_mm3 / _SAMPLES)
    slice_skip = max(round(sample_mm / grid.spacing_mm[0]), 1)
    pixel_skip = max(round(np.sqrt(region.voxels.size / slice_skip / _SAMPLES)), 1)
    skips = np.array([slice_skip, pixel_skip, pixel_skip])
    depth = depth_mm(region.voxels[every(skips)], skips * grid.spacing_mm)
    summits = _summits(depth, neck_ratio, least_thickness_mm / 2)
    if summits.max() < 2:
        return (region,)
    from skimage.segmentation import watershed  # Slow to import, and most lesions have one summit.

    bodies = watershed(-depth, summits, mask=depth > 0, connectivity=3)
    _, nearest = ndimage.distance_transform_edt(bodies == 0, return_indices=True)
    samples = [np.arange(count) // skip for count, skip in zip(region.voxels.shape, skips, strict=True)]
    labels = bodies[tuple(nearest)][np.ix_(*samples)] * region.voxels
    return tuple(sorted(label_regions(labels, region.start).values(), key=largest_first))


def depth_mm(mask: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Each voxel's distance from the outside; in plane for a single slice."""
    flat = len(mask) == 1
    padded = np.pad(mask, ((0, 0) if flat else (1, 1), (1, 1), (1, 1)))
    depth = ndimage.distance_transform_edt(padded, spacing_mm)
    return depth[slice(None) if flat else slice(1, -1), 1:-1, 1:-1]


def _summits(depth: np.ndarray, neck_ratio: float, least_depth: float) -> np.ndarray:
    """A label for each peak of the depth map that a neck parts from every higher one."""
    summits, passed = np.zeros(depth.shape, np.int32), np.zeros(depth.shape, bool)
    peaks = np.flatnonzero((depth == ndimage.maximum_filter(depth, 3)) & (depth > 0) & (depth >= least_depth))
    for peak in peaks[np.argsort(-depth.flat[peaks], kind="stable")]:
        if passed.flat[peak]:
            continue
        labels, _ = ndimage.label(depth > neck_ratio * depth.flat[peak], np.ones((3, 3, 3)))
        hill = labels == labels.flat[peak]
        if not summits[hill].any():
            summits[hill] = summits.max() + 1
        passed |= hill
    return summits
