"""The median and percentiles of a whole array, as NumPy defines them. One sort is quicker than its own."""

import math

import numpy as np


def percentiles(values: np.ndarray, *percents: float) -> list[float]:
    ordered = np.sort(values, axis=None)
    if not ordered.size or math.isnan(ordered[-1]):
        return [math.nan] * len(percents)
    places = [percent / 100 * (ordered.size - 1) for percent in percents]
    ends = [(float(ordered[int(place)]), float(ordered[math.ceil(place)])) for place in places]
    return [low + (high - low) * (place % 1) for (low, high), place in zip(ends, places, strict=True)]


def percentile(values: np.ndarray, percent: float) -> float:
    return percentiles(values, percent)[0]


def median(values: np.ndarray) -> float:
    return percentile(values, 50)
