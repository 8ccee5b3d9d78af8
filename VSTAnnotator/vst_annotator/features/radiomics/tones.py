"""IBSI's neighbourhood grey tone difference matrix: how far each level lies from its neighbours' mean."""

import numpy as np

from vst_annotator.features.radiomics.histograms import Columns, Groups, Histograms, ratio
from vst_annotator.features.radiomics.stack import Stack

_NAMES = ("coarseness", "contrast", "busyness", "complexity", "strength")
_UNIFORM_COARSENESS = 1e6  # IBSI's stand-in for infinity.


def tone_statistics(stack: Stack) -> Columns:
    """A voxel without any neighbour does not count."""
    around = (stack.neighbours > 0).sum(axis=0, dtype=np.uint8)
    means = stack.neighbours.sum(axis=0, dtype=np.uint16) / np.maximum(around, 1)
    size = int(stack.level_counts.max()) + 1
    rows = stack.matrices * size + stack.levels
    counts, differences = (
        np.bincount(rows, around > 0),
        np.bincount(rows, abs(stack.levels - means) * (around > 0)),
    )
    (used,) = counts.nonzero()
    if not used.size:
        return dict.fromkeys(_NAMES, np.full(stack.region_count, np.nan))
    numbers, sizes = np.unique(used // size, return_counts=True)
    levels = Histograms(sizes, used % size, counts[used])
    return stack.averaged([(numbers, _statistics(levels, differences[used]))])


def _statistics(levels: Histograms, differences: np.ndarray) -> Columns:
    present, shares, weighted = levels.sizes, levels.shares, levels.shares * differences
    total_difference, mean_difference = levels.sum(differences), levels.sum(weighted)
    # Each level with itself and every higher one. A sum over all pairs is twice that over these.
    partners = Groups(levels.repeat(present) - levels.ranks)
    second = partners.numbers + partners.ranks

    def over_pairs(terms: np.ndarray) -> np.ndarray:
        return 2 * levels.sum(partners.sum(terms))

    def combined(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation(values.take(second), partners.repeat(values))

    gaps, pair_shares = combined(np.subtract, levels.values), combined(np.add, shares)
    # Rounding must not leave a tiny divisor where the terms are equal, so they are taken from the counts.
    imbalance = over_pairs(abs(combined(np.subtract, levels.values * levels.counts))) / levels.total
    return {
        "coarseness": ratio(1, mean_difference, _UNIFORM_COARSENESS),
        "contrast": ratio(2 * levels.variance, present * (present - 1), 0.0)
        * total_difference
        / levels.total,
        "busyness": ratio(mean_difference, imbalance, 0.0),
        "complexity": over_pairs(gaps * combined(np.add, weighted) / pair_shares) / levels.total,
        "strength": ratio(over_pairs(pair_shares * gaps * gaps), total_difference, 0.0),
    }
