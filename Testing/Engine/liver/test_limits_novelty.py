"""Lesions on both sides of the novelty at which each of the liver's models gives no answer."""

import numpy as np
import pytest

from support.liver import Scene, liver_pack
from vst_annotator.features.family import family_name
from vst_annotator.packs.models import MODEL_RULE, model_of
from vst_annotator.packs.subject import Subject

TERMS = [term for term, step in liver_pack().manifest.predictors.items() if step.rule == MODEL_RULE]


@pytest.fixture(scope="module")
def case():
    scene = Scene()
    return scene.case(scene.ball(14, hu=80))


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize(("novelty", "answered"), [(1.6, True), (2.5, False)])
def test_a_model_answers_only_for_a_lesion_near_enough_to_its_training(case, term, novelty, answered):
    """No phantom is strange enough, so a plain lesion's features are moved away from the training set."""
    model = model_of(liver_pack(), term)
    least, median, most = model.ranges
    path = median + np.geomspace(0.01, 1e9, 1000)[:, None] * (most - least)
    novelties, _ = model.novelty_detector.novelty(path, model.ranges)
    strange = path[np.flatnonzero(novelties >= novelty)[0]]

    subject = Subject(case, liver_pack()).of(case.lesions[0])
    subject.features.compute({family_name(name) for name in model.features})
    subject.features.values.update(zip(model.features, strange, strict=True))
    assert ("Unlike the cases" not in subject.proposal(term).reason) == answered
    assert bool(subject.proposal(term).values) == answered
