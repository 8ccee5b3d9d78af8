"""Phantoms on both sides of each threshold for a lesion's attenuation, composition and surroundings."""

import numpy as np
import pytest

from support.liver import SharpScene, check

cases = pytest.mark.parametrize


def striped(scene, shares_by_hu):
    """A long lesion whose core is parted from right to left, in about these shares, into these HU."""
    lesion, start = scene.block((16, 16, 106)), -50
    for hu, share in shares_by_hu.items():
        scene.paint(lesion & (scene.x >= (start if start > -50 else -60)), hu)
        start += 100 * share
    return lesion


def long_scene():
    return SharpScene(liver_mm=(22, 24, 80))


@cases(
    ("width_mm", "slice_mm", "expected"),
    [
        (6, 2, "no answer: Too small"),
        (9, 2, "soft tissue"),
        (10, 8, "no answer: times the 8 mm"),
        (13, 8, "soft tissue"),
    ],
)
def test_a_lesion_is_characterised_from_a_centimetre_and_two_slices(width_mm, slice_mm, expected):
    scene = SharpScene((slice_mm, 1, 1))
    check(scene.ask(scene.block((24, width_mm, width_mm), hu=70))("attenuation"), expected)


@cases(("hu", "expected"), [(98, "hypodense"), (102, "isodense"), (118, "isodense"), (122, "hyperdense")])
def test_density_against_a_liver_of_110_hu(hu, expected):
    scene = SharpScene()
    check(scene.ask(scene.ball(10, hu=hu))("density"), expected)


@cases(("width_mm", "expected"), [(4, "no answer: narrower than a slice"), (7, "isodense")])
def test_a_lesion_narrower_than_a_slice_is_not_called_isodense(width_mm, expected):
    scene = SharpScene((6, 1, 1))
    check(scene.ask(scene.block((6, width_mm, 20)))("density"), expected)


@cases(
    ("hu", "expected"),
    [
        (-160, "no answer: gas or lung"),
        (-140, "fat"),
        (-23, "fat"),
        (-17, "water"),
        (17, "water"),
        (23, "soft tissue"),
    ],
)
def test_attenuation(hu, expected):
    scene = SharpScene()
    check(scene.ask(scene.ball(10, hu=hu))("attenuation"), expected)


@cases(("bright_hu", "expected"), [(8, "water"), (28, "no answer: mixture")])
def test_a_mixture_of_fat_and_tissue_is_not_water(bright_hu, expected):
    scene = long_scene()
    check(scene.ask(striped(scene, {-24: 0.5, bright_hu: 0.5}))("attenuation"), expected)


@cases(
    ("radius_mm", "hu", "expected"),
    [
        (6, 30, "no answer: partial volume"),
        (6, 37, "soft tissue"),
        (9, 30, "soft tissue"),
    ],
)
def test_partial_volume_is_allowed_for_in_a_lesion_under_three_slices(radius_mm, hu, expected):
    scene = SharpScene((5, 1, 1))
    check(scene.ask(scene.ball(radius_mm, hu=hu))("attenuation"), expected)


@cases(
    ("shares_by_hu", "expected"),
    [
        ({5: 0.98, 45: 0.02}, "cystic"),
        ({5: 0.9, 45: 0.1}, "predominantly cystic"),
        ({5: 0.75, 45: 0.25}, "predominantly cystic"),
        ({5: 0.63, 45: 0.37}, "mixed solid and cystic"),
        ({5: 0.37, 45: 0.63}, "mixed solid and cystic"),
        ({5: 0.25, 45: 0.75}, "predominantly solid"),
        ({5: 0.1, 45: 0.9}, "predominantly solid"),
        ({5: 0.15, 42: 0.85}, "predominantly solid"),
        ({5: 0.15, 38: 0.85}, "no answer: no fluid part stands apart"),
        ({5: 0.02, 45: 0.98}, "solid"),
        ({27: 1}, "no answer: thick fluid"),
        ({33: 1}, "solid"),
        ({10: 0.36, 27: 0.28, 40: 0.36}, "mixed solid and cystic"),
        ({10: 0.24, 27: 0.52, 40: 0.24}, "no answer: thick fluid"),
        ({-70: 0.38, 70: 0.62}, "solid"),
        ({-70: 0.62, 70: 0.38}, "no answer: Most of the core is fat"),
    ],
)
def test_composition(shares_by_hu, expected):
    scene = long_scene()
    check(scene.ask(striped(scene, shares_by_hu))("composition"), expected)


@cases(("outside_hu", "expected"), [(-24, "no answer: Most of the core is fat"), (-40, "solid")])
def test_only_fat_beyond_the_outline_is_left_out_of_the_core(outside_hu, expected):
    scene = SharpScene()
    scene.hu[:] = np.where(scene.x < -4, 70, outside_hu)
    check(scene.ask(scene.block((20, 20, 40)), liver=None)("composition"), expected)


@cases(
    ("hu", "reach_mm", "expected"),
    [
        (91, 7, "hypodense halo"),
        (98, 7, "normal"),
        (122, 7, "normal"),
        (129, 7, "hyperdense halo"),
        (60, 4.7, "normal"),
        (60, 5.7, "hypodense halo"),
    ],
)
def test_a_halo_differs_enough_from_the_liver_and_fills_half_of_the_band(hu, reach_mm, expected):
    scene = SharpScene((4, 0.5, 0.5), (24, 30, 30), margin_mm=4)
    scene.paint(scene.ball(10 + reach_mm) & (scene.z == 0), hu)
    check(scene.ask(scene.ball(10, hu=40))("perilesional_tissue"), expected)


