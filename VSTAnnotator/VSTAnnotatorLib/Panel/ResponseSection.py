"""RECIST 1.1: the reader's targets and marks, and the response that follows from them."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import qt
from slicer.i18n import tr as _

from vst_annotator.cohort.follow_up.table import response_summary
from vst_annotator.reports.over_time.recist import MOST_TARGETS
from vst_annotator.reports.over_time.response import Assessment, assess
from vst_annotator.reports.over_time.targets import chosen_targets, why_no_target, why_targets_lapsed
from vst_annotator.reports.over_time.timeline import timeline
from vst_annotator.reports.report import Mark, TimePoint
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section

MARKS = (None, *Mark)
PLOT_WIDTH = 780


class ResponseSection(Section):
    """It rests on the confirmed pairs alone, as the report does."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._points: Sequence[TimePoint] = ()
        self._course: Sequence[Assessment] = ()
        self._candidates: list[str] = []  # The baseline's lesions that can be targets.
        self.baseline = Widgets.comboBox("baseline", lambda _index: self._listTargets())
        choose = partial(self.act, self._chooseTargets, controller.why.noDecision)
        self.targets = [
            Widgets.comboBox(f"target{number + 1}", lambda _index: choose()) for number in range(MOST_TARGETS)
        ]
        self.mark = Widgets.comboBox("recistMark", self._onMark)
        for mark in MARKS:
            self.mark.addItem(_("Lesion in view: {mark}").format(mark=mark or _("counted as usual")))
        self.summary = Widgets.label()
        self.summary.objectName = "responseSummary"
        self.plot = qt.QLabel(self.widget)
        self.plot.objectName, self.plot.windowTitle = "responsePlot", _("Response")
        self.plot.setWindowFlags(qt.Qt.Tool)
        plot = self.button("showPlot", _("Plot"), self._showPlot, self._whyNoPlot)
        self.add(Widgets.row(self.baseline, *self.targets), Widgets.row(self.mark, plot, stretch=0))
        self.add(self.summary)

    def show(self) -> None:
        """Call it when the lesions, their sizes, the pairs, the targets or the marks have changed."""
        report = self.controller.report if self.controller.hasReport else None
        self._points = timeline(report) if report and not self.controller.why.hidden() else ()
        self._course = assess(self._points)
        summary = response_summary(self._course, report) if report else ""
        self.summary.text = summary or why_targets_lapsed(self._points)
        self.plot.hide()
        self.baseline.clear()
        for number in range(1, len(self._points) + 1):
            isOwn = number == len(self._points)
            self.baseline.addItem(
                _("Baseline: this study") if isOwn else _("Baseline: study {n}").format(n=number)
            )
        self.baseline.currentIndex = len(self._points) - len(self._course) if self._course else 0
        self._listTargets()

    def refresh(self) -> None:
        controller = self.controller
        reason = controller.why.hidden() or controller.why.noDecision()
        for box in (self.baseline, *self.targets):
            box.enabled = not reason
            box.toolTip = Widgets.tip(reason or _("The RECIST targets, by their numbers at the baseline."))
        self.mark.enabled = not (reason or controller.why.noLesion())
        marking = controller.report.marks.get(controller.lesionId or "") if controller.hasReport else None
        self.mark.currentIndex = MARKS.index(marking.mark if marking else None)
        super().refresh()

    def _listTargets(self) -> None:
        if not self._points:
            for box in self.targets:
                box.clear()
            return
        baseline, choice = self._points[self.baseline.currentIndex], chosen_targets(self._points)
        isChosen = choice is not None and choice.baseline_report == baseline.report_id
        chosen = choice.lesions if choice and isChosen else ()
        lesions = [each for each in baseline.lesions if not why_no_target(baseline, each.id)]
        self._candidates = [each.id for each in lesions]
        for position, box in enumerate(self.targets):
            box.clear()
            box.addItem(_("Target…"))
            for lesion in lesions:
                box.addItem(_("Lesion {n}, {mm:.0f} mm").format(n=lesion.number, mm=lesion.long_axis_mm or 0))
            if position < len(chosen):
                box.currentIndex = self._candidates.index(chosen[position]) + 1
        self.targets[0].addItem(_("No target"))
        if isChosen and not chosen:
            self.targets[0].currentIndex = len(lesions) + 1

    def _chooseTargets(self) -> None:
        picked = [box.currentIndex - 1 for box in self.targets if box.currentIndex]
        chosen = [self._candidates[index] for index in picked if index < len(self._candidates)]
        baseline = self._points[self.baseline.currentIndex]
        self.controller.reading.choose_targets(chosen if picked else None, baseline.report_id)
        self.show()

    def _onMark(self, index: int) -> None:
        controller = self.controller
        self.act(
            lambda: controller.reading.mark_lesion(controller.lesion.id, MARKS[index]),
            controller.why.noDecision,
            controller.why.noLesion,
        )

    def _showPlot(self) -> None:
        from vst_annotator.reports.over_time.plot import response_plot  # It loads Matplotlib.

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "response.png"
            path.write_bytes(response_plot(self._course) or b"")
            picture = qt.QPixmap(str(path))
        self.plot.setPixmap(picture.scaledToWidth(PLOT_WIDTH, qt.Qt.SmoothTransformation))
        self.plot.adjustSize()
        self.plot.show()

    def _whyNoPlot(self) -> str:
        isPlottable = len(self._course) > 1 and self._course[0].sum_mm
        return "" if isPlottable else _("Confirm the pairs with an earlier study, and choose a target.")
