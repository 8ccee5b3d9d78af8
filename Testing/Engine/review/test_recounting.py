from dataclasses import replace

import pytest

from support.liver import Scene, liver_pack
from support.reads import LEFT, RIGHT, A, ball, outlined
from vst_annotator.errors import InputError
from vst_annotator.reports.report import Judgement, Status
from vst_annotator.review.session import Reading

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
    assert reading.report.lesions[0].answers["lesion_count"].status is Status.PROPOSED
    assert [former.decision.values for former in reading.report.former_decisions] == [("2",)]
    reading.update(outlined(RIGHT, THIRD), reading.pack)
    assert counts(reading) == ["2"] * 2


def test_a_new_count_is_accepted_once_for_all_lesions_that_were_read():
    reading = started(outlined(LEFT, RIGHT))
    first, unread = (finding.id for finding in reading.report.lesions)
    reading.accept_all(first)
    reading.update(outlined(LEFT, RIGHT, THIRD), reading.pack)
    reading.finish()
    reading.accept_all(next(each.id for each in reading.report.lesions if each.id not in (first, unread)))
    statuses = {each.id: each.answers["lesion_count"].standing for each in reading.report.lesions}
    assert (counts(reading), statuses[first], statuses[unread]) == (["3"] * 3, "accepted in bulk", "proposed")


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


def test_a_report_that_is_read_without_its_image_keeps_no_count_of_a_dismissed_lesion():
    scene = Scene()
    case = scene.case(*(scene.ball((9, 9, 9), (0, 0, x_mm), hu=50) for x_mm in (-20, 20)))
    reading = Reading(started(case).report, A)
    kept, dismissed = (finding.id for finding in reading.report.lesions)
    reading.accept_all(kept)
    reading.judge(kept, Judgement.GOOD)
    assert counts(reading) == ["2", "2"]
    assert reading.report.answers["tumour_burden"].values
    reading.judge(dismissed, Judgement.NOT_A_LESION)
    assert counts(reading) == [""]
    assert not reading.report.answers["tumour_burden"].values
    reading.undo()
    assert reading.report.lesions[0].answers["lesion_count"].status is Status.ACCEPTED


def test_an_unknown_verdict_is_refused():
    reading = started(outlined(LEFT, RIGHT))
    with pytest.raises(InputError, match="Choose from: good"):
        reading.judge(reading.report.lesions[0].id, "fine")
