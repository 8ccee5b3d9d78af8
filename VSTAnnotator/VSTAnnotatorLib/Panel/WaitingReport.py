"""A report that was opened before its image: its text, until the image is loaded."""

import qt
from slicer.i18n import tr as _

from vst_annotator.reports.text import dictate
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import ReportNodes


class WaitingReport(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._shown: object = None
        self.text = qt.QPlainTextEdit()
        self.text.objectName, self.text.readOnly = "waitingText", True
        self.add(Widgets.heading(_("Load this report's image, and the report opens on it.")), self.text)

    def refresh(self) -> None:
        node, blind = self.controller.waiting, self.controller.blind
        self.widget.visible, self.text.visible = bool(node), not blind
        if node is not self._shown:
            self._shown = node
            self.text.plainText = dictate(ReportNodes.reportOf(node)) if node else ""
