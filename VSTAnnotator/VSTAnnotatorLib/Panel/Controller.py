"""Opening, updating and closing the panel's report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Lesion
from vst_annotator.errors import VSTError
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.report import Report
from vst_annotator.review.autosave import Autosave
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Panel.Keys import Keys
from VSTAnnotatorLib.Panel.Notice import Action
from VSTAnnotatorLib.Panel.Reasons import Reasons
from VSTAnnotatorLib.Panel.State import State
from VSTAnnotatorLib.Panel.Update import Update
from VSTAnnotatorLib.Scene import Drawing, Opening, ReportNodes
from VSTAnnotatorLib.Scene.Drawing import Shape
from VSTAnnotatorLib.Scene.Inputs import Inputs, statedPhase
from VSTAnnotatorLib.Scene.Session import Session


class Controller(State):
    def __init__(self) -> None:
        super().__init__()
        self.why, self.keys = Reasons(self), Keys()
        self.beforeActions: list[Action] = []  # They store what has been typed.
        self._update: Update | None = None

    def act(self, action: Action) -> None:
        """Do what the user asked for."""
        self.notice.clear()
        if not self._followReport():
            self.isCurrent = bool(self.session and self.session.isCurrent)
            self.attempt(lambda: self._afterStoring(action))

    def _afterStoring(self, action: Action) -> None:
        for store in self.beforeActions:
            store()
        action()

    def choose(self, inputs: Inputs) -> None:
        """Take other inputs. If the scene has a report of their image and segmentation, it is reopened."""
        before, self.inputs = self.inputs, inputs
        if (inputs.volume, inputs.segmentation) == (before.volume, before.segmentation):
            if self.session:
                self.session.inputs = inputs
            return
        self.close()
        self.inputs = replace(inputs, lesionsOnly=False)
        if inputs.volume is not before.volume:
            self.inputs = replace(
                self.inputs,
                phase=statedPhase(inputs.volume),
                otherPhases={},
                caseId=None,
                dicomFiles=(),
                studyDate=None,
            )
        if inputs.volume and (node := ReportNodes.latestReportNode(inputs.volume, inputs.segmentation)):
            self.openNode(node)

    def open(
        self,
        inputs: Inputs,
        report: Report | None = None,
        autosave: Autosave | None = None,
        foreign: bool = False,
        node: slicer.vtkMRMLTextNode | None = None,
    ) -> None:
        """Start or resume a reading. A `foreign` report may not have been made from these outlines."""
        self.close()
        self.inputs = replace(inputs, dicomFiles=inputs.dicomFiles or Desktop.dicomFiles(inputs.volume))
        self.session = Session(self.inputs, report, autosave or Autosave(), node)
        self._update = Update(self, self.session, self.open, recover=not autosave, foreign=foreign)
        self.update()

    def openNode(self, node: slicer.vtkMRMLTextNode, foreign: bool = False) -> None:
        """Open a report that the scene holds. If its image is not there, it waits for it."""
        self.close()
        self.waiting = node
        if Opening.tie(node, self.inputs.pack) and (inputs := ReportNodes.inputsOf(node)):
            self.open(inputs, ReportNodes.reportOf(node), foreign=foreign, node=node)

    def openFromFile(self, report: Report) -> None:
        """On the chosen image and outlines, or else on the image in the scene that it describes."""
        inputs = Opening.inputsFor(report, self.inputs)
        if inputs.volume and not Opening.isOfImage(report, inputs):
            text = _('The report describes another image than "{name}". Choose its image first.')
            raise VSTError(text.format(name=inputs.volume.GetName()))
        node = Opening.addReport(Desktop.scene(), report)
        if inputs.volume and not ReportNodes.inputsOf(node):
            self.open(inputs, ReportNodes.reportOf(node), foreign=True, node=node)
        else:
            self.openNode(node, foreign=True)

    def annotate(self) -> None:
        """Start on the chosen inputs. An image with no segmentation gets an empty one, to add lesions to."""
        inputs = self.inputs
        if inputs.segmentation or load_pack(inputs.pack).describes_whole_images:
            self.update()
        else:
            self.open(replace(inputs, segmentation=Drawing.addSegmentation(inputs.volume, _("Lesions"))))
            self.startAddingLesions()

    def startAddingLesions(self) -> None:
        Desktop.stopPlacing()
        self.addingLesions = True
        self.notice.tell(_("Click a lesion in a slice view, or drag along its long axis."))

    def update(self, then: Action | None = None) -> None:
        """Update the report from the scene, in the background. `then` runs before the proposals."""
        if self.session and self._update:
            self._update.start(then)
        elif node := ReportNodes.latestReportNode(self.inputs.volume, self.inputs.segmentation):
            self.open(self.inputs, ReportNodes.reportOf(node), node=node)  # It was closed, and goes on.
        else:
            self.open(self.inputs)

    def followScene(self) -> None:
        if not self._followReport() and self.session and self._update:
            self._update.followEdits()

    def exchange(self, old: Sequence[Lesion], new: Sequence[Shape], then: Action | None = None) -> None:
        """Replace lesions in the user's segmentation, and update the report."""
        if self.session:
            self.session.exchange(old, new)
            self.update(then)

    def close(self) -> None:
        self.cancel()
        if self.notice.asking:  # The question was about this report.
            self.notice.clear()
        self.session = self._update = self.lesionId = self.candidateId = self.waiting = None
        self.addingLesions = False

    def cancel(self) -> None:
        """An export goes on: its file will be written, and the reader must hear if that fails."""
        for job in (self.job, self.sideJob, self.quietJob):
            job.cancel()

    def uses(self, node: slicer.vtkMRMLNode) -> bool:
        return node in (*self.inputs.nodes, self.waiting, self.session and self.session.node)

    def release(self, node: slicer.vtkMRMLNode) -> None:
        """Let go of a node that is leaving the scene. The reader's work stays in the autosave."""
        inputs, hadReport = self.inputs, self.hasReport
        self.close()
        self.inputs = replace(
            inputs,
            volume=None if inputs.volume is node else inputs.volume,
            segmentation=None if inputs.segmentation is node else inputs.segmentation,
            otherPhases={phase: other for phase, other in inputs.otherPhases.items() if other is not node},
        )
        if hadReport:
            self.notice.tell(_('"{name}" was deleted, so its report was closed.').format(name=node.GetName()))

    def _followReport(self) -> bool:
        """Take up a change that a script has made to the open report. Returns whether there was one."""
        session, lesionId = self.session, self.lesionId
        if not (session and session.isOvertaken):
            return False

        def reopen() -> None:
            self.close()
            inputs = ReportNodes.inputsOf(session.node) or session.inputs
            inputs = replace(inputs, dicomFiles=session.inputs.dicomFiles)
            self.open(inputs, ReportNodes.reportOf(session.node), session.autosave, node=session.node)
            self.lesionId = lesionId
            self.notice.tell(_("The report was changed outside the panel, which now shows that change."))

        self.attempt(reopen)
        return True
