"""Why something cannot be done now, in words for a tooltip. Each is empty if it can."""

from slicer.i18n import tr as _

from vst_annotator.review.decisions import WHOLE_CASE
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Panel.State import State
from VSTAnnotatorLib.Scene import Views


class Reasons:
    def __init__(self, state: State) -> None:
        self._state = state

    def noImage(self) -> str:
        state = self._state
        if state.inWorklist and not state.session:
            return _("Choose a case of the worklist.")
        text = _("Choose an image first. To try the module, load the phantom in Sample Data.")
        return "" if state.inputs.volume else text

    def noReport(self) -> str:
        return "" if self._state.hasReport else _("Annotate a case first.")

    def stale(self) -> str:
        return self.noReport() or (
            "" if self._state.isCurrent else _("The inputs have changed. Click Update.")
        )

    def locked(self) -> str:
        if self._state.hasReport and self._state.report.signature:
            return _("The report is signed. Amend it to make a new version.")
        return self.stale() or self.notInView()

    def notInView(self) -> str:
        """Slicer shows any image as soon as it is loaded. Terms must not be judged on another patient's."""
        inputs = self._state.inputs
        if not self._state.hasReport or Views.showsMainly(Desktop.scene(), inputs.volumes):
            return ""
        text = _('The report is of "{name}", which is not in view. Nothing can be decided meanwhile.')
        return text.format(name=inputs.volume.GetName())

    def noDecision(self) -> str:
        return self.locked() or (
            "" if self._state.reader else _("Enter the reader's name: each decision carries it.")
        )

    def noEdit(self) -> str:
        return self.locked() or (
            "" if self._state.inputs.segmentation else _("There is no segmentation to change.")
        )

    def inWorklist(self) -> str:
        return _("Close the worklist first.") if self._state.inWorklist else ""

    def noLesion(self) -> str:
        return _("Choose a lesion in the list.") if self._state.lesionId in (None, WHOLE_CASE) else ""

    def hidden(self) -> str:
        hidden = self._state.blind and self._state.hasReport and not self._state.report.signature
        return _("In blind mode, this would show the proposals. Sign the report first.") if hidden else ""
