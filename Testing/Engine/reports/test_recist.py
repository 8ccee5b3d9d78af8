"""RECIST 1.1, on every cell of its tables and from both sides of each limit."""

import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from support.studies import READER, by_letter, followed, study
from vst_annotator.errors import InputError
from vst_annotator.reports.over_time.plot import response_plot
from vst_annotator.reports.over_time.recist import Response, combined_response
from vst_annotator.reports.over_time.response import assessments
from vst_annotator.reports.report import Pair
from vst_annotator.review.over_time import choose_targets, confirm_pairs, mark_lesion
from vst_annotator.review.signing import sign

CR, PR, SD, NEITHER, PD, NE = Response


def responses(report):
    return [one.response for one in assessments(report)[1:]]


def of_sums(*sums_mm):
    """One target, which is gone where its size is 0."""
    return followed("a", *(study(60 * n, **{"a": mm} if mm else {}) for n, mm in enumerate(sums_mm)))


# By the targets' response, and then that of the non-targets: none at baseline, CR, non-CR/non-PD, NE, PD.
TABLE = {
    CR: (CR, CR, PR, PR, PD),
    PR: (PR, PR, PR, PR, PD),
    SD: (SD, SD, SD, SD, PD),
    NE: (NE, NE, NE, NE, PD),
    PD: (PD, PD, PD, PD, PD),
    None: (NE, CR, NEITHER, NE, PD),
}


@pytest.mark.parametrize("targets", TABLE)
def test_every_cell_of_the_time_point_tables(targets):
    for non_targets, expected in zip((None, CR, NEITHER, NE, PD), TABLE[targets], strict=True):
        assert combined_response(targets, non_targets, new_lesions=False) is expected
        assert combined_response(targets, non_targets, new_lesions=True) is PD


@pytest.mark.parametrize(
    ("sums_mm", "expected"),
    [
        ((100, 70), [PR]),
        ((100, 70.1), [SD]),
        ((33, 23.1), [PR]),  # In floating point, this is a little under 30%.
        ((100, 120), [PD]),
        ((100, 119.9), [SD]),
        ((20, 25), [PD]),
        ((20, 24.9), [SD]),  # Over 20%, but under 5 mm.
        ((25, 30), [PD]),  # Both limits at once.
        ((100, 0), [CR]),
        ((100, 0.5), [PR]),
        ((100, 50, 60), [PR, PD]),  # Progression is from the nadir, though 40% under the baseline.
        ((100, 50, 59.9), [PR, PR]),
        ((100, 80, 90, 96), [SD, SD, PD]),  # The nadir is not the study before.
        ((100, 110, 120), [SD, PD]),  # The baseline is the nadir.
        ((100, 110, 77), [SD, SD]),  # Response is from the baseline, not from the peak.
        ((100, 70, 70, 80), [PR, PR, PR]),  # The EORTC's example of a continuing response.
        ((100, 0, 3), [CR, PD]),  # A lesion is back after a complete response.
    ],
)
def test_the_limits_of_the_sum(sums_mm, expected):
    assert responses(of_sums(*sums_mm)) == expected


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(100, 900), min_size=2, max_size=6))
def test_the_nadir_is_the_least_earlier_sum_and_decides_progression(tenths):
    for number, one in enumerate(assessments(of_sums(*(each / 10 for each in tenths)))[1:], 1):
        nadir = min(tenths[:number])
        assert (one.baseline_mm, one.nadir_mm) == (tenths[0] / 10, nadir / 10)
        assert (one.response is PD) == (tenths[number] >= nadir + 50 and 5 * tenths[number] >= 6 * nadir)


def test_the_reason_gives_the_figures_and_never_rounds_past_a_limit():
    assert assessments(of_sums(100, 50, 60))[-1].reason == (
        "Sum of the targets 60 mm: 40% (40 mm) below the baseline of 100 mm, "
        "20% (10 mm) above the nadir of 50 mm."
    )
    assert assessments(followed("a", study(0, a=30), study(9, a=12, b=5)))[-1].reason.startswith("1 new")
    assert "29.9% (89.9 mm) below" in assessments(of_sums(300, 210.1))[-1].reason


@pytest.mark.parametrize(
    ("sizes", "marks", "expected"),
    [
        ({"a": 30, "b": 20, "c": 90}, {}, SD),  # No size makes a non-target progress.
        ({"a": 10, "b": 10, "c": 90}, {"c": "unequivocal progression"}, PD),
        ({"a": 10, "b": 10, "c": 9, "d": 4}, {}, PD),
        ({"a": 10, "b": 10, "c": 9, "d": 4}, {"d": "equivocal"}, PR),
        ({"a": 10, "b": 10, "c": 9, "d": 4}, {"d": "benign"}, PR),
        ({"c": 9}, {}, PR),
        ({"c": 9}, {"c": "benign"}, CR),
        ({}, {}, CR),
        ({"a": 31, "b": 2}, {}, PR),
        ({"a": 31, "b": 2}, {"b": "too small to measure"}, SD),  # It counts 5 mm.
        ({"a": 30, "b": 20}, {"a": "benign"}, SD),  # A target stays in the sum.
    ],
)
def test_other_lesions_and_the_readers_marks(sizes, marks, expected):
    assert responses(followed("ab", study(0, a=30, b=20, c=9), study(60, **sizes), **marks)) == [expected]


