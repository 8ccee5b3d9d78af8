import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.distance import pdist
from skimage import measure

from support.phantoms import case_of, ellipsoid
from vst_annotator.features.extraction import extract_features
from vst_annotator.measure import mesh

masks = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=6)).filter(np.any)
spacings = st.tuples(*[st.sampled_from([0.5, 0.8, 1.0, 5.0])] * 3)


def features_of(mask, spacing=(1, 1, 1), families=("shape",)):
    case = case_of(np.zeros(mask.shape, np.int16), mask, spacing=spacing)
    return extract_features(case, case.lesions[0], families)


def test_an_ellipsoid_on_uneven_voxels_has_its_true_size():
    spacing = (2, 0.8, 0.6)
    features = features_of(ellipsoid((31, 61, 121), spacing, (16, 22, 30)), spacing)
    assert features["shape_mesh_volume_mm3"] == pytest.approx(4 / 3 * math.pi * 16 * 22 * 30, rel=0.01)
    assert features["shape_diameter_mm"] == pytest.approx(60, abs=1)
    assert features["shape_major_axis_mm"] == pytest.approx(4 * 30 / math.sqrt(5), rel=0.01)
    assert features["shape_flatness"] == pytest.approx(16 / 30, abs=0.01)
    assert features["shape_slice_area_mm2"] == pytest.approx(math.pi * 22 * 30, rel=0.01)
    assert features["shape_slice_elongation"] == pytest.approx(22 / 30, abs=0.01)


def test_the_surface_agrees_with_scikit_image():
    mask, spacing = ellipsoid((15, 41, 41), (2.5, 1, 1), (13, 17, 11), (0.3, 0.4, 0.1)), (2.5, 1.0, 1.0)
    vertices, faces, *_ = measure.marching_cubes(mask, 0.5, spacing=spacing)
    assert mesh.surface(mask, spacing)[1] == pytest.approx(
        measure.mesh_surface_area(vertices, faces), rel=0.01
    )


@given(masks, spacings)
def test_the_diameter_is_that_of_every_vertex_of_the_surface(mask, spacing):
    vertices = measure.marching_cubes(np.pad(mask, 1), 0.5, spacing=spacing)[0]
    assert mesh.diameter_mm(mask, spacing) == pytest.approx(pdist(vertices).max())


@given(masks, spacings)
def test_the_surface_favours_no_axis_or_direction(mask, spacing):
    expected = pytest.approx(mesh.surface(mask, spacing))
    for order in itertools.permutations(range(3)):
        assert mesh.surface(mask.transpose(order)[::-1], tuple(spacing[axis] for axis in order)) == expected


def test_an_outline_on_one_slice_has_only_measures_in_its_plane():
    features = features_of(ellipsoid((3, 61, 61), (50, 0.5, 0.5), 12), (50, 0.5, 0.5))
    assert features["shape_slice_diameter_mm"] == pytest.approx(24, abs=0.6)
    assert all(name.startswith("shape_slice_") for name in features.values)
    assert "one slice" in features.missing["shape_sphericity"]


def test_the_silhouettes_of_a_disc_an_ellipse_and_a_star_have_their_known_values():
    y, x = np.mgrid[-80:81, -80:81]
    outlines = (
        np.hypot(x, y) < 60,
        np.hypot(x, 2 * y) < 60,
        np.hypot(x, y) < 50 + 20 * np.cos(6 * np.arctan2(y, x)),
    )
    disc, ellipse, star = (features_of(mask[None], families=["silhouette", "position"]) for mask in outlines)
    assert disc["silhouette_radial_mean"] == pytest.approx(1, abs=0.01)
    assert disc["position_circularity_1"] == pytest.approx(1, abs=0.01)
    assert disc["position_elongation"] == pytest.approx(math.pi / 4, abs=0.02)
    # A small disc on the rim of a large one is covered by 1/2 - r / (3 pi R).
    assert disc["silhouette_area_mean_40"] == pytest.approx(0.5 - 0.4 / (3 * math.pi), abs=0.003)
    assert ellipse["silhouette_eccentricity"] == pytest.approx(math.sqrt(0.75), abs=0.01)
    assert ellipse["position_circularity_2"] == pytest.approx(math.sqrt(0.5), abs=0.02)
    assert disc["silhouette_roughness"] < 1.07 < 1.4 < star["silhouette_roughness"]
    assert disc["silhouette_area_maximum_20"] < 0.51 < 0.65 < star["silhouette_area_maximum_20"]


def test_position_is_the_offset_from_the_centre_of_the_liver():
    shape, spacing = (31, 81, 81), (2, 1, 1)
    lesion, liver = ellipsoid(shape, spacing, 5, (12, -4, 3)), ellipsoid(shape, spacing, 28)
    case = case_of(np.zeros(shape), lesion, spacing=spacing, liver=liver)
    values = extract_features(case, case.lesions[0], ["position"]).values
    assert [values[f"position_{name}_mm"] for name in ("left", "posterior", "distance")] == pytest.approx(
        [3, -4, 13]
    )
