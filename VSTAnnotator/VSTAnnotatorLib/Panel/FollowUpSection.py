"""This study's lesions paired with an earlier report's, for the reader to correct and confirm."""

from functools import partial

from slicer.i18n import tr as _

from vst_annotator.cohort.follow_up import table as follow_up_table
from vst_annotator.cohort.follow_up.changes import FollowUp, follow_up, with_pair
from vst_annotator.errors import VSTError
from vst_annotator.reports.formats import READABLE, read_report
from vst_annotator.reports.over_time.comparison import Change, Course
from vst_annotator.reports.report import Report
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section


class FollowUpSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._earlier: Report | None = None
        self._result: FollowUp | None = None
        self._about: object = None
        why = controller.why
        choose = self.button("openEarlier", _("Earlier report…"), self._open, why.stale, why.hidden)
        confirm = self.button(
            "confirmPairs", _("Confirm the pairs"), self._confirm, why.noDecision, self._whyNoPairs
        )
        self.summary = Widgets.label()
        self.summary.objectName = "followUpSummary"
        self.tree = Widgets.tree("pairs", [_("Earlier"), _("Now"), _("Long axis"), _("Course")], 2, 3)
        self.tree.connect("itemSelectionChanged()", self._onSelection)
        tip = _("Select a pair here, then the right lesion in the list above, and click this.")
        pair = self.button(
            "pairWithLesion",
            _("It is the lesion in view"),
            lambda: self._repair(controller.lesionId),
            self._whyNoEarlier,
            why.noLesion,
            tip=tip,
        )
        gone = self.button("pairGone", _("It is gone"), lambda: self._repair(None), self._whyNoEarlier)
        self.add(Widgets.row(choose, confirm), self.summary)
        self.add(self.tree, stretch=1)
        self.add(Widgets.row(pair, gone))

    def refresh(self) -> None:
        controller = self.controller
        about = (
            controller.hasReport
            and not controller.why.hidden()
            and (
                controller.session,
                [finding.mask_hash for finding in controller.report.kept_lesions],
                controller.report.pairing,
            )
        )
        if about != self._about:
            if not (about and isinstance(self._about, tuple) and about[0] is self._about[0]):
                self._earlier = None
            self._about = about
            self._show(follow_up([self._earlier, controller.report]) if self._earlier else None)
        super().refresh()

    @property
    def _change(self) -> Change | None:
        index = self.tree.indexOfTopLevelItem(self.tree.currentItem())
        return self._result.changes[index] if self._result and index >= 0 else None

    def _open(self) -> None:
        if path := Dialogs.openFile(self.widget, _("Earlier report"), READABLE):
            self.controller.sideJob.run(_("Opening"), partial(read_report, path), self._pair)

    def _pair(self, earlier: Report) -> None:
        if earlier.id == self.controller.report.id:
            raise VSTError(_("That is this very report. Choose one of an earlier study."))
        result, self._earlier = follow_up([earlier, self.controller.report]), earlier
        self._show(result)

    def _show(self, result: FollowUp | None) -> None:
        self._result = None
        self.tree.clear()
        self._result = result
        self.summary.text = (
            " ".join([follow_up_table.summary(result.steps[-1]), *result.notes]) if result else ""
        )
        if not (result and self._earlier):
            return
        for change in result.changes:
            lengths = " → ".join(
                "–" if mm is None else f"{mm:.0f}" for mm in (change.earlier_mm, change.current_mm)
            )
            changed = result.changed_terms(result.steps[-1], change)
            terms = _(", terms changed: {count}").format(count=len(changed)) if changed else ""
            course = f"{change.course}{terms}"
            cells = [
                _numbers(self._earlier, change.pair.earlier),
                _numbers(self.controller.report, change.pair.current),
                f"{lengths} mm",
                course,
            ]
            tint = Widgets.AMBER if change.course in (Course.NEW, Course.GROWN) else None
            Widgets.setCells(
                Widgets.addItem(self.tree.invisibleRootItem()), cells, tint, "\n".join(map(str, changed))
            )

    def _onSelection(self) -> None:
        if change := self._change:
            self.act(partial(self.controller.select, (*change.pair.current, self.controller.lesionId)[0]))

    def _repair(self, currentId: str | None) -> None:
        if self._earlier and self._result and (change := self._change):
            pairs = with_pair(self._result.pairs, change.pair.earlier[-1], currentId)
            self._show(follow_up(self._result.reports, {self.controller.report.id: pairs}))

    def _confirm(self) -> None:
        if self._earlier and self._result:
            self.controller.reading.confirm_pairs(self._earlier, self._result.pairs)

    def _whyNoPairs(self) -> str:
        if not self._result:
            return _("Open the earlier report first.")
        return _("The pairs are confirmed.") if self._result.confirmed else ""

    def _whyNoEarlier(self) -> str:
        return "" if self._change and self._change.pair.earlier else _("Select a row with an earlier lesion.")


def _numbers(report: Report, ids: tuple[str, ...]) -> str:
    return (
        ", ".join(str(number) for number, finding in enumerate(report.lesions, 1) if finding.id in ids) or "–"
    )
