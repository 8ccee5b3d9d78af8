"""The profile from deep inside a lesion, across its edge, into what surrounds it; for any image."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.fan import RAY_STEP, Fan, fan_of
from vst_annotator.measure.margin.relief import SCALES, reliefs_of
from vst_annotator.measure.margin.slab import ZONES, slab_of
from vst_annotator.measure.patch import Patch

_CROSSING = ("inner", "edge", "outer")
FADES = {"halo": ("halo", "visible", "the halo"), "fade": ("faint", "dense", "the edge")}
_WIDTHS = {"narrowest": 20, "typical": 50, "widest": 80}
_STEEPNESS = {"softest": 10, "typical": 50, "sharpest": 90}


def _compute(patch: Patch) -> Values:
    slab, fan = slab_of(patch), fan_of(patch)
    core_sd = float(slab.image[slab.deep].std())
    values: dict[str, float | NotAssessable]
    values = {"core": slab.deep_level, "core_sd": core_sd, "core_variation": core_sd / slab.contrast}
    levels, means = slab.by_zone(slab.relative), slab.by_zone(slab.image)
    spreads = slab.rms_by_zone(slab.relative - np.array([*levels.values(), 0])[slab.zones])
    partial = slab.by_zone((slab.relative > 0.2) & (slab.relative < 0.7))
    for zone in ZONES:
        values |= {f"level_{zone}": levels[zone], f"spread_{zone}": spreads[zone]}
        values |= {f"mean_{zone}": means[zone], f"partial_{zone}": partial[zone]}
    for scale, relief in reliefs_of(patch).items():
        falls = slab.by_zone(relief.fall)
        values |= {f"{scale}_fall_{zone}": falls[zone] for zone in _CROSSING}
        values[f"{scale}_evenness"] = falls["edge"] / (slab.rms_by_zone(relief.fall)["edge"] + 1e-6)
        values[f"{scale}_gradient"] = falls["edge"] * slab.contrast / SCALES[scale] / slab.unit_mm
    free = free_rays(fan)
    for name, (outer, _, _) in FADES.items():
        values |= fade_widths(patch, f"{name}_width", name, free & fan.shows(outer)[:, None])
    drops = (-np.diff(fan.relative, axis=2) * (np.abs(fan.distance[..., 1:]) < 1.5)).max(axis=2)
    drops = drops[free] / (RAY_STEP * slab.unit_mm)
    for side, drop in zip(_STEEPNESS, np.percentile(drops, list(_STEEPNESS.values())), strict=True):
        values |= {f"steepness_{side}": drop, f"gradient_{side}": drop * slab.contrast}
    return values


def free_rays(fan: Fan) -> np.ndarray:
    """The rays that are clear of any wall, or all if too few are."""
    return fan.free if fan.free.sum() > 8 else np.ones_like(fan.free)


def fade_widths(patch: Patch, prefix: str, fade: str, rays: np.ndarray) -> Values:
    """The distance between the two borders of a fade, along the given rays."""
    names = [f"{prefix}_{side}_mm" for side in _WIDTHS]
    if not rays.any():
        return dict.fromkeys(names, NotAssessable("The lesion is too faint for its edge to be traced."))
    radii, (outer, inner, _) = fan_of(patch).radii, FADES[fade]
    widths = np.percentile((radii[outer] - radii[inner])[rays], list(_WIDTHS.values()))
    return dict(zip(names, widths * slab_of(patch).unit_mm, strict=True))


def fade_features(prefix: str, fade: str) -> Iterator[Feature]:
    outer, inner, subject = FADES[fade]
    for side in _WIDTHS:
        where = "" if side == "typical" else f" on its {side} side"
        yield Feature(
            f"{prefix}_{side}_mm",
            f"From the {inner} border to the {outer} one{where}",
            "mm",
            f"{subject} fades over {{:.1f}} mm{where}",
            optional=True,
        )


def _declared() -> Iterator[Feature]:
    yield Feature(
        "core", "Median of the deeper half of each slice", "HU", "its deeper half measures {:.0f} HU"
    )
    yield Feature("core_sd", "Deviation within that half", "HU", "its deeper half varies by {:.0f} HU")
    yield Feature(
        "core_variation",
        "That deviation over the contrast",
        "",
        "its deeper half varies by {:.0%} of the contrast",
    )
    for zone, place in ZONES.items():
        yield Feature(
            f"level_{zone}", f"Share of the contrast {place}", "", f"{{:.0%}} of the contrast remains {place}"
        )
        yield Feature(
            f"spread_{zone}",
            f"Deviation of that share {place}",
            "",
            f"tissue {place} varies by {{:.0%}} of the contrast",
        )
        if zone not in ("core", "far"):
            yield Feature(f"mean_{zone}", f"Mean {place}", "HU", f"tissue {place} measures {{:.0f}} HU")
        if zone != "far":
            yield Feature(
                f"partial_{zone}",
                f"Share of tissue {place} with 20 to 70% of the contrast",
                "",
                f"{{:.0%}} of the tissue {place} is of intermediate density",
            )
    for scale in SCALES:
        for zone in _CROSSING:
            yield Feature(
                f"{scale}_fall_{zone}",
                f"Share of the contrast lost in a {scale} step {ZONES[zone]}",
                "",
                f"{{:.0%}} of the contrast is lost in one {scale} step {ZONES[zone]}",
            )
        yield Feature(
            f"{scale}_evenness",
            f"Mean {scale} fall on the outline over its root mean square",
            "",
            f"the edge is {{:.0%}} even all round, in {scale} detail",
        )
        yield Feature(
            f"{scale}_gradient",
            f"Mean {scale} gradient across the outline",
            "HU/mm",
            f"the edge changes by {{:.0f}} HU per mm, in {scale} detail",
        )
    for name in FADES:
        yield from fade_features(f"{name}_width", name)
    for side in _STEEPNESS:
        where = "" if side == "typical" else f" on its {side} side"
        yield Feature(
            f"steepness_{side}",
            f"Steepest loss of contrast at the edge{where}",
            "1/mm",
            f"the edge loses {{:.0%}} of the contrast per mm{where}",
        )
        yield Feature(
            f"gradient_{side}",
            f"Steepest gradient at the edge{where}",
            "HU/mm",
            f"the edge changes by {{:.0f}} HU per mm{where}",
        )


FAMILY = Family(
    "margin",
    "The profile from deep inside across the edge, on up to five of the lesion's slices.",
    tuple(_declared()),
    _compute,
)
