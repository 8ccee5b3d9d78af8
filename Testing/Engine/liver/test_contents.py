import numpy as np
import pytest
from scipy import ndimage

from support.liver import Scene, asking, liver_pack
from vst_annotator.case.case import Phase
from vst_annotator.io.cases import read_case
from vst_annotator.packs.subject import Subject


@pytest.mark.parametrize(
    ("hu", "density", "attenuation", "composition"),
    [
        (-70, "hypodense", "fat", ""),
        (5, "hypodense", "water", "cystic"),
        (25, "hypodense", "soft tissue", ""),
        (60, "hypodense", "soft tissue", "solid"),
        (104, "isodense", "soft tissue", "solid"),
        (170, "hyperdense", "soft tissue", "solid"),
    ],
)
def test_a_ball_gets_the_terms_of_its_attenuation(hu, density, attenuation, composition):
    scene = Scene()
    ask = scene.ask(scene.ball(14, hu=hu))
    assert [ask(term).value for term in ("density", "attenuation", "composition")] == [
        density,
        attenuation,
        composition,
    ]
    assert ask("fat").value == ("present" if attenuation == "fat" else "absent")
    assert ask("calcification").value == ask("gas").value == "absent"
    assert ask("perilesional_tissue").value == "normal"


def test_the_evidence_gives_the_measured_difference():
    scene = Scene()
    assert scene.ask(scene.ball(14, hu=69), noise_hu=0)("density").evidence.startswith(
        "41 HU darker than nearby liver"
    )


@pytest.mark.parametrize("radius_mm", [5.5, 7, 9])
@pytest.mark.parametrize("height_mm", [0, 2.5])
def test_partial_volume_never_makes_a_small_cyst_solid(radius_mm, height_mm):
    fine, thick = Scene((1, 1, 1), (32, 32, 32), margin_mm=5), Scene((5, 1, 1), (32, 32, 32), margin_mm=5)
    cyst = fine.ball(radius_mm, (height_mm, 0, 0), hu=10)
    thick.hu = fine.hu.reshape(15, 5, 75, 75).mean(axis=1)
    ask = thick.ask(cyst.reshape(15, 5, 75, 75).mean(axis=1) > 0.5)
    assert ask("density").value == "hypodense"
    assert ask("attenuation").value in ("water", "")
    assert ask("composition").value in ("cystic", "")


def test_a_lesion_under_a_centimetre_gets_only_size_place_and_density():
    scene = Scene()
    case = scene.case(scene.ball(3.5, hu=30))
    answered = {
        term
        for term, proposal in Subject(case, liver_pack()).of(case.lesions[0]).proposals().items()
        if proposal.values
    }
    groups = {liver_pack().terms[term].group for term in answered - {"density", "core_hu", "reference_hu"}}
    assert {"size", "density", "subcapsular"} <= answered
    assert groups <= {"Size and place", "Relations", "Number of lesions"}


@pytest.mark.parametrize(
    ("radius_mm", "composition"), [(8, "predominantly solid"), (12, "mixed solid and cystic")]
)
def test_composition_follows_the_share_of_fluid(radius_mm, composition):
    scene = Scene()
    mass = scene.ball(20, hu=65)
    scene.ball(radius_mm + 1, hu=8)
    assert scene.ask(mass)("composition").value == composition


CORNERS = [(0, y, x) for y in (-6, 6) for x in (-6, 6)]


@pytest.mark.parametrize(
    ("radius_mm", "places", "kind"),
    [
        (1.2, [(0, 0.5, 0.5)], "punctate"),
        (3, [(0, 0, 0)], "focal"),
        (6, [(0, 0, 0)], "coarse"),
        (2.5, CORNERS, "scattered"),
    ],
)
def test_calcium_is_named_by_its_size_and_number(radius_mm, places, kind):
    scene = Scene()
    mass = scene.ball(16, hu=60)
    for place in places:
        scene.ball(radius_mm, place, hu=600 if radius_mm > 2 else 350)
    ask = scene.ask(mass)
    assert (ask("calcification").value, ask("calcification_type").value) == ("present", kind)
    assert ask("solid_component_calcification_type").value == kind


def test_a_follow_up_question_says_that_it_does_not_apply():
    scene = Scene()
    ask = scene.ask(scene.ball(14, hu=60))
    assert ask("calcification_type").reason == "Does not apply: no calcification."
    assert ask("septa_extent").reason == "Does not apply: the lesion is solid."


@pytest.mark.parametrize("with_liver", [True, False])
def test_a_vessel_through_the_lesion_is_not_calcium(with_liver):
    scene = Scene()
    mass = scene.ball(16, hu=60)
    scene.tube(3, along=(1, 1, 0), hu=260)
    assert scene.ask(mass, liver=scene.liver if with_liver else None)("calcification").value == "absent"


