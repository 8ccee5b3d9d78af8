"""Training the models of `liver-ct` on simulated lesions, and scoring a pack on them."""

from collections.abc import Iterable, Sequence

import numpy as np

from vst_annotator.features.extraction import extract_features
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners.pmei import PmEI
from vst_annotator.learning.model import Model
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.liver.simulation.scans import Host, simulate
from vst_annotator.packs.vocabulary import Term

FAMILIES = ("contour", "edge", "interior")
# PmEI chooses among features that bear on the term, so that its evidence is what a reader would check.
CANDIDATES = {
    "shape": "contour_elongation contour_elongation_in_plane contour_departure_ratio contour_radius_mm",
    "margin_definition": "edge_own_width_mm edge_scan_blur_mm edge_step_hu edge_rim_mm contour_radius_mm",
    "margin_contour": (
        "contour_undulation_ratio contour_sure_undulation_ratio contour_undulation_count contour_lobe_ratio "
        "contour_spike_ratio contour_uncertainty_mm contour_radius_mm"
    ),
    "uniformity": (
        "interior_variation_hu interior_noise_hu interior_core_mm interior_focus_hu edge_patchy_periphery_hu"
    ),
    "rim": "edge_rim_hu edge_rim_mm edge_scan_blur_mm contour_radius_mm",
    "internal_nodule": (
        "interior_focus_hu interior_focus_ratio interior_background_hu interior_noise_hu interior_core_mm "
        "edge_rim_mm"
    ),
    "enhancement_pattern": (
        "interior_variation_hu interior_median_hu interior_core_mm edge_bright_rim_hu edge_nodules_hu "
        "edge_between_nodules_hu edge_patchy_periphery_hu"
    ),
}
# Nodules are rare in patients. With even classes, any faint spot in a large mass would pass for one.
MOST_PER_RAREST = {"internal_nodule": 5.0}
LEARNER = PmEI(cost=4, most_examples=2500)

Example = tuple[dict[str, float], dict[str, str]]  # Features and true terms.


def examples(hosts: Sequence[Host], seeds: Iterable[int]) -> list[Example]:
    lesions = (simulate(hosts, seed) for seed in seeds)
    return [
        (extract_features(each.case, each.case.lesions[0], FAMILIES).values, each.terms) for each in lesions
    ]


def table(examples: Sequence[Example], features: Sequence[str]) -> np.ndarray:
    return np.array([[values.get(name, np.nan) for name in features] for values, _ in examples])


def fit_term(term: Term, examples: Sequence[Example]) -> Model:
    """Values get about as many examples each, as their shares in simulation mean nothing."""
    features = CANDIDATES[term.name].split()
    usable = [example for example in examples if example[0].keys() >= set(features)]
    groups = [
        [example for example in usable if example[1].get(term.name) == value] for value in term.value_names
    ]
    chosen = [
        example
        for group in groups
        for example in group[: int(MOST_PER_RAREST.get(term.name, 1.5) * min(map(len, groups)))]
    ]
    targets = Targets.of([terms[term.name] for _, terms in chosen], term.value_names)
    return fit_model(table(chosen, features), features, targets, "pmei", configured=LEARNER)
