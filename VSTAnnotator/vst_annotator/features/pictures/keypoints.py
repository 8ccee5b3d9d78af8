"""A bag of keypoints: how often each visual word is the nearest to a dense SIFT descriptor."""

import numpy as np

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.sift import codebook, descriptors
from vst_annotator.learning.neighbours import nearest
from vst_annotator.measure.patch import Patch

WORDS = 500


def compute(patch: Patch) -> Values:
    words, _ = nearest(descriptors(patch), codebook("words"), count=1)
    shares = np.bincount(words[:, 0], minlength=WORDS) / len(words)
    return in_order(FAMILY.features, np.sqrt(shares).tolist())


FAMILY = Family(
    "keypoints",
    "A bag of 500 visual words on dense SIFT of the exposed field and of its mirror image.",
    series("word", "Square root of the share of the keypoints that look like visual word {}", WORDS),
    compute,
)
