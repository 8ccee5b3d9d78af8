"""How sharply a lesion ends, and what lies along its edge: a rim, or bright nodules."""

from math import inf

import numpy as np
from scipy.ndimage import maximum_filter1d

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.border import smoothed_around, visible_border
from vst_annotator.measure.margin.profile import WIDTH_PER_SIGMA, edge_profile
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue

LEAST_EDGE_HU = 12.0
SCAN_BLUR_PIXELS = 0.8  # The usual blur of a reconstruction, and of sampling it along rays.


def _compute(patch: Patch) -> Values:
    profile, border = edge_profile(patch), visible_border(patch)
    width_mm = WIDTH_PER_SIGMA * profile.sigma_mm
    # A thick slice averages a ball's narrower sections into its widest one.
    partial_mm = (
        0.3 * patch.spacing_mm[0] ** 2 / border.radius_mm if patch.case.image.grid.shape[0] > 1 else 0
    )
    scan_mm = np.hypot(WIDTH_PER_SIGMA * SCAN_BLUR_PIXELS * border.section.pixel_mm, partial_mm)
    widths: Values = {"width_mm": width_mm, "own_width_mm": np.sqrt(max(width_mm**2 - scan_mm**2, 0))}
    if max(abs(profile.step_hu), abs(profile.rim_hu)) < LEAST_EDGE_HU:
        tissue = patch.case.organ_type.reference_tissue
        reason = f"No edge is visible: the lesion is within {LEAST_EDGE_HU:.0f} HU of the {tissue} beside it."
        widths = dict.fromkeys(widths, NotAssessable(reason))
    return {
        **widths,
        **_periphery(patch),
        "scan_blur_mm": scan_mm,
        "step_hu": profile.step_hu,
        "rim_hu": abs(profile.rim_hu),
        "bright_rim_hu": max(profile.rim_hu, 0),
        "rim_mm": profile.rim_mm,
    }


def _periphery(patch: Patch) -> Values:
    """What is brightest just inside the border, ray by ray. Nodules make it vary; a rim does not."""
    border, reference = visible_border(patch), reference_tissue(patch)
    depths_mm = np.linspace(1.5, min(8, 0.7 * border.radius_mm + 1.5), 12)
    values, _ = border.across(-depths_mm)
    values = smoothed_around(values, 1.0 / border.radius_mm)
    bands = (values[:, :-2] + values[:, 1:-1] + values[:, 2:]) / 3
    brightest = smoothed_around(bands.max(axis=1) - reference.mean_hu, 0.05)
    low, high = np.percentile(brightest, (20, 85))
    peaks = np.sort(brightest[brightest >= maximum_filter1d(brightest, 15, mode="wrap")])
    return {
        "patchy_periphery_hu": high - low,
        "nodules_hu": peaks[-2:][0],
        "between_nodules_hu": np.percentile(bands[:, bands.shape[1] // 2], 25) - reference.mean_hu,
    }


FAMILY = Family(
    "edge",
    "A blurred step, with or without a band, fitted to the mean profile across the visible border where it "
    "lies against the reference tissue.",
    (
        Feature(
            "width_mm",
            "Distance over which the edge fades from 10% to 90%",
            "mm",
            "the edge fades across {:.1f} mm",
            (-inf, 12),
        ),
        Feature(
            "own_width_mm",
            "The same, less the scan's blur",
            "mm",
            "beyond the scan's own blur, the edge fades across {:.1f} mm",
            (-inf, 12),
        ),
        Feature(
            "scan_blur_mm",
            "The width that pixels and slices alone would give",
            "mm",
            "the scan blurs edges by {:.1f} mm",
            (1.2, 3.5),
            learnable=False,
        ),
        Feature("step_hu", "Inside less outside", "HU", "the edge is a step of {:+.0f} HU", (-100, 100)),
        Feature(
            "rim_hu",
            "How far a band at the edge stands out from both sides",
            "HU",
            "a band at the edge stands out from both sides by {:.0f} HU",
            (-inf, 45),
        ),
        Feature(
            "bright_rim_hu",
            "The same, for a bright band only",
            "HU",
            "the edge is {:.0f} HU brighter than both sides",
            (-inf, 45),
        ),
        Feature("rim_mm", "Thickness of that band", "mm", "any band at the edge is {:.1f} mm thick"),
        Feature(
            "patchy_periphery_hu",
            "Variation around the periphery",
            "HU",
            "the periphery varies by {:.0f} HU along its course",
            (-inf, 120),
        ),
        Feature(
            "nodules_hu",
            "The second brightest spot of the periphery, less the reference tissue",
            "HU",
            "spots along the periphery reach {:+.0f} HU against {tissue}",
            (-30, 70),
        ),
        Feature(
            "between_nodules_hu",
            "The dark parts of the periphery, less the reference tissue",
            "HU",
            "the periphery's dark parts are {:+.0f} HU against {tissue}",
            (-80, 40),
        ),
    ),
    _compute,
)
