"""The families margin, spicules, lobules and surround, on drawn nodules."""

import numpy as np
import pytest

from support.nodules import SPACING, nodule, nodule_case
from support.phantoms import case_of
from vst_annotator.features.extraction import extract_features

FAMILIES = ("margin", "spicules", "lobules", "surround")


def measured(case):
    return extract_features(case, case.lesions[0], FAMILIES)


def of(**look):
    return measured(nodule_case(**look)).values


def test_a_ball_is_round_and_has_its_own_size_contrast_and_no_strands():
    ball = of(noise_hu=5)
    assert ball["lobules_visible_border_radius_mm"] == pytest.approx(6.5, abs=0.5)
    assert ball["lobules_visible_border_axes"] > 0.98
    assert ball["lobules_visible_border_hollows"] < 0.03
    assert ball["margin_core"] == pytest.approx(30, abs=5)
    assert ball["surround_contrast"] == pytest.approx(880, abs=10)
    assert ball["spicules_count_clear_far"] == ball["surround_wall_outer"] == 0


def test_an_ellipse_has_the_ratio_of_its_axes():
    assert of(stretch=2)["lobules_visible_border_axes"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(("lobes", "band"), [(3, "three"), (5, "broad"), (7, "narrow")])
def test_lobes_are_counted_and_their_depth_is_measured(lobes, band):
    lobed = of(lobes=lobes, radius_mm=9)
    assert lobed[f"lobules_visible_border_{band}"] == pytest.approx(0.2, abs=0.04)
    assert lobed["lobules_visible_border_count"] == pytest.approx(lobes, abs=0.5)


def test_spicules_outside_the_outline_are_counted_and_run_radially():
    spiculated, smooth = of(spicules=9), of()
    assert spiculated["spicules_count_faint_far"] == pytest.approx(9, abs=1)
    assert spiculated["spicules_medium_strands_near"] > 5 * smooth["spicules_medium_strands_near"]


def test_the_fade_of_a_blurred_edge_is_that_of_its_gaussian():
    # From 78% to 35% of a step is 1.16 deviations.
    assert of(fade_mm=1.5, radius_mm=9)["margin_fade_width_typical_mm"] == pytest.approx(1.74, abs=0.3)


def test_a_wall_is_found_and_changes_neither_contrast_nor_roundness():
    voxels, mask = nodule()
    voxels[:, :, 46:] = 30
    values = measured(case_of(voxels, mask, spacing=SPACING)).values
    assert 0.15 < values["surround_wall_far"] < 0.45
    assert values["surround_contrast"] == pytest.approx(880, abs=25)
    assert values["lobules_visible_border_axes"] > 0.9


def test_a_dark_lesion_on_another_scale_has_the_same_relative_features():
    voxels, mask = nodule(lobes=4, spicules=7)
    bright, dark = (measured(case_of(v, mask, spacing=SPACING)).values for v in (voxels, -0.01 * voxels))
    for name in bright:
        if name.startswith(("lobules", "spicules", "margin_level")):
            assert dark[name] == pytest.approx(bright[name], abs=2e-3), name


def test_nothing_is_read_above_or_below_the_lesion_or_beyond_ten_mm():
    voxels, mask = nodule(radius_mm=5, spicules=6)
    changed = np.full_like(voxels, 3000)
    kept = np.s_[3:8, 36 - 21 : 36 + 22, 36 - 21 : 36 + 22]
    changed[kept] = voxels[kept]
    first, second = (measured(case_of(v, mask, spacing=SPACING)).values for v in (voxels, changed))
    assert first == second


@pytest.mark.parametrize("spacing", [(1, 1, 1), (5, 0.4, 0.9), (1, 0.0005, 0.0005)])
@pytest.mark.parametrize("fill", ["constant", "noise", "nan", "huge"])
@pytest.mark.parametrize(
    "boxes",
    [[np.s_[0, 0, 0]], [np.s_[1, 9, :]], [np.s_[0, 2:5, 2:5], np.s_[2, 190:, 190:]], [np.s_[:, 1:, 1:]]],
)
def test_odd_outlines_and_values_give_numbers(spacing, fill, boxes):
    voxels = np.random.default_rng(0).normal(size=(3, 200, 200)) * (fill != "constant")
    voxels[:, 3, 3] = {"nan": np.nan, "huge": 1e9}.get(fill, 0)
    mask = np.zeros(voxels.shape, bool)
    for box in boxes:
        mask[box] = True
    features = measured(case_of(voxels, mask, spacing=spacing))
    assert all("no surroundings" in why or "too faint" in why for why in features.missing.values())


def test_a_border_that_has_vanished_has_no_shape_and_no_sharp_edge():
    _, rows, columns = np.ogrid[:1, -60:60, -60:60]
    mask = (abs(np.hypot(rows, columns) - 35) < 5) & (columns < 10)  # A crescent: the rays start outside it.
    features = measured(case_of(100 - 70 * mask, mask, spacing=SPACING))
    assert "too faint" in features.missing["lobules_dense_part_axes"]
    assert features.values["lobules_dense_part_radius_mm"] == 0
    assert features.values["lobules_outline_width"] < 0.7
    blank = measured(case_of(np.zeros(mask.shape), mask, spacing=SPACING))
    assert "too faint" in blank.missing["margin_fade_width_typical_mm"]


def test_an_outline_too_thin_to_trace_is_no_circle():
    line = np.zeros((1, 80, 80), bool)
    line[0, 40, 10:70] = True
    features = measured(case_of(100 - 70 * line, line, spacing=(2, 0.3, 0.3)))
    assert "too faint or thin" in features.missing["lobules_outline_width"]


def test_slices_on_which_a_border_has_vanished_do_not_make_it_rounder():
    voxels, mask = nodule(stretch=2, noise_hu=3)
    voxels[:5] = voxels[0]  # The outline goes on where the nodule does not.
    case = case_of(voxels, mask, spacing=SPACING)
    values = extract_features(case, case.lesions[0], ["lobules", "retired"]).values
    assert values["lobules_dense_part_axes"] == pytest.approx(0.5, abs=0.06)
    assert values["retired_dense_axes"] > 0.6  # As the packs that name it were trained.
