"""First-order statistics of the values inside the outline, as IBSI defines them."""

from collections.abc import Sequence
from dataclasses import replace

from vst_annotator.features.family import Family, Feature
from vst_annotator.features.radiomics.first_order import intensity_statistics, level_histograms
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.radiomics.sections import Section, by_name, family_of
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings

STATISTICS = (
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
)
OF_LEVELS = (
    Feature("entropy", "Disorder of the grey levels", "bits"),
    Feature("uniformity", "Chance that two voxels share a grey level"),
)
_NO_MIDDLE = "No voxel lies between the 10th and the 90th percentile."


def _of_levels(rois: Sequence[Roi]) -> Columns:
    levels = level_histograms(rois)
    return {"entropy": levels.entropy_bits, "uniformity": levels.uniformity}


def configured(settings: FeatureSettings) -> Family:
    sections = [
        Section(by_name(STATISTICS), intensity_statistics, Roi.require_values, _NO_MIDDLE),
        Section(by_name(OF_LEVELS), _of_levels, Roi.require_levels),
    ]
    summary = "First-order statistics of the values inside the outline (IBSI)."
    return family_of("intensity", summary, sections, settings)


FAMILY = replace(configured(DEFAULT_SETTINGS), configure=configured)