def test_nodules_as_bright_as_the_veins_are_not_calcium():
    scene = Scene()
    mass = scene.ball(16, hu=45)
    scene.tube(4, (0, 0, 32), hu=215)
    scene.ball(5, (0, 9, 0), hu=215)
    ask = scene.ask(mass)
    assert (ask("calcification").value, ask("enhancement").value) == ("absent", "enhancing")


def test_a_bright_focus_in_the_arterial_phase_is_left_open():
    scene = Scene()
    mass = scene.ball(16, hu=90)
    scene.ball(3, hu=330)
    assert "unenhanced slices" in scene.ask(mass, phase=Phase.ARTERIAL)("calcification").reason


def test_a_clipped_scan_says_so_only_where_the_clipping_matters():
    scene = Scene()
    scene.hu[:3, :20], scene.hu[-3:, :20] = 900, -900
    mass = scene.ball(16, hu=60)
    scene.ball(3, (0, 7, 0), hu=600)
    scene.ball(3, (0, -7, 0), hu=-900)
    assert "250 HU or more" in scene.ask(mass, clip=(-150, 250))("calcification").evidence
    assert "clipped at 180 HU" in scene.ask(mass, clip=(-150, 180))("calcification").reason
    assert "clipped at -100 HU" in scene.ask(mass, clip=(-100, 250))("gas").reason


@pytest.mark.parametrize(("hu", "fat", "gas"), [(-80, "present", "absent"), (-900, "absent", "present")])
def test_fat_and_gas_are_told_apart(hu, fat, gas):
    scene = Scene()
    mass = scene.ball(18, hu=60)
    scene.ball(6, hu=hu)
    ask = scene.ask(mass)
    assert (ask("fat").value, ask("gas").value) == (fat, gas)


@pytest.mark.parametrize("with_liver", [True, False])
def test_a_loose_outline_at_the_capsule_puts_no_fat_in_a_noisy_lesion(with_liver):
    scene = Scene()
    mass = scene.paint(scene.ball(18, (0, 0, 44)) & scene.liver, 10)
    loose = ndimage.binary_dilation(mass, iterations=3)
    assert (
        scene.ask(loose, noise_hu=30, liver=scene.liver | loose if with_liver else None)("fat").value
        == "absent"
    )


def test_a_halo_is_seen():
    scene = Scene()
    scene.ball(19, hu=80)
    assert scene.ask(scene.ball(12, hu=40))("perilesional_tissue").value == "hypodense halo"


@pytest.mark.parametrize("wild", [np.nan, 1e9, -3024])
def test_one_wild_voxel_changes_no_answer(wild):
    scene = Scene()
    case = scene.case(scene.ball(14, hu=5))
    terms = ("density", "attenuation", "composition", "calcification", "fat", "gas", "wall", "septa", "level")
    before = [asking(case)(term).value for term in terms]
    object.__setattr__(case.image, "voxels", case.image.voxels.astype(np.float32))
    case.image.voxels[tuple(np.array(scene.shape) // 2)] = wild
    assert [asking(case)(term).value for term in terms] == before


def test_the_two_masses_of_lits_056_hold_no_fat_gas_or_calcium(data):
    folder = data / "liver-ct"
    case = read_case(
        folder / "lits_056_ct.nrrd", [folder / "lits_056_seg.nrrd"], roles=["liver=1", "lesion=2"]
    )
    subject = Subject(case, liver_pack())
    answers = {
        subject.of(lesion).answer(term) for lesion in case.lesions for term in ("fat", "gas", "calcification")
    }
    assert answers == {"absent"}


def test_lung_inside_a_loose_outline_is_no_fluid():
    scene = Scene()
    scene.hu[~scene.liver] = -800
    loose = scene.ball(14, (0, 38, 0))
    scene.paint(loose & scene.liver, 70)
    ask = scene.ask(loose, liver=None)
    assert [ask(term).value for term in ("composition", "gas", "level")] == ["solid", "absent", ""]


def test_noise_in_a_dark_solid_lesion_is_no_fluid():
    scene = Scene((5, 1, 1))
    said = scene.ask(scene.ball(20, hu=33), noise_hu=32)("composition")
    assert (said.value, said.evidence[:7]) == ("solid", "No part")


@pytest.mark.parametrize(("hu", "composition"), [(50, "solid"), (5, "cystic")])
@pytest.mark.parametrize("radius_mm", [8, 11])
def test_fat_above_the_capsule_puts_no_fluid_into_a_lesion_on_thick_slices(radius_mm, hu, composition):
    thin, thick = Scene((1, 1, 1), (32, 32, 32), margin_mm=5), Scene((5, 1, 1), (32, 32, 32), margin_mm=5)
    thin.paint(thin.ball(radius_mm, (28, 0, 0)) & thin.liver, hu)
    thick.hu = thin.hu.reshape(15, 5, 75, 75).mean(axis=1)
    ask = thick.ask(thick.ball(radius_mm, (28, 0, 0)) & thick.liver)
    assert ask("composition").value == composition or "may" in ask("composition").reason
    assert hu < 20 or ask("attenuation").value != "water"
