"""A read, clicked through on a real scene."""

from dataclasses import replace

import numpy as np
import pytest
import qt
import slicer

from support.desktop.application import calls
from support.desktop.cases import liver_case
from support.scenes import erase
from vst_annotator import read_report, write_report
from vst_annotator.reports.report import Judgement, Status
from vst_annotator.review.progress import progress
from VSTAnnotatorLib.Scene import Axes, ReportNodes


@pytest.fixture
def inputs(reader):
    return reader.annotate(liver_case())


def go_to(reader, term):
    reader.select("terms", reader.report.terms[term].label)


def answer(reader, term, lesion=0):
    return reader.report.lesions[lesion].answers[term]


def test_a_whole_read_from_annotating_to_a_signed_export(reader, inputs, tmp_path):
    go_to(reader, "density")
    assert "HU darker than nearby liver" in reader["why"].text
    reader.press("2")
    reader.press("AA")
    first = reader.report.lesions[0]
    assert (first.answers["density"].status, first.answers["density"].value) == (Status.CHANGED, "isodense")

    slicer.util.selectModule("Data")
    erase(inputs.segmentation, first.segment_id, lambda k, j, i: i < 3)
    untouched = reader.report.lesions[1]
    slicer.util.selectModule("VSTAnnotator")
    reader.wait()
    assert reader.rows("lesions")[0][3:] == ["edited", "out of date"]
    assert reader.report.lesions[1].answers == untouched.answers
    assert "out of date" in reader["sign"].toolTip

    before = reader.report
    reader.scene.save_and_reopen(tmp_path / "scene.mrb")
    assert not reader.controller.hasReport
    reader.wait()
    assert (reader.notice, reader.report.lesions[0].answers) == ("", before.lesions[0].answers)

    reader.press("AAD")  # The last dismisses the search's candidate.
    reader.click("markNormal")
    reader.press("A")
    assert reader.notice.startswith("Everything is read")
    reader.click("sign")
    reader.answer("Sign")
    reader.wait()
    reader.with_file(tmp_path / "report", lambda: reader.click("export.ttl"))
    exported = read_report(tmp_path / "report.ttl")
    assert exported == reader.report
    assert (exported.signature.reader, exported.lesions[0].answers["density"].value) == (
        "Reader A",
        "isodense",
    )


def test_a_lesion_whose_proposals_are_right_takes_one_keystroke(reader, inputs):
    first, second, _ = reader.report.lesions
    reader.press("A")
    assert progress(reader.report, first.id).done
    assert reader.report.lesions[0].verdict.judgement is Judgement.GOOD
    assert reader.controller.lesionId == second.id
    reader.press("U")
    assert (reader.report.lesions[0].answers, reader.controller.lesionId) == (first.answers, first.id)


def test_choosing_a_lesion_centres_the_views_on_it_and_draws_its_axes(reader, inputs):
    view = reader.scene.mrml.GetSingletonNode("Red", "vtkMRMLSliceNode")
    reader.press("NNP")
    measured = reader.report.lesions[1].measurements
    centre = [view.GetSliceToRAS().GetElement(axis, 3) for axis in range(3)]
    assert np.multiply(centre, (-1, -1, 1)) == pytest.approx(measured.centroid_mm, abs=2)
    lines = [node for node in reader.scene.mrml.GetNodes() if node.GetAttribute(Axes.AXIS)]
    assert [line.GetLineLengthWorld() for line in lines] == pytest.approx(
        [measured.long_axis_mm, measured.short_axis_mm]
    )


def test_terms_are_decided_one_by_one_from_the_keyboard(reader, inputs):
    go_to(reader, "density")
    reader.press("YXKC")
    reader.enter("comment", "Any <b>noise</b> & 1 2 3")
    assert answer(reader, "density").status is Status.ACCEPTED
    decision = answer(reader, "composition").decision
    assert (decision.status, decision.comment, decision.reader) == (
        Status.CANNOT_ASSESS,
        "Any <b>noise</b> & 1 2 3",
        "Reader A",
    )


def test_letters_typed_into_a_field_decide_nothing(reader, inputs):
    reader["reader"].setFocus()
    reader.press("AY1")
    assert (reader["reader"].text, reader.report.readers) == ("Reader Aay1", ())


def test_the_list_shows_a_corrected_size_as_the_readers(reader, inputs):
    before = reader.rows("lesions")[0][1]
    go_to(reader, "size")
    reader.enter("valueNumber", "33")
    assert reader.rows("lesions")[0][1] == "33✎" + before[before.index(" ") :]
    assert "Measured by Reader A" in reader.items("lesions")[0].toolTip(1)


def test_a_number_and_several_values_can_be_entered(reader, inputs):
    go_to(reader, "size")
    reader.enter("valueNumber", "wide")
    assert "number" in reader.notice
    reader.enter("valueNumber", "33")
    assert answer(reader, "size").value == "33"
    term = next(
        term for term in reader.report.terms.values() if term.scale == "multiple" and term.scope == "lesion"
    )
    go_to(reader, term.name)
    proposed = set(answer(reader, term.name).values)
    reader.press("12")
    assert not answer(reader, term.name).decision
    reader.press("Y")
    assert set(answer(reader, term.name).values) == proposed ^ set(term.value_names[:2])


