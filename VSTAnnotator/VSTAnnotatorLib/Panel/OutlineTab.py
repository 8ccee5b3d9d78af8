"""Reviewing a lesion's outline: its verdict, and the tools that change it."""

from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.organs.liver.roles import COUINAUD_ROLES, LIVER
from vst_annotator.reports.report import Judgement
from vst_annotator.review.editing import merge_lesions, split_lesion
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.AnatomyTool import AnatomyTool
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.LesionList import LesionList
from VSTAnnotatorLib.Panel.MarkupTools import MarkupTools, splitInto
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Panel.SuggestionBar import SuggestionBar
from VSTAnnotatorLib.Panel.Viewer import Viewer
from VSTAnnotatorLib.Scene import Drawing


class OutlineTab(Section):
    def __init__(self, controller: Controller, lesions: LesionList, viewer: Viewer, tabs: qt.QWidget) -> None:
        """Its keys work on any of the `tabs`."""
        super().__init__(controller)
        self._lesions, self.keyScope = lesions, tabs
        self._visit, self._display = viewer.editor, viewer.display
        self.flags = Widgets.label()
        self.flags.objectName = "flags"
        self.suggestions = SuggestionBar(controller)
        self.markups = MarkupTools(controller, self.suggestions)
        edit, lesion = controller.why.noEdit, controller.why.noLesion
        self.verdicts = {
            judgement: self.button(
                name, text, partial(self._judge, judgement), controller.why.noDecision, lesion, key=key
            )
            for judgement, name, text, key in (
                (Judgement.GOOD, "good", _("Good"), ""),
                (Judgement.EDITED, "edited", _("Edited"), ""),
                (Judgement.NOT_A_LESION, "notALesion", _("Not a lesion"), "D"),
            )
        }
        for button in self.verdicts.values():
            button.checkable = True
        editor = self.button("segmentEditor", _("Segment Editor"), self._openEditor, edit, key="E")
        tip = _("Pull this outline onto the visible edge. You see the result before it replaces anything.")
        refine = self.button("refine", _("Refine outline"), self._refine, edit, lesion, tip=tip)
        tip = _("Cut this lesion at its necks. To cut elsewhere, draw a point in each part.")
        split = self.button("splitLesion", _("Split"), self._split, edit, lesion, tip=tip)
        merge = self.button("merge", _("Merge"), self._merge, edit, self._whyNoMerge)
        tip = _("Show the eight segments as a segmentation. Unless you gave them, they are estimated.")
        couinaud = self.button(
            "couinaud",
            _("Show Couinaud segments"),
            self._couinaud,
            controller.why.stale,
            self._whyNoLiver,
            controller.why.hidden,
            tip=tip,
        )
        tools = Widgets.column(
            Widgets.row(Widgets.label(_("Verdict:"), wrap=False), *self.verdicts.values()),
            Widgets.row(editor, refine, split, merge),
            self.markups.widget,
            couinaud,
            AnatomyTool(controller).widget,
        )
        self.add(self.flags, tools, self.suggestions.widget)
        self.widget.layout().addStretch(1)

    def refresh(self) -> None:
        finding = self.controller.finding
        doubts = [flag.text for flag in self.controller.reading.flags.get(finding.id, ())] if finding else []
        self.flags.text = (
            "\n".join([finding.name, *(f"⚠ {text}" for text in doubts), *finding.notes]) if finding else ""
        )
        for judgement, button in self.verdicts.items():
            button.checked = bool(finding and finding.verdict and finding.verdict.judgement is judgement)
        super().refresh()

    def _judge(self, judgement: Judgement) -> None:
        controller, lesionId = self.controller, self.controller.lesion.id
        controller.reading.judge(lesionId, judgement)
        if judgement is Judgement.NOT_A_LESION:
            controller.selectNextOpen()

    def _openEditor(self) -> None:
        inputs, finding = self.controller.inputs, self.controller.finding
        self._visit.start(inputs.volume, inputs.segmentation, finding.segment_id if finding else "")

    def _refine(self) -> None:
        self.markups.refine(self.controller.lesion.region, self.controller.lesion)

    def _split(self) -> None:
        lesion, grid = self.controller.lesion, self.controller.case.image.grid
        self.controller.sideJob.run(
            _("Splitting"),
            partial(split_lesion, lesion.region, grid),
            partial(splitInto, self.controller, lesion),
        )

    def _merge(self) -> None:
        chosen = [lesion for lesion in self.controller.case.lesions if lesion.id in self._lesions.selectedIds]
        merged = merge_lesions(lesion.region for lesion in chosen)
        self.controller.exchange(chosen, [Drawing.oneLesion(chosen[0].name, merged)])

    def _couinaud(self) -> None:
        from vst_annotator.organs.liver.couinaud import SEGMENT_NAMES, liver_segments

        case, volume = self.controller.case, self.controller.inputs.volume

        def work() -> tuple[bool, list[Drawing.Shape]]:
            segments = liver_segments(case)
            shapes = [
                Drawing.Shape(SEGMENT_NAMES[number - 1], region, COUINAUD_ROLES[number - 1])
                for number, region in segments.regions().items()
            ]
            return segments.estimated, shapes

        def show(result: tuple[bool, list[Drawing.Shape]]) -> None:
            name = _("Couinaud segments (estimated)") if result[0] else _("Couinaud segments")
            self._display.outline(
                Drawing.addSegmentation(volume, name, result[1], self.controller.snapshot.worldGrid)
            )
            self.controller.notice.tell(
                _('Added "{name}". Hide or delete it in the Data module.').format(name=name)
            )

        self.controller.sideJob.run(_("Estimating the segments"), work, show)

    def _whyNoMerge(self) -> str:
        enough = len(self._lesions.selectedIds) > 1
        return "" if enough else _("Select two or more lesions in the list, with Ctrl or Shift.")

    def _whyNoLiver(self) -> str:
        case = self.controller.case
        return (
            "" if case.organ and case.organ_type == LIVER else _("This needs a segment with the role Liver.")
        )
