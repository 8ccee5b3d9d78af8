"""A generator of keywords for pictures, learned from other pictures that have keywords or captions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from vst_annotator.errors import InputError
from vst_annotator.learning.embedding import principal_components
from vst_annotator.learning.estimators import Keywords, linear

MOST_WORDS, LEAST_USES = 150, 3
_COMPONENTS, _RIDGE = 128, 0.002


@dataclass(frozen=True, eq=False)
class Captioned:
    features: Mapping[str, float]
    text: str


def words_of(text: str) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return set(re.findall(r"[^\W\d_]\w+", text.casefold())) - ENGLISH_STOP_WORDS


def fit_generator(inputs: np.ndarray, texts: Sequence[str]) -> Keywords:
    """Ridge regression from features, whose variances sum to about 1, to the commonest words."""
    bags = [words_of(text) for text in texts]
    uses = Counter(word for bag in bags for word in sorted(bag))
    words = tuple(word for word, count in uses.most_common() if LEAST_USES <= count < len(bags))[:MOST_WORDS]
    if not words:
        raise InputError(
            f"A keyword must occur in {LEAST_USES} images or more, but not in all. None does. Add images."
        )
    present = np.array([[word in bag for word in words] for bag in bags], float)
    projection = principal_components(inputs, _COMPONENTS)
    reduced, shares = projection(inputs), present.mean(axis=0)
    scatter = reduced.T @ reduced + _RIDGE * len(inputs) * np.eye(reduced.shape[1])
    weights = linalg.solve(scatter, reduced.T @ (present - shares), assume_a="pos")
    # Each word is generated for as many of these pictures as had it.
    cuts = np.array(
        [np.quantile(s, 1 - share) for s, share in zip((reduced @ weights).T, shares, strict=True)]
    )
    scores = linear(projection.weights[0] @ weights, projection.biases[0] @ weights - cuts)
    return Keywords(scores, words, 1 - np.log(shares))
