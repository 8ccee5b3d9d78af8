"""From what a reader draws to outlines: a box or a closed curve becomes a lesion, and points split one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region, as_vector
from vst_annotator.outlines.prompts import BoxPrompt
from vst_annotator.packs.prompting import outline_lesion
from vst_annotator.review.editing import split_lesion
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.LesionTool import addLesion
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Panel.SuggestionBar import Suggestion, SuggestionBar
from VSTAnnotatorLib.Scene import Drawing, Markups

BOX, CURVE, POINTS = "vtkMRMLMarkupsROINode", "vtkMRMLMarkupsClosedCurveNode", "vtkMRMLMarkupsFiducialNode"


class MarkupTools(Section):
    def __init__(self, controller: Controller, suggestions: SuggestionBar) -> None:
        super().__init__(controller)
        self._suggestions = suggestions
        self._drawn: slicer.vtkMRMLMarkupsNode | None = None  # Through our Draw button, and not used yet.
        self.markup = Widgets.nodeBox("markup", (BOX, CURVE, POINTS), _("Nothing drawn"))
        self.markup.connect("currentNodeChanged(vtkMRMLNode*)", lambda: self.refresh())
        draw, menu = self.menuButton("draw", _("Draw"))
        for name, kind, text in (
            ("drawBox", BOX, _("A box around a new lesion")),
            ("drawCurve", CURVE, _("A rough outline of a new lesion")),
            ("drawPoints", POINTS, _("A point in each part, to split")),
        ):
            self.menuItem(menu, name, text, partial(self._draw, kind), controller.why.noEdit)
        self.use = self.button("useMarkup", "", self._use, controller.why.noEdit, self._whyNotUsable)
        self.add(Widgets.row(draw, Widgets.narrow(self.markup), self.use, stretch=1))

    def refresh(self) -> None:
        if not (self.controller.entered and self.controller.hasReport):
            self._discard()
        texts = {CURVE: _("Refine the curve"), POINTS: _("Split at the points")}
        self.use.text = texts.get(self._kind, _("Outline the box"))
        super().refresh()

    def refine(self, rough: Region, replaces: Lesion | None = None) -> None:
        self.controller.sideJob.run(_("Refining"), self._refining(rough), partial(self._suggest, replaces))

    def _refining(self, rough: Region) -> Callable[[], Region]:
        from vst_annotator.outlines.refining import refine_outline
        from vst_annotator.packs.outlining import outliner_of

        return partial(refine_outline, self.controller.case, rough, outliner_of(self.controller.reading.pack))

    def _discard(self) -> None:
        node, self._drawn = self._drawn, None
        if node:
            Desktop.stopPlacing()
            self.markup.setCurrentNode(None)
            Drawing.remove(node)

    @property
    def _kind(self) -> str:
        node = self.markup.currentNode()
        return node.GetClassName() if node else ""

    def _draw(self, kind: str) -> None:
        self._discard()
        self._drawn = node = Desktop.scene().AddNewNodeByClass(kind)
        node.CreateDefaultDisplayNodes()
        self.markup.setCurrentNode(node)
        Desktop.startPlacing(node)
        how = (
            _("Click two opposite corners in a view, and fit the box in the others.")
            if kind == BOX
            else _("Click in a view to place points, and right-click to end.")
        )
        self.controller.notice.tell(_('{how} Then click "{button}".').format(how=how, button=self.use.text))

    def _use(self) -> None:
        Desktop.stopPlacing()
        controller, node, case = self.controller, self.markup.currentNode(), self.controller.case
        snapshot = controller.snapshot
        toCase = snapshot.motion.inverse.ofPoints
        work: Callable[[], Any]
        then: Callable[[Any], None] = partial(self._suggest, None)
        if self._kind == BOX:
            work = partial(outline_lesion, case, BoxPrompt(toCase(Markups.cornersOf(node))), snapshot.pack)
            then = partial(addLesion, controller)
        elif self._kind == CURVE:
            work = self._refining(Markups.regionInside(node, snapshot.worldGrid))
        else:
            seeds = [as_vector(point) for point in toCase(Markups.pointsOf(node))]
            work = partial(split_lesion, controller.lesion.region, case.image.grid, seeds)
            then = partial(splitInto, controller, controller.lesion)

        def finish(result: Any) -> None:
            """What has served must not hide the result. A markup of the user's own is only hidden."""
            node.SetDisplayVisibility(False)
            if node is self._drawn:
                self._discard()
            then(result)

        controller.sideJob.run(_("Outlining"), work, finish)

    def _suggest(self, replaces: Lesion | None, region: Region) -> None:
        name = replaces.name if replaces else self.controller.nextLesionName
        self._suggestions.offer(Suggestion(name, region, replaces))

    def _whyNotUsable(self) -> str:
        node = self.markup.currentNode()
        if not node:
            return _("Draw a box, a rough outline or points first.")
        drawn = (
            min(node.GetSize()) > 0
            if self._kind == BOX
            else len(Markups.pointsOf(node)) > 1 + (self._kind == CURVE)
        )
        if not drawn:
            return _("Finish drawing first.")
        return self.controller.why.noLesion() if self._kind == POINTS else ""


def splitInto(controller: Controller, lesion: Lesion, parts: Sequence[Region]) -> None:
    shapes = [Drawing.oneLesion(f"{lesion.name} ({number})", part) for number, part in enumerate(parts, 1)]
    controller.exchange([lesion], shapes)
