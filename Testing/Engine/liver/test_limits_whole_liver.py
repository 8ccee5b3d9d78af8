"""Phantoms on both sides of each threshold for the liver itself, its lobes and its count of lesions."""

import numpy as np
import pytest

from support.liver import Scene, SharpScene, check, outlined
from vst_annotator.case.case import Phase
from vst_annotator.organs.liver.roles import COUINAUD_ROLES

cases = pytest.mark.parametrize
SEGMENTS_OF = {"caudate": COUINAUD_ROLES[:1], "left": COUINAUD_ROLES[1:4], "right": COUINAUD_ROLES[4:]}
NORMAL_ML = {"liver": (1000, 2000), "right": (680, 1650), "left": (270, 900), "caudate": (25, 135)}


def around_limits(least, most):
    return [
        (0.9 * least, "decreased"),
        (1.1 * least, "normal"),
        (0.9 * most, "normal"),
        (1.1 * most, "increased"),
    ]


def liver_of(volume_ml):
    radius_mm = np.cbrt(volume_ml * 1000 * 3 / 4 / np.pi)
    return SharpScene((4, 4, 4), (radius_mm,) * 3)


@cases(("volume_ml", "expected"), around_limits(*NORMAL_ML["liver"]))
def test_liver_size(volume_ml, expected):
    check(liver_of(volume_ml).ask()("liver_size"), expected)


@cases(
    ("lobe", "volume_ml", "expected"),
    [(lobe, *row) for lobe in SEGMENTS_OF for row in around_limits(*NORMAL_ML[lobe])],
)
def test_lobe_size(lobe, volume_ml, expected):
    scene = liver_of(2200)
    order = np.cumsum(scene.liver).reshape(scene.shape) * scene.liver  # Numbers the liver's voxels.
    in_lobe = scene.liver & (order <= volume_ml * 1000 / 4**3)
    own = SEGMENTS_OF[lobe]
    masks = {role: in_lobe & (order % len(own) == n) for n, role in enumerate(own)}
    masks[next(role for role in COUINAUD_ROLES if role not in own)] = scene.liver & ~in_lobe
    check(scene.ask(anatomy=outlined(**masks))(f"{lobe}_lobe_size"), expected)


@cases(("voxels", "expected_mm"), [(4, 40), (8, 64)])
def test_a_speck_of_the_mask_adds_no_length(voxels, expected_mm):
    scene = SharpScene((2, 3, 3), margin_mm=20)
    speck = scene.block((2, 3, 3 * voxels), (42, 0, 0))
    length = scene.ask(liver=scene.block(40) | speck)("liver_length")
    assert float(length.value) == pytest.approx(expected_mm, abs=3)


@cases(("voxels", "answered"), [(8, False), (14, True)])
def test_a_lobe_of_nothing_but_specks_has_no_length(voxels, answered):
    scene = SharpScene((2, 3, 3))
    caudate = scene.block((2, 3, 3 * voxels))
    ask = scene.ask(anatomy=outlined(segment_1=caudate, segment_5=scene.liver & ~caudate))
    assert bool(ask("caudate_lobe_length").values) == answered


@cases(("voxels", "expected"), [(56, "0.070"), (112, "0.1")])
def test_a_tiny_tumour_burden_is_not_rounded_to_nothing(voxels, expected):
    scene = SharpScene()
    ask = scene.ask(scene.block((8, 7, voxels / 28)), liver=scene.block((50, 50, 64)))
    check(ask("tumour_burden"), expected)


