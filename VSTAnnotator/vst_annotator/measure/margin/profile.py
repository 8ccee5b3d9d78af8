"""The mean profile across a lesion's visible border, and how far each of its samples can be trusted."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.margin.border import STEP_MM, Border, trimmed_mean, visible_border
from vst_annotator.measure.margin.steps import OFFSETS_MM, EdgeFit, fit_edge
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.memo import memoised

WIDTH_PER_SIGMA = 2.563  # A Gaussian edge rises from 10% to 90% over this many standard deviations.
LEAST_VISIBLE_SHARE = 0.2
REFERENCE_WEIGHT = 1 / 6**2  # The tissue beside the edge is within about 6 HU of the reference tissue.


@memoised
def edge_profile(patch: Patch) -> EdgeFit:
    reference, border = reference_tissue(patch), visible_border(patch)
    values, usable = border.across(OFFSETS_MM)
    visible = usable[:, np.abs(OFFSETS_MM - 1) < 1.5].all(axis=1) & ~border.section.cut
    if visible.mean() < LEAST_VISIBLE_SHARE:
        tissue = patch.case.organ_type.reference_tissue
        raise NotAssessable(f"Too little of the border lies against {tissue} to show an edge.")
    usable &= visible[:, None]
    profile = trimmed_mean(values, usable, trim=0.2)
    weights = _weights(border, values, usable, profile)
    profile = np.nan_to_num(profile)
    # Far out, the profile is the reference tissue, even where the organ's surface hides it.
    profile[-1] = np.average([profile[-1], reference.mean_hu], weights=[weights[-1], REFERENCE_WEIGHT])
    weights[-1] += REFERENCE_WEIGHT
    core_contrast_hu = lesion_core(patch).hu - reference.mean_hu
    return fit_edge(profile, weights, border.radius_mm, border.section.pixel_mm, core_contrast_hu)


def _weights(border: Border, values: np.ndarray, usable: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """The inverse variance of each sample of the mean profile, from noise and from the model's misfit."""
    grain_mm = border.section.grain_mm
    circumference_mm = 2 * np.pi * (border.radius_mm + OFFSETS_MM).clip(0)
    grains = usable.mean(axis=0) * circumference_mm / grain_mm  # Independent samples around the lesion.
    deviations = np.where(usable, np.abs(values - np.nan_to_num(profile)), 0)
    spread_hu = 1.25 * deviations.sum(axis=0) / usable.sum(axis=0).clip(1)  # As a standard deviation.
    noise_hu = np.percentile(spread_hu[grains > 0.3 * grains.max()], 30)
    # No edge is exactly a step, mottling does not average out as noise does, and what lies deep is no edge.
    texture_hu = np.sqrt((spread_hu**2 - noise_hu**2).clip(0))
    depth = (-OFFSETS_MM / min(border.radius_mm, 12)).clip(0)
    model_hu = 0.5 + 0.01 * (np.nanmax(profile) - np.nanmin(profile)) + 0.25 * texture_hu + 8 * depth**3
    variance_hu2 = noise_hu**2 / (grains + 1e-3) + model_hu**2
    return np.isfinite(profile) * (STEP_MM / grain_mm) / variance_hu2
