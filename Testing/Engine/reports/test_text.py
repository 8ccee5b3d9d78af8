from dataclasses import replace
from datetime import date

import pytest

from support.reports import TIME, answers_of, decided, finding, report_of, typical_lesion
from vst_annotator.case.case import Phase
from vst_annotator.measure.measurements import Measurements
from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Scale, Scope, Term, Value
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.phrasing import sentence_terms
from vst_annotator.reports.report import (
    Answer,
    Candidate,
    Dismissal,
    Identity,
    Judgement,
    Series,
    Signature,
    Study,
    Verdict,
)
from vst_annotator.reports.text import dictate
from vst_annotator.reports.wording import lesion_numbers

NO_LESION = Verdict("Reader A", TIME, Judgement.NOT_A_LESION)


def lines_of(report, heading):
    return next(section.lines for section in compose(report).sections if section.heading == heading)


def lesion_lines(report):
    return [line for line in lines_of(report, "Findings") if line.startswith(("Lesion", "Further", "–"))]


def test_a_usual_case_reads_as_a_radiologist_dictates():
    series = (
        Series(number=4, modality="CT", phase=Phase.PORTAL, slice_thickness_mm=2.5),
        Series(number=3, modality="CT", phase=Phase.ARTERIAL),
    )
    study = Study(date=date(2024, 1, 9), sex="female", age_years=61, series=series)
    answers = answers_of({"liver_contour": "nodular"}, Scope.CASE)
    report = report_of(
        replace(typical_lesion(), image_number=45), study=study, patient_key="P-1", answers=answers
    )
    assert dictate(report).splitlines()[:20] == [
        "DRAFT of automatic proposals: no reader has reviewed or signed it.",
        "",
        "CT report",
        "Patient: P-1 (pseudonym), female, 61 years",
        "Study date: 2024-01-09 (shifted)",
        "Case: case-1",
        "",
        "EXAMINATION",
        "CT in the arterial (series 3) and portal venous (series 4) phases, with 2.5 mm slices. "
        "Sizes and positions are those of the portal venous phase.",
        "",
        "COMPARISON",
        "None.",
        "",
        "FINDINGS",
        "Liver: It has a nodular contour.",
        "Lesion 1. Segment VII (series 4, image 45): 32 × 27 mm hypodense lesion (mean 44 HU). "
        "It is ovoid and heterogeneous, with a poorly defined margin. It lies 4 mm from the capsule.",
        "",
        "IMPRESSION",
        "One 32 mm hypodense lesion in segment VII.",
        "",
    ]


def test_only_an_identified_report_has_the_name_and_the_true_date():
    identity = Identity("Doe, Jane", "12345", date(1963, 5, 1), date(2024, 3, 31), accession_number="A7")
    report = report_of(study=Study(date=date(2024, 1, 9)), patient_key="P-1", identity=identity)
    assert compose(report).header == {
        "Patient": "Doe, Jane",
        "Patient ID": "12345",
        "Born": "1963-05-01",
        "Study date": "2024-03-31",
        "Accession number": "A7",
        "Case": "case-1",
    }


def test_the_terms_of_a_sentence_are_those_that_put_words_into_it():
    lesion = typical_lesion()
    report = report_of(lesion)
    said = ("segment", "density", "shape", "uniformity", "margin_definition", "capsule_distance")
    assert sentence_terms(report, lesion) == said
    assert {*said, "calcification"} <= set(sentence_terms(report))


def test_the_report_says_what_its_models_learned_from():
    assert "learned from simulation: uniformity, shape and margin definition." in dictate(
        report_of(typical_lesion())
    )
    assert "learned" not in dictate(report_of(finding(density="hypodense")))
    labelled = replace(finding(), answers={"shape": Answer(Proposal(("round",), model_labelled=True))})
    assert "from model-labelled lesions, not from radiologists: shape." in dictate(report_of(labelled))


def test_a_close_call_is_told_of_until_a_reader_decides_it():
    unsure = replace(finding(), answers={"shape": Answer(Proposal(("round",), probability=0.55))})
    assert "Uncertain proposals: Shape." in dictate(report_of(unsure))
    assert "Uncertain" not in dictate(report_of(decided(unsure, "shape", "round")))