@cases(
    ("cut_mm", "expected"),
    [
        (12, ""),
        (18, "no answer: misses about"),
        (40, "no answer: misses about"),
        (60, "no answer: misses a large part"),
    ],
)
def test_a_liver_has_a_volume_if_the_scan_misses_only_a_sliver(cut_mm, expected):
    scene = SharpScene((2, 4, 4), (70, 70, 70), margin_mm=0)
    scene.hu, scene.liver = scene.hu[cut_mm // 2 :], scene.liver[cut_mm // 2 :]
    scene.shape = scene.hu.shape
    volume = scene.ask()("liver_volume")
    check(volume, expected or f"{scene.liver.sum() * 0.032:.0f}")


@cases(("slices", "answered"), [(2, False), (3, True)])
def test_a_liver_on_two_slices_has_no_volume(slices, answered):
    scene = SharpScene()
    scene.hu[:] = -100
    assert bool(scene.ask(liver=scene.block((2 * slices, 40, 40), hu=110))("liver_volume").values) == answered


@cases(("slice_mm", "width_mm", "answered"), [(2, 8, True), (2, 12, False), (5, 13, True), (5, 18, False)])
def test_a_wide_lesion_on_one_slice_leaves_the_tumour_burden_open(slice_mm, width_mm, answered):
    scene = SharpScene((slice_mm, 1, 1))
    assert bool(scene.ask(scene.block((slice_mm, width_mm, width_mm)))("tumour_burden").values) == answered


@cases(("count", "expected"), [(5, "5"), (6, "6 to 10"), (10, "6 to 10"), (11, "over 10")])
def test_lesion_count(count, expected):
    scene = SharpScene()
    lesions = [scene.block((4, 4, 3), (0, 0, 5 * n - 25)) for n in range(count)]
    check(scene.ask(*lesions)("lesion_count"), expected)


@cases(
    ("phase", "hu", "expected"),
    [
        (Phase.PORTAL, 75, "decreased"),
        (Phase.PORTAL, 85, "normal"),
        *((Phase.UNENHANCED, *row) for row in around_limits(40, 75)),
    ],
)
def test_liver_density(phase, hu, expected):
    check(SharpScene(liver_hu=hu).ask(phase=phase)("liver_density"), expected)


@cases(("size_mm", "expected"), [((20, 17, 20), "no answer: too little liver"), ((24, 21, 21), "110")])
def test_the_livers_attenuation_needs_enough_of_it_under_the_capsule(size_mm, expected):
    scene = SharpScene((4, 1.5, 1.5))
    check(scene.ask(liver=scene.block(size_mm))("liver_attenuation"), expected)


@cases(("step_hu", "expected"), [(21, "homogeneous"), (29, "heterogeneous")])
def test_liver_uniformity(step_hu, expected):
    scene = SharpScene((4, 1.5, 1.5), (45, 50, 55))
    scene.paint(scene.liver & (scene.x > 0), 110 - step_hu)
    check(scene.ask()("liver_uniformity"), expected)


@cases(("width_mm", "expected"), [(52, "no answer: too little liver to compare"), (63, "homogeneous")])
def test_uniformity_needs_enough_regions_that_are_full_enough(width_mm, expected):
    """Eight regions, and four more of which the liver fills a part."""
    scene = SharpScene((4, 1.5, 1.5), (60, 60, 70), margin_mm=0)
    check(scene.ask(liver=scene.block((52, 51, width_mm)))("liver_uniformity"), expected)


def bumpy(bump_mm=0.0, pixel_mm=0.8, wave_mm=10, outside_hu=-100.0, slices=3):
    """A cylinder of liver, whose mask is smooth."""
    scene = Scene((5, pixel_mm, pixel_mm), (2.5 * slices - 10, 40, 40), margin_mm=12)
    scene.noise_hu, radius, angle = 1, np.hypot(scene.y, scene.x), np.arctan2(scene.y, scene.x)
    scene.liver = radius <= 40
    height = radius - 40 - bump_mm * np.sin(round(2 * np.pi * 40 / wave_mm) * angle)
    scene.hu = outside_hu + (110 - outside_hu) * np.clip(0.5 - height / pixel_mm, 0, 1)
    return scene, 40 * angle


@cases(
    ("settings", "expected"),
    [
        ({"bump_mm": 0.4}, "smooth"),
        ({"bump_mm": 0.6}, "no answer: borderline"),
        ({"bump_mm": 0.9}, "nodular"),
        ({"bump_mm": 1.0, "wave_mm": 50}, "smooth"),  # A broad bend is the liver's shape.
        ({"bump_mm": 1.0, "wave_mm": 18}, "nodular"),
        ({"pixel_mm": 1.2}, "no answer: Needs pixels"),
        ({"outside_hu": -35}, "no answer: borders fat"),
        ({"outside_hu": -50}, "smooth"),
        ({"outside_hu": -170}, "smooth"),
        ({"outside_hu": -240}, "no answer: borders fat"),
    ],
    ids=str,
)
def test_liver_contour(settings, expected):
    scene, _ = bumpy(**settings)
    check(scene.ask()("liver_contour"), expected)


@cases(
    ("stretch_mm", "slices", "expected"),
    [
        (20, 12, "no answer: borders fat"),
        (36, 12, "smooth"),
        (30, 3, "no answer: borders fat"),
        (50, 3, "smooth"),
    ],
)
def test_the_contour_needs_long_stretches_of_fat_and_enough_of_them(stretch_mm, slices, expected):
    scene, along_mm = bumpy(slices=slices)
    scene.hu[np.abs(along_mm) > stretch_mm / 2] = 110
    check(scene.ask()("liver_contour"), expected)


@cases(("rind_hu", "expected"), [(84, "smooth"), (62, "no answer: borders fat")])
def test_the_contour_is_traced_only_where_plain_liver_lies_under_it(rind_hu, expected):
    scene, _ = bumpy()
    scene.hu = np.where(np.hypot(scene.y, scene.x) > 31, np.minimum(scene.hu, rind_hu), scene.hu)
    check(scene.ask()("liver_contour"), expected)
