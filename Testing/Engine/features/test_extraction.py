"""What holds for every family: hard inputs give a number or a reason, and crops give the same values."""

import math

import numpy as np
import pytest

from support.phantoms import case_of, ellipsoid
from vst_annotator.errors import InputError
from vst_annotator.features import FAMILY_SETS
from vst_annotator.features.extraction import DEFAULT_FAMILIES, extract_features
from vst_annotator.features.family import asked_families, family, resolve_families

FAMILIES = resolve_families([*DEFAULT_FAMILIES, "paper1", "paper2-organ", "paper2-lesion", "signature"])
SHAPE = (15, 45, 45)
BALL = ellipsoid(SHAPE, (1, 1, 1), (4, 8, 6))
NOISE = np.random.default_rng(0).normal(60, 15, SHAPE).round()


def voxels_at(*indices):
    mask = np.zeros(SHAPE, bool)
    mask[tuple(zip(*indices, strict=True))] = True
    return mask


def with_centre(value):
    return np.where(voxels_at((7, 22, 22)), value, NOISE).astype(np.float32)


HARD = {
    "constant": (np.full(SHAPE, 40, np.int16), BALL),
    "a NaN": (with_centre(np.nan), BALL),
    "an infinity": (with_centre(np.inf), BALL),
    "a voxel of 1e9": (with_centre(1e9), BALL),
    "only NaN": (np.full(SHAPE, np.nan), BALL),
    "the whole range of int16": (np.where(NOISE > 60, 32767, -32768).astype(np.int16), BALL),
    "no voxel": (NOISE, np.zeros(SHAPE, bool)),
    "one voxel": (NOISE, voxels_at((7, 22, 22))),
    "two in a row": (NOISE, voxels_at((7, 22, 22), (7, 22, 23))),
    "two in a pillar": (NOISE, voxels_at((7, 22, 22), (8, 22, 22))),
    "two far apart": (NOISE, voxels_at((0, 0, 0), (14, 44, 44))),
    "a whole picture": (NOISE[:1].astype(np.uint8), np.ones((1, 45, 45), bool)),
    "a picture of one pixel": (NOISE[:1, :1, :1], np.ones((1, 1, 1), bool)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", HARD)
def test_each_feature_is_a_finite_number_or_has_a_reason(name):
    voxels, mask = HARD[name]
    case = case_of(voxels, mask, liver=mask)
    features = extract_features(case, case.lesions[0], FAMILIES)
    assert sorted([*features.values, *features.missing]) == sorted(
        n for f in FAMILIES for n in family(f).names
    )
    assert all(map(math.isfinite, features.values.values()))
    assert all(reason.endswith(".") for reason in features.missing.values())


def test_a_nan_voxel_is_left_out():
    case = case_of(with_centre(np.nan), BALL)
    features = extract_features(case, case.lesions[0])
    assert not features.missing
    assert features["intensity_mean"] == pytest.approx(np.nanmean(case.image.voxels[BALL]))


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.int32, np.float32])
def test_the_type_in_which_voxels_are_stored_changes_nothing(kind):
    cases = [case_of(NOISE.clip(0).astype(dtype), BALL, liver=BALL) for dtype in (kind, np.float64)]
    stored, exact = (extract_features(case, case.lesions[0], FAMILIES).values for case in cases)
    assert stored == pytest.approx(exact, rel=1e-4, abs=1e-9)


def test_percentiles_are_those_of_numpy():
    case = case_of(NOISE * 0.37, BALL)
    values = extract_features(case, case.lesions[0]).values
    found = [values[f"intensity_{name}"] for name in ("p10", "median", "p90")]
    assert found == pytest.approx(np.percentile(case.image.voxels[BALL], [10, 50, 90]))


def test_a_crop_with_no_slice_to_spare_gives_what_the_whole_scan_does():
    box = np.s_[3:12, 6:39, 8:37]
    cases = case_of(NOISE, BALL), case_of(NOISE[box], BALL[box])
    whole, cropped = (extract_features(case, case.lesions[0], FAMILIES).values for case in cases)
    assert cropped == whole


def test_the_sets_have_the_sizes_that_their_papers_give():
    sizes = {name: sum(len(family(member).names) for member in FAMILY_SETS[name]) for name in FAMILY_SETS}
    assert sizes.items() >= {"paper1": 495, "paper2-organ": 111, "paper2-lesion": 223}.items()


def test_a_list_of_families_may_repeat_and_vary_in_case():
    assert asked_families("Position, paper2-lesion") == ("position", "lesion", "lesionglcm", "lesiongabor")


@pytest.mark.parametrize("text", ["shap", "", "tools", "../errors"])
def test_an_unknown_family_is_refused_with_the_choices(text):
    with pytest.raises(InputError, match=r"Choose from: .*glcm, .*ibsi, .*shape, .*paper1"):
        asked_families(text)
