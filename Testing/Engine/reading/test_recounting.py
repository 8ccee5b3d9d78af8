from dataclasses import replace

import pytest

from support.liver import Scene, liver_pack
from support.reads import LEFT, RIGHT, A, ball, outlined
from vst_annotator.reading.progress import is_pending
from vst_annotator.reading.session import Reading
from vst_annotator.reports.report import Judgement, Status

THIRD = ball(40, 4, 20)


def started(case):
    terms = {name: liver_pack().terms[name] for name in ("lesion_load", "lesion_count", "tumour_burden")}
    reading = Reading.start(case, replace(liver_pack(), terms=terms), A)
    reading.finish()
    return reading


def counts(reading):
    return [finding.answers["lesion_count"].value for finding in reading.report.kept_lesions]


def test_lesions_that_were_not_edited_count_one_that_was_added_or_erased():
    reading = started(outlined(LEFT, RIGHT))
    reading.accept(reading.report.lesions[0].id, "lesion_count")
    reading.update(outlined(LEFT, RIGHT, THIRD), reading.pack)
    reading.finish()
    assert [each.answers["lesion_count"].proposal.value for each in reading.report.lesions] == ["3"] * 3
    assert reading.report.lesions[0].answers["lesion_count"].status is Status.OUT_OF_DATE
    reading.update(outlined(RIGHT, THIRD), reading.pack)
    assert counts(reading) == ["2"] * 2


def test_an_outline_that_is_no_lesion_is_neither_counted_nor_tumour():
    scene = Scene()
    masks = [scene.ball(radius, (0, 0, x), hu=40) for radius, x in ((14, 0), (7, -30), (6, 30))]
    reading = started(scene.case(*masks))
    before = reading.report
    reading.judge(before.lesions[0].id, Judgement.NOT_A_LESION)
    assert counts(reading) == ["2"] * 2
    burden = 100 * (masks[1] | masks[2]).sum() / scene.liver.sum()
    assert reading.report.answers["tumour_burden"].value == f"{burden:.1f}"
    reading.undo()
    assert reading.report == before


def lone_after_a_verdict(defer):
    scene = Scene()
    done = started(scene.case(*(scene.ball(radius, (0, 0, x), hu=40) for radius, x in ((14, 0), (7, -30)))))
    reading = Reading(done.report, A, defer=defer)
    reading.update(done.case, done.pack)
    reading.judge(done.report.lesions[1].id, Judgement.NOT_A_LESION)
    return reading


def test_the_search_for_a_lone_lesion_s_like_can_be_left_to_the_background():
    at_once, deferred = lone_after_a_verdict(False), lone_after_a_verdict(True)
    assert deferred.report.lesions[0].answers["lesion_count"].status is Status.OUT_OF_DATE
    deferred.finish()
    assert deferred.report.lesions[0].answers == at_once.report.lesions[0].answers
    assert "One lesion is outlined" in str(at_once.report.lesions[0].answers["lesion_count"])


@pytest.mark.parametrize("undo", [True, False])
def test_a_verdict_that_is_taken_back_before_the_search_ends_leaves_nothing_waiting(undo):
    reading = lone_after_a_verdict(True)
    late = reading.recount.search()
    reading.undo() if undo else reading.judge(reading.report.lesions[1].id, Judgement.GOOD)
    for result in late:
        reading.take(result)
    assert counts(reading) == ["2"] * 2
    assert not any(is_pending(finding.answers) for finding in reading.report.lesions)
