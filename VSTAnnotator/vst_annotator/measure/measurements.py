"""The measurements that every report gives of a lesion, whatever the pack."""

import math
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Vector, as_vector
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.axes import Line, lesion_axes
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised


@dataclass(frozen=True)
class Measurements:
    """Lengths are pixels in an uncalibrated picture. None stands for what cannot be measured."""

    voxel_count: int
    slice_count: int = 0
    centroid_mm: Vector | None = None
    volume_ml: float | None = None  # Voxel count × voxel volume; none for a picture or a lesion's section.
    area_mm2: float | None = None  # On the slice where it is largest.
    long_axis_mm: float | None = None
    short_axis_mm: float | None = None
    long_axis: Line | None = None
    short_axis: Line | None = None
    mean_hu: float | None = None


@memoised
def measure(patch: Patch) -> Measurements:
    region, image = patch.lesion.region, patch.case.image
    if not region.count:
        return Measurements(0)
    grid = image.grid
    long_axis, short_axis = lesion_axes(region, grid)
    areas = region.profiles[0]
    # What is wider than two slices are thick cannot lie within one, so such an outline is only a section.
    section = np.count_nonzero(areas) == 1 and math.dist(*long_axis) > 2 * patch.spacing_mm[0]
    has_volume = image.calibrated and grid.shape[0] > 1 and not section
    return Measurements(
        voxel_count=region.count,
        slice_count=int(np.count_nonzero(areas)),
        centroid_mm=as_vector(grid.to_world(region.centroid)),
        volume_ml=region.count * grid.voxel_volume_mm3 / 1000 if has_volume else None,
        area_mm2=int(areas.max()) * math.prod(patch.spacing_mm[1:]),
        long_axis_mm=math.dist(*long_axis),
        short_axis_mm=math.dist(*short_axis),
        long_axis=long_axis,
        short_axis=short_axis,
        mean_hu=_mean_hu(patch),
    )


def _mean_hu(patch: Patch) -> float | None:
    try:
        require_hounsfield(patch.case.image)
        return float(patch.values.mean())
    except NotAssessable:
        return None
