"""What an eye judges a lesion's shape, margin and uniformity by, on the border that the image shows.

The outline only says which lesion is meant. On up to three of its widest slices, rays from the centre find
where the lesion changes to the tissue around it. Where it is lost in the noise, or lies against fat or the
capsule, the outline stands in.
"""

import numpy as np

from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.border import smoothed_around
from vst_annotator.measure.margin.close_up import LEAST_SAMPLES, close_up, smoothed_over
from vst_annotator.measure.margin.section import ANGLES, DIRECTIONS
from vst_annotator.measure.margin.tracing import Tracing, trace
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import border_centroid, border_ellipse
from vst_annotator.measure.slices import widest_slices

FIRST_RAGGED_HARMONIC = 7  # Fewer waves around the lesion are its shape, or lobes.
# An edge is read this share of the radius to each side, as a large lesion is seen from farther away, and
# over no less than the scan's own blur.
EDGE_REACH, LEAST_REACH_PIXELS = 0.175, 1.8
LEAST_DEPARTURE_MM, LEAST_STEP_HU = 0.2, 5.0  # They keep ratios finite, and small where nothing shows.
FORM_SMOOTHING = 0.1  # In radians around the lesion.
PATCH_MM = 1.2  # The smoothing that leaves patches, and little noise.


def _compute(patch: Patch) -> Values:
    indices, weights = widest_slices(patch.lesion.region)
    tracings = [trace(close_up(patch, index)) for index in indices.tolist()]
    measured = [_border(tracing) | _edge(tracing) | _inside(tracing) for tracing in tracings]
    return {name: float(weights @ [values[name] for values in measured]) for name in measured[0]}


def _border(tracing: Tracing) -> dict[str, float]:
    """Means over the borders at all levels."""
    forms = [_form(radii_mm, tracing.free_rays(radii_mm)) for radii_mm in tracing.borders_mm]
    log_elongation, departure_mm, notch_mm, raggedness_mm = np.mean(forms, axis=0)
    radius_mm, elongation = _rms(tracing.borders_mm[0]), np.exp(log_elongation * tracing.visibility)
    return {
        "elongation_mm": 2 * radius_mm * (elongation - 1) / np.sqrt(elongation),
        "elongation": elongation,
        "departure_mm": departure_mm,
        "departure_ratio": departure_mm / radius_mm,
        "notch_mm": notch_mm,
        "raggedness_mm": raggedness_mm,
        "raggedness_ratio": raggedness_mm / (departure_mm + LEAST_DEPARTURE_MM),
    }


def _form(radii_mm: np.ndarray, free: np.ndarray) -> tuple[float, float, float, float]:
    """One border's log elongation, departure from its ellipse, deepest notch and raggedness."""
    points = DIRECTIONS * smoothed_around(radii_mm, FORM_SMOOTHING)[:, None]
    semi_axes, directions = border_ellipse(points)
    # Stretched to a circle of the same area, so that an oval's own curve counts as no departure.
    circular = (points - border_centroid(points)) @ directions * np.sqrt(semi_axes.prod()) / semi_axes
    distances_mm = np.linalg.norm(circular, axis=1)
    departure_mm = _rms((distances_mm - distances_mm.mean())[free])
    # A point lies as deep in the convex hull as the nearest of the hull's tangents is far.
    reaches_mm = circular @ DIRECTIONS.T
    notch_mm = (reaches_mm.max(axis=0) - reaches_mm).min(axis=1).max()
    waves = np.fft.rfft(smoothed_around(radii_mm * distances_mm / np.linalg.norm(points, axis=1), 0.04))
    waves[:FIRST_RAGGED_HARMONIC] = 0
    return np.log(semi_axes[1] / semi_axes[0]), departure_mm, notch_mm, _rms(np.fft.irfft(waves)[free])