def test_a_signature_does_not_turn_open_proposals_into_the_reader_s_words():
    report = report_of(decided(typical_lesion(), "shape", "round"), signature=Signature("Reader A", TIME))
    text = dictate(report)
    assert text.startswith("Signed by Reader A on 2025-03-04 10:30 UTC.")
    assert "Segment VII*: 32 × 27 mm hypodense* lesion (mean 44 HU). It is round and heterogeneous*," in text
    assert lines_of(report, "Impression") == ["One 32 mm hypodense* lesion in segment VII*."]
    assert "* An automatic proposal that no reader has confirmed" in text
    assert "The signer has not seen this impression." in text  # This signature kept no text.


def test_a_lesion_that_no_reader_has_touched_says_so_once():
    read = decided(typical_lesion(), "shape", "round")
    unread = lesion_lines(report_of(read, finding("L-2", 20, density="hyperdense")))[1]
    assert unread == "Lesion 2 (unconfirmed). 20 × 17 mm hyperdense lesion (mean 44 HU)."


def test_like_lesions_share_a_paragraph_in_which_each_is_placed():
    def lesion(number, size, segment, shape):
        values = {"segment": segment, "density": "hypodense", "shape": shape, "calcification": "absent"}
        values["lobe"] = "left" if segment == "II" else "right"
        return replace(
            finding(f"L-{number}", size, **values),
            image_number=number,
        )

    lesions = [lesion(1, 40, "VI", "round"), lesion(2, 20, "II", "round"), lesion(3, 15, "VI", "ovoid")]
    report = report_of(*lesions, lesion(4, 12, "VII", "round"))
    assert lesion_lines(report) == [
        "Lesion 1. Segment VI (image 1): 40 × 33 mm hypodense lesion (mean 44 HU). It is round.",
        "Lesions 2 and 4. Two hypodense lesions. Each is round.",
        "– Lesion 2: 20 × 17 mm, segment II (image 2).",
        "– Lesion 4: 12 × 10 mm, segment VII (image 4).",
        "Lesion 3. Segment VI (image 3): 15 × 12 mm hypodense lesion (mean 44 HU). It is ovoid.",
    ]


def test_what_is_said_of_a_group_is_a_proposal_until_it_is_decided_for_each():
    first, second, third = (finding(f"L-{size}", size, density="hypodense") for size in (30, 20, 10))
    second = decided(second, "density", "hypodense")
    assert "Two hypodense* lesions" in dictate(report_of(first, second, third))
    assert "Two hypodense lesions" in dictate(
        report_of(first, second, decided(third, "density", "hypodense"))
    )


