"""How an image has been moved in the scene since its report was made.

A report stays in the coordinates in which it was made. So a rigid transform of the image and its outlines
changes no measurement and no signature, and a DICOM export still points at the right voxels.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from vst_annotator.case.geometry import Grid
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.segments import Segment
from VSTAnnotatorLib.Scene import Geometry

TOLERANCE_MM = 0.02
UNMOVED_MM = 1e-6


@dataclass(frozen=True, eq=False)
class Motion:
    """A rotation and then a shift, of positions in LPS."""

    rotation: np.ndarray
    shift: np.ndarray

    @property
    def inverse(self) -> Motion:
        return self if self is STILL else Motion(self.rotation.T, -self.rotation.T @ self.shift)

    def ofPoints(self, points: ArrayLike) -> np.ndarray:
        return np.asarray(points) @ self.rotation.T + self.shift

    def ofGrid(self, grid: Grid) -> Grid:
        if self is STILL:
            return grid
        return grid_of(grid.shape, self.ofPoints(grid.origin_mm), np.array(grid.steps_mm) @ self.rotation.T)

    def ofSegments(self, segments: Iterable[Segment]) -> list[Segment]:
        return [replace(segment, grid=self.ofGrid(segment.grid)) for segment in segments]


STILL = Motion(np.eye(3), np.zeros(3))


def motionSince(anchor: np.ndarray | None, volume: slicer.vtkMRMLVolumeNode) -> Motion:
    """`anchor` is where the volume's corners lay. A scaled or warped image counts as another image."""
    now = cornersOf(volume)
    if anchor is None or np.abs(now - anchor).max() < UNMOVED_MM:
        return STILL
    before, after = anchor.mean(axis=0), now.mean(axis=0)
    rotation = Rotation.align_vectors(now - after, anchor - before)[0].as_matrix()
    motion = Motion(rotation, after - rotation @ before)
    return motion if np.abs(motion.ofPoints(anchor) - now).max() < TOLERANCE_MM else STILL


def cornersOf(volume: slicer.vtkMRMLVolumeNode, transformed: bool = True) -> np.ndarray:
    """The eight outer corners of the image, in LPS."""
    data, ijkToRas = volume.GetImageData(), Geometry.matrixFrom(volume.GetIJKToRASMatrix)
    corners = (
        _cornerIndices(data.GetDimensions() if data else (1, 1, 1)) @ ijkToRas[:3, :3].T + ijkToRas[:3, 3]
    )
    if transformed and (parent := volume.GetParentTransformNode()):
        toWorld = vtk.vtkGeneralTransform()
        parent.GetTransformToWorld(toWorld)
        corners = np.array([toWorld.TransformDoublePoint(corner) for corner in corners])
    return Geometry.flipped(corners)


def anchorFor(grid: Grid, volume: slicer.vtkMRMLVolumeNode) -> np.ndarray | None:
    """For a report from outside the scene, which may describe the volume as it is without its transform."""
    wanted = grid.to_world(_cornerIndices(grid.shape))
    candidates = (cornersOf(volume), cornersOf(volume, transformed=False))
    return next((each for each in candidates if cdist(wanted, each).min(axis=1).max() < TOLERANCE_MM), None)


def _cornerIndices(shape: tuple[int, ...]) -> np.ndarray:
    return np.array(list(product(*((-0.5, length - 0.5) for length in shape))))
