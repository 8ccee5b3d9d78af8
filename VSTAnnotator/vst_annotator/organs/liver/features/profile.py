"""The mean profile across a lesion's visible border, and how far each of its samples can be trusted."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure import ranks
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.features.border import STEP_MM, Border, middle_mean, visible_border
from vst_annotator.organs.liver.features.contrast import core_values, nearby_liver
from vst_annotator.organs.liver.features.steps import OFFSETS_MM, EdgeFit, fit_edge

WIDTH_PER_SIGMA = 2.563  # A Gaussian edge rises from 10% to 90% over this many standard deviations.
LEAST_VISIBLE_SHARE = 0.2
LIVER_WEIGHT = 1 / 6**2  # The liver beside the edge is within about 6 HU of nearby liver.


@memoised
def edge_profile(patch: Patch) -> EdgeFit:
    liver, border = nearby_liver(patch), visible_border(patch)
    values, usable = border.across(OFFSETS_MM)
    visible = usable[:, np.abs(OFFSETS_MM - 1) < 1.5].all(axis=1) & ~border.section.cut
    if visible.mean() < LEAST_VISIBLE_SHARE:
        raise NotAssessable("Too little of the border lies against liver to show an edge.")
    usable &= visible[:, None]
    profile = middle_mean(values, usable, trim=0.2)
    weights = _weights(border, values, usable, profile)
    profile = np.nan_to_num(profile)
    # Far out, the profile is nearby liver, even where the capsule hides it.
    profile[-1] = np.average([profile[-1], liver.mean_hu], weights=[weights[-1], LIVER_WEIGHT])
    weights[-1] += LIVER_WEIGHT
    core_hu = ranks.median(core_values(patch)) - liver.mean_hu
    return fit_edge(profile, weights, border.radius_mm, float(border.section.pixel_mm.max()), core_hu)


def _weights(border: Border, values: np.ndarray, usable: np.ndarray, profile: np.ndarray) -> np.ndarray:
    grain_mm = border.section.grain_mm
    pixels = usable.mean(axis=0) * 2 * np.pi * (border.radius_mm + OFFSETS_MM).clip(0) / grain_mm
    deviations = np.where(usable, np.abs(values - np.nan_to_num(profile)), 0)
    spread_hu = 1.25 * deviations.sum(axis=0) / usable.sum(axis=0).clip(1)  # As a standard deviation.
    noise_hu = ranks.percentile(spread_hu[pixels > 0.3 * pixels.max()], 30)
    # No edge is exactly a step, mottling does not average out as noise does, and what lies deep is no edge.
    texture_hu = np.sqrt((spread_hu**2 - noise_hu**2).clip(0))
    depth = (-OFFSETS_MM / min(border.radius_mm, 12)).clip(0)
    model_hu = 0.5 + 0.01 * (np.nanmax(profile) - np.nanmin(profile)) + 0.25 * texture_hu + 8 * depth**3
    return np.isfinite(profile) * STEP_MM / grain_mm / (noise_hu**2 / (pixels + 1e-3) + model_hu**2)
