"""The reader's name, Annotate, and the progress of whatever runs."""

import qt
from slicer.i18n import tr as _

from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.LesionTool import LesionTool
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Panel.Update import pendingCount

READER_SETTING = "VSTAnnotator/Reader"


class RunBar(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.tool = LesionTool(controller)
        controller.reader = str(qt.QSettings().value(READER_SETTING, ""))
        self.reader = qt.QLineEdit(controller.reader)
        self.reader.objectName = "reader"
        self.reader.placeholderText = _("Your name")
        self.reader.connect("textChanged(QString)", lambda text: self.act(lambda: self._setReader(text)))
        self.reader.connect("returnPressed()", lambda: self.reader.clearFocus())
        self.blind = qt.QCheckBox(_("Blind"))
        self.blind.objectName = "blind"
        self.blind.toolTip = _("Hide each proposal until you have answered.")
        self.blind.connect("clicked(bool)", lambda on: self.act(lambda: setattr(controller, "blind", on)))
        tip = _("Propose the pack's terms for each lesion. Decisions that were made stay.")
        self.annotate = self.button(
            "annotate", _("Annotate"), controller.annotate, controller.why.noImage, self._whyNot, tip=tip
        )
        self.bar = qt.QProgressBar()
        self.bar.objectName = "progress"
        self.doing = Widgets.label(wrap=False)
        self.cancel = self.button(
            "cancel", _("Cancel"), controller.cancel, tip=_("Finished lesions are kept.")
        )
        self.running = Widgets.row(self.doing, self.bar, self.cancel)
        self.add(
            Widgets.row(
                Widgets.label(_("Reader:"), wrap=False),
                self.reader,
                self.blind,
                self.annotate,
                self.tool.widget,
            ),
            self.running,
        )

    def refresh(self) -> None:
        super().refresh()
        controller = self.controller
        self.annotate.text = _("Update") if controller.hasReport else _("Annotate")
        self.reader.enabled = not controller.inWorklist
        self.reader.toolTip = controller.why.inWorklist()
        job = next((one for one in (controller.job, controller.sideJob) if one.running), controller.exportJob)
        self.running.visible = job.running
        self.cancel.visible = job is not controller.exportJob
        self.doing.text = job.title
        self.bar.setRange(0, job.total)
        self.bar.value = min(job.done, job.total)

    def _setReader(self, text: str) -> None:
        self.controller.reader = " ".join(text.split())
        qt.QSettings().setValue(READER_SETTING, self.controller.reader)

    def _whyNot(self) -> str:
        controller = self.controller
        if controller.job.running:
            return _("Annotating now.")
        upToDate = controller.isCurrent and not pendingCount(controller.report)
        return _("The report is up to date.") if upToDate else ""
