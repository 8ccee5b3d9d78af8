"""The module as Slicer loads it. It imports the engine only when needed, as packages may still be missing."""

from __future__ import annotations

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

if TYPE_CHECKING:
    from vst_annotator.reports.report import Report
    from VSTAnnotatorLib.Panel.Panel import Panel
    from VSTAnnotatorLib.Scene.Inputs import Inputs


class VSTAnnotator(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        from VSTAnnotatorLib import Desktop

        super().__init__(parent)
        parent.title = _("VST Annotator")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["Markups", "SampleData", "Segmentations", "SegmentEditor", "Texts"]
        parent.contributors = ["The VSTAnnotator project"]
        parent.helpText = _(
            "Choose an image and its segmentation, and click Annotate. Each lesion gets proposed terms, each "
            "with its evidence. Accept or change them, sign, and export. To try it, load the liver phantom "
            "in Sample Data."
        )
        parent.acknowledgementText = _("For research only. This is not a medical device.")
        thumbnail = self.resourcePath("Icons/VSTAnnotator.png")
        Desktop.afterStartup(lambda: Desktop.addSampleData(_("Liver phantom"), thumbnail, _loadSample))


def _loadSample() -> None:
    from VSTAnnotatorLib import Desktop, Installation

    with Desktop.errorsShown(_("The phantom could not be drawn.")):
        Installation.ensure()
        Desktop.showVolume(VSTAnnotatorLogic().loadDemo(Desktop.scene()).volume)


class VSTAnnotatorWidget(ScriptedLoadableModuleWidget):
    def __init__(self, parent: Any = None) -> None:
        self.panel: Panel | None = None
        super().__init__(parent)

    def setup(self) -> None:
        from VSTAnnotatorLib import Installation
        from VSTAnnotatorLib.FirstRun import FirstRun

        super().setup()
        self.logic = VSTAnnotatorLogic()
        if Installation.shadowing() or Installation.missing():
            self.firstRun = FirstRun(self._showPanel)
            self.layout.addWidget(self.firstRun.widget)
        else:
            self._showPanel()

    def enter(self) -> None:
        if self.panel:
            self.panel.enter()

    def exit(self) -> None:
        if self.panel:
            self.panel.exit()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.cleanup()

    def _showPanel(self) -> None:
        from VSTAnnotatorLib.Panel.Panel import Panel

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
        """
        from VSTAnnotatorLib.Scene import Session

        return Session.annotate(volume, segmentation, **options)

    def report(
        self, volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode | None = None
    ) -> Report | None:
        """The latest report that the scene holds of these nodes."""
        from VSTAnnotatorLib.Scene import Inputs

        node = Inputs.latestReportNode(volume, segmentation)
        return node and Inputs.reportOf(node)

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
