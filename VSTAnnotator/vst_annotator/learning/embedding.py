"""Long feature vectors made fit for distances: families weighed alike, and principal components."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from vst_annotator.features.family import family_name
from vst_annotator.learning.estimators import Perceptron, Scaling

# Within each of these, all features have one unit, so their differences in spread are meaningful.
_VECTORS = ("thumbnail", "gradients", "keypoints", "covariance", "inception", "dino")
_WEIGHTS = {"dino": 4.0}  # It holds five vectors, and is worth more than the plain families together.


def family_scaling(inputs: np.ndarray, features: Sequence[str]) -> Scaling:
    """Centres the inputs, and gives each family its share of a total variance of 1."""
    names, members = np.unique([family_name(name) for name in features], return_inverse=True)
    variances = np.maximum(inputs.var(axis=0), 1e-30)
    totals = np.where(
        np.isin(names, _VECTORS)[members],
        np.bincount(members, variances)[members],
        variances * np.bincount(members)[members],
    )
    weights = np.array([_WEIGHTS.get(name, 1.0) for name in names])
    spreads = np.sqrt(totals * weights.sum() / weights[members])
    return Scaling(np.arange(members.size), inputs.mean(axis=0), spreads)


def principal_components(inputs: np.ndarray, count: int) -> Perceptron:
    """The projection on the `count` directions of greatest variance, or on as many as there are."""
    centre = inputs.mean(axis=0)
    centred = (inputs - centre).astype(np.float32)
    # With more features than examples, the examples' Gram matrix is the smaller one to decompose.
    wide = centred.shape[1] > len(centred)
    products = centred @ centred.T if wide else centred.T @ centred
    largest = (max(len(products) - count, 0), len(products) - 1)
    variances, axes = linalg.eigh(products, subset_by_index=largest)
    kept = variances > 1e-5 * variances[-1]
    axes = centred.T @ axes[:, kept] / np.sqrt(variances[kept]) if wide else axes[:, kept]
    axes = axes.astype(np.float16)
    return Perceptron((axes,), (-centre @ axes,))
