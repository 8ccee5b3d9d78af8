"""Arterial hyperenhancement, rims, washout and necrosis by LI-RADS, on phantoms and a real HCC."""

from dataclasses import replace

import numpy as np
import pytest

from support.liver import Scene, asking, check, liver_pack
from support.real_livers import real_hcc
from vst_annotator.case.case import Phase
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt
from vst_annotator.packs.prompting import with_prompted_lesions

cases = pytest.mark.parametrize
NORMAL_LIVER = {"unenhanced": 55, "arterial": 75, "portal": 115}
FATTY_LIVER = {"unenhanced": 10, "arterial": 45, "portal": 70}


def study(layers, liver=NORMAL_LIVER, outlined="portal", outline_mm=None, spacing=(2, 1, 1), noise_hu=10):
    """Concentric balls. `layers` gives each radius, the widest first, its HU in each phase."""
    scans = {}
    for column, (phase, liver_hu) in enumerate(liver.items()):
        scene = Scene(spacing, (36, 40, 42), liver_hu, margin_mm=5)
        for radius_mm, hu in layers.items():
            scene.ball(radius_mm, hu=hu[column])
        outline = scene.ball(outline_mm or max(layers))
        scans[Phase(phase)] = scene.case(outline, phase=Phase(phase), noise_hu=noise_hu + column / 10)
    case = scans.pop(Phase(outlined))
    return asking(replace(case, other_phases={phase: other.image for phase, other in scans.items()}))


def without_unenhanced(liver):
    return {phase: hu for phase, hu in liver.items() if phase != "unenhanced"}


@cases(
    ("arterial_hu", "hyperenhancement", "vascularity"),
    [(62, "absent", "hypovascular"), (78, "absent", "isovascular"), (98, "non-rim", "hypervascular")],
)
def test_in_a_fatty_liver_the_lesion_must_also_rise_more(arterial_hu, hyperenhancement, vascularity):
    ask = study({15: (45, arterial_hu, 85)}, FATTY_LIVER)
    check(ask("arterial_hyperenhancement"), hyperenhancement)
    check(ask("vascularity"), vascularity)
    assert "against 35." in ask("vascularity").evidence


def test_a_greater_rise_that_ends_darker_than_the_liver_is_no_hyperenhancement():
    ask = study({15: (10, 55, 85)})
    assert (ask("arterial_hyperenhancement").value, ask("vascularity").value) == ("absent", "hypovascular")


@cases(
    ("liver", "arterial_hu", "expected"),
    [(FATTY_LIVER, 90, "no answer: fatty"), (FATTY_LIVER, 110, "non-rim"), (NORMAL_LIVER, 93, "non-rim")],
)
def test_without_the_unenhanced_phase_a_fatty_liver_leaves_the_rise_open(liver, arterial_hu, expected):
    check(study({15: (arterial_hu, 85)}, without_unenhanced(liver))("arterial_hyperenhancement"), expected)


@cases("outlined", ["arterial", "portal", "unenhanced"])
@cases(
    ("radius_mm", "outline_mm", "spacing"),
    [(18, 18, (2, 1, 1)), (18, 14, (2, 1, 1)), (12, 13, (5, 0.8, 0.8))],
)
def test_an_arterial_rim_is_read_on_its_own_phase_wherever_the_outline_runs(
    outlined, radius_mm, outline_mm, spacing
):
    layers = {radius_mm: (45, 135, 105), radius_mm - 4: (35, 45, 55)}
    ask = study(layers, outlined=outlined, outline_mm=outline_mm, spacing=spacing)
    check(ask("arterial_hyperenhancement"), "rim")
    check(ask("vascularity"), "no answer: only its rim")
    check(ask("enhancement"), "enhancing")
    check(ask("enhancement_pattern"), "rim")
    check(ask("washout"), "no answer: Needs a reader")
    check(ask("rim_phase"), "arterial")


def test_a_lesion_that_hyperenhances_inside_its_rim_too_is_non_rim():
    ask = study({20: (45, 170, 110), 16: (45, 115, 85)})
    assert [ask(term).value for term in ("arterial_hyperenhancement", "rim", "washout")] == [
        "non-rim",
        "thick",
        "present",
    ]


def test_a_bright_mass_with_a_small_dark_centre_has_no_rim():
    ask = study({20: (45, 130, 110), 5: (35, 40, 45)})
    assert [ask(term).value for term in ("arterial_hyperenhancement", "rim")] == ["non-rim", "absent"]


def test_liver_that_is_spared_of_fat_around_a_lesion_is_no_rim():
    check(study({19: (50, 85, 110), 15: (35, 45, 55)}, FATTY_LIVER, outline_mm=15)("rim"), "absent")


def test_noise_makes_no_hyperenhancement():
    check(study({18: (50, 75, 100)}, spacing=(5, 1, 1), noise_hu=35)("arterial_hyperenhancement"), "absent")