@cases(("open_degrees", "expected"), [(62, "no answer: Too little liver borders"), (80, "normal")])
def test_a_halo_is_judged_only_where_enough_liver_borders_the_lesion(open_degrees, expected):
    scene = SharpScene()
    lesion = scene.ball(10, hu=40)
    walled = np.degrees(np.abs(np.arctan2(scene.y, scene.x))) > open_degrees / 2
    neighbour = scene.ball(20) & ~lesion & walled
    check(scene.ask(lesion, neighbour)("perilesional_tissue"), expected)


@cases(
    ("hu", "expected"),
    [
        (7, "no answer: not clearly liver"),
        (14, "hypodense"),
        (230, "hypodense"),
        (270, "no answer: not clearly liver"),
    ],
)
def test_without_a_mask_only_soft_tissue_is_taken_for_liver(hu, expected):
    scene = SharpScene()
    scene.hu[1:] = hu
    check(scene.ask(scene.ball(8, hu=-10), liver=None)("density"), expected)


@cases(
    ("other_hu", "other_share", "expected"),
    [
        (-100, 0.6, "hypodense"),
        (-100, 0.73, "no answer: not clearly liver"),
        (60, 0.2, "hypodense"),
        (60, 0.38, "no answer: not clearly liver"),
        (103, 0.38, "hypodense"),
        (96, 0.38, "no answer: not clearly liver"),
    ],
)
def test_without_a_mask_enough_of_the_surroundings_must_be_one_tissue(other_hu, other_share, expected):
    scene = SharpScene()
    scene.hu[:] = np.where(np.abs(np.arctan2(scene.y, scene.x)) < np.pi * other_share, other_hu, 110)
    check(scene.ask(scene.ball(8, hu=20), liver=None)("density"), expected)


@cases(("spread_hu", "expected"), [(36, "hypodense"), (55, "no answer: not clearly liver")])
def test_without_a_mask_a_wide_range_of_tissues_is_not_liver(spread_hu, expected):
    scene = SharpScene()
    scene.hu[:] = 110 + spread_hu * np.arctan2(scene.y, scene.x) / np.pi
    check(scene.ask(scene.ball(8, hu=20), liver=None)("density"), expected)


@cases(
    ("liver_from_mm", "side_mm", "expected"),
    [
        (22, (16, 16, 16), "hypodense"),
        (40, (16, 16, 16), "no answer: too little liver"),
        (4, (8, 10, 12), "no answer: too little liver"),
        (4, (10, 10, 14), "hypodense"),
    ],
)
def test_the_liver_is_sought_only_so_far_and_must_give_enough_samples(liver_from_mm, side_mm, expected):
    scene = SharpScene(liver_mm=(20, 20, 60))
    lesion = scene.block(8, (0, 0, -34), hu=40)
    island = scene.block(side_mm, (0, 0, -30 + liver_from_mm + side_mm[2] / 2))
    check(scene.ask(lesion, liver=lesion | island)("density"), expected)


@cases(("near_reaches_mm", "expected"), [(6, "isodense"), (16, "hypodense")])
def test_the_lesion_is_compared_with_the_liver_near_it(near_reaches_mm, expected):
    scene = SharpScene(liver_mm=(60, 60, 60), liver_hu=70, spacing=(2, 2, 2))
    scene.block(12 + 2 * near_reaches_mm + 4, hu=110)
    check(scene.ask(scene.block(12, hu=70))("density"), expected)


@cases(("side_mm", "loose_mm", "expected"), [(30, 3, "water"), (30, 6, "soft tissue")])
def test_the_core_is_clear_of_an_outline_that_is_a_little_loose(side_mm, loose_mm, expected):
    scene = SharpScene((1, 1, 1), (26, 26, 26), margin_mm=2)
    scene.block(side_mm - 2 * loose_mm, hu=18)
    check(scene.ask(scene.block(side_mm))("attenuation"), expected)


@cases(
    ("side", "centre", "expected"),
    [
        ((1, 4, 4), (1, 2, 2), "isodense"),  # Four voxels are no core.
        ((3, 3, 12), (1, 1, 10), "isodense"),  # Nor is under a tenth of the outline.
        (4, 2, "hypodense"),  # An eighth of it is.
        (9, 5, "isodense"),  # A second layer would leave a sixth.
        (12, 8, "hypodense"),  # Here it leaves over a quarter.
    ],
)
def test_a_small_lesion_is_eroded_only_while_enough_remains(side, centre, expected):
    scene = SharpScene((1, 1, 1), (22, 22, 22), margin_mm=2)
    scene.block(centre, hu=98)
    check(scene.ask(scene.block(side))("density"), expected)


@cases(("beyond_mm", "expected"), [(2, "no answer: Most of the core is fat"), (6, "solid")])
def test_fat_that_goes_on_well_beyond_the_outline_is_not_the_lesions(beyond_mm, expected):
    scene = SharpScene()
    lesion = scene.block((20, 20, 40), hu=70)
    scene.block((20, 20, 24 + beyond_mm), (0, 0, 8 + beyond_mm / 2), hu=-90)
    check(scene.ask(lesion)("composition"), expected)
