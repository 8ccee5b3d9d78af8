"""The module as Slicer loads it. It imports the engine only when needed, as packages may still be missing."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from VSTAnnotatorLib import ReportFiles

if TYPE_CHECKING:
    from vst_annotator.reports.report import Report
    from VSTAnnotatorLib.FirstRun import FirstRun
    from VSTAnnotatorLib.Panel.Panel import Panel
    from VSTAnnotatorLib.Scene.Inputs import Inputs


class VSTAnnotator(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("VST Annotator")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["DICOM", "Markups", "Models", "SampleData", "SegmentEditor", "Texts"]
        parent.contributors = ["The VSTAnnotator project"]
        parent.helpText = _(
            "Choose an image and its segmentation, and click Annotate. Each lesion gets proposed terms, each "
            "with its evidence. Accept or change them, sign, and export. To try it, load the liver phantom "
            "in Sample Data."
        )
        parent.acknowledgementText = _("For research only. This is not a medical device.")

    def setup(self) -> None:
        """Slicer calls this once the modules above are loaded, at start-up or later."""
        from VSTAnnotatorLib.Desktop import Registration

        Registration.addSampleData(
            _("Liver phantom"), self.resourcePath("Icons/VSTAnnotator.png"), _loadSample
        )
        Registration.addPlugins()


class VSTAnnotatorFileReader(ReportFiles.Reader):
    """Slicer finds it by this name."""


def _loadSample() -> None:
    from VSTAnnotatorLib import Desktop, Installation

    with Desktop.errorsShown(_("The phantom could not be drawn.")):
        Installation.ensure()
        Desktop.showVolume(VSTAnnotatorLogic().loadDemo(Desktop.scene()).volume)


class VSTAnnotatorWidget(ScriptedLoadableModuleWidget):
    """A script that asks for the logic builds this too. So the panel is built only when a user enters."""

    def __init__(self, parent: Any = None) -> None:
        self.panel: Panel | None = None
        self.firstRun: FirstRun | None = None
        super().__init__(parent)

    def setup(self) -> None:
        super().setup()
        self.logic = VSTAnnotatorLogic()
        if self.parent.isEntered:  # After Reload.
            self.enter()

    def enter(self) -> None:
        from VSTAnnotatorLib import Installation
        from VSTAnnotatorLib.FirstRun import FirstRun

        if self.panel:
            self.panel.enter()
        elif not (Installation.shadowing() or Installation.missing()):
            self._showPanel()
        elif not self.firstRun:
            self.firstRun = FirstRun(self._showPanel)
            self.layout.addWidget(self.firstRun.widget)

    def exit(self) -> None:
        if self.panel:
            self.panel.exit()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.cleanup()

    def onReload(self) -> None:
        """Slicer itself would read only this file again."""
        self.cleanup()
        self.panel = None
        for name in list(sys.modules):
            if name.partition(".")[0] in ("VSTAnnotatorLib", "vst_annotator"):
                del sys.modules[name]
        super().onReload()

    def _showPanel(self) -> None:
        from VSTAnnotatorLib.Panel.Panel import Panel

        if self.firstRun:
            self.firstRun.widget.hide()
        self.panel = Panel()
        self.layout.addWidget(self.panel.widget)
        self.panel.enter()


class VSTAnnotatorLogic(ScriptedLoadableModuleLogic):
    """For scripts. It takes the scene from the nodes that it is given."""

    def annotate(
        self,
        volume: slicer.vtkMRMLVolumeNode,
        segmentation: slicer.vtkMRMLSegmentationNode | None = None,
        **options: Any,
    ) -> Report:
        """Annotate each lesion and store the report in the scene, or update the one that is there.

        The options are `pack`, `phase`, `otherPhases`, `split` and `caseId`, as in `Scene.Inputs.Inputs`.
        With `new=True`, a report that is there is left as it is, and another is started.
        """
        from VSTAnnotatorLib.Scene import Session

        return Session.annotate(volume, segmentation, **options)

    def report(
        self, volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode | None = None
    ) -> Report | None:
        """The latest report that the scene holds of these nodes."""
        from VSTAnnotatorLib.Scene import ReportNodes

        node = ReportNodes.latestReportNode(volume, segmentation)
        return node and ReportNodes.reportOf(node)

    def featureTable(
        self,
        volume: slicer.vtkMRMLVolumeNode,
        segmentation: slicer.vtkMRMLSegmentationNode,
        families: str = "ibsi",
        split: bool = True,
        **settings: Any,
    ) -> slicer.vtkMRMLTableNode:
        """Add a table with a row for each lesion. `settings` are those of `vst_annotator.FeatureSettings`."""
        from VSTAnnotatorLib.Scene import FeatureTable

        return FeatureTable.measure(volume, segmentation, families, split, **settings)

    def setRole(self, segmentation: slicer.vtkMRMLSegmentationNode, segmentId: str, role: str) -> None:
        from vst_annotator.case.role_options import parse_role
        from VSTAnnotatorLib.Scene import Segments

        Segments.setRole(segmentation, segmentId, parse_role(role))

    def loadDemo(self, scene: slicer.vtkMRMLScene) -> Inputs:
        """Draw the liver phantom and its outlines into the scene."""
        from vst_annotator.organs.liver.simulation.phantom import demo_case
        from VSTAnnotatorLib.Scene import Drawing

        case = demo_case()
        return Drawing.addCase(scene, case, "Liver phantom", case.lesions)


class VSTAnnotatorTest(ScriptedLoadableModuleTest):
    """The self-test. It downloads nothing, and leaves the user's own nodes alone."""

    def runTest(self) -> None:
        self.test_thePhantomGivesTheSameTermsThroughTheSceneAsDirectly()

    def test_thePhantomGivesTheSameTermsThroughTheSceneAsDirectly(self) -> None:
        from VSTAnnotatorLib import Desktop, Installation

        Installation.ensure()
        import vst_annotator
        from vst_annotator.organs.liver.simulation.phantom import demo_case

        self.delayDisplay("Annotating the phantom")
        logic = VSTAnnotatorLogic()
        demo = logic.loadDemo(Desktop.scene())
        report = logic.annotate(demo.volume, demo.segmentation, phase=demo.phase)
        expected = vst_annotator.annotate(demo_case(), vst_annotator.load_pack("liver-ct"))
        for ours, theirs in zip(report.lesions, expected.lesions, strict=True):
            assert ours.answers == theirs.answers, f"{ours.name} differs."
        assert report.answers == expected.answers
        assert report.lesions[0].answers["density"].value == "hypodense"
        assert logic.report(demo.volume, demo.segmentation) == report
        self.delayDisplay("Test passed")
