"""What the panel's sections share: the chosen inputs, the open report, the lesion in view, and the jobs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count

import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import VSTError
from vst_annotator.extras import MissingExtra
from vst_annotator.reports.report import Candidate, Finding, Report
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.progress import next_open
from vst_annotator.review.session import Reading
from VSTAnnotatorLib import Installation
from VSTAnnotatorLib.Panel.Job import Job
from VSTAnnotatorLib.Panel.Notice import Action, Notice
from VSTAnnotatorLib.Panel.Wording import inPanelTerms
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Session, Snapshot


class State:
    def __init__(self) -> None:
        self.inputs = Inputs(None)
        self.session: Session | None = None
        self.waiting: slicer.vtkMRMLTextNode | None = None  # A report that was opened before its image.
        self.reader, self.blind = "", False
        self.lesionId: str | None = None
        self.candidateId: str | None = None  # While a candidate is shown, no lesion is.
        self.toShow = False  # The views are yet to follow `select`.
        self.moveViews = True  # Whether they then go to the lesion.
        self.addingLesions = False  # A click or a drag in a slice view outlines a lesion.
        self.entered = False  # The user is in this module.
        self.isCurrent = False  # The session's, as of the last refresh.
        self.inWorklist = False  # It then fixes the reader and the nodes.
        self.listeners: list[Callable[[], None]] = []
        self.notice = Notice(self.attempt)
        # The report's, the tools', one that is not shown, and that of exports and signing.
        self.jobs = [Job(self.attempt) for _each in range(4)]
        self.job, self.sideJob, self.quietJob, self.exportJob = self.jobs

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
    def candidate(self) -> Candidate | None:
        candidates = self.report.open_candidates if self.hasReport and self.candidateId else ()
        return next((each for each in candidates if each.id == self.candidateId), None)

    @property
    def lesion(self) -> Lesion:
        return next(lesion for lesion in self.case.lesions if lesion.id == self.lesionId)

    @property
    def snapshot(self) -> Snapshot:
        if not (self.session and self.session.applied):
            raise VSTError(_("The report is not tied to the image yet. Click Update."))
        return self.session.applied

    @property
    def nextLesionName(self) -> str:
        taken = {finding.name for finding in self.report.lesions}
        names = (_("Lesion {number}").format(number=number) for number in count(len(self.report.lesions) + 1))
        return next(name for name in names if name not in taken)

    def select(self, lesionId: str | None, moveViews: bool = True) -> None:
        """Show a lesion, or the questions of the whole case."""
        self.lesionId, self.toShow, self.moveViews = lesionId, True, moveViews
        self.candidateId = None

    def selectCandidate(self, candidateId: str) -> None:
        self.select(None)
        self.candidateId = candidateId

    def selectNextOpen(self) -> None:
        """The lesions first, then the candidates, and last the whole case, whose terms count the lesions."""
        following = next_open(self.report, self.lesionId)
        if following not in (None, WHOLE_CASE):
            self.select(following)
        elif candidate := self._nextCandidate():
            self.selectCandidate(candidate.id)
        elif following == WHOLE_CASE:
            self.select(WHOLE_CASE)
        else:
            self.select(self.lesionId or WHOLE_CASE)
            waiting = _("Candidates, marked ? in the list, are still open.") * bool(
                self.report.open_candidates
            )
            self.notice.tell(f"{_('Everything is read. The report can be signed.')} {waiting}".strip())

    def _nextCandidate(self) -> Candidate | None:
        """A reader who is adding lesions is not led away from that search."""
        if self.lesionId == WHOLE_CASE or (self.addingLesions and not self.candidateId):
            return None
        ids = [candidate.id for candidate in self.report.candidates]
        start = ids.index(self.candidateId) + 1 if self.candidateId in ids else 0
        return next((each for each in self.report.candidates[start:] if each.is_open), None)

    def attempt(self, action: Action) -> None:
        """Run an action, show its refusal if there is one, and then store and redraw."""
        try:
            action()
        except MissingExtra as error:
            text = _("This needs the optional package {name}.").format(name=error.module.partition(".")[0])
            self.notice.ask(text, {_("Install…"): partial(Installation.ensure, error.extra)})
        except (VSTError, Installation.InstallationError) as error:
            self.notice.refuse(inPanelTerms(error))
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
