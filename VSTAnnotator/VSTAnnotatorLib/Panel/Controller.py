"""What the panel's sections share: the chosen inputs, the open report, the lesion in view, and the jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import slicer
from slicer.i18n import tr as _

from vst_annotator.errors import VSTError
from vst_annotator.extras import MissingExtra
from vst_annotator.imaging.case import Case, Lesion
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.reading.autosave import Autosave
from vst_annotator.reading.decisions import WHOLE_CASE
from vst_annotator.reading.session import Reading
from vst_annotator.reports.report import Finding, Report
from VSTAnnotatorLib import Desktop, Installation
from VSTAnnotatorLib.Panel.Job import Job
from VSTAnnotatorLib.Panel.Notice import Action, Notice
from VSTAnnotatorLib.Panel.Update import Update
from VSTAnnotatorLib.Scene import Geometry, Markups
from VSTAnnotatorLib.Scene import Inputs as Stored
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
        self.readerIsFixed = False  # By a worklist.
        self.listeners: list[Callable[[], None]] = []
        self.notice = Notice(self.attempt)
        self.job, self.sideJob = Job(self.attempt), Job(self.attempt)  # The report's, and the tools'.
        self.jobs = [self.job, self.sideJob]
        self._tried: tuple[object, ...] = ()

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
        """Start or resume a reading. A `foreign` report comes from outside the scene, with its own outlines."""
        self.close()
        self.inputs = replace(inputs, dicomFiles=inputs.dicomFiles or Desktop.dicomFiles(inputs.volume))
        self.session = Session(self.inputs, report, autosave or Autosave())
        self.update(recover=not autosave and not foreign, foreign=foreign)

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

    def update(self, recover: bool = False, foreign: bool = False) -> None:
        """Bring the report up to date with the scene, in the background."""
        if not self.session:
            self.open(self.inputs)
            return
        self._tried = self.session.time()
        Update(self, self.session).start(recover, foreign)

    def followEdits(self) -> None:
        """Update by itself, once, after an edit of the nodes. Other inputs wait for the Update button."""
        session = self.session
        if session and session.reading and session.time() != self._tried:
            waiting = session.applied and session.applied.inputs != session.inputs
            self._tried = session.time()
            self.attempt(self.refresh if waiting else self.update)

    def exchange(self, old: Sequence[Lesion], new: Sequence[Shape]) -> None:
        """Replace lesions in the user's segmentation, and update the report."""
        if self.session:
            self.session.exchange(old, new)
            self.update()

    def close(self) -> None:
        self.cancel()
        self.session, self.lesionId = None, None
        Markups.showAxes(Desktop.scene(), None)

    def cancel(self) -> None:
        for job in self.jobs:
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
        finding = self.finding if self.inputs.segmentation else None
        Markups.showAxes(Desktop.scene(), finding and finding.measurements)
        if finding and (centre := finding.measurements.centroid_mm):
            # The axes lie on the widest slice, which need not pass through the centroid.
            axis = finding.measurements.long_axis
            Desktop.centreViews(Geometry.flipped(axis).mean(axis=0) if axis else Geometry.flipped(centre))

    def whyNoReport(self) -> str:
        return "" if self.hasReport else _("Annotate a case first.")

    def whyStale(self) -> str:
        return self.whyNoReport() or ("" if self.isCurrent else _("The inputs have changed. Click Update."))

    def whyLocked(self) -> str:
        """Why the report cannot be changed now; empty if it can."""
        if self.hasReport and self.report.signature:
            return _("The report is signed. Amend it to make a new version.")
        return self.whyStale()

    def whyNoDecision(self) -> str:
        return self.whyLocked() or (
            "" if self.reader else _("Enter the reader's name: each decision carries it.")
        )

    def whyNoEdit(self) -> str:
        return self.whyLocked() or (
            "" if self.inputs.segmentation else _("There is no segmentation to change.")
        )

    def whyNoLesion(self) -> str:
        return _("Choose a lesion in the list.") if self.lesionId in (None, WHOLE_CASE) else ""

    def whyHidden(self) -> str:
        hidden = self.blind and self.hasReport and not self.report.signature
        return _("In blind mode, this would show the proposals. Sign the report first.") if hidden else ""
