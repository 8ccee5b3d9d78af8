"""Drawing a network's border onto an edge that is plain to see, such as a cyst's.

The network hedges by a millimetre or two, since many lesions reach beyond what is visible of them.
"""

import numpy as np
from scipy import ndimage, special

MOST_OVERLAP = 0.45  # Of the histograms inside and outside (Bhattacharyya). With more, the edge is not plain.
_REACH = 6  # In voxels around the lesion.
_BLUR_MM = 0.6
_BIN_HU = 4
_ROUNDS = 3


def sharpened(
    probabilities: np.ndarray, lesion: np.ndarray, hu: np.ndarray, voxel_mm: np.ndarray
) -> np.ndarray:
    """The probabilities, with the odds of each voxel's HU inside against outside the lesion added."""
    near = ndimage.binary_dilation(lesion, iterations=_REACH)
    values = ndimage.gaussian_filter(hu, _BLUR_MM / voxel_mm)[near]
    bins = ((values - values.min()) / _BIN_HU).astype(int)
    updated = probabilities[near]
    log_odds = special.logit(updated.clip(1e-4, 1 - 1e-4))
    for _ in range(_ROUNDS):
        # Squared, so that the voxels in dispute count little.
        inside, outside = _histogram(bins, updated**2), _histogram(bins, (1 - updated) ** 2)
        updated = special.expit(log_odds + np.log(inside / outside)[bins])
    if np.sqrt(inside * outside).sum() > MOST_OVERLAP:
        return probabilities
    result = probabilities.copy()
    result[near] = updated
    return result


def _histogram(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With a floor, so that no value alone is proof."""
    counts = ndimage.gaussian_filter1d(np.bincount(bins, weights), 1)
    return counts / max(counts.sum(), 1e-6) + 1e-3
