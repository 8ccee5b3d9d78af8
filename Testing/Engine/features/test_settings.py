"""The settings of IBSI's features, on phantoms whose answers are known."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

import vst_annotator as vst
from support.nodules import nodule_case
from support.phantoms import ball_case, case_of, ellipsoid
from vst_annotator.case.stacking import image_from_picture
from vst_annotator.errors import InputError
from vst_annotator.features.extraction import Features, compute_together, extract_features
from vst_annotator.features.family import family, feature, with_settings
from vst_annotator.features.radiomics.enclosing import enclosing_boxes, enclosing_ellipsoids
from vst_annotator.features.radiomics.histograms import Groups
from vst_annotator.features.settings import AGGREGATIONS, FeatureSettings

RAMP = np.arange(60).reshape(3, 4, 5)
WHOLE = np.ones(RAMP.shape, bool)


def measured(case, **chosen):
    return extract_features(case, case.lesions[0], ["ibsi"], FeatureSettings(**chosen))


def values_of(case, **chosen):
    """By name, less the family and the identifier."""
    return {name[5:-5]: value for name, value in measured(case, **chosen).values.items()}


def test_there_are_174_features_and_each_ends_in_its_identifier():
    (name,) = with_settings(["ibsi"], FeatureSettings(moran_geary=True))
    identifiers = [
        re.fullmatch(r"ibsi_[a-z0-9_]+_([A-Z0-9]{4})", each)[1] for each in family(name).plain_names
    ]
    assert (len(identifiers), len(family("ibsi").names)) == (174, 172)
    assert len(set(identifiers)) == 172  # IBSI gives V10 and V90 one, and I10 and I90 another.


@pytest.mark.parametrize("scale", [1, 7, 0.01])
def test_the_number_of_bins_does_not_change_with_the_range(scale):
    case = case_of(RAMP % 5 * scale, WHOLE)
    assert values_of(case)["ih_maximum"] == 32
    glcm = extract_features(case, case.lesions[0], ["glcm"], FeatureSettings(bins=32))
    assert glcm["glcm_contrast"] == values_of(case_of(RAMP % 5, WHOLE))["glcm_contrast"]


def test_bins_of_a_width_have_the_same_edges_in_every_lesion():
    narrow = case_of(np.where(RAMP % 2, 24, 25), WHOLE)
    assert values_of(narrow, bin_width=25)["ih_maximum"] == 2
    assert values_of(narrow, bin_width=25, range=(-100, None))["ih_maximum"] == 6
    assert values_of(case_of(np.where(RAMP % 2, 25, 49), WHOLE), bin_width=25)["ih_maximum"] == 1


def test_resegmentation_keeps_both_ends_and_leaves_the_shape():
    found = values_of(case_of(RAMP, WHOLE), range=(10, 20))
    assert (found["stat_minimum"], found["stat_maximum"], found["morph_voxel_volume_mm3"]) == (10, 20, 60)
    emptied = measured(case_of(RAMP, WHOLE), range=(100, 200))
    assert emptied.missing["ibsi_stat_mean_Q4LE"] == "Resegmentation leaves no voxel inside the outline."
    assert emptied.values["ibsi_morph_voxel_volume_mm3_YEKZ"] == 60


def test_normalising_removes_a_scanners_gain_and_offset():
    case = nodule_case()
    other = replace(case, image=replace(case.image, voxels=case.image.voxels * 3.5 + 5000))
    chosen = {"normalise": 100, "bin_width": 5, "resample": 1.5}
    assert values_of(other, **chosen) == pytest.approx(values_of(case, **chosen))
    whole = values_of(case_of(RAMP, WHOLE), normalise=100)
    assert (whole["stat_mean"], whole["stat_variance"]) == pytest.approx((0, 100**2 * 59 / 60), abs=1e-9)


@pytest.mark.parametrize(
    ("chosen", "voxel_mm3"),
    [
        ({"resample": 2}, 8),
        ({"resample": 2, "aggregation": "2d-merged"}, 12),
        ({"resample": (1.5, 1.5, 0)}, 6.75),
    ],
)
def test_resampling_keeps_the_volume_and_gives_the_voxel_that_was_asked_for(chosen, voxel_mm3):
    found = values_of(ball_case(15, spacing=(3, 0.7, 0.7)), **chosen)
    voxels = found["ngldm_level_non_uniformity"] / found["ngldm_level_non_uniformity_normalised"]
    assert found["morph_voxel_volume_mm3"] == pytest.approx(4 / 3 * math.pi * 15**3, rel=0.05)
    assert found["morph_voxel_volume_mm3"] % voxel_mm3 == 0
    if "aggregation" not in chosen:
        assert found["morph_voxel_volume_mm3"] / voxels == pytest.approx(voxel_mm3)


def test_a_voxel_that_is_no_number_spoils_only_its_neighbours():
    case = ball_case(8, noise_hu=0)
    voxels = case.image.voxels.astype(float)
    voxels[33, 33, 33] = np.nan
    spoilt = replace(case, image=replace(case.image, voxels=voxels))
    found = measured(spoilt, resample=0.8, interpolation="cubic", log_sigma=[1], moran_geary=True)
    assert not found.missing
    assert found["ibsi_stat_median_Y12H"] == pytest.approx(40, abs=1)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (5, 0.7, 0.7)])
def test_the_log_of_a_parabola_is_its_curvature_times_sigma_squared(spacing):
    z, y, x = (axis * step for axis, step in zip(np.ogrid[-15:16, -25:26, -25:26], spacing, strict=True))
    case = case_of(500 + z * z + 2 * y * y + 3 * x * x, ellipsoid((31, 51, 51), spacing, 6), spacing=spacing)
    found, flat = values_of(case, log_sigma=[1, 2]), values_of(case, log_sigma=[2], aggregation="2d-merged")
    assert (found["log1mm_stat_minimum"], found["log2mm_stat_maximum"]) == pytest.approx((12, 48), rel=1e-5)
    assert flat["log2mm_stat_mean"] == pytest.approx(40, rel=1e-5)


@pytest.mark.parametrize("wavelet", ["haar", "db2", "coif1"])
def test_stripes_along_x_fall_in_one_wavelet_band(wavelet):
    stripes = np.broadcast_to(100 + 10 * (-1) ** np.arange(21), (21, 21, 21))
    found = values_of(case_of(stripes, ellipsoid(stripes.shape, (1, 1, 1), 4)), wavelet=wavelet)
    powers = {name[7:10]: value for name, value in found.items() if name.endswith("stat_root_mean_square")}
    expected = dict.fromkeys(powers, 0) | {"LLL": 100 * 2**1.5, "HLL": 10 * 2**1.5}
    del powers["ot_"], expected["ot_"]  # The image's own.
    assert powers == pytest.approx(expected, abs=1e-5)
    assert found["waveletHHH_glcm_contrast"] == 0


def test_the_enclosing_bodies_of_a_turned_box_are_found():
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * (30, 14, 8)
    points, hulls = Rotation.from_rotvec((0.3, 0.9, -0.5)).apply(corners).T, Groups([8])
    semi_axes, directions = enclosing_ellipsoids(points, hulls)
    assert semi_axes.ravel() == pytest.approx(np.array([4, 7, 15]) * 3**0.5)
    assert sorted(enclosing_boxes(points, hulls, directions).ravel()) == pytest.approx([8, 14, 30])


def test_a_ball_fills_its_ellipsoid_and_a_known_share_of_its_box():
    found = values_of(ball_case(20))
    assert found["morph_volume_density_mvee"] == pytest.approx(0.96, abs=0.03)
    assert found["morph_volume_density_ombb"] == pytest.approx(math.pi / 6, rel=0.04)
    assert found["morph_volume_density_ombb"] >= found["morph_volume_density_aabb"]


def test_morans_and_gearys_measures_are_their_sums_over_all_pairs():
    voxels, mask = np.random.default_rng(0).normal(RAMP, 9), RAMP % 7 > 0
    found = values_of(case_of(voxels, mask, spacing=(3, 1, 0.5)), moran_geary=True)
    weights, z = 1 / pdist(np.argwhere(mask) * (3, 1, 0.5)), voxels[mask, None] - voxels[mask].mean()
    assert found["morph_moran_i"] == pytest.approx(weights @ pdist(z, np.dot) / weights.sum() / z.var())
    assert found["morph_geary_c"] == pytest.approx(
        weights @ pdist(z) ** 2 / weights.sum() / 2 / z.var(ddof=1)
    )


@pytest.mark.parametrize("radius_mm", [2, 14])
def test_an_intensity_peak_is_the_mean_of_a_ball_as_far_as_the_image_reaches(radius_mm):
    spacing, random = (2.5, 1, 1.2), np.random.default_rng(0)
    voxels, mask = random.normal(0, 50, (5, 34, 24)), ellipsoid((5, 34, 24), spacing, radius_mm)
    points = np.argwhere(voxels < np.inf) * spacing
    means = [
        voxels.ravel()[np.linalg.norm(points - at, axis=1) <= 6.2035].mean() for at in points[mask.ravel()]
    ]
    found = values_of(case_of(voxels, mask, spacing=spacing))
    assert found["loc_global_peak"] == pytest.approx(max(means))
    assert found["loc_local_peak"] == pytest.approx(means[voxels[mask].argmax()])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(AGGREGATIONS), st.sampled_from([None, 0.2, 30]))
def test_a_lesion_has_exactly_the_same_values_among_others_as_alone(seed, aggregation, bin_width):
    random, chosen = (
        np.random.default_rng(seed),
        FeatureSettings(aggregation=aggregation, bin_width=bin_width),
    )
    cases = []
    for shape in random.integers(1, 7, (5, 3)):
        mask = random.random(shape) < random.random()
        cases.append(case_of(random.integers(0, random.integers(1, 90), shape), mask))
    together = [Features(case, case.lesions[0], chosen) for case in cases]
    compute_together(together, ["ibsi", "glcm", "intensity", "shape"])
    for case, features in zip(cases, together, strict=True):
        alone = extract_features(case, case.lesions[0], ["ibsi", "glcm", "intensity", "shape"], chosen)
        assert (alone.values, alone.missing) == (features.values, features.missing)
        assert len(alone.values) + len(alone.missing) == 172 + 60


def test_one_voxel_has_all_that_needs_no_neighbour():
    found = measured(case_of(RAMP, RAMP == 27))
    assert (found["ibsi_stat_mean_Q4LE"], found["ibsi_glszm_percentage_P30P"]) == (27, 1)
    assert "no texture" in found.missing["ibsi_glcm_contrast_ACUI"]


def test_a_crop_of_one_slice_has_the_shape_that_the_whole_scan_gives():
    whole = values_of(case_of(RAMP, RAMP < 20, spacing=(2.5, 1, 1)))
    crop = values_of(case_of(RAMP[:1], WHOLE[:1], spacing=(2.5, 1, 1)))
    assert crop["morph_mesh_volume_mm3"] == whole["morph_mesh_volume_mm3"]
    assert crop["glrlm_percentage"] == whole["glrlm_percentage"]
    assert "morph_mesh_volume_mm3" not in values_of(case_of(RAMP[:1], WHOLE[:1], spacing=(1, 0.5, 0.5)))


def test_a_picture_has_textures_in_its_plane_and_no_volume():
    case = case_of(RAMP[:1], WHOLE[:1])
    case = replace(case, image=image_from_picture(RAMP[0], None))
    found = measured(case)
    assert "one slice" in found.missing["ibsi_morph_sphericity_QCFX"]
    assert found["ibsi_glrlm_level_non_uniformity_R5YN"] == pytest.approx(4)
    assert "without a pixel size" in measured(case, resample=2).missing["ibsi_stat_mean_Q4LE"]


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"bin_width": 1e-9}, "grey levels"),
        ({"resample": 1e-3}, "wider spacing"),
        ({"resample": 500}, "too small"),
    ],
)
def test_settings_beyond_the_limits_give_a_reason(chosen, reason):
    case = case_of(RAMP, RAMP == 0) if reason == "too small" else case_of(RAMP, WHOLE)
    assert reason in measured(case, **chosen).missing["ibsi_glcm_contrast_ACUI"]


@pytest.mark.parametrize(
    "chosen",
    [
        {"bins": 1},
        {"bins": 2.5},
        {"bins": 8, "bin_width": 25},
        {"bin_width": math.nan},
        {"resample": -1},
        {"resample": (1, 1)},
        {"range": (400, -1000)},
        {"log_sigma": [1, 1]},
        {"wavelet": "db9"},
        {"aggregation": "3D"},
    ],
)
def test_bad_settings_are_refused_by_their_name(chosen):
    with pytest.raises(InputError, match=f"`{next(iter(chosen))}`") as refusal:
        FeatureSettings(**chosen)
    assert set(re.findall("`(.*?)`", str(refusal.value))) <= chosen.keys()  # Each is shown as an option.


def test_settings_that_would_change_nothing_are_refused():
    case = nodule_case()
    with pytest.raises(InputError, match="change nothing in lbp"):
        vst.extract_features(case, case.lesions[0], "lbp", FeatureSettings(bins=8))


def test_a_stored_feature_carries_its_settings_in_its_name():
    chosen = FeatureSettings(
        bin_width=1e-5, range=[-1000, None], resample=np.ones(3), aggregation="2.5d-merged"
    )
    (name,) = with_settings(["glcm"], chosen)
    assert FeatureSettings.of_name(name) == chosen
    assert feature(f"{name}_contrast") == feature("glcm_contrast")
    assert FeatureSettings(resample=2).tag == FeatureSettings(resample=2.0).tag != ""
