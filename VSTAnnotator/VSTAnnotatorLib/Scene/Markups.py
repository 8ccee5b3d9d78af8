"""Markups: the axes that we draw on a lesion, and the boxes, curves and points that a reader draws."""

import numpy as np
import slicer
import vtk

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import InputError
from vst_annotator.measure.measurements import Measurements
from VSTAnnotatorLib.Scene import Drawing, Geometry
from VSTAnnotatorLib.Scene.Motion import STILL, Motion

AXES = {"long": (1.0, 0.35, 0.35), "short": (0.35, 0.8, 1.0)}
AXIS = "VSTAnnotator.Axis"


def showAxes(scene: slicer.vtkMRMLScene, measurements: Measurements | None, motion: Motion = STILL) -> None:
    """Draw a lesion's long and short axis, in place of those drawn before."""
    lines = (measurements.long_axis, measurements.short_axis) if measurements else (None, None)
    existing = {node.GetAttribute(AXIS): node for node in scene.GetNodes() if node.GetAttribute(AXIS)}
    for name, ends in zip(AXES, lines, strict=True):
        if not ends:
            Drawing.remove(existing.get(name))
            continue
        node = existing.get(name) or _addAxis(scene, name)
        node.RemoveAllControlPoints()
        for end in Geometry.flipped(motion.ofPoints(ends)):
            node.AddControlPointWorld(vtk.vtkVector3d(*end))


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


def _addAxis(scene: slicer.vtkMRMLScene, name: str) -> slicer.vtkMRMLMarkupsLineNode:
    selection = scene.GetNodeByID("vtkMRMLSelectionNodeSingleton")
    placing = selection and (selection.GetActivePlaceNodeClassName(), selection.GetActivePlaceNodeID())
    node = Drawing.addPassingNode(scene, slicer.vtkMRMLMarkupsLineNode(), f"{name} axis")
    if placing:  # Slicer makes any new markup the one that the user's clicks draw.
        selection.SetReferenceActivePlaceNodeClassName(placing[0])
        selection.SetReferenceActivePlaceNodeID(placing[1])
    node.SetAttribute(AXIS, name)
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetSelectedColor(AXES[name])
    display.SetGlyphScale(1)
    display.SetLineThickness(0.5)
    display.SetVisibility3D(False)
    display.SetPropertiesLabelVisibility(False)
    return node
