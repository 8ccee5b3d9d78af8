"""The order of studies, what a report keeps of earlier ones, and the command on more than two."""

import csv
from dataclasses import replace
from itertools import permutations

import pytest

from support.command import vst
from support.studies import READER, by_letter, followed, study
from vst_annotator.cohort.follow_up.changes import follow_up, with_part
from vst_annotator.cohort.follow_up.table import read_pairs
from vst_annotator.errors import InputError
from vst_annotator.reports import json_format
from vst_annotator.reports.formats import READABLE, read_report, write_report
from vst_annotator.reports.over_time.comparison import comparison
from vst_annotator.reports.over_time.response import assessments
from vst_annotator.reports.report import Pair
from vst_annotator.reports.tracks import track_of
from vst_annotator.review.over_time import confirm_pairs, withdraw_comparison
from vst_annotator.review.signing import sign

STUDIES = study(0, a=40, c=20), study(60, a=20, c=10), study(150, a=30, c=10)


def tracks(report):
    return [track_of(report, lesion) for lesion in report.lesions]


def courses(result):
    return [[change.course for change in step.changes] for step in result.steps]


@pytest.mark.parametrize("given", list(permutations(STUDIES)))
def test_dates_decide_the_order(given):
    result = follow_up(given)
    assert courses(result) == [["shrunk", "shrunk"], ["grown", "stable"]]
    assert [step.days for step in result.steps] == [60, 90]


def test_without_dates_the_given_order_stands_until_a_reader_has_confirmed_one():
    small, large = study(None, a=20), study(None, a=40)
    result = follow_up([small, large])
    assert (courses(result), "in the order given" in result.notes[0]) == ([["grown"]], True)
    assert courses(follow_up(result.confirm(READER)[::-1])) == [["grown"]]
    with pytest.raises(InputError, match="the later one"):
        confirm_pairs(small, READER, result.confirm(READER)[1], by_letter(large, small))


def test_an_order_that_goes_against_the_known_dates_is_refused():
    undated = study(None, a=30, c=20)
    assert len(follow_up([STUDIES[0], undated, STUDIES[1]]).steps) == 2
    with pytest.raises(InputError, match="Give the reports in their order"):
        follow_up([STUDIES[1], undated, STUDIES[0]])
    with pytest.raises(InputError, match="the later one, by 60 days"):
        confirm_pairs(STUDIES[0], READER, STUDIES[1], by_letter(*STUDIES[:2]))


def test_another_patient_or_the_same_study_twice_is_refused():
    with pytest.raises(InputError, match="different patients"):
        follow_up([STUDIES[0], replace(STUDIES[1], patient_key=""), replace(STUDIES[2], patient_key="Q")])
    twice = [replace(one, study=replace(one.study, key="S-1")) for one in STUDIES[:2]]
    for reports in (twice, [STUDIES[0]] * 2):
        with pytest.raises(InputError, match="same study"):
            follow_up(reports)


@pytest.mark.parametrize(
    ("before_mm", "after_mm", "course"),
    [
        (30, 36, "grown"),
        (30, 35.9, "stable"),
        (30, 24, "shrunk"),
        (30, 24.1, "stable"),
        (5, 7, "grown"),
        (5, 6.9, "stable"),
    ],
)
def test_a_change_has_20_percent_and_2_mm(before_mm, after_mm, course):
    assert courses(follow_up([study(0, a=before_mm), study(9, a=after_mm)])) == [[course]]


def test_a_lesion_keeps_its_track_even_through_a_study_that_missed_it():
    first, _, last = follow_up([STUDIES[0], study(30, a=30), study(90, a=30, c=12, e=9)]).confirm(READER)
    assert [change.course for change in comparison(last).changes] == ["stable", "seen again", "new"]
    assert tracks(last) == [*tracks(first), f"{last.id}:e"]


def test_the_largest_lesion_carries_the_track_through_a_merge_and_a_split():
    merged = confirm_pairs(study(30, b=50), READER, STUDIES[0], [Pair(("c", "a"), ("b",))])
    pairs = with_part([Pair(("b",), ("d",)), Pair((), ("e",))], "b", "e")
    split = confirm_pairs(study(60, d=9, e=30), READER, merged, pairs)
    assert tracks(merged) == tracks(STUDIES[0])[:1]
    assert tracks(split) == [f"{split.id}:d", *tracks(merged)]


def test_signed_reports_stay_as_they_are_and_the_last_one_keeps_their_steps():
    signed = [sign(followed("a", STUDIES[0]), READER), sign(STUDIES[1], READER)]
    *unchanged, last = follow_up([*signed, STUDIES[2]]).confirm("Reader B")
    assert unchanged == signed
    for given in ([last], [signed[1], last], [*signed, last]):
        result = follow_up(given)
        assert (result.confirmed, result.assessments[-1].nadir_mm) == (True, 20)
    assert len(assessments(confirm_pairs(last, READER, signed[1], last.pairing.pairs))) == 3


