"""Strands that radiate from a lesion, and the clefts between them, as the image shows them."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.margin.fan import fan_of
from vst_annotator.measure.margin.relief import SCALES, reliefs_of
from vst_annotator.measure.margin.slab import ZONES, slab_of
from vst_annotator.measure.patch import Patch

_STRENGTHS = {"faint": 0.06, "clear": 0.2}  # Of the lesion's contrast, above the tissue beside the strand.
# Each measure's zones, meaning and phrase.
_MEASURES = {
    "streaks": (
        ("inner", "edge", "outer", "near", "far"),
        "Slope along the outline in {scale} detail {place}, over the contrast",
        "{scale} streaks {place} have {{:.1%}} of the contrast",
    ),
    "radial": (
        ("edge", "outer", "near", "far"),
        "Share of the {scale} slopes {place} that belongs to radial structure",
        "{{:.0%}} of the {scale} structure {place} runs radially",
    ),
    "strands": (
        ("outer", "near", "far"),
        "Strength of {scale} radial ridges {place}, over the contrast",
        "{scale} radiating strands {place} have {{:.1%}} of the contrast",
    ),
    "clefts": (
        ("edge", "outer", "near"),
        "Strength of {scale} radial valleys {place}, over the contrast",
        "{scale} clefts {place} have {{:.1%}} of the contrast",
    ),
}


def _compute(patch: Patch) -> Values:
    slab, fan, values = slab_of(patch), fan_of(patch), {}
    for scale, relief in reliefs_of(patch).items():
        streaks, falls = slab.rms_by_zone(relief.sideways), slab.rms_by_zone(relief.fall)
        ridges = np.maximum(-relief.bend_along - np.abs(relief.bend_across) / 2, 0)
        # Averaging square roots lets many faint strands outweigh one vessel.
        strands = slab.by_zone(np.sqrt(ridges))
        clefts = slab.rms_by_zone(np.maximum(relief.bend_along, 0))
        for zone in ZONES:
            values[f"{scale}_streaks_{zone}"] = streaks[zone]
            values[f"{scale}_radial_{zone}"] = streaks[zone] / (streaks[zone] + falls[zone] + 1e-3)
            values[f"{scale}_strands_{zone}"] = strands[zone] ** 2
            values[f"{scale}_clefts_{zone}"] = clefts[zone]
    for zone, side in fan.sides.items():
        heights = side - ndimage.minimum_filter1d(side, 9, mode="wrap")
        crests = (side > np.roll(side, 1, axis=1)) & (side >= np.roll(side, -1, axis=1)) & fan.free
        for name, strength in _STRENGTHS.items():
            counts = (crests * (heights / strength - 0.5).clip(0, 1)).sum(axis=1)
            values[f"count_{name}_{zone}"] = counts @ slab.weights
    return values


def _declared() -> Iterator[Feature]:
    for scale in SCALES:
        for measure, (zones, *texts) in _MEASURES.items():
            for zone in zones:
                meaning, phrase = (text.format(scale=scale, place=ZONES[zone]) for text in texts)
                yield Feature(f"{scale}_{measure}_{zone}", meaning, "", phrase)
    for zone in ("near", "far"):
        for name, strength in _STRENGTHS.items():
            meaning = f"Strands per slice {ZONES[zone]} with {strength:.0%} of the contrast"
            phrase = f"{{:.1f}} {name} strands a slice are seen {ZONES[zone]}"
            yield Feature(f"count_{name}_{zone}", meaning, "", phrase)


FAMILY = Family(
    "spicules",
    "Radial strands and clefts at and beyond the edge, clear of any wall.",
    tuple(_declared()),
    _compute,
)
