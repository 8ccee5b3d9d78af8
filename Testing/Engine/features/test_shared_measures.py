"""The core, slices, rays, filters and distances that all families and rules share."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from support.phantoms import ball_case, case_of, ellipsoid
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure import rays, slices
from vst_annotator.measure.core import core_region, lesion_core
from vst_annotator.measure.distances import depth_in, distance_to, signed_distance
from vst_annotator.measure.filters import gaussian_within, smoothed_within
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.measure.surfaces import Surface, lesion_surface


@pytest.mark.parametrize(
    ("shape", "spacing", "core_shape"),
    [
        ((30, 30, 30), (1, 1, 1), (24, 24, 24)),
        ((8, 30, 30), (5, 1, 1), (6, 24, 24)),
        ((1, 30, 30), (1, 1, 1), (1, 24, 24)),
        ((6, 6, 6), (1, 1, 1), (4, 4, 4)),  # Another layer would leave under a quarter.
        ((2, 2, 2), (1, 1, 1), (2, 2, 2)),
    ],
)
def test_the_core_lies_three_mm_deep_where_there_is_room(shape, spacing, core_shape):
    outline = Region((5, 6, 7), np.ones(shape, bool))
    core = core_region(outline, spacing)
    assert core.voxels.shape == core_shape
    assert core.centroid == pytest.approx(outline.centroid)


def test_neither_calcium_nor_vessels_move_the_core_or_the_reference_tissue():
    case = ball_case(15, lesion_hu=40, liver_hu=110, noise_hu=8)
    case.image.voxels[:, ::8, ::8] = 400
    patch = Patch(case, case.lesions[0])
    reference = reference_tissue(patch)
    assert (lesion_core(patch).hu, reference.mean_hu) == pytest.approx((40, 110), abs=1)
    assert reference.noise_hu == pytest.approx(8, abs=1)
    assert case.image.voxels[tuple(reference.indices.T)].max() < 400


def test_outliers_hardly_raise_the_noise():
    residuals = np.random.default_rng(0).normal(0, 10, 10_000)
    residuals[:100] = 1000
    assert robust_sd(residuals) == pytest.approx(10, abs=0.4)


def test_the_slices_of_a_lesion_gather_at_its_wide_part():
    areas = np.array([1, 1, 1, 1, 1, 1, 18, 20, 18, 1])
    region = Region((10, 0, 0), (np.arange(20) < areas[:, None])[:, None])
    assert (slices.largest_slice(region), slices.middle_position(region)) == (17, 17)
    indices, weights = slices.spread_slices(region)
    assert (indices.tolist(), weights.tolist()) == ([16, 17, 18], [0.4, 0.2, 0.4])
    assert slices.middle_weights(region, Grid.axial((30, 1, 20), (5, 1, 1)))[17] == 1


def test_rays_from_off_centre_find_an_ellipse_despite_a_hole():
    mask = ellipsoid((1, 81, 81), (1, 1, 1), (1, 15, 30))[0]
    mask[38:43, 50:55] = False
    origin, steps = np.array([43.0, 35.0]), np.arange(0.05, 45, 0.1)
    directions = rays.ray_directions(rays.ray_angles(180))
    inside = rays.sample_mask(mask, rays.ray_points(origin, directions, steps))
    border = directions * 0.1 * rays.fill_to_last_crossing(inside).sum(axis=1, keepdims=True)
    assert origin + rays.border_centroid(border) == pytest.approx((40, 40), abs=0.2)
    assert rays.border_ellipse(border)[0] == pytest.approx((15, 30), abs=0.3)


def test_smoothing_within_a_mask_takes_in_nothing_from_outside():
    mask = ellipsoid((9, 9, 9), (1, 1, 1), 3)
    values = np.where(mask, 10, 1000).astype(np.float32)
    assert gaussian_within(values, mask, 2.0) == pytest.approx(10, abs=1e-3)
    assert smoothed_within(values, mask, (1, 1, 1), 5) == pytest.approx(10, abs=1e-3)


def test_distances_along_a_row():
    mask = np.array([1, 1, 1, 0, 0], bool)
    assert distance_to(mask, 2).tolist() == [0, 0, 0, 2, 4]
    assert depth_in(mask, 2).tolist() == [2, 4, 2, 0, 0]
    assert signed_distance(mask).tolist() == [-2.5, -1.5, -0.5, 0.5, 1.5]
    assert np.isinf(distance_to(np.zeros(3, bool))).all()


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.95, 1])
def test_the_signed_distance_is_that_of_both_whole_maps(share):
    rng = np.random.default_rng(0)
    for margins in rng.integers(0, 3, (20, 2, 2)):
        mask = np.pad(rng.random((7, 9)) < share, margins)
        expected = np.where(mask, 0.5 - distance_to(~mask), distance_to(mask) - 0.5)
        assert np.array_equal(signed_distance(mask), expected)


@pytest.mark.parametrize("offset_mm", [0, 7, 13])
def test_the_distance_to_a_surface_is_the_least_between_any_two_points(offset_mm):
    shape, spacing = (25, 50, 50), (2, 1, 1)
    case = case_of(np.zeros(shape), ellipsoid(shape, spacing, 8, (0, offset_mm, 1)), spacing=spacing)
    patch = Patch(case, case.lesions[0])
    surface = Surface.of(Region.of(ellipsoid(shape, spacing, 22)), case.image.grid)
    assert surface.distance_mm(patch) == pytest.approx(cdist(lesion_surface(patch), surface.points_mm).min())


def test_a_surface_beyond_the_image_is_infinitely_far():
    case = ball_case(5)
    everything = Region.of(np.ones(case.image.grid.shape, bool))
    assert Surface.of(everything, case.image.grid).distance_mm(Patch(case, case.lesions[0])) == np.inf
