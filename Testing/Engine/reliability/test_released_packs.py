"""Packs that the first release trained or shipped answer as they did then, on today's features."""

import json
from dataclasses import replace

import pytest

from support.damage import SAMPLES
from support.nodules import SPACING, nodule_case
from support.phantoms import ball_case
from vst_annotator import annotate, load_pack
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.packs.storage import save_pack
from vst_annotator.reports.formats import read_report
from vst_annotator.review.examples import examples_of_reports

PACKS = SAMPLES.with_name("format-1-packs")
# By pack and lesion, the value and probability that the first release gave for each learned term.
ANSWERS = json.loads((PACKS / "answers.json").read_text("utf-8"))


def nodules():
    return [nodule_case(radius_mm=6.5, hu=-300, lobes=lobes) for lobes in (0, 5)]


def balls():
    return [ball_case(8, liver_hu=hu, lesion_hu=25, spacing=SPACING) for hu in (65, 125)]


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("liver-copy", lambda: [demo_case()]),
        ("default-families", nodules),
        ("contrast-family", balls),  # Its model names a feature that has been renamed.
        ("lung-copy", nodules),  # One term of it, whose model reads features that are now retired.
    ],
)
def test_a_released_pack_gives_the_answers_that_it_gave(name, cases):
    pack = load_pack(PACKS / name)
    lesions = [lesion for case in cases() for lesion in annotate(case, pack).lesions]
    for lesion, expected in zip(lesions, ANSWERS[name], strict=True):
        for term, (value, probability) in expected.items():
            proposal = lesion.answers[term].proposal
            assert proposal.value == value, term
            assert proposal.probability == pytest.approx(probability, abs=0.01), term


def test_a_stored_report_is_learned_from_under_the_present_names_of_its_features():
    report = read_report(SAMPLES / "report.json")
    lesions = tuple(replace(lesion, features={"contrast_liver_hu": 110.0}) for lesion in report.lesions)
    examples = examples_of_reports([replace(report, lesions=lesions)], ["shape"])
    assert examples[0].features == {"contrast_reference_hu": 110.0}


def test_a_copy_of_the_liver_pack_that_was_cut_down_to_a_few_terms_still_answers(tmp_path):
    copy, kept = load_pack(PACKS / "liver-copy"), ("density", "attenuation", "composition")
    manifest = replace(copy.manifest, predictors={term: copy.manifest.predictors[term] for term in kept})
    pack = save_pack(tmp_path / "few", manifest, [copy.terms[term] for term in kept], {})
    answers = annotate(ball_case(lesion_hu=60), pack).lesions[0].answers
    assert [answers[term].value for term in kept] == ["hypodense", "soft tissue", "solid"]
