"""Gaps and contact between outlines. A surface is the centres of its voxels' outer faces, in LPS mm."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure.clouds import Cloud
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.morphology import padded
from vst_annotator.measure.patch import Patch


def surface_points(region: Region, grid: Grid) -> np.ndarray:
    """Where the image or a one-slice outline ends, there is no surface."""
    framed = padded(region.voxels)
    flat, (_, height, width), faces = framed.ravel(), framed.shape, []
    for axis in range(3) if region.voxels.shape[0] > 1 else (1, 2):
        step = framed.strides[axis]
        places = np.flatnonzero(flat[step:] != flat[:-step])
        rows = places // width  # Several times as fast as `np.unravel_index`.
        indices = np.array([rows // height, rows - rows // height * height, places - rows * width], float)
        indices += np.subtract(region.start, 1)[:, None]
        indices[axis] += 0.5
        faces.append(indices.compress((indices[axis] > 0) & (indices[axis] < grid.shape[axis] - 1), axis=1))
    return grid.to_world(np.hstack(faces).T)


@memoised
def lesion_surface(patch: Patch) -> Cloud:
    region, grid = patch.lesion.region, patch.case.image.grid
    points = surface_points(region, grid)
    return Cloud.of(points if len(points) else grid.to_world([region.centroid]))


@dataclass(frozen=True, eq=False)
class Surface:
    """An outline of the anatomy, indexed once so that no lesion pays for its size."""

    region: Region
    cloud: Cloud

    @classmethod
    def of(cls, region: Region, grid: Grid) -> "Surface":
        return cls(region, Cloud.of(surface_points(region, grid)))

    def distance_mm(self, patch: Patch) -> float:
        """The least distance from the lesion's surface; infinite if this one lies outside the image."""
        return lesion_surface(patch).distance(self.cloud)

    def gap_mm(self, patch: Patch) -> float:
        """The gap between the lesion and this outline; none where they overlap."""
        return 0.0 if patch.lesion.region.overlap(self.region) else self.distance_mm(patch)