def test_leaving_out_a_study_gives_no_response_and_cannot_be_confirmed():
    first, last = followed("a", STUDIES[0]), followed("a", *STUDIES)
    result = follow_up([first, last])
    assert (result.assessments, courses(result)) == ((), [["shrunk", "shrunk"]])
    with pytest.raises(InputError, match="comparison would be lost"):
        result.confirm(READER)


def test_a_comparison_lapses_when_a_lesion_is_added_and_the_readers_pairs_are_kept():
    crossed = [Pair(("a",), ("c",)), Pair(("c",), ("a",))]
    report = confirm_pairs(STUDIES[1], READER, STUDIES[0], crossed)
    report = replace(report, lesions=study(60, a=20, c=10, e=9).lesions)
    assert comparison(report) is None
    with pytest.raises(InputError, match="Confirm them again"):
        sign(report, READER)
    assert sign(withdraw_comparison(report), READER).signature
    assert follow_up([STUDIES[0], report]).pairs == (*crossed, Pair((), ("e",)))
    with pytest.raises(InputError, match="own comparison is out of date"):
        follow_up([report, STUDIES[2]]).confirm(READER)


def test_pairs_that_the_first_release_stored_are_taken_up():
    report = followed("a", *STUDIES[:2])
    old = replace(report, pairing=replace(report.pairing, earlier=()))
    result = follow_up([STUDIES[0], old])
    assert (comparison(old), result.confirmed) == (None, True)
    assert "Confirm again" in result.notes[-1]
    assert comparison(result.confirm(READER)[1]).of("a").earlier_mm == 40


@pytest.mark.parametrize("damage", [(b'"earlier":["a"]', b'"earlier":["z"]'), (b'_mm":40,', b'_mm":-4,')])
def test_a_damaged_timeline_is_refused(damage):
    content = json_format.encode(followed("a", *STUDIES))
    with pytest.raises(InputError, match="earlier stud"):
        json_format.decode(content.replace(*damage))


def test_the_command_takes_a_patient_from_proposed_pairs_to_a_stored_response(tmp_path):
    names = ["c.json", "a.json", "b.ttl"]
    for name, report in zip(sorted(names), STUDIES, strict=True):
        write_report(report, tmp_path / name)
    tried = vst("follow-up", *names, "--targets", "1,2", "-o", "pairs.csv", cwd=tmp_path).stdout
    assert "alone: progressive disease, if the pairs are right" in tried
    assert read_report(tmp_path / "c.json") == STUDIES[2]
    confirm = "--pairs", "pairs.csv", "--targets", "1,2", "--mark", "2=benign", "--confirm", READER
    vst("follow-up", *names, *confirm, cwd=tmp_path)
    (tmp_path / "a.json").unlink()
    vst("follow-up", "c.json", "--response", "response.csv", "--plot", "plot.png", cwd=tmp_path)
    with (tmp_path / "response.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["days"], row["sum_mm"], row["response"], row["status"]) for row in csv.DictReader(file)]
    assert rows == [
        ("0", "60.0", "baseline", "confirmed"),
        ("60", "30.0", "partial response", "confirmed"),
        ("150", "40.0", "progressive disease", "confirmed"),
    ]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert read_report(tmp_path / "c.json").marks["c"].mark == "benign"
    assert tracks(read_report(tmp_path / "b.ttl")) == tracks(STUDIES[0])


@pytest.mark.parametrize("extension", [".json", ".ttl", ".rdf", ".jsonld", ".csv", ".txt", ".html"])
def test_the_comparison_and_the_response_reach_each_format_without_the_earlier_files(tmp_path, extension):
    report, path = sign(followed("ac", *STUDIES), READER), tmp_path / f"report{extension}"
    write_report(report, path)
    if extension in READABLE:
        assert assessments(read_report(path)) == assessments(report)
        assert comparison(read_report(path)) == comparison(report)
        return
    text = " ".join(path.read_text("utf-8").split())
    assert "progressive disease" in text.lower()
    assert ("grown,90,20" if extension == ".csv" else "Previously 20 mm") in text


def test_a_correction_takes_numbers_and_is_never_passed_over(tmp_path):
    result, path = follow_up(STUDIES[:2]), tmp_path / "pairs.csv"
    header = "earlier_id,current_id,earlier_lesion,current_lesion\n"
    path.write_text(header + "a,2,1,1\nc,1,2,2\n")
    assert read_pairs(path, result) == {STUDIES[1].id: [Pair(("a",), ("c",)), Pair(("c",), ("a",))]}
    path.write_text(header + "a,a,1,2\nc,c,2,1\n")
    with pytest.raises(InputError, match="line 2: the lesions' numbers were changed"):
        read_pairs(path, result)
