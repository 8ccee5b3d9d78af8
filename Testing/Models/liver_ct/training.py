"""Fitting the four models, and asking them about patients whom they never saw."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from Models.liver_ct.items import TERMS, redrawn
from Models.liver_ct.learner import FEATURES, QUESTIONS, learn
from vst_annotator.case.geometry import Region
from vst_annotator.features.extraction import extract_features
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.estimators import linear
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.metrics import evaluate
from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.patch import Patch
from vst_annotator.packs.models import model_file
from vst_annotator.packs.organ_finding import with_found_organ
from vst_annotator.packs.storage import save_pack
from vst_annotator.packs.subject import Subject

LEAST_SCORED_MM = 10
LOOSE_MM = 1.5
FULL_WEIGHT_ITEMS = 4  # A patient with more items counts by the square root of their number.


@dataclass(frozen=True, eq=False)
class Example:
    patient: str
    features: dict
    shares: dict  # By term, for each of its values.
    weight: float


def examples_of(pack, lesions):
    """Each liver lesion with its own outline and with a loose one, which must give the same terms."""
    counts = Counter(item.patient for item, _, _ in lesions)
    for item, case, lesion in lesions:
        weight = min(1, np.sqrt(FULL_WEIGHT_ITEMS / counts[item.patient]))
        shares = {term: item.shares(pack.terms[term]) for term in TERMS}
        for outlined in ((case, lesion), loosened(case, lesion)):
            yield Example(
                item.patient, extract_features(*outlined, ["appearance"]).values, shares, weight / 2
            )


def loosened(case, lesion):
    grid = case.image.grid
    box = lesion.region.padded_box(grid, (0, 2 * LOOSE_MM, 2 * LOOSE_MM))
    voxels = dilate(lesion.region.within(box), (np.inf, *grid.spacing_mm[1:]), LOOSE_MM)
    return redrawn(case, lesion, Region.of(voxels, [axis.start for axis in box]))


def targets_of(term, shares, patients):
    numbers = np.unique(patients, return_inverse=True)[1]
    return Targets(term.value_names, np.array(shares), np.ones(len(shares)), numbers)


def fit_term(term, examples):
    inputs = np.array([[each.features[name] for name in FEATURES] for each in examples])
    weights = np.array([each.weight for each in examples])
    targets = targets_of(
        term, [each.shares[term.name] for each in examples], [each.patient for each in examples]
    )

    def learner(inputs, targets, seed):
        return learn(QUESTIONS[term.name], inputs, targets, weights)

    model = fit_model(inputs, FEATURES, targets, "logistic", configured=learner)
    # The scores are logits already. Calibrating them would ignore the weights, and undo the balance.
    return msgspec.structs.replace(model, calibration=linear(np.eye(len(term.values))))


def fit_models(pack, examples):
    return {term: fit_term(pack.terms[term], examples) for term in TERMS}


def is_scored(item, case, lesion):
    return item.scored and round(measure(Patch(case, lesion)).long_axis_mm, 1) >= LEAST_SCORED_MM


def held_out_proposals(pack, examples, lesions):
    """By item, what the whole pack proposes when its models are fitted without the item's patient."""
    proposals = {}
    for patient in sorted({item.patient for item, _, _ in lesions}):
        models = fit_models(pack, [each for each in examples if each.patient != patient])
        files = {model_file(term): to_npz(model) for term, model in models.items()}
        with TemporaryDirectory() as folder:
            manifest = replace(pack.manifest, organ_finder="")
            unseen = save_pack(Path(folder) / "pack", manifest, pack.terms.values(), files)
            for item, case, lesion in lesions:
                if item.patient == patient:
                    subject = Subject(with_found_organ(case, pack), unseen).of(lesion)
                    proposals[item] = {term: subject.proposal(term) for term in TERMS}
    return proposals


def evaluation(term, proposals):
    """Of one term's proposals, by item, against what most passes said."""
    said = [each[term.name] for each in proposals.values()]
    chosen = np.array([np.isin(term.value_names, each.values) for each in said])
    # A proposal keeps its own value's probability alone, and an overruled one has none.
    chances = np.array([[each.probability or 0.5] for each in said])
    probabilities = np.where(chosen, chances, (1 - chances) / (len(term.values) - 1))
    targets = targets_of(
        term, [item.shares(term) for item in proposals], [item.patient for item in proposals]
    )
    return evaluate(targets, Predictions(probabilities, chosen, chosen.any(axis=1)))
