"""This case beside others: another segmentation of it, lesions like this one, and an earlier study."""

from collections.abc import Sequence
from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.case.assembly import build_case
from vst_annotator.case.case import Lesion
from vst_annotator.cohort.precedents import Basis, Precedent, lesions_like, read_precedents
from vst_annotator.features.extraction import extract_features
from vst_annotator.review.comparison import Comparison, compare
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.FollowUpSection import FollowUpSection
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Segments, Views
from VSTAnnotatorLib.Scene.Display import Display
from VSTAnnotatorLib.Scene.Inputs import SEGMENTATIONS


class SegmentationComparison(Section):
    def __init__(self, controller: Controller, display: Display) -> None:
        super().__init__(controller)
        self._display = display
        self._lesions: list[Lesion] = []
        self._about: object = None
        self.other = Widgets.nodeBox("otherSegmentation", SEGMENTATIONS, _("Choose the other segmentation"))
        self.other.connect("currentNodeChanged(vtkMRMLNode*)", lambda: self.refresh())
        run = self.button(
            "compare",
            _("Compare"),
            self._compare,
            controller.why.stale,
            controller.why.notInView,
            self._whyNoOther,
        )
        self.summary = Widgets.label()
        self.summary.objectName = "comparisonSummary"
        self.tree = Widgets.tree("comparison", [_("Lesion"), _("Result"), _("Dice")], 2)
        self.tree.connect("itemSelectionChanged()", self._centre)
        self.add(Widgets.row(Widgets.narrow(self.other), run, stretch=0), self.summary)
        self.add(self.tree, stretch=1)

    def refresh(self) -> None:
        about = (self.controller.hasReport and self.controller.reading.case, self.other.currentNode())
        if about != self._about:
            self._about, self._lesions, self.summary.text = about, [], ""
            self.tree.clear()
        super().refresh()

    def _compare(self) -> None:
        case, split = self.controller.case, self.controller.inputs.split
        other, organ = self.other.currentNode(), self.controller.snapshot.pack.organ
        segments = self.controller.snapshot.motion.inverse.ofSegments(Segments.segmentsOf(other, organ))
        self._display.outline(other)
        self.controller.sideJob.run(
            _("Comparing"),
            lambda: compare(case.lesions, build_case(case.image, segments, split=split, organ=organ).lesions),
            self._show,
        )

    def _show(self, found: Comparison) -> None:
        numbers = {
            lesion.id: f"{n}  {lesion.name}" for n, lesion in enumerate(self.controller.case.lesions, 1)
        }
        rows: list[tuple[Lesion, str, str, str, tuple[int, ...]]] = [
            (ours, numbers.get(ours.id, ""), _("missed by the other"), "", Widgets.AMBER)
            for ours in found.missed
        ]
        rows += [(theirs, theirs.name, _("extra in the other"), "", Widgets.AMBER) for theirs in found.extra]
        rows += [
            (ours, numbers.get(ours.id, ""), _("in both"), f"{dice:.2f}", ())
            for ours, _theirs, dice in found.pairs
        ]
        self.tree.clear()
        self._lesions = [row[0] for row in rows]
        for _lesion, name, result, dice, tint in rows:
            Widgets.setCells(Widgets.addItem(self.tree.invisibleRootItem()), [name, result, dice], tint, name)
        text = _("Dice of all lesions: {dice:.2f}. Missed: {missed}. Extra: {extra}.")
        self.summary.text = text.format(dice=found.dice, missed=len(found.missed), extra=len(found.extra))

    def _centre(self) -> None:
        index = self.tree.indexOfTopLevelItem(self.tree.currentItem())
        if 0 <= index < len(self._lesions) and (region := self._lesions[index].region).count:
            Views.centre(Desktop.scene(), self.controller.snapshot.worldGrid.to_world(region.centroid))

    def _whyNoOther(self) -> str:
        other = self.other.currentNode()
        return (
            ""
            if other and other is not self.controller.inputs.segmentation
            else _("Choose another segmentation of this image.")
        )


class Precedents(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._about: object = None
        self.folder = Dialogs.FolderField(
            "precedentFolder", _("A store, or a folder of reports"), controller.refresh
        )
        self.basis = Widgets.comboBox("basis", lambda index: None)
        self.basis.addItems([_("By features and terms"), _("By features"), _("By terms")])
        whys = (controller.why.stale, controller.why.noLesion, controller.why.hidden, self.folder.whyEmpty)
        run = self.button("findPrecedents", _("Find"), self._find, *whys)
        self.tree = Widgets.tree("precedents", [_("Earlier lesion"), _("Its readers said"), _("Distance")], 2)
        self.tree.rootIsDecorated = True
        self.tree.header().setSectionResizeMode(1, qt.QHeaderView.Stretch)
        self.add(self.folder.widget, Widgets.row(self.basis, run, stretch=0))
        self.add(self.tree, stretch=1)

    def refresh(self) -> None:
        about = (self.controller.session, self.controller.lesionId, self.controller.why.hidden())
        if about != self._about:
            self._about = about
            self.tree.clear()
        super().refresh()

    def _find(self) -> None:
        controller, folder = self.controller, self.folder.path
        report, finding, case, lesion = (
            controller.report,
            controller.finding,
            controller.case,
            controller.lesion,
        )
        basis = (Basis.BOTH, Basis.FEATURES, Basis.TERMS)[self.basis.currentIndex]

        def work() -> list[Precedent]:
            assert finding
            features = finding.features or extract_features(case, lesion).values
            return lesions_like(report, finding, read_precedents([folder]), by=basis, features=features)

        controller.sideJob.run(_("Searching"), work, partial(self._show, lesion.id))

    def _show(self, lesionId: str, found: Sequence[Precedent]) -> None:
        if lesionId != self.controller.lesionId:
            return
        self.tree.clear()
        terms = self.controller.report.terms
        for each in found:
            readers = ", ".join(each.lesion.readers) or _("not reviewed")
            item = Widgets.addItem(self.tree.invisibleRootItem())
            Widgets.setCells(
                item,
                [each.report.case_id, readers, f"{each.distance:.2f}"],
                None,
                f"{each.report.case_id} {each.lesion.id}",
            )
            for name, values in each.lesion.said.items():
                Widgets.addItem(item, [terms[name].label if name in terms else name, ", ".join(values)])
        if not found:
            self.controller.notice.tell(_("That folder has no such lesion of another patient."))


class CompareTab:
    def __init__(self, controller: Controller, display: Display) -> None:
        self.segmentations, self.precedents = (
            SegmentationComparison(controller, display),
            Precedents(controller),
        )
        self.followUp = FollowUpSection(controller, display)
        self.pages = qt.QStackedWidget()
        choice = Widgets.comboBox("compareWith", lambda index: self.pages.setCurrentIndex(index))
        for text, section in (
            (_("Another segmentation of this image"), self.segmentations),
            (_("Cases like this one"), self.precedents),
            (_("An earlier study of this patient"), self.followUp),
        ):
            choice.addItem(text)
            self.pages.addWidget(section.widget)
        self.widget = Widgets.column(choice, self.pages)
