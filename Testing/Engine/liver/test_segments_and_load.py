from dataclasses import replace

import numpy as np
import pytest

from support.liver import Scene, asking
from vst_annotator.case.geometry import Region
from vst_annotator.features.extraction import Features
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.roles import COUINAUD_ROLES
from vst_annotator.packs.proposal import Source


def octants(scene):
    """Segments I to IV lie at positive x, and V to VIII at negative x."""
    labels = 4 * (scene.x < 0) + 2 * (scene.y < 0) + (scene.z < 0)
    return {role: Region.of(scene.liver & (labels == index)) for index, role in enumerate(COUINAUD_ROLES)}


def test_given_segments_place_a_lesion_and_name_the_others_that_it_reaches():
    scene = Scene()
    ask = scene.ask(scene.ball(10, (16, -16, -3), hu=50), anatomy=octants(scene))
    assert [ask(term).value for term in ("segment", "lobe", "segments_reached")] == [
        "VII",
        "right",
        "III|VII",
    ]
    assert (ask("segment").source, ask("segment").runner_up) == (Source.MEASURED, "III")


def test_the_liver_and_its_lobes_are_measured():
    scene = Scene((3, 2, 2), (60, 70, 80))
    ask = scene.ask(scene.ball(30, hu=50), anatomy=octants(scene))
    volume_ml = 4 / 3 * np.pi * 60 * 70 * 80 / 1000
    assert float(ask("liver_volume").value) == pytest.approx(volume_ml, rel=0.01)
    assert float(ask("tumour_burden").value) == pytest.approx(100 * 30**3 / (60 * 70 * 80), abs=0.2)
    lengths = [float(ask(f"{part}_length").value) for part in ("liver", "right_lobe", "caudate_lobe")]
    assert lengths == pytest.approx([120, 120, 60], abs=4)
    assert [ask(f"{part}_size").value for part in ("liver", "left_lobe", "caudate_lobe")] == [
        "normal",
        "normal",
        "increased",
    ]


def test_a_liver_that_the_scan_cuts_has_no_volume_and_no_solitary_lesion():
    scene = Scene()
    lesion = scene.ball(10, (10, 0, 0), hu=50)[20:]
    scene.hu, scene.liver, scene.shape = scene.hu[20:], scene.liver[20:], lesion.shape
    ask = scene.ask(lesion)
    for term in ("liver_volume", "liver_size", "tumour_burden", "segment", "left_lobe_size", "lesion_load"):
        assert "The scan misses" in ask(term).reason


@pytest.mark.parametrize(("first_slice", "size"), [(20, "30"), (27, "")])
def test_a_cut_lesion_has_a_size_only_if_its_widest_slice_is_seen(first_slice, size):
    scene = Scene()
    lesion = scene.ball(14.8, hu=50)[first_slice:]
    scene.hu, scene.shape = scene.hu[first_slice:], lesion.shape
    proposal = scene.ask(lesion, liver=None)("size")
    assert proposal.value == size
    assert "edge of the image" in proposal.evidence + proposal.reason


def test_one_lesion_is_solitary_only_once_the_liver_has_been_searched():
    scene = Scene()
    first = scene.ball(12, (0, 0, -20), hu=50)
    assert scene.ask(first)("lesion_load").value == "solitary"
    assert "could not be searched" in scene.ask(first, liver=None)("lesion_load").reason


def test_a_candidate_counts_for_a_learner_but_not_in_the_report_until_it_is_outlined():
    scene = Scene()
    first, second = scene.ball(12, (0, 0, -20), hu=50), scene.ball(8, (0, 10, 25), hu=50)
    searched, accepted = scene.case(first), scene.case(first, second)
    assert "found 1 candidate" in asking(searched)("lesion_load").reason
    assert [asking(accepted)(term).value for term in ("lesion_load", "lesion_count")] == ["multiple", "2"]
    assert [Features(case, case.lesions[0])["load_similar_count"] for case in (searched, accepted)] == [1, 1]


def test_an_estimated_segment_is_a_models_answer_and_its_lobe_follows(data):
    folder = data / "liver-ct"
    case = read_case(
        folder / "lits_056_ct.nrrd", [folder / "lits_056_seg.nrrd"], roles=["liver=1", "lesion=2"]
    )
    for lesion, lobe in zip(case.lesions, ("left", "right"), strict=True):
        ask = asking(replace(case, lesions=(lesion,)))
        assert (ask("lobe").value, ask("segment").source) == (lobe, Source.MODEL)
        assert ask("lobe").probability >= ask("segment").probability
