"""IBSI's statistics of the intensities, of their histogram, and of the intensity-volume histogram."""

import math
from collections.abc import Sequence

import numpy as np

from vst_annotator.features.radiomics.histograms import Columns, Groups, Histograms, ratio
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.measure.distribution import Distribution


def intensity_statistics(rois: Sequence[Roi]) -> Columns:
    return _statistics(Histograms.joined([roi.distribution for roi in rois]))


def level_histograms(rois: Sequence[Roi]) -> Histograms:
    numbers = np.arange(len(rois)).repeat([roi.levels.size for roi in rois])
    levels = np.concatenate([roi.levels for roi in rois], dtype=np.intp)
    return Histograms.of(numbers, levels, np.concatenate([roi.distribution.counts for roi in rois]))


def histogram_statistics(rois: Sequence[Roi]) -> Columns:
    levels = level_histograms(rois)
    # Of several modes, IBSI takes the nearest to the mean, and then the lower.
    is_mode = levels.counts == levels.repeat(levels.max(levels.counts))
    distances = np.where(is_mode, abs(levels.deviations).round(9), np.inf)
    return {
        **_statistics(levels),
        "mode": _first_where_least(levels, distances, levels.values),
        "entropy": levels.entropy_bits,
        "uniformity": levels.uniformity,
        **_gradients(levels),
    }


def _statistics(samples: Histograms) -> Columns:
    values, mean, variance, deviations = samples.values, samples.mean, samples.variance, samples.deviations
    least, greatest, sd = values[samples.starts], values[samples.ends - 1], np.sqrt(variance)
    p10, p25, median, p75, p90 = samples.quantiles(0.1, 0.25, 0.5, 0.75, 0.9)
    squares, mean_square = deviations * deviations, variance + mean * mean
    middle = samples.counts * ((values >= samples.repeat(p10)) & (values <= samples.repeat(p90)))
    middle_count = samples.sum(middle)
    middle_mean = ratio(samples.sum(middle * values), middle_count)
    middle_deviation = samples.sum(middle * abs(values - samples.repeat(middle_mean)))
    return {
        "mean": mean,
        "sd": sd,
        "variance": variance,
        # As in IBSI, these two of a constant are 0.
        "skewness": ratio(samples.expect(squares * deviations), variance * sd, 0.0),
        "kurtosis": ratio(samples.expect(squares * squares), variance * variance, 3.0) - 3,
        "minimum": least,
        "p10": p10,
        "median": median,
        "p90": p90,
        "maximum": greatest,
        "interquartile_range": p75 - p25,
        "range": greatest - least,
        "mean_absolute_deviation": samples.expect(abs(deviations)),
        "robust_mean_absolute_deviation": ratio(middle_deviation, middle_count),
        "median_absolute_deviation": samples.expect(abs(values - samples.repeat(median))),
        "coefficient_of_variation": ratio(sd, mean),
        "quartile_dispersion": ratio(p75 - p25, p75 + p25),
        "energy": mean_square * samples.total,
        "root_mean_square": np.sqrt(mean_square),
    }


def _gradients(levels: Histograms) -> Columns:
    """Central differences of the counts, and one-sided ones at both ends. Empty levels count."""
    every = Groups(levels.max(levels.values))
    counts = np.zeros(every.ends[-1])
    counts[levels.repeat(every.starts) + levels.values - 1] = levels.counts
    positions = np.arange(counts.size)
    before = np.maximum(positions - 1, every.repeat(every.starts))
    after = np.minimum(positions + 1, every.repeat(every.ends - 1))
    gradients = ratio(counts[after] - counts[before], after - before, 0.0)
    return {
        "maximum_gradient": every.max(gradients),
        "maximum_gradient_level": _first_where_least(every, -gradients, every.ranks + 1),
        "minimum_gradient": every.min(gradients),
        "minimum_gradient_level": _first_where_least(every, gradients, every.ranks + 1),
    }


def _first_where_least(groups: Groups, costs: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    return groups.min(np.where(costs == groups.repeat(groups.min(costs)), ascending, np.inf))


def volume_histogram_statistics(rois: Sequence[Roi]) -> Columns:
    """Of the curve that gives, for each intensity, the share of the volume that has at least that."""
    distributions, *scales = zip(*map(_volume_histogram_scale, rois), strict=True)
    samples, (low, high, step) = Histograms.joined(distributions), np.array(scales)

    def volume_over(fraction: float) -> np.ndarray:
        return samples.sum(samples.counts * (samples.values >= samples.repeat(low + fraction * (high - low))))

    def intensity_in(percent: int) -> np.ndarray:
        """The least intensity that at most this share of the volume reaches."""
        return samples.ranked(samples.total - samples.total * percent // 100 - 1) + step

    v10, v90 = volume_over(0.1) / samples.total, volume_over(0.9) / samples.total
    i10, i90 = intensity_in(10), intensity_in(90)
    # By the trapezoid rule, a voxel adds its distance from the low end, and half a step if it is not the top.
    half_step = step / 2 * samples.expect(samples.values < samples.repeat(high))
    return {
        "v10": v10,
        "v90": v90,
        "i10": i10,
        "i90": i90,
        "v10_less_v90": v10 - v90,
        "i10_less_i90": i10 - i90,
        "area": ratio(samples.mean - low + half_step, high - low, 0.0),
    }


def _volume_histogram_scale(roi: Roi) -> tuple[Distribution, float, float, float]:
    """The intensities as the curve takes them, the ends of its range, and the step between intensities."""
    values, counts, settings = roi.distribution.values, roi.distribution.counts, roi.settings
    if bins := settings.ivh_bins:
        return Distribution(roi.levels_of(values, bins, None).astype(float), counts), 1, bins, 1
    low, high = settings.limits
    if step := settings.ivh_bin_width:
        values = roi.first_edge(step) + (roi.levels_of(values, None, step) - 0.5) * step  # The bins' centres.
        low, high = low + step / 2, max(high - step / 2, values[-1])
    else:
        step = float(roi.image.dtype.kind != "f" or not (values % 1).any())
    low, high = low if math.isfinite(low) else values[0], high if math.isfinite(high) else values[-1]
    return Distribution(values, counts), low, high, step
