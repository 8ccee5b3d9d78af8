from dataclasses import replace

from support.reports import TIME, answers_of, decided, finding, report_of, typical_lesion
from vst_annotator.measure.measurements import Measurements
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Scope, Term, Value
from vst_annotator.reports.phrasing import sentence_terms
from vst_annotator.reports.report import Answer, Judgement, Signature, Verdict
from vst_annotator.reports.text import dictate


def test_a_lesion_is_dictated_as_a_radiologist_would():
    assert (
        "\nSegment VII: 32 × 27 mm ovoid, hypodense (44 HU), heterogeneous lesion "
        "with a poorly defined margin, 4 mm from the capsule.\n"
    ) in dictate(report_of(typical_lesion()))


def test_the_terms_of_a_sentence_are_those_that_put_words_into_it():
    lesion = typical_lesion()
    report = report_of(lesion)
    said = ("segment", "shape", "density", "uniformity", "margin_definition", "capsule_distance")
    assert sentence_terms(report, lesion) == said
    assert {*said, "calcification"} <= set(sentence_terms(report))


def test_an_unsigned_report_says_that_it_is_a_draft_and_what_came_from_simulation():
    text = dictate(report_of(typical_lesion()))
    assert text.startswith("DRAFT of automatic proposals")
    assert "learned from simulation: uniformity, shape and margin definition." in text
    assert "simulation" not in dictate(report_of(finding(density="hypodense")))


def test_a_signature_does_not_turn_open_proposals_into_the_reader_s_words():
    report = report_of(decided(typical_lesion(), "shape", "round"), signature=Signature("Reader A", TIME))
    text = dictate(report)
    assert text.startswith("Signed by Reader A on 2025-03-04 10:30 UTC.")
    assert "Segment VII*: 32 × 27 mm round, hypodense* (44 HU), heterogeneous* lesion" in text
    assert "* An automatic proposal that no reader has confirmed." in text


def test_the_largest_come_first_and_many_small_ones_are_summed_up():
    lesions = [finding(f"L-{size}", size, segment="II" if size % 2 else "VI") for size in range(3, 73)]
    lesions[0] = finding("L-3", 3, segment="II", calcification="present")
    lines = [line for line in dictate(report_of(*lesions)).splitlines() if line.startswith("- ")]
    assert [line.split()[3] for line in lines[:-1]] == [str(size) for size in range(72, 64, -1)]
    assert (
        lines[-1]
        == "- 62 further lesions of 3 to 64 mm. Segment: II (31), VI (31). Calcification: present (1)."
    )


def test_what_is_out_of_date_or_no_lesion_is_left_out_and_said_so():
    stale = decided(typical_lesion(), "shape", "round", out_of_date=True)
    rejected = replace(finding("L-2", 77), verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION))
    text = dictate(report_of(stale, rejected))
    assert "27 mm hypodense (44 HU), heterogeneous lesion" in text.replace("*", "")
    assert "Terms that are out of date are left out." in text
    assert "77" not in text
    assert "1 outline that a reader judged to be no lesion" in text


def test_a_size_that_the_pack_doubts_comes_with_the_reason_and_a_reader_s_size_replaces_it():
    terms = {"size": Term("size", "Long axis", Scale.NUMBER, unit="mm")}
    cut = replace(finding(terms=terms), answers={"size": Answer(Proposal.not_assessed("Cut by the edge."))})
    assert "lesion (44 HU). Cut by the edge.\n" in dictate(report_of(cut, terms=terms))
    assert "\n40 × 27 mm lesion" in dictate(report_of(decided(cut, "size", "40"), terms=terms))


def test_any_pack_s_terms_are_worded_and_pixels_are_called_pixels():
    terms = {
        "lobulation": Term("lobulation", "Lobulation", values=(Value("Marked lobulation"),)),
        "body_part": Term("body_part", "Body part", values=(Value("chest"),)),
    }
    lesion = finding(terms=terms, lobulation="Marked lobulation", body_part="chest")
    lesion = replace(lesion, measurements=replace(lesion.measurements, mean_hu=None))
    text = dictate(report_of(lesion, terms=terms, calibrated=False))
    assert "32 × 27 pixel lesion. Marked lobulation; body part: chest." in text
    whole = replace(lesion, measurements=Measurements(8 * 16 * 16))
    assert "\nMarked lobulation. Body part: chest.\n" in dictate(report_of(whole, terms=terms))


def test_a_user_s_own_values_of_a_well_known_term_follow_the_sentence():
    values = {"enhancement": "3", "density": "high", "rim": "yes"}
    terms = {name: Term(name, name.capitalize(), values=(Value(value),)) for name, value in values.items()}
    text = dictate(report_of(finding(terms=terms, **values), terms=terms))
    assert "32 × 27 mm lesion (44 HU). Enhancement: 3; density: high; rim: yes." in text


def test_a_short_vocabulary_s_terms_are_all_said():
    terms = {"lesion_load": Term("lesion_load", "Lesion load", values=(Value("multiple"),))}
    assert "Lesion load: multiple." in dictate(
        report_of(finding(terms=terms, lesion_load="multiple"), terms=terms)
    )


def test_the_liver_has_a_line_and_a_name_cannot_forge_one():
    answers = answers_of({"liver_contour": "nodular"}, Scope.CASE)
    lines = dictate(report_of(answers=answers, case_id="é <b>\nSigned by Reader B")).splitlines()
    assert lines[1:6] == [
        "Case é <b> Signed by Reader B.",
        "",
        "Liver: nodular contour.",
        "",
        "No lesion is outlined.",
    ]
