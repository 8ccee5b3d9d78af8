"""Gaps and contact between outlines. A surface is the centres of its voxels' outer faces, in LPS mm."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vst_annotator.features.patch import Patch
from vst_annotator.imaging.geometry import Grid, Region

ROUGH_SAMPLES = 40


def surface_points(region: Region, grid: Grid) -> np.ndarray:
    """Where the image or a one-slice outline ends, there is no surface."""
    padded = np.pad(region.voxels, 1)
    faces = []
    for axis in range(3) if region.voxels.shape[0] > 1 else (1, 2):
        differs = np.diff(padded, axis=axis)
        indices = np.transpose(np.unravel_index(np.flatnonzero(differs), differs.shape)) - 1.0 + region.start
        indices[:, axis] += 0.5
        faces.append(indices[(indices[:, axis] > 0) & (indices[:, axis] < grid.shape[axis] - 1)])
    return grid.to_world(np.concatenate(faces))


def lesion_surface(patch: Patch) -> np.ndarray:
    """Call it as `patch.shared(lesion_surface)`."""
    region, grid = patch.lesion.region, patch.case.image.grid
    points = surface_points(region, grid)
    return points if len(points) else grid.to_world([region.centroid])


@dataclass(frozen=True, eq=False)
class Surface:
    """An outline of the anatomy, indexed once so that no lesion pays for its size."""

    region: Region
    tree: KDTree

    @classmethod
    def of(cls, region: Region, grid: Grid) -> "Surface":
        points = surface_points(region, grid)
        return cls(region, KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False))

    def distance_mm(self, points: np.ndarray) -> float:
        """The least distance from any of the points; infinite if there is no surface in the image."""
        # A rough answer first bounds the search, which is otherwise slow for points far from the surface.
        rough = float(self.tree.query(points[:: len(points) // ROUGH_SAMPLES + 1])[0].min())
        return (
            min(rough, float(self.tree.query(points, distance_upper_bound=rough)[0].min())) if rough else 0.0
        )

    def gap_mm(self, patch: Patch) -> float:
        """The gap between the lesion and this outline; none where they overlap."""
        return (
            0.0
            if patch.lesion.region.overlap(self.region)
            else self.distance_mm(patch.shared(lesion_surface))
        )
