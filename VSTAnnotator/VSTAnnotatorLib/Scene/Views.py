"""The slice views, through their nodes in the scene."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike

from vst_annotator.case.geometry import Grid
from VSTAnnotatorLib.Scene import Geometry
from VSTAnnotatorLib.Scene.Borrowed import Borrowed

HIDING_OPACITY = 0.5  # From here on, the foreground is what the reader sees.
LESION_FIELD_RATIO = 2.2
LEAST_FIELD_MM = 120  # With less, a small lesion cannot be placed.
OVERLAYS = ("vtkMRMLSegmentationDisplayNode", "vtkMRMLMarkupsDisplayNode", "vtkMRMLModelDisplayNode")
_ASIDE = "VSTAnnotator.Aside"
_LAYERS = ("BackgroundVolumeID", "ForegroundVolumeID", "LabelVolumeID")


def nodesOf(scene: slicer.vtkMRMLScene, *kinds: str) -> list[slicer.vtkMRMLNode]:
    return [node for node in scene.GetNodes() if any(map(node.IsA, kinds))]


def sliceViews(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLSliceNode]:
    """All but one that is set aside for another study."""
    return [view for view in nodesOf(scene, "vtkMRMLSliceNode") if layersOf(view) and not isAside(view)]


def setAside(view: slicer.vtkMRMLSliceNode, borrowed: Borrowed) -> None:
    """Its positions are not the current study's, so nothing here moves it or reads from it."""
    borrowed.rememberWith((view, _ASIDE), lambda: _ASIDE, view.RemoveAttribute)
    view.SetAttribute(_ASIDE, "1")


def confine(display: slicer.vtkMRMLDisplayNode, views: list[slicer.vtkMRMLNode], borrowed: Borrowed) -> None:
    """Show in these views alone what was shown in all."""
    borrowed.rememberWith((display, "views"), lambda: None, lambda _all: display.RemoveAllViewNodeIDs())
    for view in views:
        display.AddViewNodeID(view.GetID())


def isAside(view: slicer.vtkMRMLSliceNode) -> bool:
    return bool(view.GetAttribute(_ASIDE))


def layersOf(view: slicer.vtkMRMLSliceNode) -> slicer.vtkMRMLSliceCompositeNode:
    return view.GetScene().GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode")


def shownVolumes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLVolumeNode]:
    """What is on the screen: a view outside the present layout does not count."""
    shown = []
    for layers in (layersOf(view) for view in sliceViews(scene) if view.IsViewVisibleInLayout()):
        covered = layers.GetForegroundVolumeID() and layers.GetForegroundOpacity() >= HIDING_OPACITY
        volumeId = layers.GetForegroundVolumeID() if covered else layers.GetBackgroundVolumeID()
        shown.append(scene.GetNodeByID(volumeId or ""))
    return [volume for volume in shown if volume]


def showsMainly(scene: slicer.vtkMRMLScene, volumes: Collection[slicer.vtkMRMLVolumeNode]) -> bool:
    """In at least half of the views, so that an earlier study may lie beside them."""
    shown = [volume in volumes for volume in shownVolumes(scene)]
    return any(shown) and 2 * sum(shown) >= len(shown)


def backgrounds(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLVolumeNode]:
    shown = (
        layersOf(view).GetBackgroundVolumeID() for view in sliceViews(scene) if view.IsViewVisibleInLayout()
    )
    return [scene.GetNodeByID(volumeId) for volumeId in shown if volumeId]


def showAlone(view: slicer.vtkMRMLSliceNode, volume: slicer.vtkMRMLVolumeNode, borrowed: Borrowed) -> None:
    layers = layersOf(view)
    for name, volumeId in zip(_LAYERS, (volume.GetID(), None, None), strict=True):
        write = getattr(layers, f"Set{name}")
        borrowed.rememberWith(
            (layers, name), getattr(layers, f"Get{name}"), partial(_ifInScene, layers, write)
        )
        write(volumeId)


def centre(scene: slicer.vtkMRMLScene, lps: ArrayLike) -> None:
    ras = Geometry.flipped(lps)
    for view in sliceViews(scene):
        view.SetXYZOrigin(0, 0, 0)  # The user's panning.
        view.JumpSliceByCentering(*ras)


def passThrough(scene: slicer.vtkMRMLScene, lps: ArrayLike) -> None:
    """Scroll each view to the slice that holds this position, and leave its panning alone."""
    for view in sliceViews(scene):
        view.JumpSliceByOffsetting(*Geometry.flipped(lps))


def zoom(scene: slicer.vtkMRMLScene, field_mm: float) -> None:
    """Make the shorter side of each view show this length."""
    for view in sliceViews(scene):
        width, height, _depth = view.GetDimensions()
        setHeight(view, field_mm * height / min(width, height))


def fieldAround(size_mm: float, grid: Grid) -> float:
    """A field of view for a lesion: with the tissue around it, and no larger than the image."""
    image_mm = np.multiply(grid.shape, grid.spacing_mm)[1:].max()
    return float(min(max(LESION_FIELD_RATIO * size_mm, LEAST_FIELD_MM), image_mm))


def rememberPlace(view: slicer.vtkMRMLSliceNode, borrowed: Borrowed) -> None:
    """Its plane, panning and zoom."""

    def read() -> tuple[vtk.vtkMatrix4x4, tuple[float, ...], float]:
        plane = vtk.vtkMatrix4x4()
        plane.DeepCopy(view.GetSliceToRAS())
        return plane, view.GetXYZOrigin(), view.GetFieldOfView()[1]

    def write(place: tuple[vtk.vtkMatrix4x4, tuple[float, ...], float]) -> None:
        plane, panning, height_mm = place
        view.GetSliceToRAS().DeepCopy(plane)
        view.SetXYZOrigin(*panning)
        setHeight(view, height_mm)
        view.UpdateMatrices()

    borrowed.rememberWith((view, "place"), read, write)


def pointAt(view: slicer.vtkMRMLSliceNode, x: float, y: float) -> np.ndarray:
    """The position, in LPS, under a pixel of the view."""
    return Geometry.flipped(view.GetXYToRAS().MultiplyDoublePoint([x, y, 0, 1])[:3])


def setHeight(view: slicer.vtkMRMLSliceNode, height_mm: float) -> None:
    """Slicer keeps a view's height in mm when the view is resized, and lets its width follow."""
    width, height, _depth = view.GetDimensions()
    view.SetFieldOfView(height_mm * width / height, height_mm, view.GetFieldOfView()[2])


def _ifInScene(
    layers: slicer.vtkMRMLSliceCompositeNode, write: Callable[[str | None], None], volumeId: str | None
) -> None:
    """The user may have deleted the volume that the view used to show."""
    scene = layers.GetScene()
    write(volumeId if scene and scene.GetNodeByID(volumeId or "") else None)
