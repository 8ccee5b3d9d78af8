"""Earlier definitions, which stored models still name. No new model learns from them.

They count the slices on which a border has vanished, and so take it for a sharp and perfect circle.
"""

from dataclasses import replace

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Values
from vst_annotator.features.margin.lobules import shape_features, shape_of
from vst_annotator.features.margin.profiles import FADES, fade_features, fade_widths, free_rays
from vst_annotator.measure.margin.fan import fan_of
from vst_annotator.measure.margin.slab import slab_of
from vst_annotator.measure.patch import Patch

_BORDERS = ("drawn", "visible", "dense")
_SHAPES = [feature for border in _BORDERS for feature in shape_features(border, border)]
_WIDTHS = [feature for fade in FADES for feature in fade_features(fade, fade)]


def _compute(patch: Patch) -> Values:
    slab, fan = slab_of(patch), fan_of(patch)
    values: dict[str, float | NotAssessable] = {}
    for border in _BORDERS:
        values |= shape_of(border, fan.radii[border], slab.weights, slab.unit_mm)
    for fade in FADES:
        values |= fade_widths(patch, fade, fade, free_rays(fan))
    return values


FAMILY = Family(
    "retired",
    "Earlier definitions of some `lobules` and `margin` features, for the packs that name them. "
    "They take a border that has vanished for a perfect circle, and no new model learns from them.",
    tuple(
        replace(feature, learnable=False, stored_as=f"{family}_{feature.name}")
        for family, features in (("lobules", _SHAPES), ("margin", _WIDTHS))
        for feature in features
    ),
    _compute,
)
