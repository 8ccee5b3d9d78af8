"""Why something cannot be done now, in words for a tooltip. Each is empty if it can."""

from __future__ import annotations

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from vst_annotator.review.decisions import WHOLE_CASE

if TYPE_CHECKING:
    from VSTAnnotatorLib.Panel.Controller import Controller


class Reasons:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def noReport(self) -> str:
        return "" if self._controller.hasReport else _("Annotate a case first.")

    def stale(self) -> str:
        return self.noReport() or (
            "" if self._controller.isCurrent else _("The inputs have changed. Click Update.")
        )

    def locked(self) -> str:
        if self._controller.hasReport and self._controller.report.signature:
            return _("The report is signed. Amend it to make a new version.")
        return self.stale()

    def noDecision(self) -> str:
        return self.locked() or (
            "" if self._controller.reader else _("Enter the reader's name: each decision carries it.")
        )

    def noEdit(self) -> str:
        return self.locked() or (
            "" if self._controller.inputs.segmentation else _("There is no segmentation to change.")
        )

    def inWorklist(self) -> str:
        return _("Close the worklist first.") if self._controller.inWorklist else ""

    def noLesion(self) -> str:
        return _("Choose a lesion in the list.") if self._controller.lesionId in (None, WHOLE_CASE) else ""

    def hidden(self) -> str:
        hidden = (
            self._controller.blind and self._controller.hasReport and not self._controller.report.signature
        )
        return _("In blind mode, this would show the proposals. Sign the report first.") if hidden else ""
