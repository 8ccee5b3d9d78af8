"""How the parts of dense SIFT descriptors vary together, and with their height in the picture."""

import numpy as np

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.sift import codebook, descriptor_heights, descriptors
from vst_annotator.measure.patch import Patch

AXES = 40
_UPPER = np.triu_indices(AXES + 2)


def compute(patch: Patch) -> Values:
    found = descriptors(patch)
    weights = (found * found).sum(axis=1, dtype=np.float64)  # Near 0 on the background, and 1 elsewhere.
    parts = (found - codebook("centre")) @ codebook("axes")
    parts = np.column_stack([parts, 1.5 * descriptor_heights(), np.ones(len(found))])
    second_moments = parts.T * (weights / weights.sum()) @ parts
    # The matrix's square root keeps a few common patterns from drowning the rest.
    eigenvalues, vectors = np.linalg.eigh(second_moments)
    root = vectors * np.sqrt(eigenvalues.clip(0)) @ vectors.T
    return in_order(FAMILY.features, root[_UPPER].tolist())


FAMILY = Family(
    "covariance",
    "Second moments of 40 principal components of dense SIFT and of the keypoints' height.",
    series("entry", "Entry {} of the square root of the keypoints' second moments", len(_UPPER[0])),
    compute,
)
