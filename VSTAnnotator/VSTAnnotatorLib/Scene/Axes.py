"""The current lesion's long and short axis as lines in the views, whose ends the reader may drag."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import numpy as np
import slicer
import vtk

from VSTAnnotatorLib.Scene import Drawing, Geometry, Markups

COLOURS = {"long": (1.0, 0.35, 0.35), "short": (0.35, 0.8, 1.0)}
AXIS = "VSTAnnotator.Axis"
LEAST_DRAG_MM = 0.05  # Slicer reports a mere click on an end as a drag too.


class Axes:
    """`onDragged` gets "long" or "short", and the line's new ends in LPS."""

    def __init__(self, scene: slicer.vtkMRMLScene, onDragged: Callable[[str, np.ndarray], None]) -> None:
        self._scene, self._onDragged = scene, onDragged
        self._nodes: dict[str, slicer.vtkMRMLMarkupsLineNode] = {}
        self._shown: Mapping[str, np.ndarray] = {}

    def show(self, lines: Mapping[str, np.ndarray], movable: Collection[str] = ()) -> None:
        """Draw these lines, given by their ends in LPS, in place of those drawn before."""
        self._shown = lines
        for name in self._nodes.keys() - lines.keys():
            Drawing.remove(self._nodes.pop(name))
        for name, ends in lines.items():
            node = self._node(name)
            node.SetLocked(name not in movable)
            setEnds(node, ends)

    def hide(self) -> None:
        self.show({})

    def _node(self, name: str) -> slicer.vtkMRMLMarkupsLineNode:
        if name not in self._nodes or not self._nodes[name].GetScene():
            self._nodes[name] = node = addLine(self._scene, f"{name} axis", COLOURS[name])
            node.SetAttribute(AXIS, name)
            node.AddObserver(node.PointStartInteractionEvent, _showLength)
            node.AddObserver(node.PointEndInteractionEvent, partial(self._onRelease, name))
        return self._nodes[name]

    def _onRelease(self, name: str, node: slicer.vtkMRMLMarkupsLineNode, _event: str) -> None:
        node.GetDisplayNode().SetPropertiesLabelVisibility(False)
        ends = Markups.pointsOf(node)
        if np.abs(ends - self._shown[name]).max() > LEAST_DRAG_MM:
            self._onDragged(name, ends)


def addLine(
    scene: slicer.vtkMRMLScene, name: str, colour: tuple[float, ...]
) -> slicer.vtkMRMLMarkupsLineNode:
    """A thin, locked line that is never saved."""
    selection = scene.GetNodeByID("vtkMRMLSelectionNodeSingleton")
    placing = selection and (selection.GetActivePlaceNodeClassName(), selection.GetActivePlaceNodeID())
    node = Drawing.addPassingNode(scene, slicer.vtkMRMLMarkupsLineNode(), name)
    if placing:  # Slicer makes any new markup the one that the user's clicks draw.
        selection.SetReferenceActivePlaceNodeClassName(placing[0])
        selection.SetReferenceActivePlaceNodeID(placing[1])
    for _end in range(2):
        node.AddControlPointWorld(vtk.vtkVector3d(0, 0, 0))
    node.SetFixedNumberOfControlPoints(True)
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetSelectedColor(colour)
    display.SetGlyphScale(1.5)
    display.SetLineThickness(0.35)
    display.SetVisibility3D(False)
    display.SetPropertiesLabelVisibility(False)
    return node


def setEnds(node: slicer.vtkMRMLMarkupsLineNode, ends: np.ndarray) -> None:
    for index, end in enumerate(Geometry.flipped(ends)):
        node.SetNthControlPointPositionWorld(index, *end)


def _showLength(node: slicer.vtkMRMLMarkupsLineNode, _event: str) -> None:
    node.GetDisplayNode().SetPropertiesLabelVisibility(True)
