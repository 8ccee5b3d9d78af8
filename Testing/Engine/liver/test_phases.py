from dataclasses import replace

import numpy as np
import pytest

from support.liver import Scene, asking
from support.phantoms import case_of
from vst_annotator.case.case import Phase

LIVER_HU = {Phase.UNENHANCED: 55, Phase.ARTERIAL: 75, Phase.PORTAL: 115, Phase.DELAYED: 95}
PLACE = np.array([4, -8, 20])


def phase_scan(phase, lesion_hu, shift=(0, 0, 0), spacing=(2, 1, 1)):
    """The liver moves with the breath, and a rib beside it does not."""
    scene = Scene(spacing, margin_mm=18)
    scene.hu[:] = -100
    scene.tube(4, (0, 0, 64), (0, 1, 0), hu=700)
    liver = scene.ball((40, 45, 55), shift, hu=LIVER_HU[phase])
    lesion = scene.ball(10, PLACE + shift, hu=lesion_hu)
    return case_of(scene.scan(12, seed=len(phase)), lesion, spacing=spacing, liver=liver, phase=phase)


def study(outlined, with_liver=True, shift=(10, 0, 0), **lesion_hu):
    case = phase_scan(outlined, lesion_hu.pop(outlined))
    others = {
        Phase(phase): phase_scan(Phase(phase), hu, sign * np.array(shift)).image
        for sign, (phase, hu) in zip((1, -1, 1), lesion_hu.items(), strict=False)
    }
    return replace(case, other_phases=others, anatomy=case.anatomy if with_liver else {})


@pytest.mark.parametrize(
    ("outlined", "with_liver", "shift"),
    [
        (Phase.PORTAL, True, (10, 0, 0)),
        (Phase.ARTERIAL, False, (8, 5, 3)),
        (Phase.UNENHANCED, True, (-8, 6, 0)),
    ],
)
def test_enhancement_and_washout_are_known_to_five_hu_despite_breathing(outlined, with_liver, shift):
    ask = asking(study(outlined, with_liver, shift, unenhanced=40, arterial=130, portal=85))
    assert float(ask("enhancement_hu").value) == pytest.approx(90, abs=2)
    assert float(ask("washout_hu").value) == pytest.approx(45, abs=2)
    assert "10 mm of breathing" in ask("enhancement_hu").evidence
    terms = ("enhancement", "vascularity", "washout", "contrast_uptake", "temporal_pattern")
    assert [ask(term).value for term in terms] == [
        "enhancing",
        "hypervascular",
        "present",
        "dense",
        "early uptake then washout",
    ]


@pytest.mark.parametrize("with_liver", [True, False])
def test_a_lesion_that_is_invisible_in_one_phase_is_placed_by_the_liver(with_liver):
    ask = asking(study(Phase.ARTERIAL, with_liver, unenhanced=55, arterial=130, portal=115))
    assert float(ask("enhancement_hu").value) == pytest.approx(75, abs=2)
    assert ask("washout").value == "absent"


def test_a_dense_lesion_that_does_not_enhance_is_not_called_solid():
    ask = asking(study(Phase.PORTAL, unenhanced=45, portal=50))
    assert [ask(term).value for term in ("enhancement", "contrast_uptake", "composition")] == [
        "nonenhancing",
        "minimal",
        "",
    ]
    assert ask("washout").reason == "Needs the arterial phase."


def test_contrast_that_stays_is_late_retention():
    assert (
        asking(study(Phase.PORTAL, portal=70, arterial=50, delayed=125))("temporal_pattern").value
        == "late retention"
    )


@pytest.mark.parametrize("phase", [None, Phase.UNENHANCED])
def test_no_enhancement_is_read_from_an_unenhanced_or_unstated_scan(phase):
    scene = Scene()
    ask = scene.ask(scene.ball(12, hu=90), phase=phase)
    terms = (
        "enhancement",
        "enhancement_pattern",
        "vascularity",
        "washout",
        "contrast_uptake",
        "enhancement_hu",
    )
    assert not any(ask(term).values for term in terms)


def test_one_phase_gives_an_inference_that_says_so():
    scene = Scene()
    proposal = scene.ask(scene.ball(12, hu=150))("enhancement")
    assert (proposal.value, proposal.evidence[:23]) == ("enhancing", "Inferred from one phase")
    assert "The core measures 150 HU, and the liver 110" in proposal.evidence


def test_a_phase_that_lies_elsewhere_is_not_used():
    case = study(Phase.PORTAL, unenhanced=40, portal=85)
    image = case.other_phases[Phase.UNENHANCED]
    moved = replace(image, grid=replace(image.grid, origin_mm=(0, 0, 400)))
    assert (
        "unenhanced phase cannot be used"
        in asking(replace(case, other_phases={Phase.UNENHANCED: moved}))("enhancement").reason
    )


@pytest.mark.parametrize(("unenhanced_hu", "expected"), [(45, "absent"), (330, "present")])
def test_the_unenhanced_phase_tells_an_artery_from_calcium(unenhanced_hu, expected):
    arterial, unenhanced = Scene(liver_hu=75), Scene(liver_hu=55)
    mass = arterial.ball(16, hu=100)
    arterial.ball(3, hu=330)
    unenhanced.ball(16, hu=40)
    unenhanced.ball(3, hu=unenhanced_hu)
    ask = arterial.ask(mass, phase=Phase.ARTERIAL, other_phases={Phase.UNENHANCED: unenhanced.case().image})
    assert ask("calcification").value == expected


def test_a_lesion_that_is_measured_not_to_enhance_has_no_enhancement_pattern():
    ask = asking(study(Phase.PORTAL, unenhanced=55, portal=57))
    assert ask("enhancement").value == "nonenhancing"
    assert "does not enhance" in ask("enhancement_pattern").reason


@pytest.mark.parametrize("outlined", [Phase.PORTAL, Phase.ARTERIAL, None])
@pytest.mark.parametrize(("unenhanced_hu", "steatosis"), [(30, "suggested"), (50, "not suggested")])
def test_the_unenhanced_phase_decides_on_steatosis_whichever_is_outlined(outlined, unenhanced_hu, steatosis):
    enhanced, unenhanced = Scene(liver_hu=130 - unenhanced_hu), Scene((5, 1, 1), liver_hu=unenhanced_hu)
    image = unenhanced.case().image
    image = replace(image, grid=replace(image.grid, origin_mm=(0, 0, 12)))
    ask = enhanced.ask(phase=outlined, other_phases={Phase.UNENHANCED: image})
    assert ask("steatosis").value == steatosis
    assert float(ask("liver_unenhanced_hu").value) == pytest.approx(unenhanced_hu, abs=1)


def test_the_portal_phase_decides_on_steatosis_where_the_unenhanced_cannot_be_used():
    elsewhere = Scene(liver_hu=55).case().image
    elsewhere = replace(elsewhere, grid=replace(elsewhere.grid, origin_mm=(0, 0, 400)))
    others = {Phase.UNENHANCED: elsewhere, Phase.PORTAL: Scene(liver_hu=70).case().image}
    ask = Scene(liver_hu=50).ask(phase=Phase.ARTERIAL, other_phases=others)
    assert (ask("steatosis").value, ask("steatosis").evidence[:19]) == ("suggested", "70 HU in the portal")
    assert "cannot be used" in ask("liver_unenhanced_hu").reason
