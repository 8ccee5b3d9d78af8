"""Phantoms on both sides of each threshold for calcium, fat and gas."""

import numpy as np
import pytest

from support.liver import SharpScene, asking, check
from vst_annotator.case.case import Phase

cases = pytest.mark.parametrize
DOUBTFUL = "no answer: calcium or a vessel"


def mass(hu=50, spacing=(1, 1, 1), side_mm=30):
    scene = SharpScene(spacing, (26, 30, 30), margin_mm=2)
    return scene, scene.block(side_mm, hu=hu)


def with_focus(scene, lesion, focus, hu, **fields):
    """The focus is painted after the scan, so that noise does not move its value."""
    case = scene.case(lesion, **fields)
    case.image.voxels[focus] = hu
    return asking(case)


@cases(
    ("phase", "lesion_hu", "noise_hu", "focus_hu", "expected"),
    [
        (Phase.UNENHANCED, 50, 1, 185, "absent"),
        (Phase.UNENHANCED, 50, 1, 215, "present"),
        (Phase.UNENHANCED, 180, 1, 245, "absent"),  # It must stand out from a bright lesion,
        (Phase.UNENHANCED, 180, 1, 275, "present"),
        (Phase.UNENHANCED, 280, 1, 280, "absent"),  # unless the lesion is calcium throughout,
        (Phase.UNENHANCED, 320, 1, 320, "present"),
        (Phase.UNENHANCED, 100, 30, 230, "absent"),  # and from the noise.
        (Phase.UNENHANCED, 100, 30, 290, "present"),
        (Phase.PORTAL, 50, 15, 232, "absent"),  # Noise adds to the peak of a patch of contrast.
        (Phase.PORTAL, 50, 15, 262, "present"),
        (Phase.ARTERIAL, 50, 1, 420, DOUBTFUL),
        (Phase.ARTERIAL, 50, 1, 480, "present"),
    ],
)
def test_how_bright_calcium_must_be(phase, lesion_hu, noise_hu, focus_hu, expected):
    scene, lesion = mass(lesion_hu)
    ask = with_focus(scene, lesion, scene.block(3), focus_hu, phase=phase, noise_hu=noise_hu)
    check(ask("calcification"), expected)


@cases(("focus_hu", "expected"), [(275, "absent"), (295, "present")])
def test_calcium_must_outshine_the_veins(focus_hu, expected):
    scene, lesion = mass(side_mm=14)
    scene.tube(4, (0, 0, 17), hu=250)
    check(with_focus(scene, lesion, scene.block(3), focus_hu)("calcification"), expected)


@cases(("focus_hu", "expected"), [(280, DOUBTFUL), (320, "present")])
def test_without_a_liver_mask_calcium_must_outshine_any_vein(focus_hu, expected):
    scene, lesion = mass()
    check(with_focus(scene, lesion, scene.block(3), focus_hu, liver=None)("calcification"), expected)


@cases(("length_mm", "expected"), [(10, "present"), (14, DOUBTFUL)])
def test_a_long_focus_may_be_a_vessel(length_mm, expected):
    scene, lesion = mass()
    check(with_focus(scene, lesion, scene.block((3, 4, length_mm)), 350)("calcification"), expected)


@cases(("unenhanced_hu", "expected"), [(80, "absent"), (100, DOUBTFUL), (120, DOUBTFUL), (140, "present")])
def test_the_unenhanced_phase_decides_a_doubtful_focus(unenhanced_hu, expected):
    scene, lesion = mass(spacing=(2, 1, 1))
    scene.block(10, hu=unenhanced_hu)
    unenhanced = scene.case().image
    scene.block(10, hu=330)
    ask = scene.ask(lesion, phase=Phase.ARTERIAL, other_phases={Phase.UNENHANCED: unenhanced})
    check(ask("calcification"), expected)


@cases(
    ("spacing", "size_mm", "expected"),
    [
        ((1, 1, 1), (1, 1, 2), "absent"),
        ((1, 1, 1), (1, 2, 2), "present"),
        ((4, 1, 1), (4, 1, 1), "absent"),  # One voxel is never enough.
        ((4, 1, 1), (4, 1, 2), "present"),
    ],
)
def test_how_large_calcium_must_be(spacing, size_mm, expected):
    scene, lesion = mass(spacing=spacing)
    check(with_focus(scene, lesion, scene.block(size_mm), 600)("calcification"), expected)


