"""Keeping the views on the lesion that is being read, and giving them back when the reader leaves."""

from functools import partial

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.measure.axes import Line
from vst_annotator.reports.report import Candidate
from vst_annotator.reports.size import AXIS_TERMS, asks_for_axis, stated_axes
from vst_annotator.review.decisions import WHOLE_CASE
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Desktop.Clicks import Clicks
from VSTAnnotatorLib.Desktop.Editor import EditorVisit
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing, Surfaces, Views
from VSTAnnotatorLib.Scene.Axes import Axes
from VSTAnnotatorLib.Scene.Display import Display
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Snapshot

ORGAN_FIELD_RATIO = 1.15


class Viewer(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.scene = Desktop.scene()
        self.display, self.surfaces = Display(self.scene), Surfaces.Surfaces(self.scene)
        self.editor = EditorVisit(controller.refresh)
        self._clicks, self._axes = Clicks(self._onClick), Axes(self.scene, self._onDragged)
        self._shown: Inputs | None = None
        self._preview: slicer.vtkMRMLModelNode | None = None
        # What the views were last set up for, so that each step is done only when it is due.
        self._zoomedOn: tuple[str | None, bytes] | None = None
        self._marked: object = None
        self._seen: object = None
        tip = _("Hide all that is drawn over the image, or show it again.")
        self.overlays = self.button(
            "overlays", _("Bare image (H)"), self._toggleOverlays, self._whyNotShown, tip=tip
        )
        self.overlays.checkable = True
        self.warning = Widgets.label()
        self.warning.objectName = "notInView"
        back = self.button("showImage", _("Show it"), lambda: controller.select(controller.lesionId))
        self.add(Widgets.tinted(Widgets.row(self.warning, back, stretch=0), "notInViewFrame", Widgets.AMBER))

    def bindKeys(self, scope: qt.QWidget) -> None:
        self.keyScope = scope
        self.shortcut("H", self._toggleOverlays, self._whyNotShown)

    def look(self) -> None:
        """The user may have loaded other data, changed the layout, or begun to save."""
        if self._shown:
            self._clicks.listen()
            self.display.removeFills()
        if self._seen != self._circumstances():
            self.controller.refresh()

    def _circumstances(self) -> object:
        return Views.shownVolumes(self.scene), Desktop.isSaving()

    def refresh(self) -> None:
        controller, session = self.controller, self.controller.session
        if self._shown and not (session and session.inputs.volume is self._shown.volume):
            self.giveBack()
        if Desktop.isSaving():  # So that the saved scene has the user's own display.
            controller.toShow |= bool(self._shown)
            self.giveBack()
        elif self.editor.active:
            self.display.hideOverlays(False)
            self._axes.hide()
            self._marked = None
        elif not controller.entered or (self._intruder() and not controller.toShow):
            self.giveBack()
        elif session and session.applied:
            self._follow(session.applied)
        isDrawing = (
            self.editor.active or controller.addingLesions
        )  # In any view, so all must show this study.
        self.display.earlier.allow(self._shown.volume if self._shown and not isDrawing else None)
        reason = controller.why.notInView()
        self._seen = self._circumstances()
        self.warning.text, self.widget.visible = reason, bool(reason and controller.isCurrent)
        self.overlays.checked = self.display.overlaysHidden
        super().refresh()

    def giveBack(self) -> None:
        if not self._shown:
            return
        intruder = self._intruder()
        self._shown = self._zoomedOn = self._marked = None
        self._clicks.stop()
        self.display.giveBack()
        self.surfaces.remove()
        self._axes.hide()
        self._showCandidate(None)
        if intruder:  # The user has just asked for it.
            Desktop.showVolume(intruder)

    def _intruder(self) -> slicer.vtkMRMLVolumeNode | None:
        """Another image that has taken the views over, as one does when it is loaded."""
        shown = Views.backgrounds(self.scene)
        return shown[0] if self._shown and shown and not set(shown) & set(self._shown.volumes) else None

    def _follow(self, snapshot: Snapshot) -> None:
        controller = self.controller
        if controller.toShow:
            controller.toShow = False
            if self._shown != snapshot.inputs or controller.why.notInView():
                self._show(snapshot)
        if not self._shown:
            return
        dismissed = {each.id for each in controller.report.lesions if each.dismissed}
        lines, movable = self._axisLines()
        marked = (snapshot, controller.lesionId, controller.candidate, dismissed, lines, movable)
        if marked != self._marked:
            self._marked = marked
            self._axes.show({name: snapshot.motion.ofPoints(ends) for name, ends in lines.items()}, movable)
            self.surfaces.show(self._regions(controller.case, dismissed), snapshot.worldGrid)
            self._showCandidate(controller.candidate)
            self.surfaces.aimCameras(self.display.views)
            self.display.hideOverlays(self.display.overlaysHidden)
        target = (controller.candidateId or controller.lesionId, snapshot.corners.tobytes())
        if target != self._zoomedOn:
            # A reader who is searching the liver for the next lesion must not lose the place.
            searching = controller.addingLesions and self._zoomedOn and controller.lesionId == WHOLE_CASE
            self._zoomedOn = target
            if controller.moveViews and not searching:
                self._zoom(snapshot)

    def _show(self, snapshot: Snapshot) -> None:
        self.display.giveBack()
        self.surfaces.remove()
        window = snapshot.pack.manifest.window
        inUnits = window and is_hounsfield(snapshot.case.image)
        self.display.show(snapshot.inputs, (window.width, window.level) if window and inUnits else None)
        self._shown, self._zoomedOn, self._marked = snapshot.inputs, None, None
        self._clicks.listen()

    def _showCandidate(self, candidate: Candidate | None) -> None:
        Drawing.remove(self._preview)
        self._preview = candidate and Surfaces.addPreview(
            self.scene, candidate.outline.region(), self.controller.snapshot.worldGrid
        )

    def _axisLines(self) -> tuple[dict[str, Line], list[str]]:
        """The current lesion's axes as the report states them, and which of them may be dragged."""
        controller, finding = self.controller, self.controller.finding
        if not (finding and controller.inputs.segmentation):
            return {}, []
        axes = zip(AXIS_TERMS, stated_axes(controller.report, finding), strict=True)
        lines = {name: axis.ends for name, axis in axes if axis.ends}
        unlocked = [] if controller.why.locked() else lines
        return lines, [name for name in unlocked if asks_for_axis(controller.report, finding, name)]

    def _onDragged(self, axis: str, ends: np.ndarray) -> None:
        controller = self.controller
        self._marked = None  # A line that is refused springs back.

        def measure() -> None:
            inReport = controller.snapshot.motion.inverse.ofPoints(ends)
            controller.reading.measure(controller.lesion.id, axis, inReport)

        self.act(measure, controller.why.noDecision)

    def _regions(self, case: Case, dismissed: set[str]) -> dict[str, list[Region]]:
        current = self.controller.lesionId
        if case.image.grid.shape[0] == 1:  # A picture has nothing to show in 3D.
            return {}
        return {
            Surfaces.ORGAN: [case.organ] if case.organ else [],
            Surfaces.OTHERS: [each.region for each in case.lesions if each.id not in {current, *dismissed}],
            Surfaces.CURRENT: [each.region for each in case.lesions if each.id == current],
        }

    def _zoom(self, snapshot: Snapshot) -> None:
        grid, finding, organ = (
            snapshot.worldGrid,
            self.controller.finding or self.controller.candidate,
            snapshot.case.organ,
        )
        middle, field_mm = _extent(grid, (0, 0, 0), grid.shape)
        if finding and finding.measurements.centroid_mm:
            # The axes lie on the widest slice, which need not pass through the centroid.
            ends = finding.measurements.long_axis or [finding.measurements.centroid_mm]
            middle = snapshot.motion.ofPoints(np.mean(ends, axis=0))
            field_mm = Views.fieldAround(finding.measurements.long_axis_mm or 0, grid)
        elif organ and organ.count:
            middle, across_mm = _extent(grid, organ.start, organ.stop)
            field_mm = ORGAN_FIELD_RATIO * across_mm
        Views.zoom(self.scene, field_mm)
        Views.centre(self.scene, middle)

    def _toggleOverlays(self) -> None:
        self.display.hideOverlays(not self.display.overlaysHidden)

    def _onClick(self, points: np.ndarray) -> None:
        controller = self.controller
        if self.editor.active or not controller.isCurrent:
            return
        indices = controller.snapshot.worldGrid.to_index(points)
        hits = [
            (depth, each.id)
            for each in controller.case.lesions
            for depth in np.flatnonzero(each.region.contains(indices))
        ]
        if hits and min(hits)[1] != controller.lesionId:
            controller.act(partial(controller.select, min(hits)[1]))

    def _whyNotShown(self) -> str:
        return self.controller.why.noReport() or (
            "" if self._shown else _("The report's image is not in view.")
        )


def _extent(grid: Grid, start: tuple[int, ...], stop: tuple[int, ...]) -> tuple[np.ndarray, float]:
    """The middle of a box of voxels, and its longer side within a slice."""
    middle = grid.to_world((np.add(start, stop) - 1) // 2)
    return middle, float((np.subtract(stop, start) * grid.spacing_mm)[1:].max())
