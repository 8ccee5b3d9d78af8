"""Grey level co-occurrence matrices and their statistics, as IBSI defines them."""

import math
from collections.abc import Sequence

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Feature
from vst_annotator.features.radiomics.histograms import Columns, ratio, tally
from vst_annotator.features.radiomics.stack import Matrices, Stack
from vst_annotator.measure.lattice import Step

NO_TEXTURE = "No two voxels of the outline are neighbours, so it has no texture."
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
_BLOCK = 1 << 13  # Voxels counted at a time: their pairs stay in the processor's cache.


def cooccurrence_statistics(stack: Stack, merged: bool = True) -> Columns:
    """Of one matrix for all directions, or averaged over a matrix for each."""
    directions = [stack.offsets] if merged else [[offset] for offset in stack.offsets]
    found = [pairs for offsets in directions if (pairs := _pairs(stack, offsets))]
    if not found:
        return {feature.name: np.full(stack.region_count, np.nan) for feature in STATISTICS}
    level_counts = stack.level_counts[stack.region_of_matrix]
    return stack.averaged((pairs.numbers, _statistics(pairs, level_counts[pairs.numbers])) for pairs in found)


def statistics_of(levels: np.ndarray, steps: Sequence[Step]) -> dict[str, float]:
    """Of one region, merged over forward `steps`. Level 0 is outside the region."""
    values = {name: column.item() for name, column in cooccurrence_statistics(Stack([levels], steps)).items()}
    if math.isnan(values["energy"]):
        raise NotAssessable(NO_TEXTURE)
    return values


def _pairs(stack: Stack, offsets: Sequence[int]) -> Matrices | None:
    """The symmetric matrices, if any two voxels are neighbours."""
    size, tallies = int(stack.level_counts.max()) + 1, []
    for start in range(0, stack.inside.size, _BLOCK):
        inside, levels = stack.inside[start : start + _BLOCK], stack.levels[start : start + _BLOCK]
        numbers = stack.matrices_at(inside)
        rows = ((numbers - numbers[0]) * size + levels) * size
        neighbours = np.array([stack.flat[offset:].take(inside) for offset in offsets])
        cells, counts = tally((rows + neighbours).ravel())
        tallies.append((cells + numbers[0] * size * size, counts))
    cells, counts = np.concatenate(tallies, axis=1)
    (paired,) = (cells % size).nonzero()
    if not paired.size:
        return None
    numbers, first, second = np.unravel_index(cells[paired], (stack.region_of_matrix.size, size, size))
    counts = counts[paired]
    both_ways = [(numbers, first, second, counts), (numbers, second, first, counts)]
    return Matrices(*np.concatenate(both_ways, axis=1))


def _statistics(pairs: Matrices, level_counts: np.ndarray) -> Columns:
    cells = pairs.cells
    sums, steps = (
        cells.marginal(pairs.levels + pairs.columns),
        cells.marginal(abs(pairs.levels - pairs.columns)),
    )
    step, step_squared = steps.values, steps.values * steps.values
    scaled_step = step / steps.repeat(level_counts)
    contrast, tendency, spread = steps.expect(step_squared), sums.variance, sums.deviations * sums.deviations
    # The matrix is symmetric, so the spread of sums and of differences gives the second moments.
    variance, covariance = (tendency + contrast) / 4, (tendency - contrast) / 4
    level_entropy = cells.marginal(pairs.levels).entropy_bits
    information = np.maximum(2 * level_entropy - cells.entropy_bits, 0)
    return {
        "joint_maximum": cells.max(cells.shares),
        "joint_average": sums.mean / 2,
        "joint_variance": variance,
        "joint_entropy": cells.entropy_bits,
        "difference_average": steps.mean,
        "difference_variance": steps.variance,
        "difference_entropy": steps.entropy_bits,
        "sum_average": sums.mean,
        "sum_entropy": sums.entropy_bits,
        "energy": cells.uniformity,
        "contrast": contrast,
        "inverse_difference": steps.expect(1 / (1 + step)),
        "inverse_difference_normalised": steps.expect(1 / (1 + scaled_step)),
        "inverse_difference_moment": steps.expect(1 / (1 + step_squared)),
        "inverse_difference_moment_normalised": steps.expect(1 / (1 + scaled_step * scaled_step)),
        "inverse_variance": steps.expect((step > 0) / np.maximum(step_squared, 1)),
        "correlation": ratio(covariance, variance, 1.0),
        "autocorrelation": covariance + sums.mean * sums.mean / 4,
        "cluster_tendency": tendency,
        "cluster_shade": sums.expect(spread * sums.deviations),
        "cluster_prominence": sums.expect(spread * spread),
        "information_correlation_1": ratio(-information, level_entropy, 0.0),
        "information_correlation_2": np.sqrt(1 - np.exp(-2 * information)),
    }
