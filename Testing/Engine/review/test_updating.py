from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.phantoms import case_of
from support.reads import LEFT, RIGHT, SHAPE, A, ball, outlined, small_pack, started
from vst_annotator.case.case import Phase
from vst_annotator.errors import InputError
from vst_annotator.reports import json_format
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.report import Judgement, Status
from vst_annotator.review.decisions import WHOLE_CASE, answer_of, finding_of
from vst_annotator.review.progress import progress
from vst_annotator.review.session import Reading

GROWN = ball(-25, 11)
PARTS = LEFT.copy(), LEFT.copy()
PARTS[0][:, :, 28:], PARTS[1][:, :, :29] = False, False


def computed(reading):
    """Finish the work, and list what got new proposals."""
    results = list(reading.work())
    for result in results:
        reading.take(result)
    return [result.lesion_id for result in results if result.proposals]


def statuses(reading, term="density"):
    return [finding.answers[term].status for finding in reading.report.lesions]


def reviewed():
    reading, left, right = started()
    reading.accept(left, "density")
    reading.decide(right, "density", "isodense")
    return reading, left, right


def test_only_an_edited_lesion_is_computed_again_and_its_decisions_wait():
    reading, left, _ = reviewed()
    reading.update(outlined(GROWN, RIGHT), reading.pack)
    assert computed(reading) == [left, WHOLE_CASE]
    assert statuses(reading) == [Status.OUT_OF_DATE, Status.CHANGED]
    assert finding_of(reading.report, left).verdict.judgement is Judgement.EDITED
    assert float(answer_of(reading.report, left, "size").value) == pytest.approx(22, abs=1)
    with pytest.raises(InputError, match="out of date"):
        reading.sign()
    reading.accept(left, "density")
    assert statuses(reading) == [Status.ACCEPTED, Status.CHANGED]


def test_a_lesion_drawn_over_the_capsule_does_not_count_as_an_edit_of_the_liver():
    reading, left, _ = reviewed()
    bulging = LEFT.copy()
    bulging[15, :30, 24] = True
    reading.update(outlined(bulging, RIGHT), reading.pack)
    assert computed(reading) == [left, WHOLE_CASE]


def test_another_phase_renews_all_proposals_and_leaves_decisions_standing():
    reading, left, right = reviewed()
    reading.update(replace(outlined(LEFT, RIGHT), phase=Phase.PORTAL), reading.pack)
    assert computed(reading) == [left, right, WHOLE_CASE]
    assert statuses(reading) == [Status.ACCEPTED, Status.CHANGED]


def test_an_accepted_value_needs_confirming_when_its_proposal_changes():
    reading, _, _ = reviewed()
    manifest = reading.pack.manifest
    lenient = replace(manifest.predictors["density"], settings={"isodense_within_hu": 90})
    manifest = replace(manifest, version="2", predictors=manifest.predictors | {"density": lenient})
    reading.update(reading.case, replace(reading.pack, manifest=manifest))
    reading.finish()
    assert statuses(reading)[0] is Status.OUT_OF_DATE


def test_a_reopened_report_has_nothing_to_compute():
    reading, *_ = reviewed()
    reading.update(outlined(GROWN, RIGHT), reading.pack)
    reading.finish()
    reopened = Reading(json_format.decode(json_format.encode(reading.report)), A)
    reopened.update(outlined(GROWN, RIGHT), small_pack())
    assert (computed(reopened), reopened.report) == ([], reading.report)


def test_another_picture_of_the_same_size_is_refused_whatever_the_cases_are_called():
    first, second = (
        case_of(np.random.default_rng(n).integers(256, size=SHAPE, dtype=np.uint8), LEFT) for n in (0, 1)
    )
    reading = Reading.start(replace(first, id="case-1"), small_pack(), A)
    reading.update(replace(first, id="case-0123456789ab"), reading.pack)
    with pytest.raises(InputError, match="another image"):
        reading.update(second, reading.pack)


def test_another_scan_of_the_same_size_is_refused():
    reading, *_ = reviewed()
    other = outlined(LEFT, RIGHT)
    other.image.voxels[RIGHT] += 20
    with pytest.raises(InputError, match="another image"):
        reading.update(other, reading.pack)


