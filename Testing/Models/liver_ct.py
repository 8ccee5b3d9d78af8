"""Rebuild the models and the card of the built-in pack liver-ct, and print its figures.

Usage: python Testing/Models/liver_ct.py DATA [TERM...]

With terms, only their models are fitted again. All are scored.
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from vst_annotator.files import write_bytes
from vst_annotator.io.cases import read_case
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners.pmei import PmEI
from vst_annotator.learning.metrics import Evaluation, evaluate
from vst_annotator.learning.model import Model
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.packs.card import CardContent, render_card
from vst_annotator.packs.models import model_file, model_of
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import builtin_folder, load_pack
from vst_annotator.packs.vocabulary import Term
from vst_annotator.parallel import parallel_map

sys.path.append(str(Path(__file__).parents[1]))
from support.simulation.examples import Example, examples
from support.simulation.scans import Host

WRITES = builtin_folder("liver-ct")
TRAINING_LIVERS = ("lits_056", "lits_117", "crlm_1100")
UNSEEN_LIVER = "lits_000"
TRAINING_SEEDS = range(5000)
UNSEEN_SEEDS = range(3_000_000, 3_002_000)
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
        "interior_variation_hu interior_fluid_share interior_core_mm edge_bright_rim_hu edge_nodules_hu "
        "edge_between_nodules_hu edge_patchy_periphery_hu"
    ),
}
# Nodules are rare in patients. With even classes, any faint spot in a large mass would pass for one.
MOST_PER_RAREST = {"internal_nodule": 5.0}
LEARNER = PmEI(cost=4, most_examples=2500)


def read_host(data: Path, name: str) -> Host:
    image, mask = (data / "liver-ct" / f"{name}_{kind}.nrrd" for kind in ("ct", "seg"))
    return Host.of(read_case(image, [mask], roles=["liver=1", "lesion=2"], case_id=name))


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


def score(pack: Pack, term: str, models: dict[str, Model], unseen: list[Example]) -> Evaluation:
    model, settings = models[term], pack.manifest.predictors[term].settings
    novelty_limit = pack.manifest.predictors[term].all_thresholds["novelty_limit"]
    labelled = [example for example in unseen if term in example[1]]
    said = model.predict(table(labelled, model.features), novelty_limit)
    if other := models.get(str(settings.get("defers_to"))):
        # As the pack answers: the other term chooses among the values that the two share.
        shared = [model.values.index(value) for value in other.values]
        chosen = other.predict(table(labelled, other.features)).chosen
        said.chosen[:, shared] = chosen & said.chosen[:, shared].any(axis=1, keepdims=True)
    return evaluate(Targets.of([terms[term] for _, terms in labelled], model.values), said)


def simulated(hosts: list[Host], seeds: range) -> list[Example]:
    parts = [part.tolist() for part in np.array_split(np.array(seeds), 16)]
    return [example for part in parallel_map(partial(examples, hosts), parts) for example in part]


def main(data: Path, terms: Sequence[str] = ()) -> None:
    pack = load_pack(WRITES)
    hosts = [Host.of(demo_case()), *(read_host(data, name) for name in TRAINING_LIVERS)]
    training = simulated(hosts, TRAINING_SEEDS)
    fitted = {term: fit_term(pack.terms[term], training) for term in terms or CANDIDATES}
    models = {term: fitted.get(term) or model_of(pack, term) for term in CANDIDATES}
    unseen = simulated([read_host(data, UNSEEN_LIVER)], UNSEEN_SEEDS)
    evaluations = {term: score(pack, term, models, unseen) for term in models}
    account = CardContent(
        data=(
            f"The models learned from {len(training):,} simulated lesions, whose terms are known by "
            "construction, in the healthy tissue of a drawn phantom and of the public livers "
            f"{', '.join(TRAINING_LIVERS)}. No radiologist's reading trained or tested them.",
            *(WRITES / "NOTICE").read_text("utf-8").split("\n\n")[1:4],
        ),
        method=(
            f"The figures are those of {len(unseen):,} simulated lesions with new seeds in {UNSEEN_LIVER}, a "
            "liver that training never used. They say how well the models read the simulation, not patients."
        ),
        evaluations=evaluations,
    )
    for term, model in fitted.items():
        write_bytes(WRITES / model_file(term), to_npz(model))
    for term in models:
        figure = evaluations[term].figures["balanced_accuracy"]
        print(
            f"{term}: {figure.value:.3f} ({figure.low:.3f}–{figure.high:.3f}), constant {figure.constant:.3f}"
        )
    write_bytes(WRITES / "card.html", render_card(pack.manifest, pack.terms, models, account))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
