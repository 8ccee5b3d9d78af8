"""Slicer's RAS matrices and vtk images, and the engine's LPS grids and arrays."""

from collections.abc import Callable

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike
from vtk.util import numpy_support

from vst_annotator.case.geometry import Grid
from vst_annotator.case.orientation import grid_from_affine


def flipped(points: ArrayLike) -> np.ndarray:
    """RAS as LPS, or the reverse."""
    return np.asarray(points, float) * (-1, -1, 1)


def matrixFrom(getter: Callable[[vtk.vtkMatrix4x4], object]) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    getter(matrix)
    return np.reshape(matrix.GetData(), (4, 4))


def isWarped(node: slicer.vtkMRMLTransformableNode) -> bool:
    parent = node.GetParentTransformNode()
    return bool(parent and not parent.IsTransformToWorldLinear())


def isSheared(volume: slicer.vtkMRMLVolumeNode) -> bool:
    directions = matrixFrom(volume.GetIJKToRASDirectionMatrix)[:3, :3]
    return not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4)


def toWorld(node: slicer.vtkMRMLTransformableNode) -> np.ndarray:
    """The matrix of a node that is not warped."""
    parent = node.GetParentTransformNode()
    return matrixFrom(parent.GetMatrixTransformToWorld) if parent else np.eye(4)


def arrayOf(data: vtk.vtkImageData) -> np.ndarray:
    """A view of the voxels as (k, j, i), with the components last if there are several."""
    scalars = data.GetPointData().GetScalars()
    if scalars is None or min(data.GetDimensions()) < 1:
        return np.zeros((0, 0, 0), np.uint8)
    flat = numpy_support.vtk_to_numpy(scalars)
    return flat.reshape(*data.GetDimensions()[::-1], *flat.shape[1:])


def gridOf(data: vtk.vtkImageData, ijkToRas: np.ndarray) -> Grid:
    """The grid of `arrayOf(data)`, whose first voxel is that of the extent."""
    shift = np.eye(4)
    shift[:3, 3] = data.GetExtent()[::2]
    return grid_from_affine(data.GetDimensions()[::-1], ijkToRas @ shift, ras=True)


def ijkToRasOf(grid: Grid) -> vtk.vtkMatrix4x4:
    affine = np.eye(4)
    affine[:3] = flipped([*grid.steps_mm[::-1], grid.origin_mm]).T
    matrix = vtk.vtkMatrix4x4()
    matrix.DeepCopy(affine.ravel().tolist())
    return matrix


def fill(data: vtk.vtkImageData, voxels: np.ndarray, start: ArrayLike = (0, 0, 0)) -> None:
    """Give `data` a copy of the voxels, the first of which has the index `start` as (k, j, i)."""
    first = np.asarray(start)[::-1]
    data.SetExtent(np.column_stack([first, first + voxels.shape[2::-1] - 1]).ravel().tolist())
    flat = voxels.reshape(-1, *voxels.shape[3:])
    data.GetPointData().SetScalars(numpy_support.numpy_to_vtk(flat, deep=True))


def inWorld(
    node: slicer.vtkMRMLTransformableNode, data: slicer.vtkOrientedImageData, interpolate: bool
) -> tuple[np.ndarray, Grid]:
    """The voxels of a node's image and where they lie. Only a warp resamples them, and then on a copy."""
    if not isWarped(node):
        return arrayOf(data), gridOf(data, toWorld(node) @ matrixFrom(data.GetImageToWorldMatrix))
    warped = slicer.vtkOrientedImageData()
    warped.DeepCopy(data)
    background = [data.GetScalarRange()[0] if interpolate else 0] * 4
    slicer.vtkSlicerSegmentationsModuleLogic.ApplyParentTransformToOrientedImageData(
        node, warped, interpolate, background
    )
    return arrayOf(warped), gridOf(warped, matrixFrom(warped.GetImageToWorldMatrix))


def geometryTime(node: slicer.vtkMRMLTransformableNode) -> tuple[object, ...]:
    """Changes whenever the node's place in the world does."""
    parent = node.GetParentTransformNode()
    return (parent.GetID(), parent.GetTransformToWorldMTime()) if parent else ()
