"""The lesions with their size, place and progress, then the open candidates, and then the whole case."""

from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.progress import Progress, progress
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section

_BY_READER = "✎"
_CANDIDATE = "?"


class LesionList(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._ids: list[str] = []  # Of the rows. That of a candidate has `_CANDIDATE` in front.
        self._drawn: dict[str, tuple[object, ...]] = {}
        self._refreshing = False
        self.tree = Widgets.tree("lesions", ["#", _("Size"), _("Segment"), _("Outline"), _("Progress")], 2, 4)
        self.tree.selectionMode = qt.QAbstractItemView.ExtendedSelection
        self.tree.toolTip = _("N and P go to the next and the previous lesion.")
        self.tree.connect("itemSelectionChanged()", self._onSelection)
        # The list shrinks when a notice or the signature takes room.
        self.tree.verticalScrollBar().connect("rangeChanged(int,int)", self._keepCurrentInSight)
        controller.keys.workIn(self.tree)
        self.shortcut("N", partial(self._step, 1), controller.why.noReport)
        self.shortcut("P", partial(self._step, -1), controller.why.noReport)
        self.add(self.tree)

    @property
    def selectedIds(self) -> list[str]:
        """Of the selected lesions."""
        rows = (self._ids[self.tree.indexOfTopLevelItem(item)] for item in self.tree.selectedItems())
        return [row for row in rows if row != WHOLE_CASE and not row.startswith(_CANDIDATE)]

    def refresh(self) -> None:
        controller = self.controller
        report = controller.report if controller.hasReport else None
        ids = _rowIds(report) if report else []
        self._refreshing = True
        if ids != self._ids:
            self.tree.clear()
            self._ids, self._drawn = ids, {}
            for _each in ids:
                Widgets.addItem(self.tree.invisibleRootItem())
        if report:
            self._draw(report)
            self._drawCandidates(report)
        if self._current in ids:
            index = ids.index(self._current)
            if self.tree.indexOfTopLevelItem(self.tree.currentItem()) != index:
                self.tree.setCurrentItem(self.tree.topLevelItem(index))
        self._refreshing = False

    @property
    def _current(self) -> str | None:
        candidate = self.controller.candidate
        return _CANDIDATE + candidate.id if candidate else self.controller.lesionId

    def _drawCandidates(self, report: Report) -> None:
        for index, candidate in enumerate(report.open_candidates, len(report.lesions)):
            size = f"{candidate.measurements.long_axis_mm or 0:.0f} {_('mm')}"
            hint = _("Found by the search. Add it as a lesion, or dismiss it.")
            Widgets.setCells(
                self.tree.topLevelItem(index), ["?", size, "", "", _("candidate")], Widgets.BLUE, hint
            )

    def _draw(self, report: Report) -> None:
        flags, blind = self.controller.reading.flags, self.controller.blind
        parts = [(index, finding.id, finding) for index, finding in enumerate(report.lesions)]
        wholeCase = [(len(self._ids) - 1, WHOLE_CASE, None)] if report.answers else []
        for index, key, part in (*parts, *wholeCase):
            state = (part or report.answers, flags.get(key), blind)
            if all(new is old for new, old in zip(state, self._drawn.get(key, [0] * 3), strict=True)):
                continue
            self._drawn[key] = state
            text, tint = _progressText(progress(report, key), blind)
            if part:
                doubts = [] if part.verdict else flags.get(key, ())
                outline = (
                    str(part.verdict.judgement)
                    if part.verdict
                    else ", ".join(f"⚠ {flag.kind}" for flag in doubts)
                )
                cells = [str(index + 1), _sizeText(part, report), _segment(part, blind), outline, text]
                hint = "\n".join([part.name, *_sizeHints(part, report), *(flag.text for flag in doubts)])
            else:
                liver = any("liver" in report.terms[name].group.lower() for name in report.answers)
                cells, hint = ["", _("Liver, vessels") if liver else _("Whole case"), "", "", text], ""
            Widgets.setCells(self.tree.topLevelItem(index), cells, tint, hint)

    def _keepCurrentInSight(self, _least: int, _most: int) -> None:
        if item := self.tree.currentItem():
            self.tree.scrollToItem(item)

    def _onSelection(self) -> None:
        index = self.tree.indexOfTopLevelItem(self.tree.currentItem())
        if not self._refreshing and index >= 0:
            self.act(partial(self._select, self._ids[index]))

    def _step(self, by: int) -> None:
        if self._current in self._ids:
            self._select(self._ids[(self._ids.index(self._current) + by) % len(self._ids)])

    def _select(self, rowId: str) -> None:
        if rowId.startswith(_CANDIDATE):
            self.controller.selectCandidate(rowId.removeprefix(_CANDIDATE))
        else:
            self.controller.select(rowId)


def _rowIds(report: Report) -> list[str]:
    candidates = [_CANDIDATE + candidate.id for candidate in report.open_candidates]
    return [*(finding.id for finding in report.lesions), *candidates, *[WHOLE_CASE] * bool(report.answers)]


def _sizeText(finding: Finding, report: Report) -> str:
    lengths = [
        f"{axis.length:.0f}{_BY_READER if axis.reader else ''}"
        for axis in stated_axes(report, finding)
        if axis.length is not None
    ]
    if not lengths:
        return "" if finding.measurements.voxel_count else _("empty")
    return f"{' × '.join(lengths)} {_('mm') if report.calibrated else _('px')}"


def _sizeHints(finding: Finding, report: Report) -> list[str]:
    readers = dict.fromkeys(axis.reader for axis in stated_axes(report, finding) if axis.reader)
    return [f"{_BY_READER} " + _("Measured by {reader}.").format(reader=reader) for reader in readers]


def _segment(finding: Finding, blind: bool) -> str:
    answer = finding.answers.get("segment")
    return ", ".join(answer.values) if answer and (answer.decision or not blind) else ""


def _progressText(state: Progress, blind: bool) -> tuple[str, tuple[int, ...] | None]:
    if state.dismissed:
        return "–", None
    if state.out_of_date:
        return _("out of date"), Widgets.RED
    if state.pending:
        return _("waiting"), None
    if state.done:
        return (_("✓ done"), Widgets.GREEN) if state.total else (_("not assessed"), None)
    doubt = _(", {count} unsure").format(count=state.doubtful) if state.doubtful and not blind else ""
    return f"{state.decided}/{state.total}{doubt}", None
