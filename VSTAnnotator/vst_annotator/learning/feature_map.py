"""The map from features to terms, ranked 0 to 5 as in the PmEI paper."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vst_annotator.learning.model import Model

TOP_RANK = 5


@dataclass(frozen=True)
class Link:
    term: str
    value: str  # Empty where one model serves all of the term's values.
    feature: str
    rank: int


def feature_map(models: Mapping[str, Model], most_per_model: int = 8) -> list[Link]:
    """A model's most informative feature has rank 5, and the others their share of that, rounded up.

    A feature that is not listed has rank 0, or comes after the first `most_per_model`.
    """
    links = []
    for term, model in models.items():
        values = model.values if len(model.relevance) > 1 else ("",)
        for value, relevance in zip(values, model.relevance, strict=True):
            for column in np.argsort(-relevance, kind="stable")[:most_per_model]:
                if relevance[column] > 0:
                    rank = int(np.ceil(TOP_RANK * (relevance[column] / relevance.max())))
                    links.append(Link(term, value, model.features[column], rank))
    return links
