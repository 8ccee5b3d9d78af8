import numpy as np
import pytest
from PIL import Image

from support.radiographs import drawn, picture_case
from vst_annotator.features.extraction import extract_features

FAMILIES = ("thumbnail", "picture")


def features_of(pixels, families=FAMILIES):
    case = picture_case(pixels)
    return extract_features(case, case.lesions[0], families)


def vector(pixels, families=("picture",)):
    return np.array(list(features_of(pixels, families).values.values()))


@pytest.fixture(scope="module")
def leg(data):
    return np.asarray(Image.open(data / "radiographs" / "images" / "0002.jpg"))


def test_a_left_limb_has_the_features_of_a_right_one():
    hand = drawn("hand", 0)[:, 8:]
    apart = np.linalg.norm(vector(hand) - vector(drawn("knee", 0)))
    assert np.linalg.norm(vector(hand) - vector(hand[:, ::-1])) < 0.05 * apart


def test_bit_depth_and_brightness_change_nothing(leg):
    assert vector(leg.astype(np.uint16) * 16 + 100, FAMILIES) == pytest.approx(
        vector(leg, FAMILIES), abs=0.02
    )


def test_a_dark_frame_moves_the_features_far_less_than_another_body_part_does():
    skull = drawn("skull", 0)
    apart = np.linalg.norm(vector(skull) - vector(drawn("knee", 0)))
    assert np.linalg.norm(vector(skull) - vector(np.pad(skull, (5, 30), constant_values=30))) < 0.25 * apart


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("pixels", "reason"),
    [(np.full((50, 50), 7), "blank"), (np.full((50, 50), np.nan), "blank"), (np.eye(4), "under 8 pixels")],
)
def test_a_picture_with_nothing_to_see_has_a_reason_for_every_feature(pixels, reason):
    features = features_of(pixels)
    assert not features.values
    assert all(reason in text for text in features.missing.values())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, 1e9])
def test_one_wild_pixel_does_no_harm(leg, value):
    wild = leg.astype(np.float32)
    wild[90, 70] = value
    assert np.linalg.norm(vector(wild) - vector(leg)) < 0.1 * np.linalg.norm(vector(leg) - vector(leg.T))


@pytest.mark.filterwarnings("error")
def test_a_strip_is_described_too():
    assert not features_of(np.random.default_rng(0).random((9, 5000))).missing
