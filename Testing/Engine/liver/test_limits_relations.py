"""Phantoms on both sides of each threshold for a lesion's place, and for the vessels."""

import numpy as np
import pytest

from support.liver import SharpScene, check, outlined
from vst_annotator.case.case import Phase

cases = pytest.mark.parametrize
NORMAL_MM = {
    "portal_vein": (11.7, 19.3),
    "right_portal_vein": (6, 17),
    "left_portal_vein": (6, 17),
    "hepatic_vein": (4, 15),
    "right_hepatic_vein": (4, 15),
    "middle_hepatic_vein": (4, 15),
    "left_hepatic_vein": (4, 15),
    "hepatic_artery": (3, 7),
}


@cases(
    ("share", "reached", "runner_up"),
    [(0.075, "V", ""), (0.125, "V|VI", ""), (0.175, "V|VI", ""), (0.25, "V|VI", "VI")],
)
def test_a_second_segment_is_named_once_it_holds_enough_of_the_lesion(share, reached, runner_up):
    scene = SharpScene()
    beyond = scene.x >= 20 - 40 * share
    anatomy = outlined(segment_5=scene.liver & ~beyond, segment_6=scene.liver & beyond)
    ask = scene.ask(scene.block((8, 8, 40)), anatomy=anatomy)
    check(ask("segments_reached"), reached)
    assert (ask("segment").value, ask("segment").runner_up) == ("V", runner_up)


@cases(("covered_share", "expected"), [(0.4, "no answer: none of the given"), (0.6, "V")])
def test_the_given_segments_must_cover_half_of_the_lesion(covered_share, expected):
    scene = SharpScene()
    anatomy = outlined(segment_5=scene.liver & (scene.x < 40 * covered_share - 20))
    check(scene.ask(scene.block((8, 8, 40)), anatomy=anatomy)("segment"), expected)


@cases(("gap_mm", "expected"), [(8, "no answer: none of the given"), (4, "V")])
def test_a_lesion_that_the_given_segments_leave_out_takes_the_one_around_it(gap_mm, expected):
    scene = SharpScene()
    anatomy = outlined(segment_5=scene.liver & ~scene.block(8 + 2 * gap_mm + 2))
    check(scene.ask(scene.block(8), anatomy=anatomy)("segment"), expected)


@cases(("clearance_mm", "expected"), [(0, "yes"), (2, "yes"), (4, "no"), (8, "no")])
def test_subcapsular(clearance_mm, expected):
    scene = SharpScene()
    check(scene.ask(scene.ball(5, (0, 0, 38 - 5 - clearance_mm)))("subcapsular"), expected)


@cases(("depth_share", "central", "peripheral"), [(0.4, "no", "yes"), (0.6, "yes", "no")])
def test_central_and_peripheral(depth_share, central, peripheral):
    scene = SharpScene(liver_mm=(30, 30, 30))
    ask = scene.ask(scene.ball(4, (0, 0, 30 * (1 - depth_share))))
    check(ask("central"), central)
    check(ask("peripheral"), peripheral)


@cases(("gap_mm", "adjacent", "contact"), [(4, "yes", "near"), (6, "no", "none")])
def test_nearness_to_the_gallbladder_and_a_vessel(gap_mm, adjacent, contact):
    scene = SharpScene()
    anatomy = outlined(
        gallbladder=scene.block(10, (0, 10 + gap_mm, 0)), portal_vein=scene.block(10, (0, 0, 10 + gap_mm))
    )
    ask = scene.ask(scene.block(10), anatomy=anatomy)
    check(ask("gallbladder_adjacent"), adjacent)
    check(ask("vessel_contact"), contact)
    assert (ask("nearby_vessels").value == "portal vein") == (contact == "near")


@cases(("degrees", "expected"), [(160, "abuts"), (200, "encases")])
def test_encasement(degrees, expected):
    scene = SharpScene()
    vein = scene.tube(6)
    lesion = scene.ball(15) & ~vein & (np.degrees(np.abs(np.arctan2(scene.y, scene.x))) <= degrees / 2)
    check(scene.ask(lesion, anatomy=outlined(portal_vein=vein))("vessel_contact"), expected)


@cases("vessel", NORMAL_MM)
@cases(
    ("limit", "factor", "expected"),
    [(0, 0.8, "decreased"), (0, 1.2, "normal"), (1, 0.85, "normal"), (1, 1.15, "increased")],
)
def test_calibre(vessel, limit, factor, expected):
    diameter_mm = factor * NORMAL_MM[vessel][limit]
    scene = SharpScene((2, diameter_mm / 12, diameter_mm / 12), (20, diameter_mm, diameter_mm), margin_mm=0)
    check(scene.ask(anatomy=outlined(**{vessel: scene.tube(diameter_mm / 2)}))(f"{vessel}_calibre"), expected)


