"""The whole panel: its sections in order, and keeping them in step with the scene."""

from dataclasses import replace
from functools import partial

import qt
import slicer
import vtk
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel.CandidatePage import CandidatePage
from VSTAnnotatorLib.Panel.CaseSection import CaseSection
from VSTAnnotatorLib.Panel.CompareTab import CompareTab
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.LesionList import LesionList
from VSTAnnotatorLib.Panel.OutlineTab import OutlineTab
from VSTAnnotatorLib.Panel.ReportBar import ReportBar
from VSTAnnotatorLib.Panel.ReportTab import ReportTab
from VSTAnnotatorLib.Panel.RunBar import RunBar
from VSTAnnotatorLib.Panel.Section import collapsible
from VSTAnnotatorLib.Panel.TeachSection import TeachSection
from VSTAnnotatorLib.Panel.TermsTab import TermsTab
from VSTAnnotatorLib.Panel.Viewer import Viewer
from VSTAnnotatorLib.Panel.WaitingReport import WaitingReport
from VSTAnnotatorLib.Panel.WorklistSection import WorklistSection
from VSTAnnotatorLib.Scene import Pairing, ReportNodes
from VSTAnnotatorLib.Scene.Borrowed import Borrowed
from VSTAnnotatorLib.Scene.Inputs import Inputs

LOOK_EVERY_MS = 400
FIRST = 100.0  # An observer's priority: ahead of the node selectors, which would jump to another node.


