"""What the panel's sections share: the chosen inputs, the open report, the lesion in view, and the jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import VSTError
from vst_annotator.extras import MissingExtra
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.reports.report import Finding, Report
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.session import Reading
from VSTAnnotatorLib import Desktop, Installation
from VSTAnnotatorLib.Panel.Job import Job
from VSTAnnotatorLib.Panel.Notice import Action, Notice
from VSTAnnotatorLib.Panel.Reasons import Reasons
from VSTAnnotatorLib.Panel.Update import Update
from VSTAnnotatorLib.Scene import Inputs as Stored
from VSTAnnotatorLib.Scene import Markups
from VSTAnnotatorLib.Scene.Drawing import Shape
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Session


class Controller:
    def __init__(self) -> None:
        self.inputs = Inputs(None)
        self.session: Session | None = None
        self.reader, self.blind = "", False
        self.lesionId: str | None = None
        self.isCurrent = False  # The session's, as of the last refresh.
        self.inWorklist = False  # It then fixes the reader and the nodes.
        self.listeners: list[Callable[[], None]] = []
        self.why = Reasons(self)
        self.notice = Notice(self.attempt)
        # The report's, the tools', one that is not shown, and that of exports and signing.
        self.jobs = [Job(self.attempt) for _each in range(4)]
        self.job, self.sideJob, self.quietJob, self.exportJob = self.jobs
        self._update: Update | None = None

    @property
    def hasReport(self) -> bool:
        return bool(self.session and self.session.reading)

    @property
    def reading(self) -> Reading:
        if not (self.session and self.session.reading):
            raise VSTError(_("Annotate a case first."))
        self.session.reading.reader, self.session.reading.blind = self.reader, self.blind
        return self.session.reading

    @property
    def report(self) -> Report:
        return self.reading.report

    @property
    def case(self) -> Case:
        if not self.reading.case:
            raise VSTError(_("The report is not tied to the image yet. Click Update."))
        return self.reading.case

    @property
    def finding(self) -> Finding | None:
        return (
            next((f for f in self.report.lesions if f.id == self.lesionId), None) if self.hasReport else None
        )

    @property
    def lesion(self) -> Lesion:
        return next(lesion for lesion in self.case.lesions if lesion.id == self.lesionId)

    def act(self, action: Action) -> None:
        """Do what the user asked for."""
        self.notice.clear()
        self.isCurrent = bool(self.session and self.session.isCurrent)
        self.attempt(action)

    def attempt(self, action: Action) -> None:
        """Run an action, show its refusal if there is one, and then store and redraw."""
        try:
            action()
        except MissingExtra as error:
            text = _("This needs the optional package {name}.").format(name=error.module.partition(".")[0])
            self.notice.ask(text, {_("Install…"): partial(Installation.ensure, error.extra)})
        except (VSTError, Installation.InstallationError) as error:
            self.notice.refuse(str(error))
        except Exception as error:
            self.notice.refuse(
                _("Unexpected error; see the Python console. {error}").format(error=repr(error))
            )
            raise
        finally:
            self.refresh()

    def refresh(self) -> None:
        if self.session:
            self.session.store()
        self.isCurrent = bool(self.session and self.session.isCurrent)
        for listener in self.listeners:
            listener()

    def choose(self, inputs: Inputs) -> None:
        """Take other inputs. If the scene has a report of their image and segmentation, it is reopened."""
        before, self.inputs = self.inputs, inputs
        if (inputs.volume, inputs.segmentation) == (before.volume, before.segmentation):
            if self.session:
                self.session.inputs = inputs
            return
        self.close()
        if inputs.volume is not before.volume:
            self.inputs = replace(
                inputs, phase=Stored.statedPhase(inputs.volume), otherPhases={}, caseId=None, dicomFiles=()
            )
        if inputs.volume and (node := Stored.latestReportNode(inputs.volume, inputs.segmentation)):
            self.open(Stored.inputsOf(node) or inputs, Stored.reportOf(node))

    def open(
        self,
        inputs: Inputs,
        report: Report | None = None,
        autosave: Autosave | None = None,
        foreign: bool = False,
    ) -> None:
        """Start or resume a reading. A `foreign` report comes from outside the scene."""
        self.close()
        self.inputs = replace(inputs, dicomFiles=inputs.dicomFiles or Desktop.dicomFiles(inputs.volume))
        self.session = Session(self.inputs, report, autosave or Autosave())
        self._update = Update(self, self.session, recover=not autosave, foreign=foreign)
        self.update()

    def openForeign(self, report: Report) -> None:
        """Open a report from outside the scene on the chosen image."""
        self.open(self.inputsFor(report, self.inputs), report, foreign=True)

    def inputsFor(self, report: Report, inputs: Inputs) -> Inputs:
        """The inputs with the report's own pack and phase, as another would put its proposals out of date."""
        name = report.pack.name
        pack = inputs.pack if load_pack(inputs.pack).manifest.name == name else name
        if pack != inputs.pack and pack not in builtin_packs():
            raise VSTError(
                _('The report was made with the pack "{name}". Choose that pack first.').format(name=name)
            )
        return replace(inputs, pack=pack, phase=report.phase)

    def update(self) -> None:
        """Bring the report up to date with the scene, in the background."""
        if self._update:
            self._update.start()
        else:
            self.open(self.inputs)

    def followEdits(self) -> None:
        if self._update:
            self._update.followEdits()

    def exchange(self, old: Sequence[Lesion], new: Sequence[Shape]) -> None:
        """Replace lesions in the user's segmentation, and update the report."""
        if self.session:
            self.session.exchange(old, new)
            self.update()

    def close(self) -> None:
        self.cancel()
        self.session = self._update = self.lesionId = None
        Markups.showAxes(Desktop.scene(), None)

    def cancel(self) -> None:
        """An export goes on: its file will be written, and the reader must hear if that fails."""
        for job in (self.job, self.sideJob, self.quietJob):
            job.cancel()

    def release(self, node: slicer.vtkMRMLNode) -> None:
        """Let go of a node that is leaving the scene. The report stays in the scene and in the autosave."""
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

    def select(self, lesionId: str | None) -> None:
        """Show a lesion, or the questions of the whole case."""
        self.lesionId = lesionId
        Desktop.keepInView(self.inputs.volume, *self.inputs.otherPhases.values())
        finding = self.finding if self.inputs.segmentation else None
        Markups.showAxes(Desktop.scene(), finding.measurements if finding else None)
        if finding and (centre := finding.measurements.centroid_mm):
            # The axes lie on the widest slice, which need not pass through the centroid.
            Desktop.centreViews(np.mean(finding.measurements.long_axis or [centre], axis=0))
