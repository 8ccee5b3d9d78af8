import numpy as np
import pytest

from support.liver import Scene, outlined


@pytest.mark.parametrize(
    ("x_mm", "subcapsular", "central"),
    [(0, "no", "yes"), (36, "no", "no"), (41, "no", "no"), (46, "yes", "no")],
)
def test_depth_in_the_liver(x_mm, subcapsular, central):
    scene = Scene()
    ask = scene.ask(scene.ball(8, (0, 0, x_mm), hu=50))
    assert (ask("subcapsular").value, ask("central").value) == (subcapsular, central)
    assert ask("peripheral").value != central
    if x_mm:
        assert float(ask("subcapsular").evidence.split()[0]) == pytest.approx(55 - 8 - x_mm, abs=1)


def test_a_vessel_left_out_of_the_liver_mask_is_no_capsule():
    scene = Scene()
    hollow = scene.liver & ~scene.tube(4, (0, 0, 14))
    assert scene.ask(scene.ball(8, hu=50), liver=hollow)("subcapsular").value == "no"


def test_the_edge_of_a_liver_drawn_on_one_slice_is_no_capsule():
    scene = Scene()
    ask = scene.ask(scene.ball(8, hu=50) & (scene.z == 0), liver=scene.liver & (scene.z == 0))
    assert (ask("subcapsular").value, ask("central").value) == ("no", "yes")


def test_without_masks_each_question_says_what_it_needs():
    scene = Scene()
    ask = scene.ask(scene.ball(8, hu=50), liver=None)
    reasons = [
        ask(term).reason
        for term in ("subcapsular", "gallbladder_adjacent", "vessel_contact", "portal_vein_lumen")
    ]
    assert reasons == [
        "Needs a liver mask.",
        "Needs a gallbladder mask.",
        "Needs vessel masks.",
        "Needs a mask of the portal vein.",
    ]


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 0.7, 0.7)])
@pytest.mark.parametrize(("gap_mm", "contact"), [(3, "near"), (12, "none")])
def test_known_gaps_are_measured(spacing, gap_mm, contact):
    scene = Scene(spacing, (25, 35, 40))
    anatomy = outlined(
        portal_vein=scene.tube(5, (0, 0, 15 + gap_mm), (1, 0.5, 0)),
        gallbladder=scene.ball(8, (0, -18 - gap_mm, 0)),
    )
    ask = scene.ask(scene.ball(10, hu=50), anatomy=anatomy)
    assert float(ask("vessel_distance").value) == pytest.approx(gap_mm, abs=1)
    assert float(ask("gallbladder_adjacent").evidence.split()[0]) == pytest.approx(gap_mm, abs=1)
    assert (ask("vessel_contact").value, ask("vessel_contact_angle").value) == (contact, "0")
    assert ask("nearby_vessels").value == ("portal vein" if gap_mm < 5 else "none of those outlined")
    assert ask("gallbladder_adjacent").value == ("yes" if gap_mm < 5 else "no")


@pytest.mark.parametrize("tilt", [0, 0.7])
@pytest.mark.parametrize("degrees", [60, 120, 240, 360])
def test_known_contact_angles_are_measured_around_an_upright_or_oblique_vein(degrees, tilt):
    scene = Scene((1, 0.8, 0.8), (25, 30, 30))
    vein = scene.tube(6, along=(np.cos(tilt), np.sin(tilt), 0))
    around = np.degrees(np.arctan2(scene.y * np.cos(tilt) - scene.z * np.sin(tilt), scene.x))
    lesion = scene.paint(scene.ball(18) & ~vein & (np.abs(around) <= degrees / 2), 50)
    ask = scene.ask(lesion, anatomy=outlined(right_hepatic_vein=vein))
    assert float(ask("vessel_contact_angle").value) == pytest.approx(degrees, abs=10)
    assert ask("vessel_contact").value == ("encases" if degrees > 180 else "abuts")


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 0.7, 0.7)])
@pytest.mark.parametrize(("diameter_mm", "calibre"), [(9, "decreased"), (15, "normal"), (22, "increased")])
def test_the_calibre_of_an_oblique_vein(spacing, diameter_mm, calibre):
    scene = Scene(spacing, (30, 30, 35))
    ask = scene.ask(anatomy=outlined(portal_vein=scene.tube(diameter_mm / 2, along=(1, 0.3, 1), hu=180)))
    assert float(ask("portal_vein_diameter").value) == pytest.approx(diameter_mm, abs=0.6)
    assert (ask("portal_vein_calibre").value, ask("portal_vein_lumen").value) == (calibre, "patent")


