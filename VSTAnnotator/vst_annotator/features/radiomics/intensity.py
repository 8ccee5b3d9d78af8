"""First-order statistics of the values inside the outline, as IBSI defines them."""

import math

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.distribution import Distribution, entropy_bits, lesion_distribution
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    lesion = lesion_distribution(patch)
    values, shares = lesion.values, lesion.shares
    mean, variance, skewness, kurtosis = lesion.moments
    p10, p25, median, p75, p90 = lesion.quantiles(0.1, 0.25, 0.5, 0.75, 0.9)
    mean_square = variance + mean * mean
    return {
        "mean": mean,
        "sd": math.sqrt(variance),
        "variance": variance,
        "skewness": skewness,
        "kurtosis": kurtosis,
        "minimum": values[0],
        "p10": p10,
        "median": median,
        "p90": p90,
        "maximum": values[-1],
        "interquartile_range": p75 - p25,
        "range": values[-1] - values[0],
        "mean_absolute_deviation": shares @ abs(values - mean),
        "robust_mean_absolute_deviation": _deviation_between(lesion, p10, p90),
        "median_absolute_deviation": shares @ abs(values - median),
        "energy": mean_square * lesion.count,
        "root_mean_square": math.sqrt(mean_square),
        "entropy": entropy_bits(lesion.level_shares),
        "uniformity": lesion.level_shares @ lesion.level_shares,
    }


def _deviation_between(lesion: Distribution, low: float, high: float) -> float | NotAssessable:
    kept = slice(lesion.values.searchsorted(low), lesion.values.searchsorted(high, side="right"))
    values, counts = lesion.values[kept], lesion.counts[kept]
    if not values.size:
        return NotAssessable("No voxel lies between the 10th and the 90th percentile.")
    shares = counts / counts.sum()
    return shares @ abs(values - shares @ values)


FAMILY = Family(
    "intensity",
    "First-order statistics of the values inside the outline (IBSI).",
    (
        Feature("mean", "Mean intensity", "HU", "it measures {:.0f} HU on average"),
        Feature("sd", "Standard deviation of the intensity", "HU"),
        Feature("variance", "Variance of the intensity", "HU²"),
        Feature("skewness", "Skew of the intensities towards bright"),
        Feature("kurtosis", "Weight of outlying intensities (excess kurtosis)"),
        Feature("minimum", "Lowest intensity", "HU"),
        Feature("p10", "10th percentile of the intensity", "HU", "its darkest tenth is under {:.0f} HU"),
        Feature("median", "Median intensity", "HU", "its median is {:.0f} HU"),
        Feature("p90", "90th percentile of the intensity", "HU", "its brightest tenth is over {:.0f} HU"),
        Feature("maximum", "Highest intensity", "HU", "it peaks at {:.0f} HU"),
        Feature("interquartile_range", "Interquartile range of the intensity", "HU"),
        Feature("range", "Range of the intensity", "HU"),
        Feature("mean_absolute_deviation", "Mean distance from the mean intensity", "HU"),
        Feature("robust_mean_absolute_deviation", "Mean deviation of the middle 80% of intensities", "HU"),
        Feature("median_absolute_deviation", "Mean distance from the median intensity", "HU"),
        Feature("energy", "Sum of the squared intensities", "HU²"),
        Feature("root_mean_square", "Root mean square of the intensity", "HU"),
        Feature("entropy", "Disorder of the grey levels", "bits"),
        Feature("uniformity", "Chance that two voxels share a grey level"),
    ),
    compute,
)
