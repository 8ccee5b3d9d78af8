"""A few coloured pixels leave a picture grey."""

from types import SimpleNamespace

import numpy as np
import pytest

from vst_annotator.case.stacking import image_from_picture
from vst_annotator.errors import NotAssessable
from vst_annotator.packs.rules.checks import like_training


def picture(coloured_pixels, chroma=100):
    pixels = np.full((10_000, 3), 100, np.uint8)
    pixels[-1] = 255
    pixels[:coloured_pixels, 0] += chroma
    return image_from_picture(pixels.reshape(100, 100, 3), None)


@pytest.mark.parametrize(
    ("count", "chroma", "is_colour"),
    [(2, 100, False), (199, 100, False), (200, 100, True), (9000, 7, False), (9000, 8, True)],
)
def test_colour_takes_enough_pixels_with_enough_of_it(count, chroma, is_colour):
    assert (picture(count, chroma).colour is not None) == is_colour


def test_a_pack_of_grey_pictures_takes_it_and_one_of_colour_pictures_does_not():
    subject = SimpleNamespace(case=SimpleNamespace(image=picture(2)))
    like_training(subject, in_colour=False)
    with pytest.raises(NotAssessable, match="learned from colour images"):
        like_training(subject, in_colour=True)
    # The first release's packs may have learned from such pictures as "colour".
    like_training(subject, colour=True)
    like_training(subject, colour=False)
