"""Reviewing and changing outlines."""

from dataclasses import replace

import numpy as np
import pytest

from support.desktop.cases import LARGE, MISSED, SHAPE, SMALL, SPACING, TOUCHING, liver_case
from vst_annotator import annotate
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.reports.report import Judgement, Status
from VSTAnnotatorLib.Scene import Drawing, Segments


@pytest.fixture
def inputs(reader):
    inputs = reader.annotate(liver_case())
    reader.open_tab("Outline")
    return inputs


def ras(*offset_mm):
    """The point that lies (slice, row, column) mm from the middle of the image."""
    superior, posterior, left = (np.array(SHAPE) - 1) / 2 * SPACING + offset_mm
    return [-left, -posterior, superior]


def overlaps(reader, mask):
    return max(dice(finding.outline.region(), Region.of(mask)) for finding in reader.report.lesions)


def draw(reader, action, *points):
    reader.click(action)
    scene = reader.scene.mrml
    assert scene.GetNodeByID("vtkMRMLInteractionNodeSingleton").GetInteractionModeAsString() == "Place"
    node = scene.GetNodeByID(scene.GetNodeByID("vtkMRMLSelectionNodeSingleton").GetActivePlaceNodeID())
    for point in points:
        node.AddControlPointWorld(point)
    return node


def use(reader, *names):
    for name in names:
        reader.wait()
        reader.click(name)
    reader.wait()


def test_a_speck_is_flagged_dismissed_and_left_out_of_the_corrected_mask(reader, tmp_path):
    speck = np.zeros(SHAPE, bool)
    speck[12, 30, 60] = True
    reader.annotate(liver_case(lesions=(LARGE, speck)))
    assert "speck" in reader.rows("lesions")[1][3]
    reader.press("ND")
    assert reader.report.lesions[1].verdict.judgement is Judgement.NOT_A_LESION
    reader.with_file(tmp_path / "mask.nii.gz", lambda: reader.click("exportMask"))
    assert np.array_equal(read_image(tmp_path / "mask.nii.gz").voxels, LARGE)


def test_splitting_a_reviewed_lesion_asks_the_reader_and_can_be_undone(reader, inputs):
    reader.open_tab("Terms")
    reader.press("NAP")
    before = reader.report
    reader.open_tab("Outline")
    use(reader, "splitLesion")
    assert len(reader.report.lesions) == 3
    use(reader, "choice0")
    assert len(reader.report.lesions) == 4
    assert any(each.answers["density"].status is Status.OUT_OF_DATE for each in reader.report.lesions)
    use(reader, "undo")
    assert [(f.id, f.answers) for f in reader.report.lesions] == [(f.id, f.answers) for f in before.lesions]


def test_a_lesion_is_split_between_points(reader, inputs):
    draw(reader, "drawPoints", ras(0, -7, -32), ras(0, 7, -32))
    use(reader, "useMarkup")
    halves = [each for each in reader.report.lesions if each.outline.region().overlap(Region.of(LARGE))]
    assert sum(each.measurements.voxel_count for each in halves) == LARGE.sum()
    assert len(halves) == 2


def test_two_lesions_are_merged(reader, inputs):
    reader.select("lesions", "2", "3")
    use(reader, "merge")
    assert (len(reader.report.lesions), overlaps(reader, TOUCHING | SMALL)) == (2, 1)


def test_a_missed_lesion_is_offered_unasked_after_the_lesions_and_added_with_one_key(reader):
    inputs = reader.annotate(liver_case())
    before = Segments.modifiedTime(inputs.segmentation)
    assert [row[0] for row in reader.rows("lesions")] == ["1", "2", "3", "?", ""]
    reader.press("AAA")
    assert (reader["addCandidate"].visible, Segments.modifiedTime(inputs.segmentation)) == (True, before)
    reader.press("Y")
    reader.wait()
    assert (overlaps(reader, MISSED) > 0.7, reader.report.open_candidates) == (True, ())
    assert (reader.controller.finding.automatic, reader["acceptAll"].visible) == (True, True)
    reader.press("AA")
    assert "Everything is read" in reader.notice


def test_a_candidate_is_dismissed_with_one_key_leaves_nothing_behind_and_comes_back_on_undo(reader, inputs):
    reader.select("lesions", "?")
    assert reader.scene.mrml.GetFirstNodeByName("Suggested outline")
    reader.press("D")
    assert (len(reader.report.kept_lesions), reader.report.open_candidates) == (3, ())
    assert not reader.scene.mrml.GetFirstNodeByName("Suggested outline")
    reader.press("U")
    assert reader["dismissCandidate"].visible


