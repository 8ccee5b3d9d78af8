"""The measurements that every report gives of a lesion, whatever the pack."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.features.patch import Patch
from vst_annotator.imaging.geometry import Vector, as_vector

Line = tuple[Vector, Vector]


@dataclass(frozen=True)
class Measurements:
    """Lengths are pixels in an uncalibrated picture. None stands for what cannot be measured."""

    voxel_count: int
    slice_count: int = 0
    centroid_mm: Vector | None = None
    volume_ml: float | None = None  # Voxel count × voxel volume.
    area_mm2: float | None = None  # On the slice where it is largest.
    long_axis_mm: float | None = None
    short_axis_mm: float | None = None
    long_axis: Line | None = None
    short_axis: Line | None = None
    mean_hu: float | None = None


def measure(patch: Patch) -> Measurements:
    """Call it as `patch.shared(measure)`."""
    region, grid = patch.lesion.region, patch.case.image.grid
    if not region.count:
        return Measurements(0)
    points = np.argwhere(region.voxels[patch.largest_slice - region.start[0]]) * patch.spacing_mm[1:]
    extent = np.ptp(points, axis=0) + patch.spacing_mm[1:]
    return Measurements(
        region.count,
        region.voxels.shape[0],
        as_vector(grid.to_world(region.centroid)),
        region.count * grid.voxel_volume_mm3 / 1000,
        long_axis_mm=float(extent.max()),
        short_axis_mm=float(extent.min()),
        mean_hu=float(patch.values.mean()),
    )
