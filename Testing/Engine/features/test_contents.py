import numpy as np
import pytest

from support.phantoms import case_of
from vst_annotator.features.extraction import Features

ROWS, COLUMNS = np.indices((120, 120)) - 60
LESION = np.hypot(ROWS / 30, COLUMNS / 24) < 1


def contents(*additions, gain=1, offset=0):
    """Of a lesion 10 SDs of the noise darker than its surroundings, with (where, brightness) added."""
    pixels = np.random.default_rng(0).normal(100, 4, LESION.shape) - 40 * LESION
    for where, brightness in additions:
        pixels += brightness * where
    case = case_of((gain * pixels + offset)[None].astype(np.float32), LESION[None], spacing=(1, 1, 1))
    features = Features(case, case.lesions[0])
    features.compute(["contents"])
    return {name.removeprefix("contents_"): value for name, value in features.values.items()}


def spot(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def test_a_plain_dark_lesion():
    found = contents()
    assert (found["level"], found["tallness"]) == pytest.approx((-10 / np.sqrt(2), 30 / 24), rel=0.1)
    assert (found["darker_share"], found["brighter_share"], abs(found["shadow"]) < 0.2) == (1, 0, True)


def test_bright_foci_and_a_dark_part_each_show_in_their_own_feature():
    plain = contents()
    foci = contents(*((spot(row, 5, 1.5), 50) for row in (-12, 0, 12)))
    cyst = contents((spot(0, 0, 9), -40))
    assert (foci["fine_peak"] > 5 * plain["fine_peak"], foci["dark_parts"] < 0.5) == (True, True)
    assert (cyst["dark_parts"] > 4, cyst["bright_parts"] < 0.5) == (True, True)


def test_a_shadow_is_below_the_lesion():
    assert contents(((ROWS > 0) & ~LESION & (np.abs(COLUMNS) < 24), -30))["shadow"] > 1


def test_the_gain_and_offset_of_the_image_change_nothing():
    assert contents(gain=7, offset=-300) == pytest.approx(contents(), abs=1e-3)
