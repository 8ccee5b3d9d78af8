"""This study's lesions paired with an earlier report's, for the reader to correct and confirm."""

from collections.abc import Callable, Sequence
from functools import partial

import qt
import slicer
from slicer.i18n import tr as _

from vst_annotator.cohort.follow_up import table
from vst_annotator.cohort.follow_up.changes import FollowUp, follow_up, with_pair, with_part
from vst_annotator.errors import VSTError
from vst_annotator.reports.formats import READABLE, read_report
from vst_annotator.reports.over_time.comparison import Change, Comparison, Course
from vst_annotator.reports.over_time.timeline import Displacement, centres_mm, time_point, timeline
from vst_annotator.reports.report import Pair, Report
from vst_annotator.review.over_time import require_comparable
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.ResponseSection import ResponseSection
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Panel.Wording import inPanelTerms
from VSTAnnotatorLib.Scene import EarlierView, ReportNodes, Views
from VSTAnnotatorLib.Scene.Display import Display

ALARMING = (Course.NEW, Course.GROWN, Course.RETURNED)


class FollowUpSection(Section):
    def __init__(self, controller: Controller, display: Display) -> None:
        super().__init__(controller)
        self._display = display
        self._earlier: Report | None = None
        self._image: EarlierView.EarlierImage | None = None
        self._corrected: Sequence[Pair] | None = None  # The reader's pairs, until they are confirmed.
        self._result: FollowUp | None = None
        self._nodes: list[slicer.vtkMRMLTextNode] = []
        # What the section was last set up for, so that each step is done only when it is due.
        self._session: object = None
        self._lesions: object = None
        self._about: object = None
        self._lesionId: str | None = None  # That in view when a row without a current lesion was selected.
        self.response = ResponseSection(controller)

        why = controller.why
        choose = self.button("openEarlier", _("Earlier report…"), self._open, why.stale, why.hidden)
        self.inScene = Widgets.comboBox("earlierInScene", self._onSceneReport)
        tip = _("Show the earlier study beside this one, on the same lesion.")
        self.beside = self.button("showEarlier", _("Beside"), self._toggleImage, self._whyNoEarlier, tip=tip)
        self.beside.checkable = True
        self.date = qt.QLineEdit()
        self.date.objectName, self.date.placeholderText = "studyDate", _("This study's date, as 2024-03-31")
        self.date.connect("returnPressed()", partial(self.act, self._setDate, why.locked))
        self.summary = Widgets.label()
        self.summary.objectName = "followUpSummary"
        headers = [_("Earlier"), _("Now"), _("Long axis"), _("Course")]
        self.tree = Widgets.tree("pairs", headers, 2, 3)
        self.tree.connect("itemSelectionChanged()", self._onSelection)
        confirm = self.button(
            "confirmPairs", _("Confirm the pairs"), self._confirm, why.noDecision, self._whyNoPairs
        )
        self.add(Widgets.row(choose, self.inScene, self.beside), self.date, self.summary)
        self.add(self.tree, stretch=1)
        self.add(Widgets.row(self._corrections(), confirm), self.response.widget)

    def _corrections(self) -> qt.QPushButton:
        button, menu = self.menuButton("correctPairs", _("Correct"))
        onRow, onLesion = self._whyNoEarlierLesion, self.controller.why.noLesion
        tip = _("Select the earlier lesion's row here, and then the right lesion in the list above.")
        for name, text, repair, whys in (
            (
                "pairWithLesion",
                _("The selected earlier lesion is the one in view"),
                with_pair,
                (onRow, onLesion),
            ),
            (
                "pairSplit",
                _("The lesion in view has split off the selected one"),
                with_part,
                (onRow, onLesion),
            ),
            ("pairGone", _("The selected earlier lesion is gone"), with_pair, (onRow,)),
            ("pairNew", _("The lesion in view is new"), with_part, (onLesion,)),
        ):
            correct = partial(self._correct, repair, onRow in whys, onLesion in whys)
            self.menuItem(
                menu, name, text, correct, self._whyNoEarlier, *whys, tip=tip if len(whys) > 1 else ""
            )
        whys = self.controller.why.locked, self._whyNotStored
        self.menuItem(menu, "withdrawPairs", _("Withdraw the comparison"), self._withdraw, *whys)
        return button

    def refresh(self) -> None:
        controller = self.controller
        isOpen = controller.hasReport and not controller.why.hidden()
        session, report = (controller.session, controller.report) if isOpen else (None, None)
        if session is not self._session:
            self._session, self._earlier, self._image = session, None, None
        lesions = report and ([each.mask_hash for each in report.kept_lesions], report.pairing)
        if lesions != self._lesions:
            self._lesions, self._corrected = lesions, None
        about = report and (session, lesions, time_point(report))
        if about != self._about:
            self._about = about
            self._compare()
            self.response.show()
        self.date.visible = bool(report and not (report.study and report.study.date))
        self._listSceneReports(report)
        self._showImage()
        super().refresh()

    @property
    def _change(self) -> Change | None:
        """That of the selected row."""
        index = self.tree.indexOfTopLevelItem(self.tree.currentItem())
        return self._result.changes[index] if self._result and index >= 0 else None

    def _open(self) -> None:
        if path := Dialogs.openFile(self.widget, _("Earlier report"), READABLE):
            self.controller.sideJob.run(_("Opening"), partial(read_report, path), self._take)

    def _listSceneReports(self, report: Report | None) -> None:
        scene = Desktop.scene()
        own = ReportNodes.versionsOf(scene, report) if report else []
        nodes = [node for node in ReportNodes.reportNodes(scene) if report and node not in own]
        if nodes != self._nodes:
            self._nodes = nodes
            self.inScene.clear()
            self.inScene.addItem(_("In the scene…"))
            for node in nodes:
                self.inScene.addItem((node.GetNodeReference(ReportNodes.VOLUME) or node).GetName())
        self.inScene.visible = bool(nodes)

    def _onSceneReport(self, index: int) -> None:
        self.inScene.currentIndex = 0
        if index:
            node = self._nodes[index - 1]
            self.act(lambda: self._take(ReportNodes.reportOf(node)), self.controller.why.stale)

    def _take(self, earlier: Report) -> None:
        require_comparable(earlier, self.controller.report)
        self._earlier, self._corrected = earlier, None
        self._image = EarlierView.findImage(Desktop.scene(), earlier)
        self._compare()

    def _setDate(self) -> None:
        self.controller.reading.set_study_date(self.date.text)
        self.date.text = ""

    def _compare(self) -> None:
        """With the earlier report, if one is open. Otherwise show the comparison that the report stores."""
        self._result, self.summary.text = None, ""
        self.tree.clear()
        if not self._session:
            return
        report = self.controller.report
        try:
            if self._earlier:
                require_comparable(self._earlier, report)
            corrected = None if self._corrected is None else {report.id: self._corrected}
            result = follow_up([*filter(None, [self._earlier]), report], corrected)
        except VSTError as error:  # As when the study has since been given a date that comes first.
            self._earlier, self._image, self.summary.text = None, None, inPanelTerms(error)
            return
        self._result = result
        self.summary.text = " ".join([*map(table.summary, result.steps[-1:]), *result.notes])
        roles = result.assessments[-1].roles if result.assessments else {}
        for change in result.changes:
            lengths = ("–" if mm is None else f"{mm:.0f}" for mm in (change.earlier_mm, change.current_mm))
            terms = result.changed_terms(result.steps[-1], change)
            words = [str(change.course)]
            words += [_("target")] * any(roles.get(name) == "target" for name in change.pair.current)
            words += [_("terms changed: {count}").format(count=len(terms))] * bool(terms)
            cells = [
                table.numbers(change.earlier) or "–",
                table.numbers(change.current) or "–",
                f"{' → '.join(lengths)} mm",
                ", ".join(words),
            ]
            tint = Widgets.AMBER if change.course in ALARMING else None
            item = Widgets.addItem(self.tree.invisibleRootItem())
            Widgets.setCells(item, cells, tint, "\n".join(map(str, terms)))

    def _onSelection(self) -> None:
        if self._result and (change := self._change):
            self.act(partial(self._goTo, self._result.steps[-1], change))

    def _goTo(self, step: Comparison, change: Change) -> None:
        controller = self.controller
        if change.pair.current:
            controller.select(change.pair.current[0])
            return
        self._lesionId = controller.lesionId
        for place in Displacement(step.earlier, step.current).forward(centres_mm(change.earlier[:1])):
            Views.centre(Desktop.scene(), controller.snapshot.motion.ofPoints(place))

    def _toggleImage(self) -> None:
        if self._image:
            self._image = None
        elif self._earlier:
            self._image = EarlierView.findImage(Desktop.scene(), self._earlier)
            if not self._image:
                raise VSTError(_("Load the earlier study's image into the scene first."))

    def _showImage(self) -> None:
        """On the lesion in view, or on a lesion that is gone, from when its row is selected."""
        controller, result, change = self.controller, self._result, self._change
        if self._image and not self._image.volume.GetScene():
            self._image = None
        self.beside.checked = bool(self._image)
        if not (self._image and result and controller.session and controller.session.applied):
            self._display.showEarlier(None)
            return
        if not (change and not change.pair.current and self._lesionId == controller.lesionId):
            change = next((each for each in result.changes if controller.lesionId in each.pair.current), None)
        current = controller.report, controller.snapshot.motion
        self._display.showEarlier(EarlierView.focusOn(self._image, result.steps[-1], change, *current))

    def _correct(self, repair: Callable[..., Sequence[Pair]], ofRow: bool, ofLesion: bool) -> None:
        """`repair` is given the selected row's earlier lesion and the lesion in view, or None for one."""
        if self._result:
            earlierId = self._change.pair.earlier[-1] if ofRow and self._change else None
            currentId = self.controller.lesionId if ofLesion else None
            self._corrected = repair(self._result.pairs, earlierId, currentId)
            self._compare()

    def _confirm(self) -> None:
        if self._earlier and self._result:
            self.controller.reading.confirm_pairs(self._earlier, self._result.pairs)

    def _withdraw(self) -> None:
        self._earlier = self._image = None
        self.controller.reading.withdraw_comparison()

    def _whyNotStored(self) -> str:
        return "" if self.controller.report.pairing else _("No pairs are confirmed.")

    def _whyNoEarlier(self) -> str:
        return "" if self._earlier and self._result else _("Open the earlier report first.")

    def _whyNoPairs(self) -> str:
        result = self._result
        isStored = (
            result and result.confirmed and timeline(self.controller.report) == timeline(result.compared)
        )
        return self._whyNoEarlier() or (_("The pairs are confirmed.") if isStored else "")

    def _whyNoEarlierLesion(self) -> str:
        return "" if self._change and self._change.pair.earlier else _("Select a row with an earlier lesion.")
