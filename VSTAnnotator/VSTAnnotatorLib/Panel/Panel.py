"""The whole panel: its sections in order, and keeping them in step with the scene."""

from dataclasses import replace

import qt
import slicer
import vtk
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel.CaseSection import IMAGES, SEGMENTATIONS, CaseSection
from VSTAnnotatorLib.Panel.CompareTab import CompareTab
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.LesionList import LesionList
from VSTAnnotatorLib.Panel.OutlineTab import OutlineTab
from VSTAnnotatorLib.Panel.ReportBar import ReportBar
from VSTAnnotatorLib.Panel.RunBar import RunBar
from VSTAnnotatorLib.Panel.Section import collapsible
from VSTAnnotatorLib.Panel.TeachSection import TeachSection
from VSTAnnotatorLib.Panel.TermsTab import TermsTab
from VSTAnnotatorLib.Panel.WorklistSection import WorklistSection
from VSTAnnotatorLib.Scene import Inputs as Stored

LOOK_EVERY_MS = 400
FIRST = 100.0  # An observer's priority: ahead of the node selectors, which would jump to another node.


class Panel:
    def __init__(self) -> None:
        self.controller = controller = Controller()
        self.case, self.run = CaseSection(controller), RunBar(controller)
        self.lesions, self.terms = LesionList(controller), TermsTab(controller)
        self.outline, self.compare = OutlineTab(controller, self.lesions), CompareTab(controller)
        self.report, self.worklist = ReportBar(controller), WorklistSection(controller)
        self.teach = TeachSection(controller)
        self.tabs = qt.QTabWidget()
        self.tabs.objectName = "tabs"
        for text, page in (
            (_("Terms"), self.terms),
            (_("Outline"), self.outline),
            (_("Compare"), self.compare),
        ):
            page.widget.layout().setContentsMargins(4, 4, 4, 4)
            self.tabs.addTab(page.widget, text)
        self.review = Widgets.column(self.lesions.widget, self.tabs)
        self.review.layout().setStretch(0, 1)
        self.review.layout().setStretch(1, 4)
        extras = qt.QTabWidget()
        extras.objectName = "studyTabs"
        for text, section in ((_("Worklist"), self.worklist), (_("Teach"), self.teach)):
            section.widget.layout().setContentsMargins(4, 4, 4, 4)
            extras.addTab(section.widget, text)
        self.study = collapsible("studyBox", _("Worklist and teaching"), extras)
        self.widget = Widgets.column(
            self.case.widget, self.worklist.inUse, self.run.widget, controller.notice.widget
        )
        self.widget.layout().addWidget(self.review, 1000)
        for widget in (self.report.widget, self.study):
            self.widget.layout().addWidget(widget)
        self.widget.layout().addStretch(1)
        self.study.collapsed = True

        self._scene = scene = Desktop.scene()
        self._known: set[str] = set()
        self._observers = [
            scene.AddObserver(scene.NodeAboutToBeRemovedEvent, self._onRemoval, FIRST),
            scene.AddObserver(scene.StartCloseEvent, self._onClose, FIRST),
        ]
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self.look)
        controller.listeners.append(self._refresh)
        controller.refresh()

    def enter(self) -> None:
        self._timer.start(LOOK_EVERY_MS)
        self.look()

    def exit(self) -> None:
        self._timer.stop()

    def cleanup(self) -> None:
        self.exit()
        self.teach.command.cancel()
        for job in self.controller.jobs:
            job.close()
        self.controller.attempt(self.controller.close)
        for observer in self._observers:
            self._scene.RemoveObserver(observer)

    def look(self) -> None:
        """Catch up with the scene. Comparing times misses no kind of edit, where a list of events would."""
        if self._scene.IsBatchProcessing() or self._scene.IsClosing():
            return
        nodes = [node for node in self._scene.GetNodes() if not node.GetHideFromEditors()]
        fresh = [node for node in nodes if node.GetID() not in self._known]
        self._known = {node.GetID() for node in nodes}
        if fresh and not self.controller.session and not self.controller.inWorklist:
            self.controller.attempt(lambda: self._offer(fresh))
        self.controller.followEdits()
        self.case.roles.refresh()
        self.outline.markups.refresh()

    def _offer(self, fresh: list[slicer.vtkMRMLNode]) -> None:
        """While no report is open, take what has just come into the scene."""
        inputs = self.controller.inputs
        stored = [
            found
            for node in Stored.reportNodes(self._scene)
            if node in fresh and (found := Stored.inputsOf(node))
        ]
        volumes, outlines = (
            [node for node in fresh if node.GetClassName() in kinds] for kinds in (IMAGES, SEGMENTATIONS)
        )
        if stored:
            self.controller.choose(stored[-1])
        elif volumes or outlines:
            # Beside a chosen image, a further one is more likely another phase than another case.
            volume = volumes[0] if volumes and (outlines or not inputs.volume) else inputs.volume
            self.controller.choose(
                replace(inputs, volume=volume, segmentation=(outlines or [inputs.segmentation])[0])
            )

    def _refresh(self) -> None:
        self.widget.enabled = not self.report.signing
        opened = self.controller.hasReport and self.review.isHidden()
        self.review.visible = self.controller.hasReport
        if opened:  # The keys work anywhere but in a text field, and need the reader's name.
            (self.terms.terms.tree if self.controller.reader else self.run.reader).setFocus()
            if not self.controller.reader and not self.controller.notice.label.text:
                self.controller.notice.tell(_("Type your name and press Enter: each decision carries it."))

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _onRemoval(self, _scene: object, _event: str, node: slicer.vtkMRMLNode) -> None:
        controller = self.controller
        self._known.discard(node.GetID())
        if node in controller.inputs.nodes:
            controller.attempt(lambda: controller.release(node))

    def _onClose(self, _scene: object, _event: str) -> None:
        controller = self.controller
        self._known = set()
        controller.act(lambda: controller.choose(Stored.Inputs(None, pack=controller.inputs.pack)))
        controller.cancel()
