"""Splitting and merging lesions, and the corrected mask."""

from collections.abc import Iterable, Sequence

import numpy as np

from vst_annotator.case.geometry import Grid, Region, Vector
from vst_annotator.case.labels import label_regions
from vst_annotator.errors import InputError
from vst_annotator.outlines.splitting import cut_at_necks, depth_mm
from vst_annotator.reports.report import Report


def split_lesion(region: Region, grid: Grid, seeds_mm: Sequence[Vector] = ()) -> tuple[Region, ...]:
    """The parts, largest first: one per point that the reader placed or, without points, cut at the necks."""
    if region.count < 2:
        raise InputError("This lesion is too small to split.")
    regions = _around_points(region, grid, seeds_mm) if len(seeds_mm) else cut_at_necks(region, grid)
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


def _around_points(region: Region, grid: Grid, seeds_mm: Sequence[Vector]) -> tuple[Region, ...]:
    """A power diagram. A voxel joins the point with the least |voxel − point|² − radius².

    The radius is that of the largest ball that fits at the point, so a thicker part gets more of the lesion.
    """
    depth = depth_mm(region.voxels, np.array(grid.spacing_mm))
    positions = grid.to_world(region.indices())
    powers = []
    for number, seed in enumerate(seeds_mm, 1):
        index = np.rint(grid.to_index(seed)).astype(int) - region.start
        if (index < 0).any() or (index >= depth.shape).any() or not region.voxels[tuple(index)]:
            raise InputError(f"Point {number} lies outside the lesion. Place a point inside each part.")
        powers.append(((positions - seed) ** 2).sum(axis=1) - depth[tuple(index)] ** 2)
    parts = np.zeros(depth.shape, np.int32)
    parts[region.voxels] = np.argmin(powers, axis=0) + 1
    return tuple(label_regions(parts, region.start).values())