def many_lesions():
    shapes, margins = ("round", "ovoid", "irregular"), ("smooth", "lobulated", "irregular")
    return [
        finding(
            f"L-{size}",
            size,
            segment="II" if size % 2 else "VI",
            density="hypodense",
            shape=shapes[size % 3],
            margin_contour=margins[size // 3 % 3],
            calcification="present" if size == 3 else "absent",
        )
        for size in range(72, 2, -1)
    ]


def test_of_many_lesions_the_largest_are_described_and_the_others_summed_up():
    report = report_of(*many_lesions())
    *single, others = lesion_lines(report)
    assert [line.partition(".")[0] for line in single] == ["Lesion 1", "Lesion 2", "Lesion 3", "Lesion 4"]
    assert others == (
        "Further lesions: 66 hypodense lesions. They measure 3 to 68 mm. "
        "33 lie in segment II and 33 in VI. Calcification in lesion 70."
    )
    assert lines_of(report, "Impression") == [
        "70 hypodense lesions, bilobar (segments II and VI). "
        "The largest, lesion 1, measures 72 mm in segment VI."
    ]


def test_a_correction_or_a_comment_is_never_lost_in_a_group():
    lesions = many_lesions()
    lesions[49] = decided(lesions[49], "shape", "round")
    lesions[59] = decided(lesions[59], "density", "hypodense", comment="Seen in 2019 too.")
    findings = lines_of(report_of(*lesions), "Findings")
    assert any(line.startswith("Lesion 50. ") and "It is round," in line for line in findings)
    assert findings[-1] == "Comment by Reader A on lesion 60 (Density): Seen in 2019 too."


@pytest.mark.parametrize(
    ("segments", "words"),
    [
        (("VI", "VII"), "Two lesions, confined to the right lobe (segments VI and VII)."),
        (("II", "II"), "Two lesions, confined to the left lobe (segment II)."),
        (("II", "VII"), "Two lesions, bilobar (segments II and VII)."),
        (("II", ""), "Two lesions, in the left lobe (segment II)."),
        (("", ""), "Two lesions."),
    ],
)
def test_the_impression_gives_the_distribution_and_claims_no_more_than_is_known(segments, words):
    lesions = [
        finding(f"L-{n}", 18 - n, **({"segment": one} if one else {})) for n, one in enumerate(segments)
    ]
    (point,) = lines_of(report_of(*lesions), "Impression")
    assert point.startswith(f"{words} The largest, lesion 1, measures 18 mm")


def test_open_candidates_are_told_of_and_never_counted():
    lesion = typical_lesion()
    candidate = Candidate("C-1", lesion.outline, lesion.measurements, 0.9, image_number=7)
    dismissed = replace(candidate, id="C-2", dismissal=Dismissal("Reader A", TIME))
    count, waiting = lines_of(report_of(lesion, candidates=(candidate, dismissed)), "Impression")
    assert count.startswith("One 32 mm")
    assert "still to be reviewed: 32 mm (image 7)." in dictate(report_of(lesion, candidates=(candidate,)))
    assert waiting == "One further possible lesion of 32 mm, still to be reviewed and not counted."
    assert len(lines_of(report_of(lesion, candidates=(dismissed,)), "Impression")) == 1


def test_open_candidates_alone_do_not_read_as_a_normal_study():
    lesion = typical_lesion()
    report = report_of(candidates=(Candidate("C-1", lesion.outline, lesion.measurements, 0.9),))
    assert lines_of(report, "Impression")[0].startswith("One possible lesion of 32 mm")
    assert "No lesion" not in dictate(report)


def test_the_impression_names_a_doubted_outline_until_a_reader_has_judged_it():
    doubted = replace(typical_lesion(), flags=("This may be 2 nodules that touch.",))
    (_, point) = lines_of(report_of(doubted), "Impression")
    assert point == "The outline of lesion 1 is in doubt, and so is its size."
    judged = replace(doubted, verdict=Verdict("Reader A", TIME, Judgement.GOOD))
    assert len(lines_of(report_of(judged), "Impression")) == 1


def test_the_counts_of_a_group_add_up():
    too_small = Answer(Proposal.not_assessed("Too small to characterise."))

    def small(number):
        # Their distances differ, so that they are grouped only by being small.
        one = finding(f"L-{number}", 9 - number / 4, density="hypodense", capsule_distance=str(number))
        kept = ("density", "capsule_distance") if number < 12 else ()
        return replace(
            one, answers={name: one.answers[name] if name in kept else too_small for name in one.answers}
        )

    said = dictate(report_of(*map(small, range(15))))
    assert "Further lesions: 11 lesions" in said
    assert "Density: eight hypodense; three could not be assessed." in said


def test_what_is_out_of_date_or_no_lesion_is_left_out_and_the_numbers_stay():
    stale = decided(typical_lesion(), "shape", "round", out_of_date=True)
    text = dictate(report_of(replace(finding("L-2", 77), verdict=NO_LESION), stale))
    assert (
        "Lesion 2. Segment VII: 32 × 27 mm hypodense lesion (mean 44 HU). It is heterogeneous,"
        in text.replace("*", "")
    )
    assert "Terms that are out of date are left out." in text
    assert "77" not in text
    assert "Left out: outline 1, which a reader judged to be no lesion." in text


def test_what_a_reader_cannot_assess_is_said():
    assert "Shape cannot be assessed." in dictate(report_of(decided(typical_lesion(), "shape")))


def test_a_size_that_the_pack_doubts_comes_with_the_reason_and_a_reader_s_size_replaces_it():
    terms = {"size": Term("size", "Long axis", Scale.NUMBER, unit="mm")}
    cut = replace(finding(terms=terms), answers={"size": Answer(Proposal.not_assessed("Cut by the edge."))})
    assert "lesion (mean 44 HU). Cut by the edge.\n" in dictate(report_of(cut, terms=terms))
    assert "\nLesion 1. 40 × 27 mm lesion" in dictate(report_of(decided(cut, "size", "40"), terms=terms))


def test_any_pack_s_terms_are_worded_and_pixels_are_called_pixels():
    terms = {
        "lobulation": Term("lobulation", "Lobulation", values=(Value("Marked lobulation"),)),
        "body_part": Term("body_part", "Body part", values=(Value("chest"),)),
    }
    lesion = finding(terms=terms, lobulation="Marked lobulation", body_part="chest")
    lesion = replace(lesion, measurements=replace(lesion.measurements, mean_hu=None))
    text = dictate(report_of(lesion, terms=terms, calibrated=False))
    assert "32 × 27 pixel lesion. Marked lobulation; body part: chest." in text
    assert "\nOne 32 pixel lesion.\n" in text
    whole = report_of(replace(lesion, measurements=Measurements(8 * 16 * 16)), terms=terms)
    assert lines_of(whole, "Findings") == ["Marked lobulation. Body part: chest."]
    assert lines_of(whole, "Impression")[0].endswith("no lesion is outlined.")


def test_a_user_s_own_values_of_a_well_known_term_follow_the_sentence():
    values = {"enhancement": "3", "density": "high", "rim": "yes"}
    terms = {name: Term(name, name.capitalize(), values=(Value(value),)) for name, value in values.items()}
    text = dictate(report_of(finding(terms=terms, **values), terms=terms))
    assert "32 × 27 mm lesion (mean 44 HU). Enhancement: 3; density: high; rim: yes." in text


def test_a_short_vocabulary_s_terms_are_all_said():
    terms = {"lesion_load": Term("lesion_load", "Lesion load", values=(Value("multiple"),))}
    assert "Lesion load: multiple." in dictate(
        report_of(finding(terms=terms, lesion_load="multiple"), terms=terms)
    )


def test_a_user_s_phrases_put_two_adjectives_before_the_noun_and_name_the_case_s_findings():
    words = {"tone": "dark", "feel": "firm", "form": "round"}
    terms = {name: Term(name, name, values=(Value(value),)) for name, value in words.items()}
    terms["gland"] = Term("gland", "Gland size", values=(Value("large"),), scope=Scope.CASE, normal="normal")
    lesions = [finding(f"L-{size}", size, terms=terms, **words) for size in (30, 20, 10)]
    report = report_of(*lesions, terms=terms, answers=answers_of({"gland": "large"}, Scope.CASE, terms))
    book = PhraseBook(noun="mass", adjectives=dict.fromkeys(words, "{}"))
    report = replace(report, pack=replace(report.pack, phrases=book))
    assert lesion_lines(report)[0] == "Lesion 1. 30 × 25 mm dark, firm mass (mean 44 HU). It is round."
    assert lines_of(report, "Impression") == [
        "Three dark, firm masses. The largest, lesion 1, measures 30 mm.",
        "Gland size: large.",
    ]


@pytest.mark.parametrize(("size", "noun"), [(30.4, "nodule"), (30.6, "mass")])
def test_a_lung_nodule_s_grades_are_words(size, noun):
    terms = load_pack("lung-nodule-ct").terms
    grades = {"texture": "Solid", "sphericity": "Ovoid/round", "margin": "Near sharp", "subtlety": "Obvious"}
    lesion = finding(
        "L-1", size, terms=terms, **grades, spiculation="Marked spiculation", calcification="absent"
    )
    report = report_of(lesion, terms=terms)
    report = replace(report, pack=replace(report.pack, phrases="lung"))
    assert lesion_lines(report)[0].endswith(
        f"mm solid, nearly round {noun} (mean 44 HU) with a fairly sharp margin, marked spiculation and "
        "no calcification."
    )
    assert lines_of(report, "Impression")[0].endswith(f"{noun}, with marked spiculation.")


def test_a_name_cannot_forge_a_line():
    lines = dictate(report_of(case_id="é <b>\nSigned by Reader B")).splitlines()
    assert "Case: é <b> Signed by Reader B" in lines
    assert "No lesion is outlined. This does not exclude one." in lines


def test_runs_of_numbers_are_shortened():
    assert lesion_numbers([3]) == "lesion 3"
    assert lesion_numbers([9, 1, 2, 4, 5, 6]) == "lesions 1, 2, 4 to 6 and 9"
