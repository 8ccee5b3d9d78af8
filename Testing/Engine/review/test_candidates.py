"""Candidates for further lesions, in a report and in a reading."""

from dataclasses import replace

import pytest

from support.liver import Scene, liver_pack
from support.reads import A
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.errors import InputError
from vst_annotator.organs.liver import similar
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.report import Judgement
from vst_annotator.review.session import Reading

PACK = replace(liver_pack(), terms={name: liver_pack().terms[name] for name in ("lesion_load", "size")})
SCENE = Scene()
FIRST, SECOND = SCENE.ball(12, (0, 0, -20), hu=50), SCENE.ball(8, (0, 10, 25), hu=50)


def started(*masks):
    reading = Reading.start(SCENE.case(*masks), PACK, A)
    reading.finish()
    return reading


def updated(reading, *masks, pack=PACK):
    reading.update(SCENE.case(*masks), pack)
    reading.finish()
    return reading.report


def load(report):
    return report.kept_lesions[0].answers["lesion_load"].value


@pytest.fixture
def searches(monkeypatch):
    calls, search = [], similar.find_similar
    monkeypatch.setattr(similar, "find_similar", lambda case: calls.append(case) or search(case))
    return calls


def test_with_no_lesion_outlined_all_are_candidates_and_none_is_a_finding():
    report = annotate(SCENE.case(), PACK)
    assert report.searched
    assert not report.lesions
    small, large = sorted(report.open_candidates, key=lambda each: each.measurements.voxel_count)
    assert dice(large.outline.region(), Region.of(FIRST)) > 0.8
    assert small.measurements.long_axis_mm == pytest.approx(16, abs=2)
    assert started().report.candidates == report.candidates


def test_a_pack_that_names_no_search_and_a_case_with_no_organ_are_not_searched():
    without = replace(PACK, manifest=replace(PACK.manifest, lesion_search=""))
    for report in (annotate(SCENE.case(FIRST), without), annotate(SCENE.case(FIRST, liver=None), PACK)):
        assert (report.searched, report.candidates) == (False, ())


def test_one_search_serves_the_report_the_count_and_every_edit(searches):
    annotate(SCENE.case(FIRST), PACK)
    assert len(searches) == 1
    reading = started(FIRST)
    updated(reading, FIRST, SECOND)
    updated(reading, SECOND)
    reading.judge(reading.report.lesions[0].id, Judgement.NOT_A_LESION)
    reading.sign()
    assert len(searches) == 2


def test_a_candidate_is_open_until_it_is_outlined_and_again_once_that_is_erased():
    reading = started(FIRST)
    (candidate,) = reading.report.open_candidates
    assert load(reading.report) == ""
    report = updated(reading, FIRST, SECOND)
    assert (report.open_candidates, load(report)) == ((), "multiple")
    assert report.candidates[0].lesion_id == report.lesions[1].id
    report = updated(reading, FIRST)
    assert (report.open_candidates, load(report)) == ((candidate,), "")


def test_a_dismissal_makes_the_lesion_solitary_and_can_be_undone():
    reading = started(FIRST)
    before, (candidate,) = reading.report, reading.report.open_candidates
    reading.dismiss_candidate(candidate.id)
    assert (reading.report.open_candidates, load(reading.report)) == ((), "solitary")
    assert reading.report.readers == (A,)
    assert reading.report.history
    with pytest.raises(InputError, match="no open candidate"):
        reading.dismiss_candidate(candidate.id)
    reading.undo()
    assert reading.report == before


def test_a_dismissed_candidate_does_not_come_back_with_another_search(searches):
    reading = started(FIRST)
    reading.dismiss_candidate(reading.report.open_candidates[0].id)
    report = updated(reading, FIRST, pack=replace(PACK, manifest=replace(PACK.manifest, version="9")))
    assert len(searches) == 2
    assert (len(report.candidates), report.open_candidates, load(report)) == (1, (), "solitary")


def test_an_outline_that_is_no_lesion_is_no_candidate_either():
    reading = started(FIRST, SECOND)
    reading.judge(reading.report.lesions[1].id, Judgement.NOT_A_LESION)
    assert (reading.report.candidates, load(reading.report)) == ((), "solitary")


def test_a_report_that_is_saved_or_signed_before_the_search_still_holds_it(tmp_path):
    for finish in (Reading.sign, lambda reading: reading.save(tmp_path / "report.txt")):
        reading = Reading.start(SCENE.case(), PACK, A)
        finish(reading)
        assert len(reading.report.open_candidates) == 2


@pytest.mark.parametrize("suffix", [".json", ".ttl"])
def test_candidates_and_dismissals_are_stored(suffix, tmp_path):
    reading = started()
    reading.dismiss_candidate(reading.report.open_candidates[0].id)
    reading.sign()
    reading.save(tmp_path / f"report{suffix}")
    assert read_report(tmp_path / f"report{suffix}").candidates == reading.report.candidates
