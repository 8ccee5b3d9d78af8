"""Phantoms on both sides of each threshold for a cyst's wall, septa and level."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.liver import SharpScene, asking, check

cases = pytest.mark.parametrize


def cyst(radius_mm=20, liver_hu=110):
    scene = SharpScene((4, 0.7, 0.7), (36, 42, 42), liver_hu, margin_mm=2)
    return scene, scene.ball(radius_mm, hu=8)


def walled_cyst(thickness_mm, hu):
    scene, outline = cyst(14 + thickness_mm)
    scene.paint(outline & ~scene.ball(14), hu)
    return scene, outline


@cases(
    ("thickness_mm", "hu", "expected"),
    [(1.6, 220, "thin"), (4, 220, "thick"), (5, 121, "thin"), (5, 131, "thick")],
)
def test_a_wall_must_stand_out_and_is_thick_from_three_mm(thickness_mm, hu, expected):
    scene, outline = walled_cyst(thickness_mm, hu)
    check(scene.ask(outline)("wall"), expected)


@cases(("thickness_mm", "expected"), [(2.6, "thin"), (4.2, "thick")])
def test_a_wall_darker_than_the_liver_shows_as_a_shelf_in_the_edge(thickness_mm, expected):
    scene, outline = walled_cyst(thickness_mm, 60)
    check(scene.ask(outline)("wall"), expected)


@cases(("liver_hu", "expected"), [(46, "no answer: too close to the fluid"), (60, "thin")])
def test_no_wall_is_judged_in_a_dark_liver(liver_hu, expected):
    scene, outline = cyst(liver_hu=liver_hu)
    check(scene.ask(outline)("wall"), expected)


@cases(("hu", "expected"), [(78, "no answer: one phase cannot tell"), (140, "present")])
def test_wall_enhancement(hu, expected):
    scene, outline = walled_cyst(5, hu)
    check(scene.ask(outline)("wall_enhancement"), expected)


@cases(("from_mm", "expected"), [(8, "thick"), (16, "thin")])
def test_a_bright_band_far_from_the_fluid_is_not_its_wall(from_mm, expected):
    scene, _ = cyst(1)
    scene.ball(14 + from_mm + 4, hu=180)
    scene.ball(14 + from_mm, hu=110)
    outline = scene.ball(14, hu=8) | scene.block((4, 34, 1)) | scene.block((4, 1, 34))
    outline |= scene.block((4, 50, 1)) | scene.block((4, 1, 50))  # Spurs, which widen the view.
    check(scene.ask(outline)("wall"), expected)


@cases(("radius_mm", "expected"), [(7.4, "no answer: would hide a septum"), (8.2, "absent")])
def test_septa_are_sought_only_in_a_cyst_that_is_wide_enough(radius_mm, expected):
    scene, outline = cyst(radius_mm)
    check(scene.ask(outline)("septa"), expected)


@cases(
    ("excess_hu", "thickness_mm", "length_mm", "expected"),
    [
        (12, 3.5, 60, "absent"),
        (20, 3.5, 60, "present"),
        (40, 1.4, 7, "absent"),
        (40, 1.4, 14, "present"),
        (16.5, 7, 60, "present"),
        (16.5, 12, 60, "absent"),
        (40, 5, 11, "absent"),  # A septum is at least twice as long as wide.
        (40, 5, 18, "present"),
    ],
)
def test_a_septum_is_dense_long_and_narrow_enough(excess_hu, thickness_mm, length_mm, expected):
    scene, outline = cyst(24)
    scene.paint(outline & scene.block((60, length_mm, thickness_mm)), 8 + excess_hu)
    assert (scene.ask(outline)("septa").value == "present") == (expected == "present")


@cases(("excess_hu", "expected"), [(22, "absent"), (50, "present")])
def test_a_septum_must_stand_out_from_the_noise(excess_hu, expected):
    scene, outline = cyst(24)
    scene.paint(outline & scene.block((60, 60, 3.5)), 8 + excess_hu)
    assert (scene.ask(outline, noise_hu=32)("septa").value == "present") == (expected == "present")


@cases(("thickness_mm", "expected"), [(2.1, "thin"), (4.2, "thick")])
def test_septa_thickness(thickness_mm, expected):
    scene, outline = cyst()
    scene.paint(outline & scene.block((60, 60, thickness_mm)), 60)
    check(scene.ask(outline)("septa_thickness"), expected)


@cases(("offset_mm", "expected"), [(39.2, "complete"), (42.7, "incomplete")])
def test_a_complete_septum_parts_off_more_than_a_sliver(offset_mm, expected):
    scene = SharpScene((4, 0.7, 0.7), (12, 50, 80))
    outline = scene.block((4, 40, 100), hu=8)
    scene.paint(outline & scene.block((4, 60, 1.4), (0, 0, offset_mm)), 50)
    check(scene.ask(outline)("septa_extent"), expected)


@cases(
    ("step_hu", "slope", "expected"),
    [(12, 0, "absent"), (20, 0, "present"), (40, 0.2, "present"), (40, 0.8, "absent")],
)
def test_a_level_is_a_step_that_is_high_and_horizontal_enough(step_hu, slope, expected):
    scene, outline = cyst()
    scene.paint(outline & (scene.y > 7 + slope * scene.x), 8 + step_hu)
    check(scene.ask(outline)("level"), expected)


@cases(("depth_mm", "expected"), [(4.9, "absent"), (6.3, "present")])
def test_a_layer_must_be_deeper_than_the_walls_blur(depth_mm, expected):
    scene, _ = cyst(1)
    outline = scene.block((20, 28, 28), hu=8)
    scene.paint(outline & (scene.y > 14 - depth_mm), 60)
    check(scene.ask(outline)("level"), expected)


@cases(("hu", "expected"), [(-120, "fluid-fluid"), (-220, "gas-fluid")])
def test_the_type_of_level(hu, expected):
    scene, outline = cyst()
    scene.paint(outline & (scene.y < -6), hu)
    check(scene.ask(outline)("level_type"), expected)


@cases(("degrees", "expected"), [(14, "absent"), (23, "no answer: Needs axial slices")])
def test_a_level_is_sought_only_on_nearly_axial_slices(degrees, expected):
    scene, outline = cyst()
    case = scene.case(outline)
    steps = Rotation.from_euler("x", degrees, degrees=True).apply(np.array(case.image.grid.steps_mm))
    grid = replace(case.image.grid, steps_mm=tuple(map(tuple, steps.tolist())))
    check(asking(replace(case, image=replace(case.image, grid=grid)))("level"), expected)


@cases(("liver_mm", "expected"), [(0.8, "no answer: Too little liver borders"), (3.5, "thin")])
def test_a_wall_is_judged_only_against_some_depth_of_liver(liver_mm, expected):
    scene, outline = cyst(14)
    beyond = (scene.z != 0) & scene.liver  # The reference tissue is then found on other slices.
    check(scene.ask(outline, liver=scene.ball(14 + liver_mm) | beyond)("wall"), expected)


@cases(("shoulder_hu", "expected_mm"), [(138, 3), (185, 6)])
def test_a_walls_thickness_is_its_width_at_half_height(shoulder_hu, expected_mm):
    scene, outline = walled_cyst(6, shoulder_hu)
    scene.paint(scene.ball(15.5) & ~scene.ball(14), 270)
    assert f"about {expected_mm} mm" in scene.ask(outline)("wall").evidence


@cases(("depth_mm", "present"), [(4.5, False), (8, True)])
def test_a_streak_along_the_wall_is_no_septum(depth_mm, present):
    scene, _ = cyst(1)
    outline = scene.block((4, 40, 40), hu=8)
    scene.block((4, 26, 1.4), (0, 0, 20 - depth_mm), hu=45)
    assert (scene.ask(outline)("septa").value == "present") == present


@cases(("reach_mm", "present"), [(7, False), (9, True)])
def test_a_septum_must_reach_in_from_the_wall_with_more_than_its_tip(reach_mm, present):
    scene = SharpScene((4, 1, 1))
    outline = scene.block((4, 40, 40), hu=8)
    scene.block((4, 26, 1), (0, 0, 15), hu=60)
    scene.block((4, 1, reach_mm), (0, 0, 20 - reach_mm / 2), hu=60)
    assert (scene.ask(outline)("septa").value == "present") == present


@cases(("slices", "expected"), [(1, "absent"), (3, "present")])
def test_thin_slices_are_averaged_so_that_one_alone_shows_no_faint_septum(slices, expected):
    scene = SharpScene((1, 1, 1))
    outline = scene.block((15, 40, 40), hu=8)
    scene.block((slices, 40, 4), hu=30)
    check(scene.ask(outline)("septa"), expected)


def test_a_wall_is_seen_beyond_an_outline_that_holds_only_the_fluid():
    scene, _ = cyst(1)
    scene.block((40, 40, 40), hu=180)
    scene.block((40, 34, 34), hu=110)
    check(scene.ask(scene.block((20, 20, 20), hu=8))("wall"), "thick")