def test_terms_that_were_not_assessed_are_folded_away_with_their_reason(reader, inputs):
    tree = reader["terms"]
    folded = tree.topLevelItem(tree.topLevelItemCount - 1)
    missing = [
        name for name, each in reader.report.lesions[0].answers.items() if each.status is Status.NOT_ASSESSED
    ]
    assert (folded.text(0), folded.isExpanded()) == (f"Not assessed ({len(missing)})", False)
    go_to(reader, missing[0])
    assert answer(reader, missing[0]).proposal.reason in reader["why"].text


def test_a_model_that_learned_from_model_labels_says_so(reader, inputs):
    go_to(reader, "shape")
    assert "%" in reader["terms"].currentItem().text(2)
    assert "model-labelled lesions, not from radiologists" in reader["why"].text


def test_blind_mode_shows_no_proposal_until_the_reader_has_answered(reader, tmp_path):
    reader.click("blind")
    reader.annotate(liver_case())
    go_to(reader, "density")
    shown = [cell for row in reader.rows("terms") for cell in row[1:]]
    assert set(shown) == {"", "hidden"}
    assert "HU" not in reader["why"].text + reader["terms"].currentItem().toolTip(0) + reader["sentence"].text
    assert not any(reader[name].enabled for name in ("acceptAll", "accept", "copyText", "export.json"))
    reader.press("3K")
    assert answer(reader, "density").status is Status.ANSWERED
    assert "Proposed: hypodense" in reader["why"].text


def test_a_signed_report_is_kept_when_it_is_amended(reader, inputs):
    reader.click("sign")
    assert "will stay proposals" in reader.notice
    reader.answer("Sign")
    reader.wait()
    signed = reader.report
    reader.press("A")
    assert ("signed" in reader.notice, reader.report) == (True, signed)
    erase(inputs.segmentation, signed.lesions[0].segment_id, lambda k, j, i: i < 3)
    reader.wait()
    assert ("Amend" in reader.notice, reader.report) == (True, signed)
    reader.click("amend")
    reader.wait()
    stored = [ReportNodes.reportOf(node) for node in ReportNodes.reportNodes(slicer.mrmlScene)]
    assert stored == [signed, reader.report]
    assert reader.report.lesions[0].mask_hash != signed.lesions[0].mask_hash


def test_work_is_offered_back_after_a_crash_with_its_edited_outline(readers):
    reader = readers()
    inputs = reader.annotate(liver_case())
    erase(inputs.segmentation, reader.report.lesions[0].segment_id, lambda k, j, i: i < 3)
    reader.wait()
    reader.press("A")
    lost = reader.report

    reader = readers()
    reader.annotate(liver_case())
    reader.answer("Restore")
    reader.wait()
    reader.answer("report's outlines")
    reader.wait()
    assert [(f.id, f.answers) for f in reader.report.lesions] == [(f.id, f.answers) for f in lost.lesions]

    reader = readers("Reader B")
    reader.annotate(liver_case())
    assert (reader.notice, reader.report.readers) == ("", ())


def test_work_on_a_report_from_a_file_is_offered_back_when_that_file_is_opened_again(readers, tmp_path):
    def opened():
        reader = readers()
        reader.scene.add_case(liver_case())
        reader.wait()
        reader.with_file(tmp_path / "batch.json", lambda: reader.click("open"))
        reader.wait()
        return reader

    reader = readers()
    reader.annotate(liver_case())
    write_report(replace(reader.report, case_id="row 7"), tmp_path / "batch.json")
    reader = opened()
    reader.press("A")
    lost = reader.report.lesions[0].answers

    reader = opened()
    reader.answer("Restore")
    reader.wait()
    assert (reader.report.lesions[0].answers, bool(reader.report.readers)) == (lost, True)


def test_a_report_opens_from_a_file_on_its_own_image_only(readers, tmp_path):
    reader, path = readers(), tmp_path / "report.json"
    reader.annotate(liver_case())
    reader.press("A")
    reader.with_file(path, lambda: reader.click("export.json"))
    for seed, opens in ((1, False), (0, True)):
        reader = readers()
        reader.scene.add_case(liver_case(seed))
        reader.wait()
        reader.with_file(path, lambda: reader.click("open"))  # noqa: B023
        reader.wait()
        assert (reader.controller.hasReport, "another image" in reader.notice) == (opens, not opens)
    assert reader.rows("lesions")[0][4] == "✓ done"


def test_the_text_is_copied_and_dicom_says_beforehand_what_it_needs(reader, inputs):
    reader.click("copyText")
    assert "hypodense" in qt.QApplication.clipboard().text()
    assert "DICOM database" in reader["export.dcm"].toolTip


def test_segment_editor_opens_on_the_lesion_in_one_keystroke(reader, inputs):
    reader.press("NE")
    assert calls[-4:] == [
        ("selectModule", "SegmentEditor"),
        ("setSegmentationNode", inputs.segmentation),
        ("setSourceVolumeNode", inputs.volume),
        ("setCurrentSegmentID", reader.report.lesions[1].segment_id),
    ]


def test_our_axes_do_not_take_over_what_the_user_is_drawing(reader):
    own = reader.scene.mrml.AddNewNodeByClass("vtkMRMLMarkupsAngleNode")
    reader.annotate(liver_case())
    assert (
        reader.scene.mrml.GetNodeByID("vtkMRMLSelectionNodeSingleton").GetActivePlaceNodeID() == own.GetID()
    )
