"""How round a lesion is and how its border undulates: as drawn, and as the image shows it."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.fan import ANGLES, DIRECTIONS, fan_of
from vst_annotator.measure.margin.slab import slab_of
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import border_centroid, sector_shares

_BORDERS = {"drawn": "the outline", "visible": "the visible border", "dense": "the dense part"}
_PREFIXES = {"drawn": "outline", "visible": "visible_border", "dense": "dense_part"}  # Of their features.
_WAVES = {"oval": (2, 2), "three": (3, 3), "broad": (4, 5), "narrow": (6, 8), "fine": (9, 16)}  # Per turn.
_COSINES = np.cos(ANGLES[:, None] - ANGLES).astype(np.float32)
_SECANTS = np.where(_COSINES > 0.1, 1 / np.maximum(_COSINES, 0.1), 1e6).astype(np.float32)
# Each measure's meaning, unit and phrase; BORDER stands for the border's name.
_MEASURES = {
    "oval": (
        "Oval swing of the radius of BORDER",
        "",
        "BORDER swings by {:.0%} between long and short sides",
    ),
    "three": (
        "Three-lobed swing of the radius of BORDER",
        "",
        "BORDER has three lobes of {:.0%} of its radius",
    ),
    "broad": ("Swing of BORDER in 4 or 5 lobes", "", "BORDER has broad lobes of {:.0%} of its radius"),
    "narrow": ("Swing of BORDER in 6 to 8 lobes", "", "BORDER has small lobes of {:.0%} of its radius"),
    "fine": ("Swing of BORDER in 9 to 16 waves", "", "BORDER has ripples of {:.0%} of its radius"),
    "hollows": ("Share of its convex hull that BORDER leaves empty", "", "hollows take {:.1%} of BORDER"),
    "hollows_least": (
        "The least such share for BORDER on a slice",
        "",
        "hollows take {:.1%} of BORDER or more on each slice",
    ),
    "hollows_most": (
        "The greatest such share for BORDER on a slice",
        "",
        "hollows take up to {:.1%} of BORDER on a slice",
    ),
    "notch_mm": ("Depth of the deepest notch of BORDER", "mm", "BORDER is notched {:.1f} mm deep"),
    "width": ("Least over greatest width of BORDER", "", "BORDER is {:.0%} as wide as it is long"),
    "width_least": (
        "That ratio for BORDER on its narrowest slice",
        "",
        "on one slice BORDER is {:.0%} as wide as it is long",
    ),
    "axes": ("Short over long axis of the ellipse of BORDER", "", "the axes of BORDER are as {:.2f} to 1"),
    "misfit": ("Departure of BORDER from its ellipse", "", "BORDER departs from an ellipse by {:.0%}"),
    "bulge_mm": ("Height of the highest bulge of BORDER", "mm", "BORDER bulges by {:.1f} mm"),
    "winding": (
        "Total rise and fall of the radius of BORDER",
        "",
        "BORDER winds in and out by {:.1f} radii in all",
    ),
    "count": ("Bulges of BORDER on a slice", "", "BORDER has {:.1f} bulges a slice"),
    "radius_mm": ("Mean radius of BORDER", "mm", "BORDER has a radius of {:.1f} mm"),
}


def _compute(patch: Patch) -> Values:
    slab, fan = slab_of(patch), fan_of(patch)
    values: dict[str, float | NotAssessable] = {}
    for border, prefix in _PREFIXES.items():
        shown = fan.shows(border)
        if shown.any():
            weights = slab.weights[shown] / slab.weights[shown].sum()
            values |= shape_of(prefix, fan.radii[border][shown], weights, slab.unit_mm)
        else:
            reason = NotAssessable(f"The lesion is too faint or thin for {_BORDERS[border]} to be traced.")
            values |= {f"{prefix}_{name}": reason for name in _MEASURES}
        # Where it has vanished it has no shape, but it has a size.
        radii_mm = fan.radii[border].mean(axis=1) * shown * slab.unit_mm
        values[f"{prefix}_radius_mm"] = radii_mm @ slab.weights
    return values


def shape_of(prefix: str, radii: np.ndarray, weights: np.ndarray, unit_mm: float) -> Values:
    """The measures of one border, from its radii as (slice, ray) and the slices' weights."""
    measures = _by_slice(radii, unit_mm)
    values = {f"{prefix}_{name}": by_slice @ weights for name, by_slice in measures.items()}
    values[f"{prefix}_hollows_least"] = measures["hollows"].min()
    values[f"{prefix}_hollows_most"] = measures["hollows"].max()
    values[f"{prefix}_width_least"] = measures["width"].min()
    return values


