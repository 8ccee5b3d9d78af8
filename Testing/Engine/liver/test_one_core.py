"""A report states one attenuation for a lesion's core, and one for the liver beside it."""

import re
from dataclasses import replace

import pytest

from support.liver import Scene, asking, liver_pack
from vst_annotator import annotate, extract_features, read_case
from vst_annotator.case.case import Phase

HU = r"(-?\d+)"
CORE = re.compile(
    rf"[Tt]he core measures {HU} HU|\({HU} against|\bAt {HU} HU|fluid, at {HU} HU"
    rf"|median (?:of|is) {HU} HU|inside measures {HU} HU"
)
LIVER = re.compile(rf"against {HU} HU\)|[Nn]earby liver measures {HU} HU")


def stated(pattern, lesion):
    texts = (f"{answer.proposal.evidence} {answer.proposal.reason}" for answer in lesion.answers.values())
    return [int("".join(groups)) for text in texts for groups in pattern.findall(text)]


@pytest.mark.parametrize("name", ["liver-ct/lits_117", "liver-ct/lits_056", "lits/livers/lits_004"])
def test_all_terms_of_a_real_lesion_state_the_same_core_and_liver(data, name):
    case = read_case(
        data / f"{name}_ct.nrrd", [data / f"{name}_seg.nrrd"], roles=["liver=1", "lesion=2"], phase="portal"
    )
    repeated = 0
    for lesion, finding in zip(case.lesions, annotate(case, liver_pack()).lesions, strict=True):
        features, cores = extract_features(case, lesion, ["contrast"]), stated(CORE, finding)
        assert set(cores) <= {round(features["contrast_core_hu"])}
        assert set(stated(LIVER, finding)) <= {round(features["contrast_reference_hu"])}
        repeated += len(cores) > 1
    assert repeated >= len(case.lesions) / 3


def test_the_phases_state_the_core_and_the_contrast_that_density_states():
    arterial, unenhanced = Scene(liver_hu=75), Scene(liver_hu=55)
    mass = arterial.ball(16, hu=130)
    arterial.ball(7, hu=20)  # Necrosis, which pulls a mean away from the core's HU.
    unenhanced.ball(16, hu=40)
    ask = arterial.ask(mass, phase=Phase.ARTERIAL, other_phases={Phase.UNENHANCED: unenhanced.case().image})
    core, liver = map(int, re.search(rf"\({HU} against {HU} HU", ask("density").evidence).groups())
    assert f"arterial {core} HU" in ask("enhancement").evidence
    assert f"against the liver's {liver}," in ask("vascularity").evidence
    assert (ask("core_hu").value, ask("reference_hu").value) == (str(core), str(liver))


def test_a_phase_in_thicker_slices_is_compared_on_the_middle_of_the_core_and_says_so():
    thin, thick = Scene((1, 1, 1), (32, 32, 32), 55, margin_mm=5), Scene((5, 1, 1), (32, 32, 32), margin_mm=5)
    cyst = thin.ball(9, hu=10)
    case = thin.case(cyst, phase=Phase.UNENHANCED)
    thin.paint(thin.liver & ~cyst, 130)
    thick.hu = thin.hu.reshape(15, 5, 75, 75).mean(axis=1)
    proposal = asking(replace(case, other_phases={Phase.PORTAL: thick.case().image}))("enhancement")
    assert proposal.value == "nonenhancing"
    assert "on the core's middle slices" in proposal.evidence
