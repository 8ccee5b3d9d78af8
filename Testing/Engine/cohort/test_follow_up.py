from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from support.command import vst
from support.later_study import later_study, share_right
from support.phantoms import case_of
from support.reads import LEFT, RIGHT, SHAPE, A, ball, outlined, small_pack
from support.repeat_scans import FIVE_SCANS, labelled_reports, verdicts
from support.reports import decided, finding, report_of
from vst_annotator.cohort.follow_up import changes
from vst_annotator.cohort.follow_up.changes import with_pair
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.over_time.comparison import Course
from vst_annotator.review.session import Reading


def follow_up(*reports):
    return changes.follow_up(reports)


def changed_terms(earlier, later):
    result = follow_up(earlier, later)
    return result.changed_terms(*result.steps, *result.changes)


def reading_of(case, origin_mm=(0.0, 0.0, 0.0)):
    image = replace(case.image, grid=replace(case.image.grid, origin_mm=origin_mm))
    return Reading.start(replace(case, image=image), small_pack(), A)


def courses(earlier, later):
    result = follow_up(reading_of(earlier).report, reading_of(later, (80.0, -40.0, 300.0)).report)
    return [change.course for change in result.changes]


@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ((LEFT, RIGHT), ["stable", "stable"]),
        ((ball(-24, 12), ball(20, 4)), ["grown", "shrunk"]),
        ((LEFT, ball(40, 4, 20)), ["stable", "new", "gone"]),
        ((), ["gone", "gone"]),
        ((ball(-25, 10) | ball(20, 8) | ball(0, (5, 5, 25)),), ["merged"]),
    ],
)
def test_lesions_are_followed_wherever_the_table_stood(masks, expected):
    assert courses(outlined(LEFT, RIGHT), outlined(*masks)) == expected


def test_a_proposal_that_the_reader_has_overruled_is_no_change():
    earlier = report_of(finding(segment="VI", lobe="right"))
    later = report_of(decided(finding(segment="II", lobe="left"), "segment", "VI"), id="later")
    assert changed_terms(earlier, later) == ()


def test_a_sole_lesion_elsewhere_in_the_liver_is_not_the_earlier_one():
    assert courses(outlined(LEFT), outlined(ball(20, 9))) == [Course.NEW, Course.GONE]


def test_a_lesion_beyond_the_later_scan_is_not_called_gone():
    earlier = reading_of(case_of(np.zeros(SHAPE), LEFT, RIGHT)).report
    later = reading_of(case_of(np.zeros((30, 60, 50)), LEFT[:, :, :50])).report
    result = follow_up(earlier, later)
    assert [change.course for change in result.changes] == [Course.STABLE, Course.NOT_COVERED]
    assert result.steps[0].sums_mm[0] == result.steps[0].sums_mm[1]
    assert any("align them poorly" in note for note in result.notes)


def test_a_changed_term_says_who_said_what():
    earlier, later = reading_of(outlined(LEFT)), reading_of(outlined(LEFT))
    earlier.finish()
    later.decide(later.report.lesions[0].id, "density", "isodense")
    terms = changed_terms(earlier.report, later.report)
    assert list(map(str, terms)) == ["density: hypodense (proposed) to isodense (answered)"]


def test_another_patients_report_is_refused():
    report = reading_of(outlined(LEFT)).report
    with pytest.raises(InputError, match="different patients"):
        follow_up(replace(report, patient_key="P-1"), replace(report, patient_key="P-2"))


def test_a_reader_corrects_and_confirms_the_pairs():
    earlier, later = reading_of(outlined(LEFT)).report, reading_of(outlined(RIGHT))
    proposed = follow_up(earlier, later.report)
    pairs = with_pair(proposed.pairs, earlier.lesions[0].id, later.report.lesions[0].id)
    assert set(with_pair(pairs, earlier.lesions[0].id, None)) == set(proposed.pairs)
    later.confirm_pairs(earlier, pairs)
    confirmed = follow_up(earlier, later.report)
    assert (proposed.confirmed, confirmed.confirmed, confirmed.changes[0].course) == (False, True, "shrunk")
    later.update(outlined(RIGHT, ball(0, 4)), later.pack)
    assert not follow_up(earlier, later.report).confirmed


def test_the_command_writes_pairs_that_a_reader_can_confirm(tmp_path):
    paths = tmp_path / "earlier.json", tmp_path / "later.ttl"
    for path, masks in zip(paths, ((LEFT, RIGHT), (ball(-25, 13),)), strict=True):
        write_report(reading_of(outlined(*masks)).report, path)
    table = tmp_path / "pairs.csv"
    assert "1 grown, 1 gone. Sum of long axes: 3" in vst("follow-up", *paths, "-o", table).stdout
    assert "confirmed by Reader A" in vst("follow-up", *paths, "--pairs", table, "--confirm", A).stdout
    assert len(read_report(paths[1]).pairing.pairs) == 2
    table.write_text("".join(table.read_text().splitlines(True)[:-1]))
    assert "listed once" in vst("follow-up", *paths, "--pairs", table, ok=False).stderr
    table.write_text(table.read_text() + "L-typo,\n")
    assert "line 3: the earlier report" in vst("follow-up", *paths, "--pairs", table, ok=False).stderr


def test_seventy_real_lesions_are_paired_with_a_deformed_copy(data):
    folder = data / "liver-ct"
    case = read_case(
        folder / "lits_117_ct.nrrd", [folder / "lits_117_seg.nrrd"], roles=["liver=1", "lesion=2"]
    )
    later, truth, _ = later_study(case, seed=50)
    result = follow_up(*(Reading.start(each, small_pack()).report for each in (case, later)))
    assert share_right(result.pairs, case, truth)[0] >= 0.95


def test_a_size_that_a_reader_corrected_is_the_one_that_is_followed():
    measured, corrected = reading_of(outlined(LEFT)), reading_of(outlined(LEFT))
    corrected.finish()
    corrected.decide(corrected.report.lesions[0].id, "size", "45")
    (grown,) = follow_up(measured.report, corrected.report).changes
    (shrunk,) = follow_up(corrected.report, measured.report).changes
    assert (grown.course, grown.current_mm) == (Course.GROWN, 45)
    assert (shrunk.course, shrunk.earlier_mm) == (Course.SHRUNK, 45)


def test_five_real_scans_of_one_patient_keep_their_lesions_apart(data):
    reports = list(labelled_reports(data, FIVE_SCANS).values())
    result = follow_up(*reports)
    for step, two in zip(result.steps, pairwise(reports), strict=True):
        assert all(verdicts(step.current.pairs, *two))
    assert "seen again" in [change.course for change in result.steps[2].changes]


@pytest.mark.parametrize(("neighbour", "expected"), [(ball(-4, 5), ["merged"]), (False, ["stable", "gone"])])
def test_a_small_neighbour_has_merged_only_if_the_outline_shows_it(neighbour, expected):
    earlier = outlined(ball(-20, 10), ball(-1, 7))
    assert courses(earlier, outlined(ball(-19, 11) | neighbour)) == expected
