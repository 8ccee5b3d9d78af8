"""The offer of TotalSegmentator. Its logic is a stand-in with the signature and habits of the real one."""

from dataclasses import replace

import numpy as np
import pytest

from support.desktop import application
from vst_annotator.case.geometry import Region
from vst_annotator.organs.liver.simulation.phantom import demo_case
from VSTAnnotatorLib.Scene import Drawing, Segments

DEMO = demo_case()
VEIN = Region.of(np.ones((3, 4, 4), bool), np.rint(DEMO.organ.centroid))
FOUND = {
    "total": {"liver": DEMO.organ, "portal_vein_and_splenic_vein": VEIN},
    "liver_vessels": {"liver_vessels": VEIN, "liver_tumor": VEIN},
}


class Logic:
    failure = None

    def setupPythonRequirements(self, upgrade=False):
        pass

    def process(
        self,
        inputVolume,
        outputSegmentation,
        quality=None,
        cpu=False,
        task=None,
        subset=None,
        interactive=False,
    ):
        if self.failure:
            raise self.failure
        segmentation = outputSegmentation.GetSegmentation()
        segmentation.RemoveAllSegments()
        for name, region in FOUND[task].items():
            segmentation.AddEmptySegment(name, "A standard name")
            labelmap = Drawing.labelmapOf(outputSegmentation, region, DEMO.image.grid)
            segmentation.GetSegment(name).AddRepresentation(Segments.LABELMAP, labelmap)
            segmentation.GetSegment(name).SetLabelValue(1)


@pytest.fixture
def logic(monkeypatch):
    monkeypatch.setitem(application.logics, "TotalSegmentator", Logic())
    return application.logics["TotalSegmentator"]


def run(reader, anatomy):
    inputs = reader.annotate(replace(DEMO, anatomy=anatomy, role_inputs=None, lesions=DEMO.lesions[:1]))
    reader.open_tab("Outline")
    reader.click("totalSegmentator")
    reader.answer("Run it")
    reader.wait()
    assert reader.scene.mrml.GetNumberOfNodesByClass("vtkMRMLSegmentationNode") == 1
    return [segment.name for segment in Segments.withRoles(inputs.segmentation) if segment.role != "lesion"]


def test_it_is_offered_only_where_it_is_installed(reader, phantom):
    reader.open_tab("Outline")
    assert not reader["totalSegmentator"].visible


def test_its_liver_replaces_ours_and_its_tumours_are_left_out(reader, logic):
    assert run(reader, {}) == [f"{name} (TotalSegmentator)" for name in ("Liver", "Portal vein", "Vessels")]
    assert (reader.report.automatic_organ, len(reader.report.lesions)) == (True, 1)
    assert reader.controller.case.organ.digest == DEMO.organ.digest


def test_the_user_s_own_liver_stays(reader, logic):
    assert run(reader, {"liver": DEMO.organ})[:2] == ["Liver", "Portal vein (TotalSegmentator)"]
    assert not reader.report.automatic_organ


def test_a_failure_is_told_and_changes_nothing(reader, logic):
    logic.failure = RuntimeError("Python was not found")
    assert run(reader, {"liver": DEMO.organ}) == ["Liver"]
    assert "Python was not found" in reader.notice
