"""Phantoms with known answers for the textures and edges that IBSI does not define."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import local_binary_pattern

from support.gabor_reference import gabor_by_fft
from support.phantoms import ball_case, case_of
from vst_annotator.case.case import Case
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.papers import descriptors, lesiongabor, organgabor, sigmoid
from vst_annotator.io.cases import read_case

Y, X = np.mgrid[-50:51, -50:51]
RADIUS = np.hypot(X, Y)
NOISE = np.random.default_rng(0).normal(0, 10, X.shape)


def values_of(picture, name, mask=RADIUS <= 30):
    case = case_of(picture[None], mask[None])
    values = extract_features(case, case.lesions[0], [name]).values
    return {key.partition("_")[2]: value for key, value in values.items()}


def numbered(values, prefix):
    return np.array([value for name, value in values.items() if name.startswith(prefix)])


@pytest.mark.parametrize(("angle", "along"), [(0, X), (90, Y), (45, (X + Y) / 2**0.5)])
def test_stripes_excite_their_own_gabor_filter_by_half_their_amplitude(angle, along):
    values = values_of(40 * np.cos(2 * np.pi * along / 5), "gabor")
    assert max(values, key=values.get) == f"mean_5px_{angle}"
    assert values[f"mean_5px_{angle}"] == pytest.approx(20, rel=0.02)


def test_the_3d_bank_is_the_plain_convolution():
    case = ball_case((9, 12, 14), spacing=(2.5, 0.7, 0.8))
    ours = extract_features(case, case.lesions[0], ["lesiongabor"]).values
    plain = gabor_by_fft(lesiongabor.BANK, case.image, case.lesions[0].region)
    assert list(ours.values()) == pytest.approx(plain, rel=1e-3)


def test_the_bank_on_a_real_liver_is_within_one_percent_of_the_plain_convolution(data):
    files = [data / "liver-ct" / f"lits_117_{kind}.nrrd" for kind in ("ct", "seg")]
    case = read_case(files[0], files[1:], roles=["liver=1", "lesion=2"])
    ours = extract_features(case, case.lesions[0], ["organgabor"]).values
    assert list(ours.values()) == pytest.approx(
        gabor_by_fft(organgabor.BANK, case.image, case.organ), rel=0.01
    )


def test_the_liver_is_described_once_for_all_lesions(monkeypatch):
    one, calls = ball_case(5), []
    case = Case("two", one.image, one.lesions * 2, one.anatomy)
    monkeypatch.setattr(descriptors, "require_organ", lambda case: calls.append(case) or case.organ)
    first, second = (extract_features(case, lesion, ["organ"]).values for lesion in case.lesions)
    assert (len(calls), first) == (1, second)


@pytest.mark.parametrize(("scale", "step"), [(0.8, -60), (2.0, 60)])
def test_a_sigmoid_edge_gives_back_its_scale_and_sign(scale, step):
    values = values_of(100 + step / (1 + np.exp((RADIUS - 30) / scale)), "sigmoid")
    assert numbered(values, "scale") @ sigmoid.SCALES == pytest.approx(scale, rel=0.1)
    assert values["window_30" if step > 0 else "window_1"] > 0.9


def test_a_ramp_has_a_flat_histogram_and_a_dark_disc_its_difference():
    ramp = values_of(X.astype(float), "histogram", (abs(Y) < 9) & (X >= -20) & (X < 20))
    assert numbered(ramp, "bin") == pytest.approx(0.05)
    disc = values_of(np.where(RADIUS <= 30, 40, 100), "histogram")
    assert (disc["median"], disc["mean_difference"], disc["share_above"], disc["entropy"]) == (40, -60, 0, 0)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
def test_local_binary_patterns_are_those_of_scikit_image():
    codes = local_binary_pattern(NOISE, 10, 2, "uniform")[RADIUS <= 30].astype(int)
    assert list(values_of(NOISE, "lbp").values()) == pytest.approx(np.bincount(codes) / codes.size, abs=1e-3)


def test_daubechies_details_vanish_on_a_ramp_and_follow_the_direction_of_stripes():
    ramp, stripes = values_of(2.0 * X + Y, "wavelet"), values_of(10.0 * (Y % 2), "wavelet")
    assert {ramp[f"{band}_{level}_19"] for band in ("horizontal", "vertical") for level in (1, 2)} == {1}
    # Alternate rows pass whole into the finest detail, at plus and minus one standard deviation.
    assert stripes["horizontal_1_13"] + stripes["horizontal_1_25"] == 1 == stripes["vertical_1_19"]
    assert values_of(1.0 * (X > 0), "wavelet", (X > -10) & (X <= 30))["haar"] == 0.5


def test_the_signature_keeps_through_a_change_of_contrast_and_tells_patterns_apart():
    pattern = ndimage.gaussian_filter(NOISE, 1.5)
    bits = [
        numbered(values_of(p, "signature"), "bit") for p in (pattern, 3 * pattern + 50, -pattern, pattern.T)
    ]
    assert [np.mean(bits[0] != other) for other in bits[1:]] == pytest.approx([0, 1, 0.5], abs=0.05)
