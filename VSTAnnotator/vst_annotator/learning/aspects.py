"""Which features a term is about, so that "hypoechoic" is never explained by a count of strands.

A model may learn from any feature. Its evidence quotes only those of the aspect that the term's words name.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vst_annotator.features.settings import without_tag


@dataclass(frozen=True)
class _Aspect:
    words: str  # A pattern for the words of a term's name or values.
    features: str  # A pattern for the start of a feature's name.


_LEVEL = (
    "intensity_(mean$|median$|p10|p90)|contrast_|surround_contrast|margin_(core$|level_core)"
    "|contents_(level|darker|brighter|beside)"
)
_MIXTURE = (
    "intensity_(sd|p10|interquartile|entropy)|glcm_|interior_|appearance_variation"
    "|margin_(core_|spread_core|partial_(core|inner))|contents_(mixture|centre|(dark|bright)_parts|.*_(grain|darkest))"
)
_FOCI = "intensity_(maximum|p90|skewness)|contents_(bright_parts|shadow|.*_(peak|brightest|count))"
_EDGE = r"edge_|appearance_edge|sigmoid_|margin_(?!core)(?!\w+_(core|far)$)"
_OUTLINE = (
    "contour_|silhouette_|lobules_|shape_.*(sphericity|circularity|elongation|flatness)|contents_tallness"
    "|appearance_(elongation|departure|notch|raggedness)"
)
_SIZE = "shape_.*(_mm|_mm2|_mm3)$|lobules_.*radius_mm"
# The first that fits is taken, so the particular ones stand before the general.
_ASPECTS = (
    _Aspect("calcif|foci|punctate", _FOCI),
    _Aspect("posterior|shadow", "contents_(shadow|below|beside)"),
    _Aspect("contour|spicul", f"spicules_|{_OUTLINE}"),
    _Aspect("margin|border|edge|circumscri|defin", f"{_EDGE}|{_OUTLINE}|spicules_"),
    _Aspect("shape|lobul|spheri|round|oval|ovoid|orientation", _OUTLINE),
    _Aspect("composition|cyst|solid|texture|necro", f"{_MIXTURE}|{_LEVEL}"),
    _Aspect("uniform|homogen|heterogen", _MIXTURE),
    _Aspect("echo|densit|dense|attenuat|intens|signal|enhanc|contrast", _LEVEL),
    _Aspect("subtle|conspic", f"{_LEVEL}|{_SIZE}|surround_"),
    _Aspect(r"\bsize|diameter", _SIZE),
)


def features_about(term: str, values: Sequence[str], features: Sequence[str]) -> np.ndarray:
    """True for the features of the term's aspect; for all, if its words name none that the model has."""
    texts = (text.lower().replace("_", " ") for text in (term, " ".join(values)))
    aspect = next((each for text in texts for each in _ASPECTS if re.search(each.words, text)), None)
    about = np.array([bool(aspect and re.match(aspect.features, without_tag(name))) for name in features])
    return about if about.any() else ~about
