"""A taught model may say what the measurement would not, and the terms that follow from it must cope."""

import pytest

from support.liver import Scene, liver_pack
from vst_annotator.case.case import Phase
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.subject import Subject


@pytest.fixture(scope="module")
def case():
    scene = Scene()
    lesion = scene.ball(14, hu=5)
    return scene.case(lesion, other_phases={Phase.ARTERIAL: scene.case(noise_hu=11).image})


@pytest.mark.parametrize(
    ("taught", "value", "follower", "reason"),
    [
        ("calcification", "present", "calcification_type", "No calcified focus"),
        ("level", "present", "level_type", "No level"),
    ],
)
def test_what_only_a_model_has_seen_is_not_measured_further(case, taught, value, follower, reason):
    assert reason in told(case, taught, value).proposal(follower).reason


@pytest.mark.parametrize(
    ("taught", "value", "follower", "expected"),
    [("central", "yes", "peripheral", "no"), ("segment", "II", "lobe", "left")],
)
def test_what_follows_from_a_model_does_not_pass_for_a_measurement(case, taught, value, follower, expected):
    said = told(case, taught, value).proposal(follower)
    assert (said.value, said.source, said.probability) == (expected, Source.MODEL, 0.8)


def test_washout_is_measured_whatever_a_model_says_of_the_vascularity(case):
    assert told(case, "vascularity", "hypervascular").proposal("washout").value == "absent"


def told(case, term, value):
    subject = Subject(case, liver_pack()).of(case.lesions[0])
    subject._proposals[term] = Proposal((value,), "It looks so.", Source.MODEL, "kernel", 0.8)
    return subject