@cases(
    ("inside_mm", "outside_mm", "expected"),
    [(14, 5, "present"), (8, 8, "absent"), (1, 1.5, "present"), (2, 3, "absent")],
)
def test_a_rib_that_goes_on_beyond_the_outline_is_not_the_lesions(inside_mm, outside_mm, expected):
    scene = SharpScene((2, 0.5, 0.5), (16, 16, 24), margin_mm=2)
    lesion = scene.block((16, 16, 20), hu=50)
    rod = scene.block((2, 2, inside_mm + outside_mm), (0, 0, 10 + (outside_mm - inside_mm) / 2))
    check(with_focus(scene, lesion, rod, 600)("calcification"), expected)


@cases(
    ("length_mm", "count", "expected"),
    [
        (2, 1, "punctate"),
        (4, 1, "focal"),
        (8, 1, "focal"),
        (12, 1, "coarse"),
        (2, 3, "punctate"),
        (2, 4, "fine"),
        (4, 3, "focal"),
        (4, 4, "scattered"),
    ],
)
def test_the_type_of_calcification(length_mm, count, expected):
    scene, lesion = mass(spacing=(2, 1, 1))
    foci = np.any([scene.block((2, 1, length_mm), (0, 4 * n - 6, 0)) for n in range(count)], axis=0)
    check(with_focus(scene, lesion, foci, 600)("calcification_type"), expected)


@cases(
    ("from_depth_mm", "to_depth_mm", "expected"),
    [(2, 4, "present"), (4, 6, "absent"), (1, 6, "present"), (2, 7, "absent")],
)
def test_calcium_lies_in_a_cysts_wall_if_most_of_it_is_near_the_outline(from_depth_mm, to_depth_mm, expected):
    scene, lesion = mass(8)
    focus = scene.block((3, 3, to_depth_mm - from_depth_mm), (0, 0, 15 - (from_depth_mm + to_depth_mm) / 2))
    check(with_focus(scene, lesion, focus, 600)("wall_calcification"), expected)


@cases(
    ("term", "hu", "size_mm", "expected"),
    [
        ("gas", -900, (2, 2, 2), "absent"),
        ("gas", -900, (2, 2, 3), "present"),
        ("fat", -100, (5, 5, 6), "absent"),
        ("fat", -100, (6, 6, 7), "present"),
    ],
)
def test_how_large_a_deposit_must_be(term, hu, size_mm, expected):
    scene, lesion = mass()
    check(with_focus(scene, lesion, scene.block(size_mm), hu)(term), expected)


@cases(
    ("lesion_hu", "noise_hu", "hu", "expected"),
    [
        (50, 1, -135, "absent"),
        (50, 1, -165, "present"),
        (-120, 20, -185, "absent"),
        (-120, 20, -212, "present"),
    ],
)
def test_how_dark_gas_must_be(lesion_hu, noise_hu, hu, expected):
    scene, lesion = mass(lesion_hu)
    scene.hu[0, 0, 0] = -1000  # Or the focus would look like the floor of a clipped scan.
    check(with_focus(scene, lesion, scene.block(4), hu, noise_hu=noise_hu)("gas"), expected)


@cases(
    ("term", "hu", "from_depth_mm", "to_depth_mm", "expected"),
    [
        ("gas", -900, 0, 3, "absent"),
        ("gas", -900, 2, 5, "present"),
        ("fat", -130, 0, 6, "absent"),
        ("fat", -130, 0, 7, "present"),
    ],
)
def test_fat_or_gas_must_reach_under_the_capsule(term, hu, from_depth_mm, to_depth_mm, expected):
    scene, lesion = mass(60)
    slab = scene.block((12, 12, to_depth_mm - from_depth_mm), (0, 0, 15 - (from_depth_mm + to_depth_mm) / 2))
    check(with_focus(scene, lesion, slab, hu, liver=lesion)(term), expected)


@cases(("voxels", "expected"), [(10, "absent"), (20, "no answer: which hides fat")])
def test_a_scan_clipped_at_water_hides_fat_once_enough_of_the_core_is_at_the_floor(voxels, expected):
    scene, lesion = mass()
    scene.block((1, 1, voxels), hu=-100)
    check(scene.ask(lesion, clip=(0, None))("fat"), expected)


@cases(("voxels", "expected"), [(35, "absent"), (70, "no answer: clipped at -200")])
def test_a_scan_counts_as_clipped_once_enough_voxels_pile_up_at_its_floor(voxels, expected):
    scene = SharpScene((1, 1, 1), (29, 29, 29), margin_mm=2)  # 63³ voxels.
    lesion = scene.block(30, hu=-100)
    case = scene.case(lesion, noise_hu=25, clip=(-199, None))
    case.image.voxels[scene.block((1, 5, voxels / 5))] = -200
    check(asking(case)("gas"), expected)
