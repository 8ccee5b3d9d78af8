"""Many histograms in one set of flat arrays.

On a small lesion, a call of NumPy costs more than its arithmetic, so each call serves many lesions. No sum
depends on the other lesions, not even in its rounding: a lesion gets the same values alone as among others.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vst_annotator.measure.distribution import Distribution

Columns = dict[str, np.ndarray]  # By name, a value for each lesion or matrix. NaN is "not defined".
_KEYS_PER_SAMPLE = 16  # With more possible keys than this, sorting is quicker than an array of counters.


class Groups:
    """Consecutive stretches along the last axis of an array. None is empty."""

    def __init__(self, sizes: Sequence[int] | np.ndarray) -> None:
        self.sizes = np.asarray(sizes)
        self.ends = self.sizes.cumsum()
        self.starts = self.ends - self.sizes

    def sum(self, entries: np.ndarray) -> np.ndarray:
        return np.add.reduceat(entries, self.starts, axis=-1)

    def min(self, entries: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(entries, self.starts, axis=-1)

    def max(self, entries: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(entries, self.starts, axis=-1)

    def repeat(self, per_group: np.ndarray) -> np.ndarray:
        """Each group's value, for each of its entries."""
        return per_group.repeat(self.sizes, axis=-1)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Of each entry's group."""
        return self.repeat(np.arange(self.sizes.size))

    @cached_property
    def ranks(self) -> np.ndarray:
        """Of each entry within its group, from 0."""
        return np.arange(self.ends[-1]) - self.repeat(self.starts)


class Histograms(Groups):
    """A group for each histogram, whose entries are its ascending `values` and their `counts`."""

    def __init__(self, sizes: Sequence[int] | np.ndarray, values: np.ndarray, counts: np.ndarray) -> None:
        super().__init__(sizes)
        self.values, self.counts = values, counts
        self.total = self.sum(counts)
        self.shares = counts / self.repeat(self.total)

    @classmethod
    def joined(cls, distributions: Sequence[Distribution]) -> Histograms:
        values, counts = [each.values for each in distributions], [each.counts for each in distributions]
        return cls(list(map(len, values)), np.concatenate(values), np.concatenate(counts))

    @classmethod
    def of(cls, numbers: np.ndarray, values: np.ndarray, counts: np.ndarray | None = None) -> Histograms:
        """From whole values, each with the number of its histogram. No number from 0 up may be unused."""
        width = int(values.max()) + 1
        keys, totals = tally(numbers * width + values, counts)
        owners = keys // width
        return cls(np.bincount(owners), keys - owners * width, totals)

    def marginal(self, values: np.ndarray) -> Histograms:
        """The histograms of other whole values, one for each entry."""
        return Histograms.of(self.numbers, values, self.counts)

    def expect(self, entries: np.ndarray) -> np.ndarray:
        """The mean, weighted by the counts."""
        return self.sum(self.shares * entries)

    @cached_property
    def mean(self) -> np.ndarray:
        return self.expect(self.values)

    @cached_property
    def deviations(self) -> np.ndarray:
        return self.values - self.repeat(self.mean)

    @cached_property
    def variance(self) -> np.ndarray:
        return self.expect(self.deviations * self.deviations)

    @cached_property
    def entropy_bits(self) -> np.ndarray:
        return abs(self.expect(np.log2(self.shares)))

    @cached_property
    def uniformity(self) -> np.ndarray:
        return self.expect(self.shares)

    def ranked(self, ranks: np.ndarray) -> np.ndarray:
        """The value of the sample that has so many before it in its histogram's order."""
        earlier = self.total.cumsum() - self.total
        return self.values[self.counts.cumsum().searchsorted(earlier + ranks, side="right")]

    def quantiles(self, *shares: float) -> np.ndarray:
        """A row for each share, interpolated between samples as NumPy does."""
        positions = np.multiply.outer(shares, self.total - 1)
        lower = np.floor(positions)
        below, above = self.ranked(np.array([lower, np.ceil(positions)]))
        return below + (above - below) * (positions - lower)


def tally(keys: np.ndarray, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, which are whole numbers from 0, in order, and the sum of the counts of each."""
    if keys.max(initial=0) <= _KEYS_PER_SAMPLE * keys.size:
        totals = np.bincount(keys, counts)
        (used,) = (totals > 0).nonzero()
        return used, totals[used]
    if counts is None:
        return np.unique(keys, return_counts=True)
    used, inverse = np.unique(keys, return_inverse=True)
    return used, np.bincount(inverse, counts)


def ratio(top: np.ndarray | float, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """The quotient, or `otherwise` where the divisor is 0."""
    if np.count_nonzero(bottom) == bottom.size:
        return top / bottom
    return np.divide(top, bottom, out=np.full(bottom.shape, otherwise), where=bottom != 0)