def shape_features(prefix: str, border: str) -> Iterator[Feature]:
    words = _BORDERS[border]
    for name, (meaning, unit, phrase) in _MEASURES.items():
        meaning, phrase = meaning.replace("BORDER", words), phrase.replace("BORDER", words)
        yield Feature(f"{prefix}_{name}", meaning, unit, phrase, optional=True)


def _by_slice(radii: np.ndarray, unit_mm: float) -> dict[str, np.ndarray]:
    power = np.abs(np.fft.rfft(np.log(radii), axis=1) * 2 / ANGLES.size) ** 2
    # The support function gives the extent in each direction, and its inverse the convex hull's radii.
    support = (radii[:, None, :] * _COSINES).max(axis=2)
    hull = np.maximum((support[:, None, :] * _SECANTS).min(axis=2), radii)
    widths = support + np.roll(support, ANGLES.size // 2, axis=1)
    bulges = radii - ndimage.uniform_filter1d(radii, 11, mode="wrap")
    # Smoothed, so that the steps of the pixels on one lobe do not count as several.
    smooth = ndimage.gaussian_filter1d(radii, 1.2, mode="wrap")
    crests = (smooth >= ndimage.maximum_filter1d(smooth, 7, mode="wrap")) & (
        smooth > np.roll(smooth, 1, axis=1)
    )
    heights = smooth - ndimage.minimum_filter1d(smooth, 11, mode="wrap")
    axes, misfit = _ellipses(radii)
    return {name: np.sqrt(power[:, low : high + 1].sum(axis=1)) for name, (low, high) in _WAVES.items()} | {
        "hollows": 1 - np.square(radii).sum(axis=1) / np.square(hull).sum(axis=1),
        "notch_mm": (hull - radii).max(axis=1) * unit_mm,
        "width": widths.min(axis=1) / widths.max(axis=1),
        "axes": axes,
        "misfit": misfit,
        "bulge_mm": bulges.max(axis=1) * unit_mm,
        "winding": np.abs(radii - np.roll(radii, 1, axis=1)).sum(axis=1) / radii.mean(axis=1),
        "count": (crests * (2 * heights - 0.5).clip(0, 1)).sum(axis=1),
        "radius_mm": radii.mean(axis=1) * unit_mm,
    }


def _ellipses(radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratio of the axes of the ellipse with each border's moments, and the border's scatter about it."""
    points = radii[..., None] * DIRECTIONS
    areas = sector_shares(points)
    points -= border_centroid(points)[:, None]
    moments = np.einsum("sr,sri,srj->sij", areas, points, points) + 1e-4 * np.eye(2)
    short, long = np.linalg.eigvalsh(moments).T
    reach = np.sqrt(np.einsum("sri,sij,srj->sr", points, np.linalg.inv(moments), points))
    return np.sqrt(short / long), reach.std(axis=1) / reach.mean(axis=1)


FAMILY = Family(
    "lobules",
    "Roundness, lobes and notches of the outline, and of the borders at 55% and 78% of the contrast, "
    "on the slices that show them.",
    tuple(one for border, prefix in _PREFIXES.items() for one in shape_features(prefix, border)),
    _compute,
)
