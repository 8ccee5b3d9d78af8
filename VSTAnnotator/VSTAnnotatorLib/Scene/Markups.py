"""The boxes, curves and points that a reader draws."""

import numpy as np
import slicer

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import InputError
from VSTAnnotatorLib.Scene import Geometry


def pointsOf(node: slicer.vtkMRMLMarkupsNode) -> np.ndarray:
    """The control points, in LPS."""
    count = node.GetNumberOfDefinedControlPoints()
    return Geometry.flipped(
        np.reshape([node.GetNthControlPointPositionWorld(n) for n in range(count)], (-1, 3))
    )


def regionInside(node: slicer.vtkMRMLMarkupsClosedCurveNode, grid: Grid) -> Region:
    """The pixels that a curve encloses on the slice where it was drawn."""
    from skimage.draw import polygon2mask

    points = node.GetCurvePointsWorld()
    indices = grid.to_index(Geometry.flipped([points.GetPoint(n) for n in range(points.GetNumberOfPoints())]))
    level = round(indices[:, 0].mean())
    region = Region.of(polygon2mask(grid.shape[1:], indices[:, 1:])[None], (level, 0, 0))
    if np.ptp(indices[:, 0]) > 1 or level not in range(grid.shape[0]) or not region.count:
        raise InputError("Draw the curve on one slice of the image, in the plane in which it was acquired.")
    return region


def cornersOf(node: slicer.vtkMRMLMarkupsROINode) -> np.ndarray:
    """The eight corners of a box, in LPS."""
    toWorld = np.reshape(node.GetObjectToWorldMatrix().GetData(), (4, 4))
    signs = np.array(list(np.ndindex(2, 2, 2))) - 0.5
    return Geometry.flipped(signs * node.GetSize() @ toWorld[:3, :3].T + toWorld[:3, 3])
