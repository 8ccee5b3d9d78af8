"""The tissue on each side of a lesion, and how well the lesion stands out from it."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.fan import fan_of
from vst_annotator.measure.margin.slab import ZONES, blur, slab_of
from vst_annotator.measure.patch import Patch

_PERCENTILES = {
    10: "darkest tenth",
    25: "darker quarter",
    50: "median",
    75: "brighter quarter",
    90: "brightest tenth",
}
_SIDES = {"clearest": 25, "typical": 50, "busier": 75, "busiest": 95}
_WALL_ZONES = ("edge", "outer", "far")


def _compute(patch: Patch) -> Values:
    slab, fan = slab_of(patch), fan_of(patch)
    levels = dict(zip(_PERCENTILES, np.percentile(slab.image[slab.ring], list(_PERCENTILES)), strict=True))
    floor = slab.contrast / 500  # Keeps ratios finite in an image without noise.
    mottle = np.median(np.abs(slab.smooth - blur(slab.image, 1.6))[slab.ring])
    values = {f"p{percentile}": level for percentile, level in levels.items()} | {
        "contrast": slab.polarity * slab.contrast,
        "noise": slab.noise,
        "slice_mm": round(patch.spacing_mm[0], 4),
        "pixel_mm": round(max(patch.spacing_mm[1:]), 6),
        "grain": (slab.noise + floor) / (mottle + floor),
        "to_noise": slab.contrast / (slab.noise + floor),
        "to_clutter": slab.contrast / (levels[75] - levels[25] + floor),
        "conspicuity": slab.contrast * fan.radii["drawn"].mean(axis=1).max() * slab.unit_mm,
    }
    values |= {f"wall_{zone}": share for zone, share in slab.by_zone(slab.wall, with_wall=True).items()}
    for zone, side in fan.sides.items():
        found = np.percentile(side, list(_SIDES.values()), axis=1) @ slab.weights
        values |= zip((f"{zone}_{name}" for name in _SIDES), found, strict=True)
    return values


def _declared() -> Iterator[Feature]:
    for percentile, part in _PERCENTILES.items():
        phrase = f"the {part} of the surroundings is at {{:.0f}} HU"
        yield Feature(f"p{percentile}", f"Percentile {percentile} of the surroundings", "HU", phrase)
    yield Feature(
        "contrast",
        "Deeper half less background, at least 3 times the noise",
        "HU",
        "it is {:+.0f} HU from its background",
    )
    yield Feature("noise", "Noise in the surroundings", "HU", "noise around it is {:.0f} HU")
    yield Feature(
        "slice_mm", "Spacing of the slices", "mm", "the slices are {:.1f} mm apart", learnable=False
    )
    yield Feature("pixel_mm", "Size of the pixels", "mm", "the pixels are {:.2g} mm wide", learnable=False)
    yield Feature("grain", "Fine over coarse noise", "", "fine noise is {:.1f} times the coarse")
    yield Feature("to_noise", "Contrast over noise", "", "its contrast is {:.0f} times the noise")
    yield Feature(
        "to_clutter",
        "Contrast over the surroundings' interquartile range",
        "",
        "its contrast is {:.1f} times the spread of its surroundings",
    )
    yield Feature("conspicuity", "Contrast times radius", "HU·mm", "contrast times radius is {:.0f} HU·mm")
    for zone in _WALL_ZONES:
        text = f"of the tissue {ZONES[zone]} belongs to a wall or another broad structure"
        yield Feature(f"wall_{zone}", f"What share {text}", "", f"{{:.0%}} {text}")
    for zone in ("near", "far"):
        for name in _SIDES:
            place = f"{ZONES[zone]} on its {name} side"
            yield Feature(
                f"{zone}_{name}",
                f"Share of the contrast {place}",
                "",
                f"tissue {place} has {{:.0%}} of its contrast",
            )


FAMILY = Family(
    "surround",
    "The tissue within about 8 mm in plane, side by side, and the lesion's contrast with it.",
    tuple(_declared()),
    _compute,
)