@cases(("length_mm", "answered"), [(10, False), (18, True)])
def test_a_vessel_is_measured_only_if_enough_of_it_is_outlined(length_mm, answered):
    scene = SharpScene()
    ask = scene.ask(anatomy=outlined(portal_vein=scene.tube(2) & scene.block((length_mm, 10, 10))))
    assert bool(ask("portal_vein_diameter").values) == answered


@cases(
    ("lumen_hu", "defect_hu", "defect_mm", "expected"),
    [
        (121, 121, 0, "no answer: not opacified"),
        (130, 130, 0, "patent"),
        (130, 96, 8, "patent"),
        (130, 82, 8, "partly occluded"),
        (130, 40, (4, 4, 5), "patent"),
        (130, 40, (5, 5, 6), "partly occluded"),
    ],
)
def test_lumen_in_a_liver_of_110_hu(lumen_hu, defect_hu, defect_mm, expected):
    scene = SharpScene((1, 1, 1), (24, 26, 26), margin_mm=2)
    tube = scene.tube(8, hu=lumen_hu)
    scene.block(defect_mm, hu=defect_hu)
    anatomy = outlined(**dict.fromkeys(NORMAL_MM, tube))
    portal, arterial = (scene.ask(anatomy=anatomy, phase=phase) for phase in (Phase.PORTAL, Phase.ARTERIAL))
    for vessel in NORMAL_MM:
        check((arterial if vessel == "hepatic_artery" else portal)(f"{vessel}_lumen"), expected)


@cases(
    ("dark_hu", "depth_mm", "expected"),
    [
        (7, 10, "patent"),
        (15, 10, "partly occluded"),
        (60, 2, "patent"),
        (60, 4, "partly occluded"),
    ],
)
def test_fat_or_wall_that_a_loose_outline_takes_in_is_no_thrombus(dark_hu, depth_mm, expected):
    scene = SharpScene((4, 1, 1))
    vein = scene.block((40, 20, 30), hu=300 if dark_hu < 50 else 130)
    scene.paint(scene.block((44, 24, 34)) & (scene.x >= 15 - depth_mm), dark_hu)
    check(scene.ask(anatomy=outlined(portal_vein=vein))("portal_vein_lumen"), expected)


@cases(("diameter_mm", "length_mm"), [(14, 60), (26, 70), (50, 110)])
def test_even_a_very_wide_vein_is_measured_across_its_course(diameter_mm, length_mm):
    scene = SharpScene((2, 2, 2), (length_mm / 2,) * 3, margin_mm=2)
    vein = scene.tube(diameter_mm / 2, along=(1, 0.6, 0.3)) & scene.liver
    diameter = scene.ask(anatomy=outlined(portal_vein=vein))("portal_vein_diameter")
    assert float(diameter.value) == pytest.approx(diameter_mm, abs=1)


@cases(("covered_share", "answered"), [(0.4, False), (0.6, True)])
def test_a_lobe_has_a_size_only_if_the_given_segments_cover_half_of_the_liver(covered_share, answered):
    scene = SharpScene()
    liver = scene.block(40)
    scene.paint(~liver, 40)  # With no edge around it, the mask would be refused as a piece of a liver.
    ask = scene.ask(liver=liver, anatomy=outlined(segment_1=liver & (scene.x < 40 * covered_share - 20)))
    assert bool(ask("caudate_lobe_size").values) == answered


@cases(("edge_share", "expected"), [(0.7, "28"), (0.9, "no answer: Cut by the edge")])
def test_a_cut_lesion_has_a_size_if_it_has_narrowed_by_the_last_slice(edge_share, expected):
    scene = SharpScene()
    lesion = scene.block((200, 20, 20 * edge_share)) & (scene.z < 0) | scene.block((4, 20, 20))
    check(scene.ask(lesion)("size"), expected)


@cases(("diameter_mm", "trunk_from_mm"), [(9, 14), (17, 22), (30, 34)])
def test_contact_with_a_branch_is_measured_across_the_branch_and_not_its_trunk(diameter_mm, trunk_from_mm):
    voxel_mm = diameter_mm / 12
    scene = SharpScene((voxel_mm,) * 3, (2.2 * trunk_from_mm,) * 3, margin_mm=0)
    vein = scene.tube(diameter_mm / 2) & (scene.z < trunk_from_mm) | (scene.z < -trunk_from_mm)
    collar = scene.tube(diameter_mm / 2 + 4) & (scene.z == 0) & ~vein
    lesion = collar | np.roll(collar, 1, axis=0)
    check(scene.ask(lesion, anatomy=outlined(portal_vein=vein))("vessel_contact_angle"), "360")
