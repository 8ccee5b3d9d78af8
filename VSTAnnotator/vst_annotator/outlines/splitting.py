"""Telling apart nodules that touch, and so make one island."""

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import largest_first
from vst_annotator.case.labels import label_regions

NECK_RATIO = 0.8  # Two bodies are apart where the neck between them is under this share of the thinner one.


def propose_split(region: Region, grid: Grid) -> tuple[Region, ...]:
    """The nodules that make up the outline, largest first. Empty if it looks like one lesion."""
    parts = label_regions(between_necks(depth_mm(region, grid)), region.start).values()
    return tuple(sorted(parts, key=largest_first)) if len(parts) > 1 else ()


def depth_mm(region: Region, grid: Grid) -> np.ndarray:
    """Each voxel's distance from the outside, over the region's box; in plane for a single slice."""
    flat = region.voxels.shape[0] == 1
    padded = np.pad(region.voxels, ((0, 0) if flat else (1, 1), (1, 1), (1, 1)))
    depth = ndimage.distance_transform_edt(padded, grid.spacing_mm)
    return depth[slice(None) if flat else slice(1, -1), 1:-1, 1:-1]


def between_necks(depth: np.ndarray, neck_ratio: float = NECK_RATIO) -> np.ndarray:
    """A label for each summit of the depth map that a neck parts from every higher one."""
    from skimage.morphology import local_maxima, reconstruction
    from skimage.segmentation import watershed

    depth = np.pad(depth, 1)
    # Lowering each summit by a share of its own height floods all that are joined above that level.
    summits = local_maxima(reconstruction(neck_ratio * depth, depth))
    markers, _ = ndimage.label(summits, np.ones((3, 3, 3)))
    return watershed(-depth, markers, mask=depth > 0, connectivity=3)[1:-1, 1:-1, 1:-1]
