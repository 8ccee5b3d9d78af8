"""Making the module known to Sample Data, the DICOM browser, the Data module and Segment Editor."""

from collections.abc import Callable
from pathlib import Path

import SampleData
import slicer


def addSampleData(name: str, thumbnail: str, load: Callable[[], object]) -> None:
    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="VSTAnnotator",
        sampleName=name,
        uris=[],
        fileNames=[],
        nodeNames=[],
        customDownloader=lambda source: load(),
        thumbnailFileName=thumbnail,
    )
    # Sample Data lists its sources once, when it is first shown. That may have been before we were loaded.
    if shown := getattr(slicer.modules, "SampleDataWidget", None):
        shown.setCategoriesFromSampleDataSources(
            shown.categoryLayout, slicer.modules.sampleDataSources, shown.logic
        )


def addPlugins() -> None:
    from VSTAnnotatorLib.Desktop.DicomPlugin import ReportPlugin
    from VSTAnnotatorLib.Desktop.VSTLesionEffect import newEffect

    slicer.modules.dicomPlugins["VSTAnnotatorPlugin"] = ReportPlugin
    plugin = slicer.qSlicerSubjectHierarchyScriptedPlugin(None)
    plugin.setPythonSource(str(Path(__file__).with_name("VSTAnnotatorSubjectHierarchyPlugin.py")))
    newEffect().self().register()
