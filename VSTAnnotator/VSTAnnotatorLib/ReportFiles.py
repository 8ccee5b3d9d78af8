"""Report files that reach Slicer from outside the panel: dropped on it, added as data, or in its database.

Slicer asks about every file that it loads, so telling ours from others needs none of our packages.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pydicom
import slicer
import vtk
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop, Installation

# What each format holds near its start.
_NAMESPACE = [b"urn:vstannotator:"]
MARKS = {
    ".ttl": _NAMESPACE,
    ".rdf": _NAMESPACE,
    ".jsonld": _NAMESPACE,
    ".json": [b'"software"', b'"case_id"'],
}
START_BYTES = 65536
PRIVATE_CREATOR = 0x00990010  # Of the element in which an SR of ours carries the report.
CONFIDENCE = 0.9  # Slicer's readers give a known extension about 0.55.


def isReport(path: Path) -> bool:
    if not path.is_file():
        return False
    if marks := MARKS.get(path.suffix.lower()):
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        return all(mark in start for mark in marks)
    return path.suffix.lower() == ".dcm" and isStructuredReport(path)


def isStructuredReport(path: Path) -> bool:
    """An anonymiser may have removed the report. What is left is an ordinary SR, for Slicer's own plugin."""
    try:
        header = pydicom.dcmread(path, stop_before_pixels=True, specific_tags=[PRIVATE_CREATOR])
        return PRIVATE_CREATOR in header and header[PRIVATE_CREATOR].value == "VSTAnnotator"
    except Exception:  # noqa: BLE001  A damaged file raises errors of many kinds, and is none of ours.
        return False


def load(path: Path) -> slicer.vtkMRMLTextNode:
    """Add the report to the scene, on its image if that is there, and open it in the panel."""
    Installation.ensure()
    from vst_annotator.errors import VSTError
    from vst_annotator.reports.formats import read_report
    from VSTAnnotatorLib.Scene import Opening

    node = Opening.addReport(Desktop.scene(), read_report(path))
    with suppress(VSTError):  # The panel tries again, and says why it cannot.
        Opening.tie(node)

    def show() -> None:
        if node.GetScene() and (panel := Desktop.showPanel()):
            panel.openReport(node)

    Desktop.afterLoading(show)
    return node


class Reader:
    """What Slicer's Add Data dialog calls."""

    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        return _("VST Annotator report")

    def fileType(self) -> str:
        return "VSTAnnotatorReport"

    def extensions(self) -> list[str]:
        return [f"{self.description()} ({' '.join(f'*{suffix}' for suffix in (*MARKS, '.dcm'))})"]

    def canLoadFileConfidence(self, filePath: str) -> float:
        return CONFIDENCE if isReport(Path(filePath)) else 0.0

    def load(self, properties: dict[str, Any]) -> bool:
        from vst_annotator.errors import VSTError

        try:
            self.parent.loadedNodes = [load(Path(properties["fileName"])).GetID()]
        except (VSTError, Installation.InstallationError) as error:
            self.parent.userMessages().AddMessage(vtk.vtkCommand.ErrorEvent, str(error))
            return False
        return True
