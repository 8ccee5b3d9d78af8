"""The liver's own sentences and figures."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image as Pillow

from support.liver import Scene
from support.phantoms import case_of
from support.reports import answers_of, decided, finding, report_of
from vst_annotator.case.case import Phase
from vst_annotator.organs.liver.phrases.book import BOOK
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Scale, Scope
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.document.figures import figure_rows
from vst_annotator.reports.document.lesions import numbered_lesions
from vst_annotator.reports.phrasing import lesion_words
from vst_annotator.reports.report import Answer

PACK = load_pack("liver-ct")


def liver_report(*lesions, **of_case):
    report = report_of(*lesions, terms=PACK.terms, answers=answers_of(of_case, Scope.CASE, PACK.terms))
    return replace(report, pack=replace(report.pack, phrases="liver"))


def lesion(name="L-1", **values):
    return finding(name, terms=PACK.terms, **values)


def words(one):
    return lesion_words(liver_report(one), one, marks=False).removeprefix("32 × 27 mm ")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            {"vessel_contact": "encases", "nearby_vessels": "right portal vein"},
            "lesion. It encases the right portal vein.",
        ),
        (
            {"density": "hypodense", "core_hu": "-5", "reference_hu": "110", "composition": "cystic"},
            "hypodense, cystic lesion (−5 HU; adjacent liver 110 HU).",
        ),
        (
            {"septa": "present", "septa_thickness": "thin", "septa_extent": "incomplete", "wall": "thick"},
            "lesion with a thick wall and thin, incomplete septa.",
        ),
        (
            {"calcification": "present", "calcification_type": "coarse", "wall_calcification": "present"},
            "lesion with coarse calcification of the wall.",
        ),
        (
            {"rim": "thick", "rim_phase": "arterial"},
            "lesion with a thick hyperdense rim in the arterial phase.",
        ),
        (
            {"rim": "thin", "enhancement": "enhancing", "enhancement_pattern": "rim"},
            "lesion. It enhances at its rim.",
        ),
        (
            {"arterial_hyperenhancement": "non-rim", "vascularity": "hypervascular", "washout": "present"},
            "lesion. It shows non-rim arterial hyperenhancement and washes out.",
        ),
        (
            {"rim": "thick", "rim_phase": "arterial", "arterial_hyperenhancement": "non-rim"},
            "lesion. It shows non-rim arterial hyperenhancement (inside as well as at its thick rim).",
        ),
        (
            {"margin_definition": "circumscribed", "margin_contour": "irregular"},
            "lesion with a circumscribed but irregular margin.",
        ),
        ({"uniformity": "homogeneous", "enhancement_pattern": "homogeneous"}, "lesion. It is homogeneous."),
    ],
)
def test_terms_that_modify_one_another_are_said_together_and_once(values, expected):
    assert words(lesion(**values)) == expected


def test_a_reader_s_own_value_is_said_even_where_a_proposal_would_not_be():
    proposed = lesion(margin_definition="poorly defined", margin_contour="lobulated")
    assert (
        words(decided(proposed, "margin_contour", "smooth")) == "lesion with a poorly defined, smooth margin."
    )


def test_what_a_reader_has_overruled_is_not_said_beside_the_reader_s_word():
    dark = lesion(density="hypodense", core_hu="45", reference_hu="110")
    assert words(decided(dark, "density", "hyperdense")) == "hyperdense lesion."
    too_small = Answer(Proposal.not_assessed("Too small to characterise: the long axis is 8 mm."))
    speck = replace(dark, answers=dict.fromkeys(dark.answers, too_small))
    assert words(speck) == "lesion. Too small to characterise."
    assert words(decided(speck, "composition", "cystic")) == "cystic lesion."


def test_every_term_that_stands_by_itself_has_a_phrase():
    qualifiers = (
        "_type",
        "_phase",
        "_thickness",
        "_extent",
        "_location",
        "_calcification",
        "wall_enhancement",
    )
    for name, term in PACK.terms.items():
        if term.scale is Scale.NUMBER or name.endswith(qualifiers) or name in ("li_rads", *BOOK.place):
            continue
        for value in set(term.value_names) - {"other"}:
            of_lesion = term.scope is Scope.LESION
            report = liver_report(lesion(**{name: value})) if of_lesion else liver_report(**{name: value})
            said = " ".join(passage.text for one in compose(report).sections for passage in one.passages)
            assert f"{term.label.lower()}:" not in said.lower()


def test_the_whole_liver_is_described_and_the_impression_repeats_what_is_abnormal():
    report = liver_report(
        liver_size="normal",
        liver_volume="1500",
        liver_contour="nodular",
        right_lobe_size="normal",
        caudate_lobe_size="increased",
        portal_vein_lumen="occluded",
        left_hepatic_vein_lumen="patent",
        hepatic_vein_lumen="patent",
    )
    _, _, findings, impression = compose(report).sections
    assert findings.lines == [
        "Liver: Normal in size (1500 mL), with a nodular contour. The caudate lobe is enlarged.",
        "No lesion is outlined.",
        "Vessels: The portal vein is occluded. The hepatic veins are patent.",
        "Bile ducts: Not assessed.",
    ]
    assert impression.lines[1] == (
        "The liver is nodular in contour. The caudate lobe is enlarged. The portal vein is occluded."
    )


def test_the_impression_has_the_category_with_its_provisos_and_what_the_scan_misses():
    report = liver_report(finding("L-1", 112, terms=PACK.terms, li_rads="LR-5", tumour_in_vein="absent"))
    missed = Answer(Proposal.not_assessed("The scan misses about 15% of the liver, at the bottom."))
    _, _, findings, impression = compose(
        replace(report, answers=report.answers | {"liver_volume": missed})
    ).sections
    assert findings.lines[1].startswith("Lesion 1. Segment not determined: 112 × 93 mm mass.")
    assert impression.lines == [
        "One 112 mm mass. LI-RADS LR-5 (definitely HCC; target appearance not assessed).",
        "The scan misses about 15% of the liver, at the bottom. The vessels were not assessed.",
    ]


@pytest.mark.parametrize(("burden", "volume"), [("4", "2200 mL"), ("5", "2200 mL with the lesions")])
def test_the_volume_says_what_it_holds_and_what_it_lacks(burden, volume):
    report = liver_report(lesion(), liver_size="increased", tumour_burden=burden)
    measured = Answer(Proposal.measured("2200", "The liver mask. The scan misses about 2% of the liver."))
    _, _, findings, impression = compose(
        replace(report, answers=report.answers | {"liver_volume": measured})
    ).sections
    assert findings.lines[0] == f"Liver: Enlarged ({volume}). The scan misses about 2% of the liver."
    assert "The scan misses about 2% of the liver." in impression.lines[-1]


def test_an_open_candidate_has_a_picture_and_the_liver_around_it_is_only_the_background():
    scene = Scene()
    scene.ball(12, hu=50)
    case = scene.case()
    report = annotate(case, PACK)
    ((picture,),) = figure_rows(report, [], case)
    assert picture.caption.startswith("Possible lesion, 2")
    _, _, findings, impression = compose(report).sections
    assert "The background liver" in findings.lines[0]
    assert impression.lines[-1].endswith("The vessels were not assessed.")


def test_the_findings_say_why_there_is_no_liver():
    scene = Scene()
    report = annotate(scene.case(scene.ball(12, hu=50), liver=None), PACK)
    liver = compose(report).sections[2].lines[0]
    assert liver.startswith("Liver: Not assessed, as it could not be outlined. The image spans")


def test_the_diagram_has_each_lesion_s_number_in_its_segment():
    report = liver_report(lesion("L-1", segment="VII"), lesion("L-2", segment="III"))
    ((diagram,),) = figure_rows(report, numbered_lesions(report), None)
    texts = [node.text for node in ElementTree.fromstring(diagram.content).iter() if node.text]
    assert [texts[texts.index(number) - 1] for number in "12"] == ["VII", "III"]


def test_each_phase_shows_the_lesion_in_the_same_place_despite_breathing():
    def scan(phase, liver_hu, lesion_hu, shift):
        scene = Scene((2, 1, 1), margin_mm=18)
        scene.hu[:] = -100
        liver, ball = scene.ball((40, 45, 55), shift, hu=liver_hu), scene.ball(10, shift, hu=lesion_hu)
        return case_of(scene.scan(3), ball, spacing=(2, 1, 1), liver=liver, phase=phase)

    arterial = scan(Phase.ARTERIAL, 75, 220, (12, 6, 0))
    case = replace(scan(Phase.PORTAL, 115, 60, (0, 0, 0)), other_phases={Phase.ARTERIAL: arterial.image})
    report = annotate(case, PACK)
    first, second, *_ = figure_rows(report, numbered_lesions(report), case)[0]
    assert [first.caption, second.caption[:23]] == ["Lesion 1, arterial", "Lesion 1, portal venous"]
    bare, outlined = (
        np.asarray(Pillow.open(io.BytesIO(one.content)), int)[200:-200, 200:-200] for one in (first, second)
    )
    bright, ring = np.argwhere(bare.min(axis=2) > 230), np.argwhere(outlined[..., 0] - outlined[..., 2] > 120)
    for extent in (np.min, np.max):
        assert np.allclose(extent(bright, axis=0), extent(ring, axis=0), atol=20)  # 3 mm.