def test_benign_is_inherited_and_equivocal_is_not():
    second = followed("a", study(0, a=30), study(60, a=30, b=6, c=6), b="benign", c="equivocal")
    for sizes, expected in (({"b": 6}, SD), ({"b": 6, "c": 6}, PD)):
        third = study(120, a=30, **sizes)
        third = confirm_pairs(third, READER, second, by_letter(second, third))
        assert responses(third) == [SD, expected]
    assert assessments(mark_lesion(third, READER, "b", "tumour"))[-1].roles["b"] == "new"


def test_a_target_that_is_seen_again_during_a_partial_response_is_added_to_the_sum():
    report = followed("ab", study(0, a=60, b=20), study(60, a=40), study(120, a=38, b=6))
    assert (responses(report), assessments(report)[-1].sum_mm) == ([PR, PR], 44)


@pytest.mark.parametrize(("size_mm", "expected"), [(10, NE), (59.9, NE), (60, PD)])
def test_a_target_beyond_the_scan_allows_no_response_but_progression(size_mm, expected):
    report = followed("ac", study(0, a=30, c=20), study(60, slices=60, a=size_mm))
    assert (responses(report), assessments(report)[-1].sum_mm) == ([expected], None)


def test_an_incomplete_sum_is_no_nadir():
    report = followed("ac", study(0, a=30, c=20), study(60, slices=60, a=30), study(120, a=30, c=20))
    assert responses(report) == [NE, SD]


@pytest.mark.parametrize(
    ("later", "expected"), [(study(60, c=6), NEITHER), (study(60), CR), (study(60, slices=60), NE)]
)
def test_disease_without_a_target(later, expected):
    assert responses(followed("", study(0, c=8), later)) == [expected]


def test_merged_targets_count_once_and_fragments_are_added():
    baseline = followed("ab", study(0, a=30, b=20))
    merged = confirm_pairs(study(60, a=45), READER, baseline, [Pair(("b", "a"), ("a",))])
    split = confirm_pairs(study(120, a=10, b=12, c=8), READER, merged, [Pair(("a",), ("a", "b", "c"))])
    assert [one.sum_mm for one in assessments(split)] == [50, 45, 30]
    assert responses(split) == [SD, PR]


def test_a_new_baseline_starts_afresh():
    second = choose_targets(followed("a", study(0, a=20), study(60, a=50, b=30)), READER, ["a", "b"])
    third = study(120, a=30, b=20)
    assert responses(confirm_pairs(third, READER, second, by_letter(second, third))) == [PR]


@pytest.mark.parametrize(("thickness_mm", "least_mm"), [(1, 10), (5, 10), (7.5, 15)])
def test_a_target_has_10_mm_and_twice_the_slice_thickness(thickness_mm, least_mm):
    report = study(0, thickness_mm=thickness_mm, a=least_mm, b=least_mm - 0.1)
    assert choose_targets(report, READER, ["a"]).targets.lesions == ("a",)
    with pytest.raises(InputError, match=f"Lesion 2 measures .* needs {least_mm} mm"):
        choose_targets(report, READER, ["b"])


@pytest.mark.parametrize(("targets", "message"), [("abc", "2 targets"), ("d", "benign"), ("z", "no lesion")])
def test_other_targets_are_refused(targets, message):
    report = mark_lesion(study(0, a=20, b=20, c=20, d=20), READER, "d", "benign")
    with pytest.raises(InputError, match=message):
        choose_targets(report, READER, list(targets))


def test_a_target_that_was_erased_gives_no_response_and_stops_the_signature():
    report = followed("ab", study(0, a=30, b=20))
    report = replace(report, lesions=report.lesions[:1])
    assert assessments(report) == ()
    with pytest.raises(InputError, match="Choose the RECIST targets again"):
        sign(report, READER)


def test_the_plot_needs_a_second_study_and_shows_its_sums():
    assert response_plot(assessments(of_sums(50))) is None
    plots = [response_plot(assessments(of_sums(50, size_mm))) for size_mm in (30, 30, 70)]
    assert plots[0] == plots[1] != plots[2]
    assert Image.open(io.BytesIO(plots[0])).size == (1040, 440)
