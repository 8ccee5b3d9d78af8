"""Statistics of voxel values, worked out on the distinct values, of which a CT has few."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable

LEVELS = 32


@dataclass(frozen=True, eq=False)
class Distribution:
    values: np.ndarray  # Distinct, finite and ascending.
    counts: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray) -> Distribution:
        """Samples that are not numbers are left out."""
        if samples.dtype.kind in "iu" and samples.itemsize <= 2 and samples.size:
            low = int(samples.min())
            counts = np.bincount(np.subtract(samples.ravel(), low, dtype=np.intp))
            (used,) = counts.nonzero()
            return cls(used + float(low), counts[used])
        values, counts = np.unique(samples[np.isfinite(samples)], return_counts=True)
        if not values.size:
            raise NotAssessable("No voxel inside the outline holds a number.")
        return cls(values.astype(np.float64), counts)

    @classmethod
    def within(cls, voxels: np.ndarray, region: Region) -> Distribution:
        return cls.of(voxels[region.box][region.voxels])

    @cached_property
    def count(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def shares(self) -> np.ndarray:
        return self.counts / self.count

    @cached_property
    def moments(self) -> tuple[float, float, float, float]:
        """Mean, variance, skewness and excess kurtosis; as in IBSI, the last two of a constant are 0."""
        mean = float(self.shares @ self.values)
        deviations = self.values - mean
        squares = deviations * deviations
        variance = float(self.shares @ squares)
        if not variance:
            return mean, 0.0, 0.0, 0.0
        weights = self.shares * squares / variance
        return mean, variance, weights @ deviations / math.sqrt(variance), weights @ squares / variance - 3

    def quantiles(self, *shares: float) -> list[float]:
        return np.quantile(self.values.repeat(self.counts), shares).tolist()

    def levels(self, values: np.ndarray, bins: int | None = None) -> np.ndarray:
        """The grey level, from 1, of values in this distribution's range, which is cut into equal `bins`.

        Without a number there are 32, but whole numbers that span fewer keep a level each. Stored models
        rest on that exception.
        """
        low, span = self.values[0], self.values[-1] - self.values[0]
        steps = np.subtract(values, low, dtype=np.float64)
        count = bins or LEVELS
        if span and (bins or span >= LEVELS or (self.values % 1).any()):
            steps *= count
            steps /= span
        return np.minimum(steps.astype(np.min_scalar_type(count)), count - 1) + 1

    @cached_property
    def level_shares(self) -> np.ndarray:
        """The share of the samples on each grey level, up to the highest."""
        return np.bincount(self.levels(self.values), self.shares)[1:]

    def level_map(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The grey levels of the voxels that this distribution was taken from, and 0 elsewhere."""
        if image.dtype.kind == "f":
            mask = mask & np.isfinite(image)
        levels = np.zeros(mask.shape, np.uint8)
        levels[mask] = self.levels(image[mask])
        return levels


def entropy_bits(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return abs(float(shares @ np.log2(shares)))