@cases(
    ("course_hu", "expected"),
    [
        ((45, 75, 85), "present"),
        ((45, 68, 102), "absent"),
        ((45, 50, 70), "absent"),
        ((70, 72, 74), "absent"),
    ],
    ids=["loses against the liver", "keeps pace", "dark from the start", "takes up nothing"],
)
def test_washout_without_hyperenhancement(course_hu, expected):
    check(study({15: course_hu})("washout"), expected)


@cases(
    ("width_mm", "rim_hu", "expected"),
    [(1.7, 170, "thin"), (4.5, 150, "thick"), (4.5, 132, "thick"), (4.5, 118, "absent")],
)
def test_a_rim_in_one_phase(width_mm, rim_hu, expected):
    scene = Scene((2, 0.8, 0.8))
    lesion = scene.ball(16, hu=rim_hu)
    scene.ball(16 - width_mm, hu=45)
    check(scene.ask(lesion)("rim"), expected)


@cases(("degrees", "expected"), [(60, "absent"), (115, "no answer: only 3"), (180, "thick")])
def test_a_rim_must_run_along_much_of_the_border(degrees, expected):
    scene = Scene()
    lesion = scene.ball(18, hu=45)
    in_arc = np.degrees(np.abs(np.arctan2(scene.y, scene.x))) <= degrees / 2
    scene.paint(lesion & ~scene.ball(13.5) & in_arc, 160)
    ask = scene.ask(lesion, phase=Phase.ARTERIAL)
    check(ask("rim"), expected)
    check(ask("arterial_hyperenhancement"), expected.replace("thick", "rim"))


@cases(("from_centre_mm", "expected"), [(12, "peripheral nodular"), (20, "no answer: one phase cannot tell")])
def test_bright_nodules_count_inside_the_outline_and_vessels_beside_it_do_not(from_centre_mm, expected):
    scene = Scene()
    lesion = scene.ball(16, hu=45)
    for turn in (0, 2.1, 4.2):
        scene.ball(3.5, (0, from_centre_mm * np.sin(turn), from_centre_mm * np.cos(turn)), hu=195)
    check(scene.ask(lesion)("enhancement_pattern"), expected)


@cases(("term", "without_nodules"), [("shape", "round"), ("margin_contour", "smooth")])
def test_bright_nodules_in_a_ball_s_border_are_not_taken_for_notches(term, without_nodules):
    scene = Scene()
    lesion = scene.ball(16, hu=45)
    check(scene.ask(lesion)(term), without_nodules)
    for turn in (0, 2.1, 4.2):
        scene.ball(4.5, (0, 13 * np.sin(turn), 13 * np.cos(turn)), hu=195)
    check(scene.ask(lesion)(term), "no answer: bright nodules interrupt the border")


@cases("hu", [45, 75, 100])
def test_one_phase_says_nothing_of_how_a_hypodense_lesion_enhances(hu):
    scene = Scene()
    ask = scene.ask(scene.ball(15, hu=hu))
    assert not any(ask(term).values for term in ("enhancement", "enhancement_pattern", "necrosis"))


@cases(("centre_hu", "expected"), [(125, "homogeneous"), (60, "heterogeneous")])
def test_the_pattern_is_read_on_the_enhanced_phase_though_the_unenhanced_is_outlined(centre_hu, expected):
    layers = {20: (45, 125), 7: (45, centre_hu)}
    check(study(layers, {"unenhanced": 55, "arterial": 75}, "unenhanced")("enhancement_pattern"), expected)


@cases(
    ("radius_mm", "portal_hu", "expected"),
    [(9, 42, "present"), (9, 70, "absent"), (4.5, 42, "no answer: Needs a reader")],
)
def test_necrosis_is_a_part_that_enhances_in_no_phase(radius_mm, portal_hu, expected):
    check(study({20: (45, 90, 95), radius_mm: (35, 38, portal_hu)})("necrosis"), expected)


@cases("outlined", ["arterial", "portal"])
@cases("scale", [0.9, 1.0, 1.08])
def test_the_real_hcc_hyperenhances_has_a_rim_and_washes_out_however_it_is_outlined(data, outlined, scale):
    ask = asking(real_hcc(data, outlined, scale))
    check(ask("arterial_hyperenhancement"), "non-rim")
    check(ask("washout"), "present")
    check(ask("density"), "hypodense" if outlined == "portal" else "isodense")
    assert ask("rim").value != "absent"


@cases(
    ("outlined", "kind", "voxels"),
    [("portal", AxisPrompt, (85, 12, 36, 52, 168, 36)), ("arterial", BoxPrompt, (4, 12, 10, 137, 168, 56))],
)
def test_and_so_it_does_on_our_own_outline(data, outlined, kind, voxels):
    bare = replace(real_hcc(data, outlined), lesions=())
    ask = asking(with_prompted_lesions(bare, [kind.at_voxels(bare.image, voxels)], liver_pack()))
    said = [ask(term).value for term in ("arterial_hyperenhancement", "washout", "rim_phase")]
    assert said == ["non-rim", "present", "arterial"]
