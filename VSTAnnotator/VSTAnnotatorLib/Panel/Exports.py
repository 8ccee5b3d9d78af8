"""What the Export menu does. Files are written in the background."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from vst_annotator.errors import OutputError, VSTError
from vst_annotator.features.family import with_settings
from vst_annotator.features.table import Cell, feature_rows
from vst_annotator.io.volumes.writing import write_labelmap
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.formats import FORMATS
from vst_annotator.reports.study import identified
from vst_annotator.reports.text import dictate
from vst_annotator.review.case_list import file_stem
from vst_annotator.review.editing import corrected_labels
from vst_annotator.review.exporting import Export
from vst_annotator.review.session import Reading
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Wording import inPanelTerms
from VSTAnnotatorLib.Scene import FeatureTable


class Exports:
    def __init__(self, controller: Controller, parent: qt.QWidget) -> None:
        self.controller, self._parent = controller, parent
        self.identified = False  # Whether files and copied text name the patient. It is never remembered.
        self.failure = Widgets.label()
        self.failure.objectName = "exportFailure"
        self.failure.styleSheet = f"background: rgba{Widgets.RED}; border-radius: 3px; padding: 4px"

    def setIdentified(self, checked: bool) -> None:
        self.identified = checked

    def copyText(self) -> None:
        report, case = self.controller.report, self.controller.reading.case
        Desktop.copyText(dictate(identified(report, case) if self.identified else report))
        self.controller.notice.tell(_("The report's text is on the clipboard."))

    def export(self, suffix: str) -> None:
        reading = self.controller.reading
        if path := Dialogs.saveFile(
            self._parent, FORMATS[suffix].title, file_stem(reading.report.case_id), suffix
        ):
            self._write(
                _wrote(path), reading.saving(path, identified=self.identified), partial(self._saved, reading)
            )

    def toDatabase(self, suffix: str = ".dcm") -> None:
        reading, scratch = self.controller.reading, tempfile.TemporaryDirectory()

        def index(done: Export) -> None:
            with scratch as folder:
                if not Desktop.addToDicomDatabase(Path(folder).iterdir()):
                    raise OutputError(_("The DICOM database did not take the report. Export it as a file."))
            self._saved(reading, done)

        done = _("The report is in the DICOM database, in its study. The DICOM module can send it.")
        self._write(done, reading.saving(Path(scratch.name, f"report{suffix}")), index)

    def _saved(self, reading: Reading, done: Export) -> None:
        """A reading that was closed meanwhile must not write over the autosave of its successor."""
        if self.controller.hasReport and self.controller.reading is reading:
            reading.saved(done)

    def exportMask(self) -> None:
        report, image = self.controller.report, self.controller.case.image
        stem = f"{file_stem(report.case_id)}-lesions"
        if path := Dialogs.saveFile(
            self._parent, _("Corrected mask"), stem, ".nrrd", ".nii.gz", ".nii", ".mha"
        ):
            self._write(
                _wrote(path), lambda: write_labelmap(path, image, corrected_labels(report)), lambda done: None
            )

    def addFeatureTable(self) -> None:
        """Of the lesions that the report keeps, with the settings that its pack was trained with."""
        controller, case = self.controller, self.controller.case
        volume, kept = controller.inputs.volume, {finding.id for finding in controller.report.kept_lesions}
        case = replace(case, lesions=tuple(lesion for lesion in case.lesions if lesion.id in kept))
        families = with_settings(["ibsi"], FeatureTable.settingsOf(load_pack(controller.inputs.pack).folder))

        def add(rows: list[list[Cell]]) -> None:
            if not (volume.GetScene() and volume.GetScene().IsNodePresent(volume)):
                raise VSTError(_("The image was deleted meanwhile, so no feature table was added."))
            FeatureTable.addFeatureTable(volume, families, rows)

        done = _("The feature table is in the scene. The Tables module shows it.")
        self._write(done, partial(feature_rows, [case], families), add)

    def _write(self, message: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """The reader goes on meanwhile. So a failure stays in view, and an open question is not replaced."""

        def attempt(step: Callable[[], Any]) -> Any:
            try:
                return step()
            except VSTError as error:
                return error

        def finish(done: Any) -> None:
            failure = done if isinstance(done, VSTError) else attempt(partial(then, done))
            if failure:
                self.failure.text = inPanelTerms(failure)
            elif not self.controller.notice.asking:
                self.controller.notice.tell(message)

        self.failure.text = ""
        self.controller.exportJob.run(_("Exporting"), partial(attempt, work), finish)

    def whyNoExport(self) -> str:
        """A signed report describes the outlines as they were signed, whatever became of them."""
        signed = self.controller.hasReport and self.controller.report.signature
        return "" if signed else self.controller.why.stale()

    def whyNotAs(self, suffix: str) -> str:
        if suffix.endswith(".dcm") and not (
            self.controller.reading.case and self.controller.case.image.dicom_files
        ):
            return _("DICOM refers to its source images, so the volume must come from the DICOM database.")
        return ""


def _wrote(path: Path) -> str:
    return _("Wrote {path}.").format(path=path)
