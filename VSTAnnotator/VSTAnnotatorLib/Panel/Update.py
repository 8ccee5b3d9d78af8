"""From the scene to an up-to-date report, with the questions that the reader is asked on the way."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from vst_annotator.errors import InputError
from vst_annotator.reports.report import Report
from vst_annotator.review import progress
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.updating import require_same_image
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Panel.Notice import Action
from VSTAnnotatorLib.Scene import Drawing
from VSTAnnotatorLib.Scene import Inputs as Stored
from VSTAnnotatorLib.Scene.Session import Session, Snapshot

if TYPE_CHECKING:
    from VSTAnnotatorLib.Panel.Controller import Controller


class Update:
    """A `foreign` report comes from outside the scene. With `recover`, autosaved work is offered first."""

    def __init__(self, controller: Controller, session: Session, recover: bool, foreign: bool) -> None:
        self.controller, self.session = controller, session
        self._foreign = foreign
        self._proceed: Callable[[Snapshot], None] = self._checkOutlines if foreign else self._apply
        self._first = self._offerRecovery if recover else self._proceed
        self._tried: tuple[object, ...] = ()
        self._featured: Report | None = None

    def start(self) -> None:
        self._tried = self.session.time()
        self.controller.job.run(_("Reading the outlines"), self.session.prepare(), self._first)

    def followEdits(self) -> None:
        """Update by itself, once, after an edit of the nodes. Other inputs wait for the Update button."""
        controller, session = self.controller, self.session
        if not session.reading:
            return
        if session.time() != self._tried:
            self._tried = session.time()
            waiting = session.applied and session.applied.inputs != session.inputs
            controller.attempt(controller.refresh if waiting else self.start)
        elif session.reading.report is not self._featured and not any(job.running for job in controller.jobs):
            # A reviewed lesion's features are computed in the pauses, so that signing need not wait for them.
            self._featured = session.reading.report
            if session.reading.report.readers and not pendingCount(session.reading.report):
                controller.quietJob.stream("features", session.reading.work(), session.reading.take)

    def _offerRecovery(self, snapshot: Snapshot) -> None:
        """Before anything is applied, as that would write over the file."""
        controller, autosave = self.controller, self.session.autosave
        opened = self.session.reading and self.session.reading.report
        try:
            found = autosave and autosave.recover(
                opened.case_id if opened else snapshot.case, controller.reader
            )
        except InputError as error:  # A damaged autosave must not bar the way to the case.
            controller.notice.refuse(str(error))
            found = None
        # A report from a file writes only over its own autosave, and loses nothing if that is the same.
        if self._foreign and opened and found and (found.id != opened.id or found == opened):
            found = None
        if not (autosave and found) or Stored.holds(Desktop.scene(), found):
            self._proceed(snapshot)
            return

        def discard() -> None:
            autosave.discard(found, controller.reader)
            self._proceed(snapshot)

        text = _("Work of {readers} on this image was saved automatically, and is not in this scene.")
        choices: dict[str, Action] = {
            _("Restore it"): partial(controller.openForeign, found),
            _("Discard it"): discard,
        }
        controller.notice.ask(text.format(readers=", ".join(found.readers)), choices)

    def _checkOutlines(self, snapshot: Snapshot) -> None:
        controller, report, case = self.controller, self.controller.report, snapshot.case
        try:
            require_same_image(report, case)
        except InputError:
            controller.close()
            raise
        if sorted(f.mask_hash for f in report.lesions) == sorted(x.region.digest for x in case.lesions):
            self._apply(snapshot)
            return

        def drawOutlines() -> None:
            shapes = Drawing.shapesOf(case, Drawing.lesionsOf(report))
            node = Drawing.addSegmentation(
                snapshot.inputs.volume, _("Report outlines"), shapes, case.image.grid
            )
            if snapshot.inputs.segmentation:
                snapshot.inputs.segmentation.SetDisplayVisibility(False)
            controller.open(replace(controller.inputs, segmentation=node), report, self.session.autosave)

        if report.signature or not snapshot.inputs.segmentation:
            drawOutlines()
            return
        choices: dict[str, Action] = {
            _("Use the report's outlines, as a new segmentation"): drawOutlines,
            _("Use the segmentation's, and mark changed lesions out of date"): partial(self._apply, snapshot),
        }
        controller.notice.ask(_("The report's outlines differ from the segmentation's."), choices)

    def _apply(self, snapshot: Snapshot, choices: Mapping[str, int] | None = None) -> None:
        controller, session, choices = self.controller, self.session, dict(choices or {})
        asks = session.reading and not session.reading.report.signature
        for question in controller.reading.questions(snapshot.case) if asks else ():
            if question.key not in choices:
                options = {
                    option.label: partial(self._apply, snapshot, choices | {question.key: index})
                    for index, option in enumerate(question.options)
                }
                controller.notice.ask(question.text, options)
                return
        before = session.reading.report if session.applied and session.reading else None
        reading = session.apply(snapshot, choices, controller.reader)
        self._first = self._apply
        controller.select(_inView(reading.report, before, controller.lesionId))
        count = max(1, pendingCount(reading.report))
        controller.job.stream(_("Annotating"), reading.work(), reading.take, count)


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
