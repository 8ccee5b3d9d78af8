"""The features and true terms of simulated lesions."""

from collections.abc import Iterable, Sequence

from support.simulation.scans import Host, simulate
from vst_annotator.features.extraction import extract_features

FAMILIES = ("contour", "edge", "interior")

Example = tuple[dict[str, float], dict[str, str]]  # Features and true terms.


def examples(hosts: Sequence[Host], seeds: Iterable[int]) -> list[Example]:
    lesions = (simulate(hosts, seed) for seed in seeds)
    return [
        (extract_features(each.case, each.case.lesions[0], FAMILIES).values, each.terms) for each in lesions
    ]
