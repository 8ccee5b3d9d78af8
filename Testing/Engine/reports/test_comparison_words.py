"""A confirmed comparison in the document."""

import io
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from support.reports import finding, report_of
from vst_annotator.reports import page, pdf
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.report import Judgement, Pair, Study
from vst_annotator.review.session import Reading


def study(name, day, **sizes):
    lesions = [finding(lesion, size, segment="VI") for lesion, size in sizes.items()]
    return Reading(report_of(*lesions, id=name, study=Study(date=day, calendar="c")), "Reader A")


def lines(reading):
    return {
        one.heading: [line.replace("*", "") for line in one.lines] for one in compose(reading.report).sections
    }


@pytest.fixture
def baseline():
    reading = study("first", date(2024, 1, 9), A=24, B=20, C=9)
    reading.choose_targets(["A", "B"])
    return reading


@pytest.fixture
def later(baseline):
    reading = study("second", date(2024, 4, 2), X=36, Y=21, Z=8)
    pairs = [Pair(("A",), ("X",)), Pair(("B",), ("Y",)), Pair(("C",), ()), Pair((), ("Z",))]
    reading.confirm_pairs(baseline.report, pairs)
    return reading


def test_the_baseline_names_its_targets(baseline):
    said = lines(baseline)["Impression"][-1]
    assert said == "This is the RECIST 1.1 baseline. The sum of the targets (lesions 1 and 2) is 44 mm."


def test_each_lesion_has_its_earlier_size_and_the_impression_the_change(later):
    said = lines(later)
    assert compose(later.report).header["Previous study"] == "2024-01-09 (shifted)"
    assert said["Comparison"] == ["The previous study, 84 days earlier."]
    first, second, third, gone = said["Findings"][1:]
    assert "Previously 24 mm; a RECIST target." in first
    assert "Previously 20 mm; a RECIST target." in second
    assert " New." in third
    assert gone == "No longer seen: a lesion of 9 mm."
    response, change, _ = said["Impression"]
    assert change == (
        "Since the previous study, lesion 3 is new; lesion 1 is larger (from 24 to 36 mm); lesion 2 is "
        "within 20% or 2 mm of the earlier size (from 20 to 21 mm); one earlier lesion is no longer seen."
    )
    assert response.startswith(
        "RECIST 1.1, for the lesions alone: progressive disease. Sum of the targets 57 mm"
    )


def test_the_page_and_the_pdf_have_the_plot_on_their_first_sheet(later):
    assert "data:image/png" in page.render(later.report)
    assert len(PdfReader(io.BytesIO(pdf.render(later.report))).pages[0].images) == 1


def test_merged_lesions_give_each_earlier_size(baseline):
    reading = study("second", date(2024, 4, 2), X=50)
    reading.confirm_pairs(baseline.report, [Pair(("A", "B", "C"), ("X",))])
    assert lines(reading)["Impression"][1].endswith("No new lesion is outlined.")
    assert "Previously three lesions of 24, 20 and 9 mm" in lines(reading)["Findings"][1]


def test_a_comparison_that_no_longer_holds_is_not_stated(later):
    later.judge("Z", Judgement.NOT_A_LESION)
    said = lines(later)
    assert "out of date" in said["Comparison"][0]
    assert "previous" not in " ".join(said["Findings"] + said["Impression"]).lower()


def test_confirming_a_comparison_puts_the_reader_s_impression_out_of_date(later):
    reading = Reading(replace(later.report, pairing=None), "Reader A")
    reading.reword("impression.free", "No change.")
    reading.report = replace(reading.report, pairing=later.report.pairing)
    assert "No change." not in lines(reading)["Impression"]
