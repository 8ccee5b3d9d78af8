"""Gaps and contact between outlines. A surface is the centres of its voxels' outer faces, in LPS mm."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure.morphology import padded
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

if TYPE_CHECKING:
    from scipy.spatial import KDTree

BOUNDING_POINTS = 32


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
def lesion_surface(patch: Patch) -> np.ndarray:
    region, grid = patch.lesion.region, patch.case.image.grid
    points = surface_points(region, grid)
    return points if len(points) else grid.to_world([region.centroid])


@dataclass(frozen=True, eq=False)
class Surface:
    """An outline of the anatomy, indexed once so that no lesion pays for its size."""

    region: Region
    points_mm: np.ndarray

    @classmethod
    def of(cls, region: Region, grid: Grid) -> "Surface":
        return cls(region, surface_points(region, grid))

    @cached_property
    def _tree(self) -> "KDTree":
        from scipy.spatial import KDTree  # Slow to import, and many cases have no anatomy outlined.

        # Balancing the tree would take longer than all of its queries.
        return KDTree(self.points_mm, leafsize=64, balanced_tree=False, compact_nodes=False)

    def distances_mm(self, points_mm: np.ndarray, up_to_mm: float = math.inf) -> np.ndarray:
        """From each point to the surface; infinite beyond `up_to_mm`, or if it lies outside the image."""
        return self._tree.query(points_mm, distance_upper_bound=up_to_mm)[0]

    def distance_mm(self, patch: Patch) -> float:
        """The least distance from the lesion's surface."""
        points_mm = lesion_surface(patch)
        # A few of the points give an upper bound, with which the search for the others ends early.
        bound_mm = float(self.distances_mm(points_mm[:: len(points_mm) // BOUNDING_POINTS + 1]).min())
        return min(bound_mm, float(self.distances_mm(points_mm, bound_mm).min()))

    def gap_mm(self, patch: Patch) -> float:
        """The gap between the lesion and this outline; none where they overlap."""
        return 0.0 if patch.lesion.region.overlap(self.region) else self.distance_mm(patch)
