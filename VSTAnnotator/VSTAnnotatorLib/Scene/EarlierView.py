"""An earlier study in a view beside the current one. It scrolls, pans and zooms with that view."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import slicer

from vst_annotator.case.assembly import build_case
from vst_annotator.case.geometry import Region, Vector, as_vector
from vst_annotator.errors import InputError
from vst_annotator.reports.over_time.comparison import Change, Comparison
from vst_annotator.reports.over_time.timeline import Displacement
from vst_annotator.reports.report import Pair, Report
from vst_annotator.review.decisions import finding_of
from vst_annotator.review.updating import require_same_image
from VSTAnnotatorLib.Scene import Drawing, Geometry, Surfaces, Views, Volumes
from VSTAnnotatorLib.Scene.Borrowed import Borrowed
from VSTAnnotatorLib.Scene.Inputs import IMAGES
from VSTAnnotatorLib.Scene.Motion import Motion, anchorFor, motionSince

NOW, EARLIER = "Red", "Yellow"  # The views of Slicer's side-by-side layout.
LABELS = {NOW: "T", EARLIER: "T-1"}


@dataclass(frozen=True, eq=False)
class EarlierImage:
    report: Report
    volume: slicer.vtkMRMLVolumeNode
    motion: Motion  # From the report's coordinates to the scene's.


@dataclass(frozen=True)
class Focus:
    """What to show of the earlier study."""

    image: EarlierImage
    lesionIds: tuple[str, ...]
    shift_mm: Vector  # In the scene's LPS, from a place in the current study to that place in the earlier.


def findImage(scene: slicer.vtkMRMLScene, report: Report) -> EarlierImage | None:
    """The volume that has the report's geometry and its voxels."""
    for volume in reversed([node for node in scene.GetNodes() if node.GetClassName() in IMAGES]):
        anchor = anchorFor(report.grid, volume)
        if anchor is not None or volume.GetParentTransformNode() or Geometry.isSheared(volume):
            motion = motionSince(anchor, volume)
            with suppress(InputError):
                require_same_image(report, build_case(Volumes.snapshot(volume, (), False, motion)()))
                return EarlierImage(report, volume, motion)
    return None


def focusOn(
    image: EarlierImage, step: Comparison, change: Change | None, report: Report, motion: Motion
) -> Focus:
    """Both views show a pair's widest slices. Anything else is shown with its place in the other study.

    `report` and `motion` are the current study's.
    """
    pair, displacement = change.pair if change else Pair((), ()), Displacement(step.earlier, step.current)
    before, now = _middle(image.report, pair.earlier), _middle(report, pair.current)
    if not pair.earlier:
        before = displacement.backward(now)
    elif not pair.current:
        now = displacement.forward(before)
    return Focus(image, pair.earlier, as_vector(image.motion.ofPoints(before[0]) - motion.ofPoints(now[0])))


def _middle(report: Report, lesionIds: tuple[str, ...]) -> np.ndarray:
    """Of the first lesion's long axis, on which the views are centred. Without one, of the organ or image."""
    axis = finding_of(report, lesionIds[0]).measurements.long_axis if lesionIds else None
    if axis:
        return np.mean(axis, axis=0, keepdims=True)
    return np.array([report.organ_centre_mm or report.grid.to_world(np.divide(report.grid.shape, 2))])


class EarlierView:
    """It is shown while the reader wants it and the panel has the views."""

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        self._scene, self._borrowed = scene, Borrowed()
        self._wanted: Focus | None = None
        self._shown: Focus | None = None
        self._current: slicer.vtkMRMLVolumeNode | None = None
        self._outline: slicer.vtkMRMLModelNode | None = None

    def want(self, focus: Focus | None) -> None:
        self._wanted = focus
        self._update()

    def allow(self, current: slicer.vtkMRMLVolumeNode | None) -> None:
        """Beside this image. None while the views are needed for something else."""
        self._current = current
        self._update()

    def _update(self) -> None:
        focus = self._wanted
        if not (focus and self._current and focus.image.volume.GetScene()):
            focus = None
        if self._shown and (not focus or focus.image is not self._shown.image):
            self._shown = None
            Drawing.remove(self._outline)
            self._borrowed.giveBack()
        if not focus:
            return
        before, self._shown = self._shown, focus
        if not before:
            self._arrange(focus.image, self._current)
        if focus != before:
            self._draw(focus)
            self._follow()
        # Slicer shows an image that is loaded in every view.
        Views.showAlone(self._view(EARLIER), focus.image.volume, self._borrowed)
        self._confineOverlays()

    def _view(self, name: str) -> slicer.vtkMRMLSliceNode:
        return self._scene.GetSingletonNode(name, "vtkMRMLSliceNode")

    def _arrange(self, image: EarlierImage, current: slicer.vtkMRMLVolumeNode) -> None:
        borrowed, layout = self._borrowed, self._scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
        borrowed.set(layout, ViewArrangement=layout.SlicerLayoutSideBySideView)
        now, earlier = self._view(NOW), self._view(EARLIER)
        Views.rememberPlace(earlier, borrowed)
        Views.showAlone(now, current, borrowed)
        for name, label in LABELS.items():
            borrowed.set(self._view(name), LayoutLabel=label)
            borrowed.set(Views.layersOf(self._view(name)), LinkedControl=False, HotLinkedControl=False)
        Views.setAside(earlier, borrowed)
        observer = now.AddObserver("ModifiedEvent", self._follow)
        borrowed.rememberWith("observer", lambda: observer, now.RemoveObserver)

        for volume in (image.volume, current):
            volume.CreateDefaultDisplayNodes()
        own, theirs = current.GetDisplayNode(), image.volume.GetDisplayNode()
        borrowed.remember(theirs, "AutoWindowLevel", "Window", "Level")
        theirs.AutoWindowLevelOff()
        theirs.SetWindowLevel(own.GetWindow(), own.GetLevel())

    def _draw(self, focus: Focus) -> None:
        Drawing.remove(self._outline)
        self._outline, report = None, focus.image.report
        if regions := [each.outline.region() for each in report.lesions if each.id in focus.lesionIds]:
            grid = focus.image.motion.ofGrid(report.grid)
            self._outline = Surfaces.addPreview(self._scene, Region.union(*regions), grid)
            self._outline.SetName("Earlier lesion")
            self._outline.GetDisplayNode().AddViewNodeID(self._view(EARLIER).GetID())

    def _follow(self, *_event: object) -> None:
        if not self._shown:
            return
        now, earlier = self._view(NOW), self._view(EARLIER)
        plane = earlier.GetSliceToRAS()
        plane.DeepCopy(now.GetSliceToRAS())
        for row, shift in enumerate(Geometry.flipped(np.array(self._shown.shift_mm))):
            plane.SetElement(row, 3, plane.GetElement(row, 3) + shift)
        earlier.SetXYZOrigin(*now.GetXYZOrigin())
        Views.setHeight(earlier, now.GetFieldOfView()[1])
        earlier.UpdateMatrices()

    def _confineOverlays(self) -> None:
        """The current study's outlines would lie on the wrong tissue in the earlier one."""
        earlier = self._view(EARLIER)
        others = [
            view for view in Views.nodesOf(self._scene, "vtkMRMLAbstractViewNode") if view is not earlier
        ]
        own = self._outline and self._outline.GetDisplayNode()
        for display in Views.nodesOf(self._scene, *Views.OVERLAYS):
            if display is not own and not display.GetNumberOfViewNodeIDs():
                Views.confine(display, others, self._borrowed)
