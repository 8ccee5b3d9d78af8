"""An earlier study in the panel and in the views. Testing/Desktop runs this file in the application too."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from support.desktop.cases import LARGE, MISSED, SMALL, TOUCHING, ball, liver_case
from vst_annotator import write_report
from vst_annotator.reports.study import with_study_date
from vst_annotator.review.session import Reading
from VSTAnnotatorLib.Scene import Drawing, Geometry, Views

TABLE_MOVED_MM = (30.0, -20.0, 200.0)


def view(name):
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def centre(name):
    return Geometry.flipped([view(name).GetSliceToRAS().GetElement(row, 3) for row in range(3)])


def middle(finding):
    return np.mean(finding.measurements.long_axis, axis=0)


@pytest.fixture
def earlier(tmp_path):
    """The case, and its report in earlier.json. Lesion 2 has grown since, and lesion 3 is gone."""
    case = liver_case(1, (TOUCHING, ball(10, 0, 0, -32), MISSED))
    case = replace(case, image=replace(case.image, grid=replace(case.image.grid, origin_mm=TABLE_MOVED_MM)))
    report = with_study_date(Reading.start(case, "liver-ct").report, "2024-01-10")
    write_report(report, tmp_path / "earlier.json")
    return case, report


def compare(reader, tmp_path):
    case = liver_case(lesions=(LARGE, TOUCHING, SMALL))
    inputs = Drawing.addCase(slicer.mrmlScene, case, "Now", case.lesions)
    slicer.util.setSliceViewerLayers(background=inputs.volume, fit=True)
    reader.annotate()
    reader.open_tab("Compare")
    reader.choose("compareWith", "An earlier study")
    reader.with_file(tmp_path / "earlier.json", lambda: reader.click("openEarlier"))
    return inputs


def courses(reader):
    return {(row[0], row[1]): row[3].partition(",")[0] for row in reader.rows("pairs")}


def test_pairs_are_corrected_and_confirmed(reader, earlier, tmp_path):
    compare(reader, tmp_path)
    assert courses(reader) == {
        ("1", "2"): "stable",
        ("2", "1"): "grown",
        ("3", "–"): "gone",
        ("–", "3"): "new",
    }
    reader.select("pairs", "3")
    reader.select("lesions", "3")
    reader.click("pairWithLesion")
    assert reader.report.pairing is None
    reader.click("confirmPairs")
    assert len(reader.report.pairing.pairs) == 3
    assert "confirmed by Reader A" in reader["followUpSummary"].text
    reader.click("pairNew")
    assert courses(reader)["–", "3"] == "new"
    assert "not yet confirmed" in reader["followUpSummary"].text
    reader.click("withdrawPairs")
    assert (reader.report.pairing, reader.rows("pairs")) == (None, [])


def test_targets_and_marks_give_the_response_and_its_plot(reader, earlier, tmp_path):
    compare(reader, tmp_path)
    reader.click("confirmPairs")
    reader.choose("target1", "Lesion 1")
    assert "liver alone: progressive disease" in reader["responseSummary"].text
    reader.select("lesions", "3")
    reader.choose("recistMark", "Lesion in view: benign")
    assert "liver alone: stable disease" in reader["responseSummary"].text
    assert reader.report.targets.lesions == (earlier[1].lesions[0].id,)
    reader.click("showPlot")
    assert reader["responsePlot"].width > 500
    reader.choose("target1", "Target…")
    assert (reader.report.targets, reader["responseSummary"].text) == (None, "")


def test_a_study_that_turns_out_to_be_the_later_one_is_dropped(reader, earlier, tmp_path):
    compare(reader, tmp_path)
    reader["studyDate"].text = "2024-01-03"
    reader.key(reader["studyDate"], "Return")
    assert not reader.rows("pairs")
    assert "the later one, by 7 days" in reader["followUpSummary"].text


def test_the_earlier_study_lies_beside_the_current_one_on_the_same_lesion(reader, earlier, tmp_path):
    case, report = earlier
    before = Drawing.addCase(slicer.mrmlScene, case, "Before", case.lesions)
    now = compare(reader, tmp_path)
    assert [Views.layersOf(view(name)).GetBackgroundVolumeID() for name in ("Red", "Yellow")] == [
        now.volume.GetID(),
        before.volume.GetID(),
    ]
    assert before.volume.GetDisplayNode().GetWindow() == now.volume.GetDisplayNode().GetWindow()
    assert not now.segmentation.GetDisplayNode().IsDisplayableInView(view("Yellow").GetID())
    for number, partner in (("2", 0), ("1", 1)):
        reader.select("lesions", number)
        assert centre("Yellow") == pytest.approx(middle(report.lesions[partner]), abs=0.01)
    outline = slicer.mrmlScene.GetFirstNodeByName("Earlier lesion").GetDisplayNode()
    assert [outline.IsDisplayableInView(view(name).GetID()) for name in ("Red", "Yellow")] == [False, True]
    view("Red").SetSliceOffset(view("Red").GetSliceOffset() + 5)
    assert centre("Yellow")[2] == pytest.approx(middle(report.lesions[1])[2] + 5)

    reader.select("pairs", "3")  # It is gone, so the current view shows where it lay.
    assert centre("Yellow") == pytest.approx(middle(report.lesions[2]), abs=2)
    assert centre("Red") == pytest.approx(centre("Yellow") - TABLE_MOVED_MM, abs=2)
    assert reader["confirmPairs"].enabled

    reader.click("showEarlier")
    assert Views.layersOf(view("Yellow")).GetBackgroundVolumeID() == now.volume.GetID()
    assert now.segmentation.GetDisplayNode().IsDisplayableInView(view("Yellow").GetID())
    reader.click("showEarlier")
    reader.go_to("Data")
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    assert layout.GetViewArrangement() != layout.SlicerLayoutSideBySideView
    assert not Views.isAside(view("Yellow"))
    assert not slicer.mrmlScene.GetFirstNodeByName("Earlier lesion")