def test_accepting_all_leaves_a_candidate_open_and_signing_says_so(reader, phantom):
    reader.press("AAAAA")
    assert (len(reader.report.lesions), "still open" in reader.notice) == (3, True)
    reader.click("sign")
    assert "Open candidates, which the report will mention: 1." in reader.notice


def test_a_box_becomes_the_first_lesion_of_an_image_without_a_segmentation(reader):
    reader.scene.mrml.RemoveNode(reader.scene.add_case(liver_case()).segmentation)
    reader.annotate()
    reader.open_tab("Outline")
    box = draw(reader, "drawBox")
    box.SetCenter(ras(-5, 16, 0))
    box.SetSize(26, 26, 26)
    use(reader, "useMarkup")
    assert overlaps(reader, MISSED) > 0.8
    assert reader.report.lesions[0].answers["density"].value == "hypodense"


def test_a_closed_curve_is_refined_into_a_lesion(reader, inputs):
    angles = np.linspace(0, 2 * np.pi, 6, endpoint=False)
    draw(reader, "drawCurve", *(ras(-3.75, 17 + 11 * np.sin(a), 11 * np.cos(a)) for a in angles))
    use(reader, "useMarkup", "acceptSuggestion")
    assert overlaps(reader, MISSED) > 0.75


def test_refining_changes_the_segment_only_when_asked_and_can_be_undone(reader):
    rough = np.roll(LARGE, 2, axis=2)
    inputs = reader.annotate(liver_case(lesions=[rough]))
    reader.open_tab("Outline")
    before = Segments.modifiedTime(inputs.segmentation)
    use(reader, "refine")
    assert Segments.modifiedTime(inputs.segmentation) == before
    use(reader, "acceptSuggestion")
    assert overlaps(reader, LARGE) > dice(Region.of(rough), Region.of(LARGE))
    use(reader, "undo")
    assert overlaps(reader, rough) == 1


def test_two_segmentations_are_compared_lesion_by_lesion(reader, inputs):
    other = liver_case(lesions=(np.roll(LARGE, 1, axis=2), TOUCHING, MISSED))
    node = Drawing.addSegmentation(
        inputs.volume, "other", Drawing.shapesOf(other, other.lesions), other.image.grid
    )
    reader.open_tab("Compare")
    reader["otherSegmentation"].setCurrentNode(node)
    use(reader, "compare")
    assert [row[1] for row in reader.rows("comparison")] == [
        "missed by the other",
        "extra in the other",
        "in both",
        "in both",
    ]
    assert [row[2] for row in reader.rows("comparison")[2:]] == ["0.92", "1.00"]


def test_merging_two_reviewed_lesions_asks_whose_decisions_stay(reader, inputs):
    reader.open_tab("Terms")
    reader.press("NAA")
    reader.open_tab("Outline")
    reader.select("lesions", "2", "3")
    use(reader, "merge")
    assert len(reader.report.lesions) == 3
    reader.answer("Those of lesion 2")
    reader.wait()
    assert reader.report.lesions[1].answers["density"].status is Status.OUT_OF_DATE
    assert (len(reader.report.lesions), len(reader.report.former_lesions)) == (2, 1)


def test_a_liver_that_is_found_is_drawn_as_automatic_and_stays_away_once_deleted(reader):
    case = replace(demo_case(), anatomy={}, role_inputs=None)
    inputs = reader.annotate(replace(case, lesions=case.lesions[:1]))
    segments = inputs.segmentation.GetSegmentation()
    liver = segments.GetSegmentIdBySegmentName("Liver (automatic)")
    assert (bool(liver), reader.report.automatic_organ, "automatically" in reader.notice) == (
        True,
        True,
        True,
    )
    direct = annotate(replace(case, lesions=case.lesions[:1]))
    assert reader.report.lesions[0].answers == direct.lesions[0].answers
    reader.press("A")
    assert reader.report.lesions[0].answers["segment"].value == "VIII"
    segments.RemoveSegment(liver)
    reader.wait()
    assert (segments.GetNumberOfSegments(), reader.report.automatic_organ) == (1, False)
    assert not reader.report.lesions[0].answers["segment"].proposal.values
