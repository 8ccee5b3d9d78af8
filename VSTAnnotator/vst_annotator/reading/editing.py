"""Splitting and merging lesions, and the corrected mask."""

from collections.abc import Iterable, Sequence

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.imaging.geometry import Grid, Region, Vector
from vst_annotator.reports.report import Report

NECK_RATIO = 0.8  # Two bodies are apart where the neck between them is under this share of the thinner one.


def split_lesion(region: Region, grid: Grid, seeds_mm: Sequence[Vector] = ()) -> tuple[Region, ...]:
    """The parts, largest first: one per point that the reader placed or, without points, cut at the necks."""
    from scipy import ndimage
    from skimage.segmentation import watershed

    if region.count < 2:
        raise InputError("This lesion is too small to split.")
    depth = depth_mm(region, grid)
    markers = _seed_markers(region, grid, seeds_mm) if len(seeds_mm) else _body_markers(depth)
    parts = watershed(-depth, markers, mask=region.voxels, connectivity=3)
    if (unreached := region.voxels & (parts == 0)).any():  # Islands without a point join the nearest part.
        nearest = ndimage.distance_transform_edt(parts == 0, grid.spacing_mm, False, True)
        parts[unreached] = parts[tuple(nearest)][unreached]
    regions = [Region.of(parts == label, region.start) for label in np.unique(parts[region.voxels])]
    if len(regions) < 2:
        raise InputError(
            "This lesion has no neck to cut at. Place a point inside each part, and split again."
        )
    return tuple(sorted(regions, key=lambda part: -part.count))


def merge_lesions(regions: Iterable[Region]) -> Region:
    regions = list(regions)
    if len(regions) < 2:
        raise InputError("Choose two or more lesions to merge.")
    return Region.union(*regions)


def corrected_labels(report: Report) -> dict[int, Region]:
    """A label per lesion, numbered as in the report, without the outlines that are no lesion."""
    kept = {finding.id for finding in report.kept_lesions}
    return {n: finding.outline.region() for n, finding in enumerate(report.lesions, 1) if finding.id in kept}


def depth_mm(region: Region, grid: Grid) -> np.ndarray:
    """Each voxel's distance from the outside, over the region's box; in plane for a single slice."""
    from scipy import ndimage

    flat = region.voxels.shape[0] == 1
    padded = np.pad(region.voxels, ((0, 0) if flat else (1, 1), (1, 1), (1, 1)))
    return ndimage.distance_transform_edt(padded, grid.spacing_mm)[
        slice(None) if flat else slice(1, -1), 1:-1, 1:-1
    ]


def _body_markers(depth: np.ndarray) -> np.ndarray:
    """The summits of the depth map that a neck parts from every higher one."""
    from scipy import ndimage
    from skimage.morphology import local_maxima, reconstruction

    # Lowering each summit by a share of its own height floods all that are joined above that level.
    flooded = reconstruction(NECK_RATIO * depth, depth)
    return ndimage.label(local_maxima(flooded) & (depth > 0), np.ones((3, 3, 3)))[0]


def _seed_markers(region: Region, grid: Grid, seeds_mm: Sequence[Vector]) -> np.ndarray:
    markers = np.zeros(region.voxels.shape, np.int32)
    for number, index in enumerate(np.rint(grid.to_index(seeds_mm)).astype(int) - region.start, 1):
        if (index < 0).any() or (index >= markers.shape).any() or not region.voxels[tuple(index)]:
            raise InputError(f"Point {number} lies outside the lesion. Place a point inside each part.")
        markers[tuple(index)] = number
    return markers