class Panel:
    def __init__(self) -> None:
        self.controller = controller = Controller()
        # First, as what the other sections allow depends on what is in view.
        self.viewer = viewer = Viewer(controller)
        self.case, self.run = CaseSection(controller), RunBar(controller)
        self.lesions, self.terms = LesionList(controller), TermsTab(controller)
        self.tabs = qt.QTabWidget()
        self.tabs.objectName = "tabs"
        self.outline = OutlineTab(controller, self.lesions, viewer, self.tabs)
        self.compare = CompareTab(controller, viewer.display)
        self.document = ReportTab(controller, self.tabs)
        self.report, self.worklist = ReportBar(controller), WorklistSection(controller)
        self.teach, self.waiting = TeachSection(controller), WaitingReport(controller)
        for text, page in (
            (_("Terms"), self.terms),
            (_("Outline"), self.outline),
            (_("Compare"), self.compare),
            (_("Report"), self.document),
        ):
            page.widget.layout().setContentsMargins(4, 4, 4, 4)
            self.tabs.addTab(page.widget, text)
        self.tabs.setCornerWidget(viewer.overlays)
        self.review = Widgets.column(self.lesions.widget, self.tabs, CandidatePage(controller).widget)
        viewer.bindKeys(self.review)
        for index, stretch in enumerate((1, 4, 4)):
            self.review.layout().setStretch(index, stretch)
        extras = qt.QTabWidget()
        extras.objectName = "studyTabs"
        for text, section in ((_("Worklist"), self.worklist), (_("Teach"), self.teach)):
            section.widget.layout().setContentsMargins(4, 4, 4, 4)
            extras.addTab(section.widget, text)
        self.study = collapsible("studyBox", _("Worklist and teaching"), extras)
        self.widget = Widgets.column(
            self.case.widget, self.worklist.inUse, self.run.widget, controller.notice.widget, viewer.widget
        )
        self.widget.layout().addWidget(self.waiting.widget, 1000)
        self.widget.layout().addWidget(self.review, 1000)
        for widget in (self.report.widget, self.study):
            self.widget.layout().addWidget(widget)
        self.widget.layout().addStretch(1)
        self.study.collapsed = True

        self._scene = scene = Desktop.scene()
        self._known: set[str] = set()
        self._triedPack, self._room = controller.inputs.pack, Borrowed()
        self._observers = [
            scene.AddObserver(scene.NodeAboutToBeRemovedEvent, self._onRemoval, FIRST),
            scene.AddObserver(scene.StartCloseEvent, self._onClose, FIRST),
        ]
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self.look)
        controller.listeners.append(self._refresh)
        controller.refresh()

    def enter(self) -> None:
        self.controller.entered = self.controller.toShow = True
        Desktop.makeRoom(self._room)
        self._timer.start(LOOK_EVERY_MS)
        self.look()
        self.controller.refresh()

    def exit(self) -> None:
        self._timer.stop()
        self._room.giveBack()
        self.controller.entered = False
        self.controller.refresh()

    def cleanup(self) -> None:
        self.viewer.editor.end()
        self.exit()
        self.teach.command.cancel()
        for job in self.controller.jobs:
            job.close()
        self.controller.attempt(self.controller.close)
        self.controller.keys.close()
        for observer in self._observers:
            self._scene.RemoveObserver(observer)

    def openReport(self, node: slicer.vtkMRMLTextNode) -> None:
        """From the Data module, or once a report's file is loaded."""
        controller = self.controller
        if not (controller.session and controller.session.node is node):
            self.run.act(partial(controller.openNode, node, foreign=True), controller.why.inWorklist)

    def annotate(self, node: slicer.vtkMRMLNode) -> None:
        """From the Data module, for an image or a segmentation."""

        def start() -> None:
            volume, segmentation = Pairing.pairOf(node)
            self.controller.choose(replace(self.controller.inputs, volume=volume, segmentation=segmentation))
            if volume and not self.controller.session:
                self.controller.annotate()

        self.run.act(start, self.controller.why.inWorklist)

    def look(self) -> None:
        """Catch up with the scene. Comparing times misses no kind of edit, where a list of events would."""
        if self._scene.IsBatchProcessing() or self._scene.IsClosing() or not self.controller.entered:
            return
        controller = self.controller
        nodes = [node for node in self._scene.GetNodes() if not node.GetHideFromEditors()]
        fresh = [node for node in nodes if node.GetID() not in self._known]
        self._known = {node.GetID() for node in nodes}
        otherPack, self._triedPack = controller.inputs.pack != self._triedPack, controller.inputs.pack
        if controller.waiting and (fresh or otherPack):
            controller.attempt(partial(controller.openNode, controller.waiting, foreign=True))
        if fresh and not controller.inWorklist:
            controller.attempt(lambda: self._offer(fresh))
        controller.followScene()
        self.viewer.look()
        self.case.roles.refresh()
        self.outline.markups.refresh()
        self.run.tool.refresh()

    def _offer(self, fresh: list[slicer.vtkMRMLNode]) -> None:
        """Take what has just come into the scene, unless that would close the reader's report."""
        controller, inputs = self.controller, self.controller.inputs
        tied = [
            node
            for node in ReportNodes.reportNodes(self._scene)
            if node in fresh and ReportNodes.inputsOf(node)
        ]
        if session := controller.session:
            # A script may have started a new report of the same nodes.
            latest = ReportNodes.latestReportNode(inputs.volume, inputs.segmentation)
            if session.node and latest in tied and latest is not session.node:
                controller.openNode(latest)
        elif tied:
            controller.openNode(tied[-1])
        elif not controller.waiting:
            volume, segmentation = Pairing.pairAmong(fresh, inputs)
            controller.choose(replace(inputs, volume=volume, segmentation=segmentation))

    def _refresh(self) -> None:
        self.widget.enabled = not self.report.signing
        opened = self.controller.hasReport and self.review.isHidden()
        self.review.visible = self.controller.hasReport
        if self.controller.candidate and not self.tabs.isHidden():
            self.lesions.tree.setFocus()  # Hiding the tabs would hand the keys to the next text field.
        self.tabs.visible = not self.controller.candidate
        if opened:  # The keys work anywhere but in a text field, and need the reader's name.
            (self.terms.terms.tree if self.controller.reader else self.run.reader).setFocus()
            if not self.controller.reader and not self.controller.notice.label.text:
                self.controller.notice.tell(_("Type your name and press Enter: each decision carries it."))

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _onRemoval(self, _scene: object, _event: str, node: slicer.vtkMRMLNode) -> None:
        controller = self.controller
        self._known.discard(node.GetID())
        if controller.uses(node):
            controller.attempt(lambda: controller.release(node))

    def _onClose(self, _scene: object, _event: str) -> None:
        controller = self.controller
        self._known = set()
        controller.close()
        controller.act(lambda: controller.choose(Inputs(None, pack=controller.inputs.pack)))
