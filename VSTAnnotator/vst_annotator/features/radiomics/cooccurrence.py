"""Grey level co-occurrence matrices and their statistics, as IBSI defines them."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Feature
from vst_annotator.measure.distribution import entropy_bits
from vst_annotator.measure.lattice import Step, flat_offsets
from vst_annotator.measure.morphology import padded

STATISTICS = (
    Feature("joint_maximum", "Share of the commonest pair of neighbouring grey levels"),
    Feature("joint_average", "Mean grey level of neighbours"),
    Feature("joint_variance", "Variance of the grey levels of neighbours"),
    Feature("joint_entropy", "Disorder of neighbouring grey levels", "bits"),
    Feature("difference_average", "Mean step in grey level between neighbours"),
    Feature("difference_variance", "Variance of the step in grey level between neighbours"),
    Feature("difference_entropy", "Disorder of the steps in grey level between neighbours", "bits"),
    Feature("sum_average", "Mean sum of neighbouring grey levels"),
    Feature("sum_entropy", "Disorder of the sums of neighbouring grey levels", "bits"),
    Feature("energy", "Orderliness of the texture (angular second moment)"),
    Feature("contrast", "Mean squared step in grey level between neighbours"),
    Feature("inverse_difference", "Likeness of neighbours (inverse difference)"),
    Feature("inverse_difference_normalised", "Likeness of neighbours (normalised inverse difference)"),
    Feature("inverse_difference_moment", "Smoothness of the texture (inverse difference moment)"),
    Feature("inverse_difference_moment_normalised", "Smoothness of the texture (normalised moment)"),
    Feature("inverse_variance", "Weight of small steps between neighbours (inverse variance)"),
    Feature("correlation", "Correlation of neighbouring grey levels"),
    Feature("autocorrelation", "Mean product of neighbouring grey levels"),
    Feature("cluster_tendency", "Tendency of like grey levels to form patches"),
    Feature("cluster_shade", "Excess of bright patches over dark ones (cluster shade)"),
    Feature("cluster_prominence", "Prominence of bright or dark patches"),
    Feature("information_correlation_1", "Dependence of neighbours (first information measure)"),
    Feature("information_correlation_2", "Dependence of neighbours (second information measure)"),
)
# The twelve that the papers' descriptors use.
_HARALICK = (
    "joint_maximum joint_variance joint_entropy difference_average sum_average energy contrast "
    "inverse_difference inverse_variance correlation cluster_shade cluster_prominence"
)
HARALICK = tuple(feature for feature in STATISTICS if feature.name in _HARALICK.split())
_BLOCK = 1 << 16  # Voxels counted at a time: their indices stay in the processor's cache.


def cooccurrence(levels: np.ndarray, steps: Sequence[Step]) -> np.ndarray:
    """The symmetric matrix of shares, merged over forward `steps`. Level 0 is outside the region."""
    size = int(levels.max()) + 1
    levels = padded(levels)
    offsets, flat = flat_offsets(levels, steps), levels.ravel()
    counts = np.zeros(size * size, np.intp)
    end = flat.size - max(offsets)
    for start in range(0, end, _BLOCK):
        block = flat[start : min(start + _BLOCK, end)]
        (inside,) = (block > 0).nonzero()
        rows = block[inside] * np.uint16(size)
        for offset in offsets:
            counts += np.bincount(rows + flat[start + offset :].take(inside), minlength=counts.size)
    pairs = counts.reshape(size, size)[1:, 1:]
    if not (total := pairs.sum()):
        raise NotAssessable("No two voxels of the outline are neighbours, so it has no texture.")
    return (pairs + pairs.T) / (2 * total)


@cache
def _index_tables(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's difference and sum of levels, and the weights that statistics give to a difference."""
    step = np.arange(size)
    weights = [step, step**2, 1 / (1 + step), 1 / (1 + step / size), 1 / (1 + step**2)]
    weights += [1 / (1 + (step / size) ** 2), (step > 0) / np.maximum(step, 1) ** 2]
    return abs(step[:, None] - step).ravel(), (step[:, None] + step + 2).ravel(), np.array(weights)


def statistics(matrix: np.ndarray) -> dict[str, float]:
    differences, sums, weights = _index_tables(len(matrix))
    cells = matrix.ravel()
    by_difference, by_sum = np.bincount(differences, cells), np.bincount(sums, cells)
    step, contrast, likeness, likeness_scaled, moment, moment_scaled, inverse = weights @ by_difference
    totals = np.arange(by_sum.size)
    sum_average = by_sum @ totals
    deviations = totals - sum_average
    squares = deviations * deviations
    tendency = by_sum @ squares
    # The matrix is symmetric, so the spread of sums and of differences gives the second moments.
    variance, covariance = (tendency + contrast) / 4, (tendency - contrast) / 4
    joint_entropy, level_entropy = entropy_bits(cells), entropy_bits(matrix.sum(axis=0))
    information = max(2 * level_entropy - joint_entropy, 0)
    return {
        "joint_maximum": cells.max(),
        "joint_average": sum_average / 2,
        "joint_variance": variance,
        "joint_entropy": joint_entropy,
        "difference_average": step,
        "difference_variance": max(contrast - step * step, 0),
        "difference_entropy": entropy_bits(by_difference),
        "sum_average": sum_average,
        "sum_entropy": entropy_bits(by_sum),
        "energy": cells @ cells,
        "contrast": contrast,
        "inverse_difference": likeness,
        "inverse_difference_normalised": likeness_scaled,
        "inverse_difference_moment": moment,
        "inverse_difference_moment_normalised": moment_scaled,
        "inverse_variance": inverse,
        "correlation": covariance / variance if variance else 1.0,
        "autocorrelation": covariance + sum_average * sum_average / 4,
        "cluster_tendency": tendency,
        "cluster_shade": by_sum @ (squares * deviations),
        "cluster_prominence": by_sum @ (squares * squares),
        "information_correlation_1": -information / level_entropy if level_entropy else 0.0,
        "information_correlation_2": math.sqrt(1 - math.exp(-2 * information)),
    }
