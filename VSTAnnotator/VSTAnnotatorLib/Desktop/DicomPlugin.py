"""Lets Slicer's DICOM browser load our SR as the report that it is, on the images that it describes."""

from collections.abc import Sequence
from pathlib import Path

import pydicom
import slicer
from DICOMLib import DICOMLoadable, DICOMPlugin, DICOMUtils
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop, ReportFiles

CONFIDENCE = 1.0  # Slicer's own plugin for such an SR, which shows a table of numbers, gives 0.95.


class ReportPlugin(DICOMPlugin):
    def __init__(self) -> None:
        super().__init__()
        self.loadType = _("VST Annotator report")

    def examineForImport(self, fileLists: Sequence[Sequence[str]]) -> list[DICOMLoadable]:
        database = slicer.dicomDatabase
        loadables = []
        for files in fileLists:
            if files and database.fileValue(files[0], self.tags["modality"]) == "SR":
                for file in filter(ReportFiles.isStructuredReport, map(Path, files)):
                    loadable = DICOMLoadable()
                    loadable.files, loadable.selected, loadable.confidence = [str(file)], True, CONFIDENCE
                    loadable.name = database.fileValue(str(file), self.tags["seriesDescription"])
                    loadable.tooltip = _("The report with its terms and outlines, on its images")
                    loadables.append(loadable)
        return loadables

    def load(self, loadable: DICOMLoadable) -> slicer.vtkMRMLTextNode:
        path = Path(loadable.files[0])
        _loadImages(path)
        return ReportFiles.load(path)


def _loadImages(report: Path) -> None:
    """Those that the report refers to, unless they are in the scene already or missing from the database."""
    header = pydicom.dcmread(report, specific_tags=["CurrentRequestedProcedureEvidenceSequence"])
    images = {
        instance.ReferencedSOPInstanceUID
        for study in header.CurrentRequestedProcedureEvidenceSequence
        for series in study.ReferencedSeriesSequence
        for instance in series.ReferencedSOPSequence
        if instance.ReferencedSOPClassUID != pydicom.uid.SegmentationStorage
    }
    volumes = (node for node in Desktop.scene().GetNodes() if node.IsA("vtkMRMLVolumeNode"))
    if any(images == set(Desktop.instanceUids(volume)) for volume in volumes):
        return
    files = [slicer.dicomDatabase.fileForInstance(uid) for uid in sorted(images)]
    if all(files):
        loadables = DICOMUtils.getLoadablesFromFileLists([files], ["DICOMScalarVolumePlugin"])[0]
        for plugin, offered in loadables.items():
            plugin.load(offered[0])  # The first is the one that holds all the files.
