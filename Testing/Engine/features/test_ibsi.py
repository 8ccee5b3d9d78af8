"""Each feature that IBSI defines, against the reference values of its two phantoms."""

import csv

import numpy as np
import pytest

from support.command import vst
from support.ibsi import CONFIGURATIONS, compared, expected, reference_rows
from support.phantoms import case_of
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.family import family
from vst_annotator.io.cases import read_case


def pairs(text):
    return dict(pair.split("=") for pair in text.split())


INTENSITY = pairs("""mean=stat_mean variance=stat_var skewness=stat_skew kurtosis=stat_kurt minimum=stat_min
    p10=stat_p10 median=stat_median p90=stat_p90 maximum=stat_max interquartile_range=stat_iqr
    range=stat_range mean_absolute_deviation=stat_mad robust_mean_absolute_deviation=stat_rmad
    median_absolute_deviation=stat_medad energy=stat_energy root_mean_square=stat_rms entropy=ih_entropy
    uniformity=ih_uniformity""")
SHAPE = pairs("""voxel_volume_mm3=vol_approx mesh_volume_mm3=volume surface_area_mm2=area_mesh
    surface_to_volume_per_mm=av sphericity=sphericity diameter_mm=diam elongation=pca_elongation
    flatness=pca_flatness major_axis_mm=pca_maj_axis minor_axis_mm=pca_min_axis
    least_axis_mm=pca_least_axis""")
COOCCURRENCE = pairs("""joint_maximum=joint_max joint_average=joint_avg joint_variance=joint_var
    joint_entropy=joint_entr difference_average=diff_avg difference_variance=diff_var
    difference_entropy=diff_entr sum_average=sum_avg sum_entropy=sum_entr energy=energy contrast=contrast
    inverse_difference=inv_diff inverse_difference_normalised=inv_diff_norm
    inverse_difference_moment=inv_diff_mom inverse_difference_moment_normalised=inv_diff_mom_norm
    inverse_variance=inv_var correlation=corr autocorrelation=auto_corr cluster_tendency=clust_tend
    cluster_shade=clust_shade cluster_prominence=clust_prom information_correlation_1=info_corr1
    information_correlation_2=info_corr2""")
RUNS = pairs("""short_emphasis=sre long_emphasis=lre low_level_emphasis=lgre high_level_emphasis=hgre
    level_non_uniformity=glnu length_non_uniformity=rlnu percentage=r_perc""")


@pytest.fixture(scope="module")
def files(data):
    return [data / "ibsi" / "digital_phantom" / f"{name}.nii.gz" for name in ("image", "mask")]


@pytest.fixture(scope="module")
def references(data):
    return {
        (row["dataset"], row["tag"]): expected(row) for row in reference_rows(data) if row["reference_value"]
    }


def assert_match(values, tags, references, dataset="digital phantom"):
    assert {name: float(values[name]) for name in tags} == {
        name: references[dataset, tag] for name, tag in tags.items()
    }


@pytest.mark.parametrize("dataset", CONFIGURATIONS)
def test_the_family_ibsi_matches_every_reference_value(data, dataset):
    found = list(compared(data, dataset))
    rows = [row for row in reference_rows(data) if row["dataset"] == dataset and row["reference_value"]]
    assert {tag: value for tag, value, _ in found} == {row["tag"]: expected(row) for row in rows}


def test_the_command_gives_the_reference_values(files, references, tmp_path):
    vst("features", *files, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    tags = {f"intensity_{name}": tag for name, tag in INTENSITY.items()}
    tags |= {f"shape_{name}": f"morph_{tag}" for name, tag in SHAPE.items()}
    tags |= {f"glcm_{name}": f"cm_{tag}_3D_comb" for name, tag in COOCCURRENCE.items()}
    assert_match(row, tags, references)


def test_shape_matches_on_the_ct_phantom_whose_voxels_are_no_cubes(data, references):
    folder = data / "ibsi" / "ct_phantom"
    case = read_case(folder / "image.nii.gz", [folder / "mask.nii.gz"], split=False)
    features = extract_features(case, case.lesions[0])
    tags = {f"shape_{name}": f"morph_{tag}" for name, tag in SHAPE.items()}
    assert_match(features.values, tags, references, "configuration A")


def test_features_of_one_slice_match_when_averaged_over_the_slices(files, references):
    whole = read_case(files[0], files[1:])
    mask = whole.lesions[0].region.voxels
    case = case_of(whole.image.voxels, *(mask & (np.arange(4) == k)[:, None, None] for k in range(4)))
    found = [extract_features(case, lesion, ["haralick", "runs", "glcm"]).values for lesion in case.lesions]
    means = {name: np.mean([values[name] for values in found]) for name in found[0]}
    tags = {f"runs_{name}": f"rlm_{tag}_2D_comb" for name, tag in RUNS.items()}
    tags |= {f"haralick_{f.name}": f"cm_{COOCCURRENCE[f.name]}_2D_comb" for f in family("haralick").features}
    tags |= {"glcm_joint_entropy": "cm_joint_entr_2D_comb"}
    assert_match(means, tags, references)


@pytest.mark.parametrize("prefix", ["lesion", "organ"])
def test_the_descriptors_of_a_whole_region_match(files, references, prefix):
    whole = read_case(files[0], files[1:])
    mask = whole.lesions[0].region.voxels
    case = case_of(whole.image.voxels, mask, spacing=(2, 2, 2), liver=mask)
    values = extract_features(case, case.lesions[0], [prefix, f"{prefix}glcm"]).values
    tags = {f"{prefix}_{name}": INTENSITY[name] for name in ("mean", "variance", "skewness", "kurtosis")}
    tags[f"{prefix}_solidity"] = "morph_vol_dens_conv_hull"
    values["area_density"], tags["area_density"] = (
        1 / values[f"{prefix}_convexity"],
        "morph_area_dens_conv_hull",
    )
    for name in (feature.name for feature in family("haralick").features):
        values[name] = np.mean([values[f"{prefix}glcm_{name}_{angle}"] for angle in (0, 45, 90, 135)])
        tags[name] = f"cm_{COOCCURRENCE[name]}_2_5D_avg"
    assert_match(values, tags, references)
