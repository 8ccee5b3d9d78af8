import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.phantoms import ball_case, case_of, ellipsoid
from vst_annotator.features.extraction import Features
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.patch import Patch


def measured(mask, spacing=(1, 1, 1)):
    case = case_of(np.where(mask, 40, -100).astype(np.int16), mask, spacing=spacing)
    return measure(Patch(case, case.lesions[0]))


@given(st.floats(8, 25), st.floats(0.4, 0.9), st.floats(0, math.pi), st.floats(0.5, 1))
def test_the_axes_of_a_turned_ellipse_are_its_own(long_mm, ratio, angle, pixel_mm):
    y, x = (np.mgrid[:121, :121] - 60) * pixel_mm
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    result = measured(((u / long_mm) ** 2 + (v / long_mm / ratio) ** 2 <= 1)[None], (5, pixel_mm, pixel_mm))
    assert result.long_axis_mm == pytest.approx(2 * long_mm, abs=1.2 * pixel_mm)
    assert result.short_axis_mm == pytest.approx(2 * long_mm * ratio, abs=1.5 * pixel_mm, rel=0.04)
    assert np.subtract(*result.long_axis) @ np.subtract(*result.short_axis) == pytest.approx(0, abs=1e-6)


def test_the_long_axis_stays_in_the_acquisition_plane():
    result = measured(ellipsoid((61, 31, 31), (1, 1, 1), (28, 10, 10)))
    assert result.long_axis_mm == pytest.approx(20, abs=1.1)
    assert result.volume_ml == pytest.approx(4 / 3 * math.pi * 2.8, rel=0.02)
    assert result.centroid_mm == pytest.approx((15, 15, 30))


def test_no_axis_spans_the_gap_between_two_pieces_of_a_slice():
    mask = np.zeros((3, 9, 60), bool)
    mask[1, 4, 2:12] = mask[1, 4, 50:55] = True
    assert measured(mask).long_axis_mm == pytest.approx(10)


def test_one_voxel_is_one_voxel_long_and_none_has_no_measures():
    mask = np.zeros((3, 3, 3), bool)
    assert measured(mask).long_axis_mm is None
    mask[1, 1, 1] = True
    assert measured(mask, (2, 0.7, 0.7)).long_axis_mm == pytest.approx(0.7)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (5, 0.7, 0.7)])
def test_contrast_is_against_liver_and_not_against_its_vessels(spacing):
    case = ball_case(12, lesion_hu=45, liver_hu=110, spacing=spacing)
    case.image.voxels[:, : round(22 / spacing[1]), ::3] = 200
    assert Features(case, case.lesions[0])["contrast_difference_hu"] == pytest.approx(-65, abs=3)


@pytest.mark.parametrize("beyond_hu", [-100, -850, 50])
def test_without_a_liver_mask_what_lies_beyond_the_capsule_is_never_nearby_liver(beyond_hu):
    shape = (61, 61, 61)
    lesion = ellipsoid(shape, (1, 1, 1), 10)
    voxels = np.where(lesion, 60, 110) + np.random.default_rng(0).normal(0, 8, shape)
    voxels[32:][~lesion[32:]] += beyond_hu - 110
    case = case_of(voxels, lesion)
    features = Features(case, case.lesions[0])
    features.compute(["contrast"])
    if beyond_hu == 50:
        assert "Give a liver mask" in features.missing["contrast_reference_hu"]
    else:
        assert features["contrast_reference_hu"] == pytest.approx(110, abs=2)


def test_a_liver_drawn_on_one_slice_serves_a_lesion_on_that_slice():
    ball = ball_case(12, spacing=(1, 1, 1))
    shape = ball.image.grid.shape
    liver = np.zeros(shape, bool)
    liver[shape[0] // 2, 4:-4, 4:-4] = True
    case = case_of(ball.image.voxels, ellipsoid(shape, (1, 1, 1), 12) & liver, liver=liver)
    assert Features(case, case.lesions[0])["contrast_reference_hu"] == pytest.approx(110, abs=2)
