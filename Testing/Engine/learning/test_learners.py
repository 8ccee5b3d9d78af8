"""What every learner on lesions' features promises, through the path that `vst evaluate` takes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.nodules import NAMES, plain_examples
from support.phantoms import case_of
from vst_annotator.learning.explanation import drivers, explain, explain_novelty
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners.forest import Forest
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.problems import Recipe, learning_problems
from vst_annotator.packs.training import cross_validate

LEARNERS = ["kernel", "pmei", "pmei-pruned", "forest", "similar"]
INPUTS = np.random.default_rng(0).normal(size=(150, 4))


def figures(examples, learner="kernel", **options):
    recipe = Recipe(
        ("t",), learner=learner, configured=Forest(15) if learner == "forest" else None, **options
    )
    found = cross_validate(learning_problems(examples, recipe)[0], recipe)["t"].evaluation().figures
    return {name: figure.value for name, figure in found.items()}


@pytest.mark.parametrize("learner", LEARNERS)
def test_grades_and_multiple_choices_are_learned(learner):
    grades = [str(grade) for grade in np.digitize(INPUTS[:, 1], [-0.5, 0.5])]
    assert figures(plain_examples(grades, INPUTS), learner, ordinal=("t",))["correlation"] > 0.8
    choices = ["|".join(np.array(["a", "b", "c"])[[x > 0, x <= 0, y > 0]]) for x, y in INPUTS[:, :2]]
    assert figures(plain_examples(choices, INPUTS), learner)["balanced_accuracy"] > 0.8


@pytest.mark.parametrize("learner", LEARNERS)
def test_random_labels_score_as_chance_even_where_a_patients_lesions_are_alike(learner):
    random = np.random.default_rng(1)
    patients = np.repeat(np.arange(70), 2)
    inputs = random.normal(size=(70, 19))[patients] + random.normal(0, 0.01, (140, 19))
    labels = random.choice(["no", "yes"], 70)[patients].tolist()
    found = figures(plain_examples(labels, inputs, patient=patients.astype(str)), learner)
    assert found["balanced_accuracy"] == pytest.approx(0.5, abs=0.13)
    assert found["brier"] < 0.58  # Nor is it sure of itself: the constant has 0.5.


@pytest.mark.parametrize("learner", ["kernel", "pmei"])
def test_probabilities_are_those_that_made_the_labels(learner):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(700, 3))
    chances = 1 / (1 + np.exp(1 - 2 * inputs[:, 0]))
    targets = Targets.of(np.where(random.random(700) < chances, "yes", "no"))
    model = fit_model(inputs[:500], NAMES, targets[np.arange(500)], learner)
    said = model.predict(inputs[500:, [NAMES.index(name) for name in model.features]])
    assert np.abs(said.probabilities[:, 1] - chances[500:]).mean() < 0.1


@pytest.fixture(scope="module")
def either():
    """ "yes" if the first feature or the second is high. The last is missing from a tenth of the examples."""
    inputs = np.random.default_rng(0).normal(size=(400, 4))
    inputs[::10, 3] = np.nan
    return fit_model(
        inputs, NAMES, Targets.of(np.where(inputs[:, :2].max(axis=1) > 0.7, "yes", "no")), "kernel"
    )


def test_the_evidence_is_the_feature_that_drove_this_answer(either):
    assert drivers(either, np.array([2, -0.3, 1.5, 0]), 1, 0)[0].tolist() == [0]
    assert drivers(either, np.array([-0.3, 2, 1.5, 0]), 1, 0)[0].tolist() == [1]
    assert (
        explain(either, np.array([2, -0.3, 1.5, 0]), 1, 0)
        == "It measures 2 HU on average (no: typically 0 HU)."
    )


def test_a_feature_without_plain_words_is_quoted_only_if_no_driver_has_them():
    targets = Targets.of(np.where(INPUTS[:, 0] + INPUTS[:, 1] > 0, "yes", "no"))
    model = fit_model(INPUTS[:, :2], ["intensity_mean", "intensity_energy"], targets, "kernel")
    both = np.array([1.0, 1.0])
    assert len(drivers(model, both, 1, 0)[0]) == 2
    assert explain(model, both, 1, 0) == "It measures 1 HU on average (no: typically 0 HU)."
    assert explain(model, np.array([-0.7, 2.0]), 1, 0).startswith("Sum of the squared intensities")


def test_evidence_from_a_normalised_image_keeps_its_decimals_and_claims_no_hu(either):
    image = case_of(np.random.default_rng(0).random((2, 9, 9))).image
    assert (
        explain(either, np.array([1.75, -0.3, 0, 0]), 1, 0, image)
        == "It measures 1.8 grey values on average (no: typically 0 grey values)."
    )


def test_a_strange_lesion_gets_no_answer_and_the_reason(either):
    strange = np.array([[0, 40, 0, 0.0]])
    assert not either.predict(strange).answered[0]
    assert either.predict(strange, novelty_limit=10).answered[0]
    assert "deviation of the intensity: 40 HU (in training, " in explain_novelty(either, strange[0])
    assert either.predict(np.random.default_rng(5).normal(size=(500, 4))).answered.mean() > 0.99


def test_only_a_feature_that_training_did_without_may_be_missing(either):
    assert either.predict(np.array([[0, 0, 0, np.nan], [np.nan, 0, 0, 0]])).answered.tolist() == [True, False]


@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), min_size=1, max_size=80),
    st.integers(0, 9),
)
def test_folds_keep_patients_whole_and_are_all_used(lesions, seed):
    patients, labels = zip(*lesions, strict=True)
    folds = Targets.of(labels, patients=patients).folds(seed)
    assert len(set(zip(patients, folds, strict=True))) == len(set(patients))
    assert len(set(folds)) == min(5, len(set(patients)))
