"""Reading a lesion term by term."""

from collections.abc import Sequence
from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.reports.phrasing import lesion_words, sentence_terms
from vst_annotator.reports.report import Status
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.progress import progress
from vst_annotator.review.rows import TermRow
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Panel.TermList import TermList, isDecided, whyText
from VSTAnnotatorLib.Panel.ValueChooser import MOST_BUTTONS, ValueChooser


class TermsTab(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._rows: dict[str, TermRow] = {}
        self._inView: tuple[object, ...] = ()
        may, hasTerm = controller.why.noDecision, self._whyNoTerm
        self.terms = TermList(controller.refresh)
        controller.keys.workIn(self.terms.tree)
        self.why = Widgets.label()
        self.why.objectName = "why"
        self.why.alignment = qt.Qt.AlignTop | qt.Qt.AlignLeft
        self.why.minimumHeight = 3 * self.why.fontMetrics().lineSpacing()
        self.values = ValueChooser(
            lambda values: self.act(partial(self._decide, values), may, hasTerm), controller.refresh
        )
        self.comment = qt.QLineEdit()
        self.comment.objectName = "comment"
        self.comment.placeholderText = _("Comment (C)")
        self.comment.connect("editingFinished()", self._saveComment)
        self.comment.connect("returnPressed()", lambda: self.terms.tree.setFocus())
        self._commenting: tuple[str, str] | None = None
        accept = self.button("accept", _("Accept"), self._accept, may, hasTerm, self._whyNoProposal, key="Y")
        cannot = self.button("cannotAssess", _("Cannot assess"), self._cannotAssess, may, hasTerm, key="X")
        tip = _("Accept every open proposal and the outline, and go to the next lesion.")
        acceptAll = self.button(
            "acceptAll", _("Accept all, next"), self._acceptAll, may, self._whyNotAll, tip=tip, key="A"
        )
        tip = _("Enter the normal value for each open question that has one. It is recorded as done in bulk.")
        self.normal = self.button(
            "markNormal", _("Mark the rest normal"), self._markNormal, may, self._whyPending, tip=tip
        )
        self.shortcut("J", partial(self.terms.step, 1))
        self.shortcut("K", partial(self.terms.step, -1))
        self.shortcut("C", lambda: self.comment.setFocus(), may, hasTerm, self._whyNoComment)
        for index in range(MOST_BUTTONS):
            self.shortcut(str(index + 1), partial(self.values.pick, index), may, hasTerm)
        self.sentence = Widgets.label()
        self.sentence.objectName = "sentence"
        self._seldom = Widgets.row(self.comment, self.normal)
        self.add(self.sentence)
        self.add(self.terms.tree, stretch=1)
        self.add(
            self.why,
            self.values.widget,
            self._seldom,
            Widgets.row(accept, cannot, acceptAll),
        )

    @property
    def row(self) -> TermRow | None:
        return self._rows.get(self.terms.current or "")

    def refresh(self) -> None:
        controller, lesionId = self.controller, self.controller.lesionId
        rows = controller.reading.rows(lesionId) if controller.hasReport and lesionId is not None else []
        inView = (controller.session, lesionId, controller.blind, bool(rows and self._whyPending()))
        restart, self._inView = inView != self._inView, inView
        self._rows = {row.term.name: row for row in rows}
        finding = controller.finding if rows and not (controller.blind or self._whyPending()) else None
        # Without the finding, as in blind mode, the choice of terms gives no proposal away.
        inSentence = sentence_terms(controller.report, finding) if restart and controller.finding else ()
        self.terms.show(rows, restart, inSentence)
        # All that accepting would put into the report. The list gives each term's status.
        self.sentence.text = lesion_words(controller.report, finding, marks=False) if finding else ""
        self.sentence.visible = bool(finding)
        row = self.row
        self.why.text = f"{row.term.label}: {whyText(row)}" if row else whyText(rows[0]) if rows else ""
        self.values.show(row, controller.why.noDecision(), restart)
        why = controller.why.noDecision() or self._whyNoTerm() or self._whyNoComment()
        about = (lesionId, row.term.name) if row and lesionId is not None else None
        if about != self._commenting or not self.comment.modified:
            self._commenting = about
            self.comment.text = row.decision.comment if row and row.decision else ""
        self.comment.enabled, self.comment.toolTip = not why, Widgets.tip(why)
        self.normal.visible = lesionId == WHOLE_CASE
        self._seldom.visible = lesionId == WHOLE_CASE or bool(row and row.decision)
        super().refresh()

    def _subject(self) -> tuple[str, str]:
        return self.controller.lesionId or WHOLE_CASE, self.terms.current or ""

    def _decide(self, values: Sequence[str]) -> None:
        self.controller.reading.decide(*self._subject(), values)
        self._onward()

    def _accept(self) -> None:
        if self.values.ticked is not None:
            self._decide(self.values.ticked)
        else:
            self.controller.reading.accept(*self._subject())
            self._onward()

    def _cannotAssess(self) -> None:
        self.controller.reading.cannot_assess(*self._subject())
        self._onward()

    def _onward(self) -> None:
        self.terms.tree.setFocus()  # Out of a list of values, which would take the next key for itself.
        if self.row and self.row.status is not Status.NOT_ASSESSED:
            self.terms.step(1)

    def _acceptAll(self) -> None:
        controller, (lesionId, _term) = self.controller, self._subject()
        if self.values.ticked is not None:
            self._decide(self.values.ticked)
        controller.reading.accept_all(lesionId)
        controller.selectNextOpen()

    def _markNormal(self) -> None:
        self.controller.reading.mark_rest_normal()

    def _saveComment(self) -> None:
        if self.comment.modified and (about := self._commenting):
            self.comment.modified = False
            text = self.comment.text
            self.act(lambda: self.controller.reading.comment(*about, text), self.controller.why.noDecision)

    def _whyNoTerm(self) -> str:
        return "" if self.row else _("Choose a term in the list.")

    def _whyPending(self) -> str:
        pending = progress(self.controller.report, self._subject()[0]).pending
        return _("These proposals are not computed yet.") if pending else ""

    def _whyNoProposal(self) -> str:
        row = self.row
        if self.values.ticked is not None or not row:
            return ""
        if isDecided(row):
            return _("This term is decided. Choose a value to change it.")
        return self._whyPending() or (
            "" if row.values or row.decision else _("There is no proposal to accept. Choose a value.")
        )

    def _whyNotAll(self) -> str:
        return _("Proposals are hidden in blind mode.") if self.controller.blind else self._whyPending()

    def _whyNoComment(self) -> str:
        return (
            ""
            if self.row and self.row.decision
            else _("Decide the term first: a comment goes with a decision.")
        )
