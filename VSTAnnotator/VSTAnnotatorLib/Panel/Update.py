"""From the scene to an up-to-date report, with the questions that the reader is asked on the way."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from slicer.i18n import tr as _

from vst_annotator.errors import InputError
from vst_annotator.reports.report import Report
from vst_annotator.review import progress
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.updating import has_outlines_of, require_same_image
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Panel.Notice import Action
from VSTAnnotatorLib.Panel.State import State
from VSTAnnotatorLib.Scene import Opening, ReportNodes
from VSTAnnotatorLib.Scene.Session import Session, Snapshot


class Update:
    """A `foreign` report may not have been made from the scene's outlines.

    With `recover`, autosaved work is offered first. `reopen` is the controller's `open`.
    """

    def __init__(
        self, state: State, session: Session, reopen: Callable[..., None], recover: bool, foreign: bool
    ) -> None:
        self.state, self.session, self._reopen = state, session, reopen
        self._foreign = foreign
        self._proceed: Callable[[Snapshot], None] = self._checkOutlines if foreign else self._apply
        self._first = self._offerRecovery if recover else self._proceed
        self._tried: tuple[object, ...] = ()
        self._featured: Report | None = None
        self._then: Action | None = None

    def start(self, then: Action | None = None) -> None:
        self._tried, self._then = self.session.time(), then
        self.state.job.run(_("Reading the outlines"), self.session.prepare(), self._first)

    def followEdits(self) -> None:
        """Update by itself, once, after an edit of the nodes. Other inputs wait for the Update button."""
        state, session = self.state, self.session
        if not session.reading:
            return
        if session.time() != self._tried:
            self._tried = session.time()
            waiting = session.applied and session.applied.inputs != session.inputs
            state.attempt(state.refresh if waiting else self.start)
        elif session.reading.report is not self._featured and not any(job.running for job in state.jobs):
            # A reviewed lesion's features are computed in the pauses, so that signing need not wait for them.
            self._featured = session.reading.report
            if session.reading.report.readers and not pendingCount(session.reading.report):
                state.quietJob.stream("features", session.reading.work(), session.reading.take)

    def _offerRecovery(self, snapshot: Snapshot) -> None:
        """Before anything is applied, as that would write over the file."""
        state, autosave = self.state, self.session.autosave
        opened = self.session.reading and self.session.reading.report
        try:
            found = autosave and autosave.recover(opened.case_id if opened else snapshot.case, state.reader)
        except InputError as error:  # A damaged autosave must not bar the way to the case.
            state.notice.refuse(str(error))
            found = None
        # A report from a file writes only over its own autosave, and loses nothing if that is the same.
        if self._foreign and opened and found and (found.id != opened.id or found == opened):
            found = None
        if not (autosave and found) or ReportNodes.holds(Desktop.scene(), found):
            self._proceed(snapshot)
            return

        def restore() -> None:
            self._reopen(Opening.inputsFor(found, state.inputs), found, foreign=True)

        def discard() -> None:
            autosave.discard(found, state.reader)
            self._proceed(snapshot)

        text = _("Work of {readers} on this image was saved automatically, and is not in this scene.")
        choices: dict[str, Action] = {
            _("Restore it"): restore,
            _("Discard it"): discard,
        }
        state.notice.ask(text.format(readers=", ".join(found.readers)), choices)

    def _checkOutlines(self, snapshot: Snapshot) -> None:
        state, report, case = self.state, self.state.report, snapshot.case
        try:
            require_same_image(report, case)
        except InputError:
            state.session = None
            raise
        if has_outlines_of(report, case):
            self._apply(snapshot)
            return

        def drawOutlines() -> None:
            node = Opening.drawOutlines(report, snapshot)
            if snapshot.inputs.segmentation:
                snapshot.inputs.segmentation.SetDisplayVisibility(False)
            inputs = replace(state.inputs, segmentation=node)
            self._reopen(inputs, report, self.session.autosave, node=self.session.node)

        if report.signature or not snapshot.inputs.segmentation:
            drawOutlines()
            return
        choices: dict[str, Action] = {
            _("Use the report's outlines, as a new segmentation"): drawOutlines,
            _("Use the segmentation's, and mark changed lesions out of date"): partial(self._apply, snapshot),
        }
        state.notice.ask(_("The report's outlines differ from the segmentation's."), choices)

    def _apply(self, snapshot: Snapshot, choices: Mapping[str, int] | None = None) -> None:
        state, session, choices = self.state, self.session, dict(choices or {})
        try:
            session.check(snapshot)
        except InputError as error:
            anew = partial(self._reopen, replace(state.inputs, lesionsOnly=False))
            state.notice.ask(str(error), {_("Start a new report, and keep this one in the scene"): anew})
            return
        asks = session.reading and not session.reading.report.signature
        for question in state.reading.questions(snapshot.case) if asks else ():
            if question.key not in choices:
                options = {
                    option.label: partial(self._apply, snapshot, choices | {question.key: index})
                    for index, option in enumerate(question.options)
                }
                state.notice.ask(question.text, options)
                return
        before = session.reading.report if session.applied and session.reading else None
        reading = session.apply(snapshot, choices, state.reader)
        self._first, self._tried = self._apply, state.snapshot.time
        if reading.report.automatic_organ and not (before or reading.report.readers or state.addingLesions):
            text = _("The {organ} was outlined automatically. Correct or delete its segment if it is wrong.")
            state.notice.tell(text.format(organ=snapshot.case.organ_type.words))
        state.select(_inView(reading.report, before, state.lesionId))
        then, self._then = self._then, None
        count = max(1, pendingCount(reading.report))
        state.job.stream(_("Annotating"), reading.work(), reading.take, count, self._announce)
        if then:
            then()

    def _announce(self) -> None:
        """With no lesion to read first, nothing would lead the reader to the candidates."""
        report, notice = self.state.report, self.state.notice
        if report.open_candidates and not report.lesions and not notice.asking:
            text = _("Candidates found: {count}. N shows them. You can also point lesions out yourself.")
            notice.tell(text.format(count=len(report.open_candidates)))


def pendingCount(report: Report) -> int:
    return sum(map(progress.is_pending, (report.answers, *(finding.answers for finding in report.lesions))))


def _inView(report: Report, before: Report | None, current: str | None) -> str:
    """The lesion that was just drawn or edited, else the one in view, else the first that is open."""
    known = {finding.mask_hash for finding in (before or report).lesions}
    changed = [finding.id for finding in report.lesions if finding.mask_hash not in known]
    ids = [*(finding.id for finding in report.lesions), WHOLE_CASE]
    if changed and current not in changed:
        return changed[0]
    if current is not None and current in ids:
        return current
    following = progress.next_open(report)
    return ids[0] if following is None else following