def test_an_erased_lesion_keeps_its_decisions_and_gets_them_back(tmp_path):
    reading, left, right = reviewed()
    reading.update(outlined(LEFT), reading.pack)
    assert computed(reading) == [WHOLE_CASE]
    reading.save(tmp_path / "report.ttl")
    assert read_report(tmp_path / "report.ttl").former_lesions[0].answers["density"].value == "isodense"
    reading.update(outlined(LEFT, RIGHT), reading.pack)
    reading.finish()
    assert [finding.id for finding in reading.report.lesions] == [left, right]
    assert (statuses(reading), reading.report.former_lesions) == ([Status.ACCEPTED, Status.CHANGED], ())


def test_a_decision_that_another_pack_cannot_hold_stays_on_record():
    reading, left, right = reviewed()
    reading.update(reading.case, small_pack("density"))
    assert [old.lesion_id for old in reading.report.former_decisions] == [left, right]


@pytest.mark.parametrize(("choice", "with_decisions", "former"), [(0, 1, 0), (1, 2, 0), (2, 0, 1)])
def test_a_split_asks_the_reader(choice, with_decisions, former):
    reading, *_ = reviewed()
    case = outlined(*PARTS, RIGHT)
    (question,) = reading.questions(case)
    with pytest.raises(InputError, match="now in 2 parts"):
        reading.update(case, reading.pack)
    reading.update(case, reading.pack, {question.key: choice})
    reading.finish()
    assert statuses(reading).count(Status.OUT_OF_DATE) == with_decisions
    assert len(reading.report.former_lesions) == former
    assert len({finding.id for finding in reading.report.lesions}) == 3


def test_a_merge_asks_whose_decisions_stay():
    reading, left, right = reviewed()
    case = outlined(LEFT | RIGHT)
    (question,) = reading.questions(case)
    assert question.options[1].label == "Those of lesion 2"
    reading.update(case, reading.pack, {question.key: 1})
    assert answer_of(reading.report, right, "density").value == "isodense"
    assert [finding.id for finding in reading.report.former_lesions] == [left]


def test_a_cancelled_run_keeps_what_is_finished_and_resumes():
    reading = Reading.start(outlined(LEFT, RIGHT), small_pack(), A)
    left, right = (finding.id for finding in reading.report.lesions)
    reading.take(next(reading.work()))
    reading.accept(left, "density")
    assert progress(reading.report, right).pending
    with pytest.raises(InputError, match="not computed"):
        reading.sign()
    assert computed(reading) == [right, WHOLE_CASE]
    reading.undo()
    assert statuses(reading) == [Status.PROPOSED, Status.PROPOSED]


def test_a_result_that_an_edit_overtook_is_dropped():
    reading = Reading.start(outlined(LEFT), small_pack(), A)
    late = next(reading.work())
    reading.update(outlined(GROWN), reading.pack)
    reading.take(late)
    assert progress(reading.report, late.lesion_id).pending


LAYOUTS = [(LEFT, RIGHT), (GROWN, RIGHT), (RIGHT,), (*PARTS, RIGHT), (LEFT | RIGHT,), ()]


@given(st.lists(st.tuples(st.integers(0, len(LAYOUTS) - 1), st.integers(0, 2)), max_size=5))
def test_no_series_of_edits_loses_a_decision(edits):
    reading, *_ = reviewed()
    for layout, choice in edits:
        case = outlined(*LAYOUTS[layout])
        choices = {question.key: choice % len(question.options) for question in reading.questions(case)}
        reading.update(case, reading.pack, choices)
    report = json_format.decode(json_format.encode(reading.report))
    answers = [finding.answers["density"] for finding in (*report.lesions, *report.former_lesions)]
    assert {answer.value for answer in answers if answer.decision} == {"hypodense", "isodense"}


def test_a_report_opened_on_its_own_outlines_keeps_what_rested_on_the_organ():
    first, left, _ = reviewed()
    first.finish()
    reading = Reading(first.report, A)
    reading.update(replace(outlined(LEFT, RIGHT), anatomy={}), first.pack, lesions_only=True)
    assert (computed(reading), reading.report) == ([], first.report)
    reading.update(replace(outlined(GROWN, RIGHT), anatomy={}), first.pack, lesions_only=True)
    assert computed(reading) == [left, WHOLE_CASE]
    assert reading.report.mask_hashes == first.report.mask_hashes


def test_erasing_the_organ_is_otherwise_a_change_for_every_lesion():
    reading, left, right = reviewed()
    reading.update(replace(outlined(LEFT, RIGHT), anatomy={}), reading.pack)
    assert computed(reading) == [left, right, WHOLE_CASE]
    assert not reading.report.mask_hashes
