"""The course of the visible border: how oval it is, and how it undulates."""

from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.border import Border, parallel, visible_border
from vst_annotator.measure.margin.profile import edge_profile
from vst_annotator.measure.margin.section import ANGLES, DIRECTIONS, RAY_COUNT
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import (
    border_centroid,
    border_ellipse,
)

FIRST_UNDULATION = 4  # Fewer bulges than this are the lesion's shape, not its margin.
LAST_UNDULATION = 20
MOST_CUT_SHARE = 0.5


def noticeable_undulation_mm(radius_mm: float) -> float:
    """The root mean square depth from which a border no longer looks smooth."""
    return 0.35 + 0.03 * radius_mm


def noticeable_departure_mm(radius_mm: float) -> float:
    """The root mean square departure from an ellipse from which a shape looks irregular."""
    return 0.5 + 0.08 * radius_mm


def weight_in_shape(counts: np.ndarray) -> np.ndarray:
    """Weight of each Fourier harmonic of the contour.

    High harmonics describe the margin, so they count less towards shape.
    """
    return np.where(counts < 3, 0, (4 / counts.clip(4)) ** 1.5)


def _compute(patch: Patch) -> Values:
    border = visible_border(patch)
    if border.section.cut.mean() > MOST_CUT_SHARE:
        raise NotAssessable("Most of the border is cut off by the image's edge.")
    with suppress(NotAssessable):  # Without a visible edge, the outline stands for it.
        profile = edge_profile(patch)
        trust = np.clip(max(abs(profile.step_hu), abs(profile.rim_hu)) / 10 - 0.8, 0, 1)
        radii_mm = parallel(border.radii_mm, np.array([trust * profile.outer_edge_mm]))[:, 0]
        border = replace(border, radii_mm=np.maximum(radii_mm, 0.3 * border.radii_mm))
    semi_axes_mm, power = _ellipse_and_departure(border)
    radius_mm = float(np.sqrt(semi_axes_mm.prod()))
    counts = np.arange(FIRST_UNDULATION, LAST_UNDULATION + 1)
    undulation = power[counts] * radius_mm**2
    depth_mm = float(np.sqrt(undulation.sum()))
    # The border's own uncertainty undulates too.
    sure_mm = float(np.sqrt(max(depth_mm**2 - 0.5 * border.uncertainty_mm**2, 0)))
    strong = undulation**1.5 + 1e-12
    noticeable_mm = noticeable_undulation_mm(radius_mm)
    departure = np.sqrt(power @ weight_in_shape(np.arange(power.size)))
    departure += 0.4 * max(border.section.scatter - 0.1, 0)  # Pieces that the rays miss are irregular too.
    return {
        "radius_mm": radius_mm,
        "elongation": _elongation(patch, border, semi_axes_mm),
        "elongation_in_plane": semi_axes_mm[1] / semi_axes_mm[0],
        "departure_ratio": departure * radius_mm / noticeable_departure_mm(radius_mm),
        "undulation_mm": depth_mm,
        "undulation_ratio": depth_mm / noticeable_mm,
        "sure_undulation_ratio": sure_mm / noticeable_mm,
        "undulation_count": float(counts @ strong / strong.sum()),
        "lobe_ratio": np.sqrt(undulation[counts < 8].sum()) / noticeable_mm,
        "spike_ratio": np.sqrt(undulation[counts >= 8].sum()) / noticeable_mm,
        "uncertainty_mm": border.uncertainty_mm,
    }


def _ellipse_and_departure(border: Border) -> tuple[np.ndarray, np.ndarray]:
    """The short and long semi-axis, and the border's departure from that ellipse as power per harmonic."""
    points = DIRECTIONS * border.radii_mm[:, None]
    semi_axes_mm, directions = border_ellipse(points)
    circle = (points - border_centroid(points)) @ directions / semi_axes_mm  # The ellipse becomes radius 1.
    angles = np.arctan2(*circle.T)
    radii = np.interp(ANGLES, angles, np.linalg.norm(circle, axis=1), period=2 * np.pi)
    cut = border.section.cut
    whole = np.interp(ANGLES, angles, cut | np.roll(cut, 2) | np.roll(cut, -2), period=2 * np.pi) < 0.5
    departure = radii / radii.mean() - 1
    if cut.any() and whole.any():
        # No margin is read from the cut: the rest is compared with a smooth curve of its own.
        curve = np.column_stack([f(k * ANGLES) for k in range(3) for f in (np.cos, np.sin)])
        departure = (departure - curve @ np.linalg.lstsq(curve[whole], departure[whole])[0]) * whole
        departure /= np.sqrt(whole.mean())
    return semi_axes_mm, 2 * np.abs(np.fft.rfft(departure) / RAY_COUNT) ** 2


def _elongation(patch: Patch, border: Border, semi_axes_mm: np.ndarray) -> float:
    """The longest axis over the shortest. Height counts only as far as thick slices cannot explain it."""
    short_mm, long_mm = semi_axes_mm
    if patch.is_flat:
        return float(long_mm / short_mm)
    areas = patch.lesion.region.profiles[0]
    thickness_mm = patch.spacing_mm[0]
    height_mm = 0.75 * thickness_mm * areas.sum() / areas.max()  # An ellipsoid's semi-axis.
    doubt_mm = 0.3 * thickness_mm + 0.4 * border.section.pixel_mm + 0.04 * height_mm
    return float(max(long_mm, height_mm - doubt_mm) / min(short_mm, height_mm + doubt_mm))


FAMILY = Family(
    "contour",
    "The visible border on the middle slice, against its best ellipse. An undulation is noticeable from a "
    "depth of 0.35 mm plus 3% of the radius.",
    (
        Feature("radius_mm", "Mean radius", "mm", "its radius is {:.0f} mm", (5, 30)),
        Feature(
            "elongation",
            "Longest over shortest axis",
            "",
            "height included, its visible border is {:.2f} times as long as wide",
            (-inf, 3),
        ),
        Feature(
            "elongation_in_plane",
            "The same on the slice alone",
            "",
            "on the middle slice alone, its axes are {:.2f} to 1",
            (-inf, 3),
        ),
        Feature(
            "departure_ratio",
            "Departure from an ellipse, over 0.5 mm plus 8% of the radius",
            "",
            "it departs from an ellipse by {:.1f} times the limit for a regular shape",
            (-inf, 3),
        ),
        Feature(
            "undulation_mm", "Depth of undulations", "mm", "the border undulates by {:.1f} mm", (-inf, 4)
        ),
        Feature(
            "undulation_ratio",
            "That depth over the noticeable depth",
            "",
            "the border undulates by {:.1f} times the limit for a smooth one",
            (-inf, 3),
        ),
        Feature(
            "sure_undulation_ratio",
            "The same, less what noise explains",
            "",
            "beyond noise, the border undulates by {:.1f} times the limit for a smooth one",
            (-inf, 3),
        ),
        Feature("undulation_count", "Bulges around the border", "", "about {:.0f} undulations fit around it"),
        Feature(
            "lobe_ratio",
            "The ratio for 4 to 7 bulges",
            "",
            "broad lobes reach {:.1f} times the limit for a smooth border",
            (-inf, 3),
        ),
        Feature(
            "spike_ratio",
            "The ratio for 8 to 20 bulges",
            "",
            "fine spikes reach {:.1f} times the limit for a smooth border",
            (-inf, 3),
        ),
        Feature(
            "uncertainty_mm", "Uncertainty of the border", "mm", "the border is placed to within {:.1f} mm"
        ),
    ),
    _compute,
)