def _edge(tracing: Tracing) -> dict[str, float]:
    view = tracing.view
    border_mm = smoothed_around(tracing.borders_mm[0], 0.08)
    image, free = view.smoothed(max(0.7 * view.step_mm, 0.4)), tracing.free_rays(border_mm)

    def step_hu(reach_mm: float) -> float:
        inner, outer = (tracing.along_rays(image, (border_mm + by).clip(0)) for by in (-reach_mm, reach_mm))
        return max(float(np.sign(view.contrast_hu) * np.mean((inner - outer)[free])), 0)

    reach_mm = max(EDGE_REACH * view.radius_mm, LEAST_REACH_PIXELS * view.pixel_mm, 1.0)
    near_hu = step_hu(reach_mm)
    tail_hu = max(step_hu(2.5 * reach_mm) - near_hu, 0)
    return {
        "edge_step_hu": near_hu,
        "edge_tail_hu": tail_hu,
        "edge_tail_ratio": tail_hu / (near_hu + LEAST_STEP_HU),
        "noise_hu": view.noise_hu(view.image),
    }


def _inside(tracing: Tracing) -> dict[str, float]:
    view = tracing.view
    # The border may have closed in on a dark centre, so most of the outline counts too.
    extent_mm = np.maximum(tracing.borders_mm[0], tracing.outline_mm - 0.15 * view.radius_mm)
    down, across = np.indices(view.image.shape) - tracing.centre[:, None, None]
    border_mm = np.interp(
        np.arctan2(down, across), ANGLES, smoothed_around(extent_mm, 0.15), period=2 * np.pi
    )
    depth_mm = border_mm - np.hypot(down, across) * view.step_mm
    inset_mm = max(0.22 * view.radius_mm, 1.8)  # Clear of the edge's blur.
    inside = depth_mm >= min(inset_mm, 0.6 * depth_mm.max(), depth_mm.max())
    if np.count_nonzero(inside & view.usable) >= LEAST_SAMPLES:
        inside &= view.usable
    values_hu = smoothed_over(view.image, inside, PATCH_MM / view.step_mm)[inside]
    return {"variation_hu": float(values_hu.std()), "inside_hu": float(np.median(values_hu))}


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


FAMILY = Family(
    "appearance",
    "The border that the image shows, its edge and what it encloses, on up to three of the widest slices.",
    (
        Feature(
            "elongation_mm",
            "Length less width of the visible border's ellipse, drawn towards 0 where noise hides the lesion",
            "mm",
            "the visible border is {:.1f} mm longer than wide",
        ),
        Feature(
            "elongation",
            "That length over that width",
            phrase="a ratio of {:.2f}",
            quoted_after="elongation_mm",
        ),
        Feature(
            "departure_mm",
            "Root mean square distance of the visible border from its ellipse",
            "mm",
            "the border strays {:.1f} mm from an ellipse",
        ),
        Feature(
            "departure_ratio",
            "That distance over the radius",
            phrase="{:.0%} of its radius",
            quoted_after="departure_mm",
        ),
        Feature("notch_mm", "Depth of the deepest notch", "mm", "its deepest notch is {:.1f} mm"),
        Feature(
            "raggedness_mm",
            f"Root mean square height of fine waves, {FIRST_RAGGED_HARMONIC} or more around the border",
            "mm",
            "fine waves in the border measure {:.1f} mm",
        ),
        Feature(
            "raggedness_ratio",
            "That height over the distance from the ellipse",
            phrase="{:.0%} of its unevenness",
            quoted_after="raggedness_mm",
        ),
        Feature(
            "edge_step_hu",
            f"Change across the border, over {EDGE_REACH:.1%} of the diameter, 3.6 pixels or 2 mm if more",
            "HU",
            "attenuation changes by {:.0f} HU at the edge",
        ),
        Feature(
            "edge_tail_hu",
            "Further change over 2.5 times that span",
            "HU",
            "a blur around the edge adds {:.0f} HU",
        ),
        Feature(
            "edge_tail_ratio",
            "That further change over the first",
            phrase="{:.0%} of the change at the edge",
            quoted_after="edge_tail_hu",
        ),
        Feature("noise_hu", "Noise in the surrounding tissue", "HU", "noise around it is {:.0f} HU"),
        Feature(
            "variation_hu",
            f"Standard deviation inside the edge, after smoothing over {PATCH_MM} mm",
            "HU",
            "the inside varies by {:.1f} HU",
        ),
        Feature("inside_hu", "Median inside the edge", "HU"),
    ),
    _compute,
)