def test_a_filling_defect_is_seen_but_a_dark_vein_is_left_to_the_reader():
    scene = Scene()
    vein = scene.tube(7, hu=180)
    scene.ball((12, 5, 5), hu=45)
    ask = scene.ask(anatomy=outlined(portal_vein=vein))
    assert (ask("portal_vein_lumen").value, ask("portal_vein_cavernoma").value) == ("partly occluded", "")
    scene.paint(vein, 60)
    assert "not opacified" in scene.ask(anatomy=outlined(portal_vein=vein))("portal_vein_lumen").reason


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 0.7, 0.7), (5, 0.8, 0.8)])
@pytest.mark.parametrize("role", ["portal_vein", "right_hepatic_vein", "vessels"])
@pytest.mark.parametrize(("diameter_mm", "contact"), [(3, "none"), (8, "encases")])
def test_a_twig_that_runs_through_a_lesion_is_not_the_vein(spacing, role, diameter_mm, contact):
    scene = Scene(spacing)
    branch = scene.tube(diameter_mm / 2, along=(0, 0, 1)) & (scene.x > -25)
    tree = scene.tube(7, (0, 0, -25)) | branch
    ask = scene.ask(scene.ball(12, (0, 0, 20), hu=50) & ~tree, anatomy=outlined(**{role: tree}))
    assert ask("vessel_contact").value == contact
    assert (float(ask("vessel_distance").value) > 20) == (contact == "none")


def test_a_mask_of_nothing_but_twigs_gives_no_answer():
    scene = Scene()
    ask = scene.ask(scene.ball(12, hu=50), anatomy=outlined(portal_vein=scene.tube(1.5)))
    assert "only twigs" in ask("vessel_contact").reason


def test_a_trunk_that_the_lesion_narrows_is_still_encased():
    scene = Scene()
    vein = scene.tube(1.6) | (scene.tube(6) & (np.abs(scene.z) > 16))
    ask = scene.ask(scene.ball(12, hu=50) & ~vein, anatomy=outlined(portal_vein=vein))
    assert (ask("vessel_contact").value, ask("nearby_vessels").value) == ("encases", "portal vein")


@pytest.mark.parametrize(
    ("at", "name"),
    [((0, 0, -36), "right portal vein"), ((0, 0, 36), "left portal vein"), ((-24, 12, 0), "portal vein")],
)
def test_the_branches_of_a_whole_portal_tree_are_named_by_their_lobes(at, name):
    scene = Scene()
    tree = (scene.tube(7.5) & (scene.z < 4)) | scene.tube(4.5, along=(0, 0, 1))
    right = scene.x < 0
    anatomy = outlined(portal_vein=tree, segment_5=scene.liver & right, segment_3=scene.liver & ~right)
    assert scene.ask(scene.ball(8, at, hu=50) & ~tree, anatomy=anatomy)("nearby_vessels").value == name


@pytest.mark.parametrize(("x_mm", "rival"), [(36, ""), (44, "no"), (47, "")])
def test_a_depth_close_to_the_limit_is_marked(x_mm, rival):
    scene = Scene()
    assert scene.ask(scene.ball(8, (0, 0, x_mm), hu=50))("subcapsular").runner_up == rival


def test_a_lesion_that_grows_out_of_the_liver_is_placed_by_its_base():
    scene = Scene(margin_mm=18)
    lesion = scene.paint(scene.ball(9, (0, 0, 60)) & ~scene.liver, 50)
    ask = scene.ask(lesion, anatomy=outlined(segment_2=scene.liver))
    assert [ask(term).value for term in ("segment", "subcapsular", "central")] == ["II", "yes", "no"]
