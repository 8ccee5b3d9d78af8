"""The terms of a simulated lesion, from its design and never from its image. Classes adjoin without a gap."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from vst_annotator.features.interior import (
    SMOOTHING_MM,
    inset_mm,
    nodule_threshold_hu,
)
from vst_annotator.features.margin.contour import (
    FIRST_UNDULATION,
    noticeable_departure_mm,
    noticeable_undulation_mm,
    weight_in_shape,
)
from vst_annotator.measure.filters import gaussian_within
from vst_annotator.measure.margin.profile import WIDTH_PER_SIGMA
from vst_annotator.measure.margin.section import CALCIUM_HU
from vst_annotator.measure.margin.steps import standing_out_hu
from vst_annotator.organs.liver.simulation.fields import filled
from vst_annotator.organs.liver.simulation.lesion import Design, depth_mm, interior_hu, render

OVOID_ELONGATION = 1.25
IRREGULAR_COUNT = 7.5
POORLY_DEFINED_MM = 4.0
HETEROGENEOUS_HU = 9.0
RIM_HU = 15.0
THICK_RIM_MM = 3.0
ENHANCING_HU = 25.0
PERIPHERAL_NODULE_HU = 20.0
EYE_BLUR_MM = 0.7  # Contrasts are those that a good scan would show.


def true_terms(design: Design, liver_hu: float, one_slice: bool) -> dict[str, str]:
    """With `one_slice`, the terms are those of the middle section, as all else is not outlined."""
    rim_hu = _rim_contrast_hu(design, liver_hu)
    variation_hu, median_hu, focus_ratio = _content(design, one_slice)
    uniformity = "heterogeneous" if variation_hu >= HETEROGENEOUS_HU else "homogeneous"
    peripheral = len(design.foci) > 1
    if peripheral and _peripheral_nodule_hu(design, liver_hu) >= PERIPHERAL_NODULE_HU:
        pattern = "peripheral nodular"
    elif rim_hu >= RIM_HU:
        pattern = "rim"
    else:
        pattern = "none seen" if uniformity == "homogeneous" and median_hu < ENHANCING_HU else uniformity
    terms = {
        "shape": _shape(design, one_slice),
        "margin_definition": "poorly defined" if design.edge_mm >= POORLY_DEFINED_MM else "circumscribed",
        "margin_contour": _contour(design),
        "uniformity": uniformity,
        "rim": "absent" if abs(rim_hu) < RIM_HU else "thick" if design.rim_mm >= THICK_RIM_MM else "thin",
        "enhancement_pattern": pattern,
    }
    if not peripheral:  # Readers would differ on whether nodules along the wall are internal.
        terms["internal_nodule"] = "present" if focus_ratio >= 1 else "absent"
    return terms


def _shape(design: Design, one_slice: bool) -> str:
    power = np.array([ripple.height**2 / 2 for ripple in design.ripples])
    counts = np.array([ripple.count for ripple in design.ripples])
    departure_mm = design.radius_mm * np.sqrt(power @ weight_in_shape(counts))
    if departure_mm >= noticeable_departure_mm(design.radius_mm):
        return "irregular"
    axes = [design.elongation**0.5, design.elongation**-0.5, *([] if one_slice else [design.height])]
    return "ovoid" if max(axes) / min(axes) >= OVOID_ELONGATION else "round"


def _contour(design: Design) -> str:
    power = {
        ripple.count: ripple.height**2 / 2 for ripple in design.ripples if ripple.count >= FIRST_UNDULATION
    }
    if design.radius_mm * np.sqrt(sum(power.values())) < noticeable_undulation_mm(design.radius_mm):
        return "smooth"
    count = np.average(list(power), weights=list(power.values()))
    return "irregular" if count >= IRREGULAR_COUNT else "lobulated"


def _rim_contrast_hu(design: Design, liver_hu: float) -> float:
    depths_mm, sigma_mm = np.linspace(-3, 10, 131), np.hypot(EYE_BLUR_MM, design.edge_mm / WIDTH_PER_SIGMA)
    share, inner = filled(depths_mm, sigma_mm), filled(depths_mm - design.rim_mm, sigma_mm)
    profile = (1 - share) * liver_hu + (share - inner) * design.rim_hu + inner * design.hu
    return standing_out_hu(profile - liver_hu, design.hu - liver_hu)


def _peripheral_nodule_hu(design: Design, liver_hu: float) -> float:
    """How much brighter than liver the second brightest nodule is on the middle section."""
    _, p, left = np.transpose([focus.centre_mm for focus in design.foci])
    share, brought_hu = render(design, (np.zeros_like(p), p, left), SMOOTHING_MM)
    return float(np.sort(brought_hu - share * liver_hu)[-2])


def _content(design: Design, one_slice: bool) -> tuple[float, float, float]:
    """The core's standard deviation and median, and its nodule's contrast over the least that counts."""
    design = replace(design, foci=tuple(focus for focus in design.foci if focus.hu < CALCIUM_HU))
    lines = [np.linspace(-reach, reach, 31, dtype=np.float32) for reach in design.extent_mm]
    s, p, left = np.ix_(np.zeros(1, np.float32) if one_slice else lines[0], lines[1], lines[2])
    spacing_mm = design.extent_mm / 15
    depth = ndimage.distance_transform_edt(depth_mm(design, (s, p, left)) > design.rim_mm, spacing_mm)
    depth -= spacing_mm[1] / 2
    sigma_mm = float(np.hypot(EYE_BLUR_MM, design.edge_mm / WIDTH_PER_SIGMA))
    core = depth >= min(inset_mm(design.radius_mm, sigma_mm), depth.max())

    def smoothed(design: Design) -> np.ndarray:
        return gaussian_within(
            interior_hu(design, (s, p, left), EYE_BLUR_MM), core, SMOOTHING_MM / spacing_mm
        )

    values = smoothed(design)
    focus_ratio = 0.0
    if len(design.foci) == 1 and design.foci[0].hu > 0:
        background = smoothed(replace(design, foci=()))
        focus_ratio = (values - background).max() / nodule_threshold_hu(float(background.std()))
    return float(values.std()), float(np.median(values)), float(focus_ratio)
