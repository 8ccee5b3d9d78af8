"""Undoing, signing, amending, opening and exporting."""

from functools import partial

from slicer.i18n import tr as _

from vst_annotator.errors import VSTError
from vst_annotator.reports.formats import FORMATS, READABLE, read_report
from vst_annotator.review.computing import Result
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.exporting import missing_results
from vst_annotator.review.progress import progress
from vst_annotator.review.signing import why_not_signable
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Exports import Exports
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import ReportNodes


class ReportBar(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.status = Widgets.label()
        self.status.objectName = "status"
        self.exports = exports = Exports(controller, self.widget)
        undo = self.button(
            "undo",
            _("Undo"),
            self._undo,
            controller.why.noReport,
            self._whyNoUndo,
            controller.why.notInView,
            key="U",
        )
        self.sign = self.button(
            "sign",
            _("Sign…"),
            self._askToSign,
            controller.why.noDecision,
            self._whySuperseded,
            lambda: why_not_signable(controller.report),
        )
        tip = _("Make a new version. The signed one is kept.")
        self.amend = self.button(
            "amend", _("Amend"), self._amend, controller.why.noReport, self._whySuperseded, tip=tip
        )
        export, menu = self.menuButton("export", _("Export"))
        may = (exports.whyNoExport, controller.why.hidden)
        self.menuItem(menu, "copyText", _("Copy the text"), exports.copyText, *may)
        tip = _(
            "Add the report (SR) and its outlines (SEG) to the study. Slicer's DICOM module can send them."
        )
        whys = (*may, self._whyBusy, partial(exports.whyNotAs, ".dcm"))
        self.menuItem(
            menu, "exportToDatabase", _("To the DICOM database"), exports.toDatabase, *whys, tip=tip
        )
        tip = _("Add the report's pages to the study, for viewers that show little of an SR.")
        asPdf = partial(exports.toDatabase, ".pdf.dcm")
        self.menuItem(menu, "exportPdfToDatabase", _("As PDF to the DICOM database"), asPdf, *whys, tip=tip)
        menu.addSeparator()
        identify = menu.addAction(_("With the patient's name and true dates"))
        identify.objectName, identify.checkable = "exportIdentified", True
        identify.connect("toggled(bool)", exports.setIdentified)
        for suffix, entry in FORMATS.items():
            self.menuItem(
                menu,
                f"export{suffix}",
                f"{entry.title} ({suffix})…",
                partial(exports.export, suffix),
                *may,
                self._whyBusy,
                partial(exports.whyNotAs, suffix),
            )
        menu.addSeparator()
        tip = _("A label per lesion, without those that are no lesion.")
        self.menuItem(
            menu,
            "exportMask",
            _("Corrected mask…"),
            exports.exportMask,
            controller.why.stale,
            self._whyBusy,
            tip=tip,
        )
        tip = _("IBSI's features of each lesion, as a table in the scene.")
        ready = (controller.why.stale, self._whyBusy)
        self.menuItem(menu, "featureTable", _("Feature table"), exports.addFeatureTable, *ready, tip=tip)
        tip = _("Open a report from a file, on its image.")
        reopen = self.button("open", _("Open…"), self._open, controller.why.inWorklist, tip=tip)
        self.add(exports.failure, self.status, Widgets.row(undo, reopen, export, self.sign, self.amend))

    def refresh(self) -> None:
        super().refresh()
        self.exports.failure.visible = bool(self.exports.failure.text)
        report = self.controller.report if self.controller.hasReport else None
        signature = report and report.signature
        self.sign.visible, self.amend.visible, self.status.visible = (
            not signature,
            bool(signature),
            bool(report),
        )
        if report:
            text = (
                _("Version {version}, signed by {reader}.") if signature else _("Version {version}, draft.")
            )
            state = text.format(version=report.version, reader=signature and signature.reader)
            self.status.text = " ".join([state, _("For research only."), *report.notes])
            self.status.toolTip = Widgets.tip("\n".join([report.pack.summary, *report.pack.limits]))

    def _undo(self) -> None:
        controller, before = self.controller, self.controller.report
        if controller.session:
            controller.session.undo()
        if not controller.reading.case:
            if not controller.finding:  # The lesion that was added is gone again.
                controller.lesionId = None
            controller.update()
            return
        reopened = [each for each in controller.report.open_candidates if each not in before.open_candidates]
        if reopened:
            controller.selectCandidate(reopened[0].id)
            return
        # Show what was taken back, which after "Accept all" is the lesion before this one.
        changed = [
            new.id for old, new in zip(before.lesions, controller.report.lesions, strict=True) if old != new
        ]
        changed += [WHOLE_CASE] * (before.answers != controller.report.answers)
        if changed and changed[0] != controller.lesionId:
            controller.select(changed[0])

    def _askToSign(self) -> None:
        report = self.controller.report
        parts = [
            progress(report, key) for key in (*(finding.id for finding in report.kept_lesions), WHOLE_CASE)
        ]
        text = _("Sign as {reader}? Any later change makes a new version.").format(
            reader=self.controller.reader
        )
        if count := sum(part.total - part.decided for part in parts):
            text += " " + _("Open proposals, which will stay proposals: {count}.").format(count=count)
        if report.open_candidates:
            text += " " + _("Open candidates, which the report will mention: {count}.").format(
                count=len(report.open_candidates)
            )
        sign = partial(self.act, self._sign, self.controller.why.noDecision, self._whyBusy)
        self.controller.notice.ask(text, {_("Sign"): sign, _("Not yet"): lambda: None})

    @property
    def signing(self) -> bool:
        """The panel is locked meanwhile, so that what is signed is what the reader confirmed."""
        return self.controller.exportJob.title == _("Signing")

    def _sign(self) -> None:
        """A signed report holds its reviewed lesions' features, which may take seconds."""
        controller, reading = self.controller, self.controller.reading
        session, case = controller.session, reading.case

        def finish(features: list[Result]) -> None:
            if (
                controller.session is not session
                or not (session and session.isCurrent)
                or reading.case is not case
            ):
                raise VSTError(_("The case changed meanwhile, so the report was not signed."))
            reading.take(*features)
            reading.sign()

        controller.quietJob.cancel()
        work = partial(missing_results, reading.report, reading.case, reading.pack)
        controller.exportJob.run(_("Signing"), work, finish)

    def _amend(self) -> None:
        self.controller.reading.amend()
        self.controller.update()

    def _open(self) -> None:
        if path := Dialogs.openFile(self.widget, _("Report"), READABLE):
            self.controller.sideJob.run(
                _("Opening"), partial(read_report, path), self.controller.openFromFile
            )

    def _whyNoUndo(self) -> str:
        session = self.controller.session
        return "" if session and session.canUndo else _("There is nothing to undo.")

    def _whyBusy(self) -> str:
        return _("An export is still being written.") if self.controller.exportJob.running else ""

    def _whySuperseded(self) -> str:
        later = ReportNodes.laterState(Desktop.scene(), self.controller.report)
        text = _('"{name}" is a later state of this report. Open it in the Data module.')
        return text.format(name=later.GetName()) if later else ""
