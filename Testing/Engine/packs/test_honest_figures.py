"""Figures that do not rest on what values are called, on the header, or on patients seen in training."""

from dataclasses import replace

import numpy as np
import pytest

from support.nodules import plain_examples
from vst_annotator.errors import InputError
from vst_annotator.learning.metrics import evaluate
from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.folds import held_out_folds, method_of
from vst_annotator.packs.problems import Recipe, learning_problems
from vst_annotator.packs.training import cross_validate, train


def two_readers(names):
    """Forty lesions, on about a third of which the readers differ."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(40, 3)).repeat(2, axis=0)
    said = inputs[:, 0] + random.normal(0, 0.8, 80) > 0
    lesions = [f"{index // 2:02}" for index in range(80)]
    return plain_examples([names[int(x)] for x in said], inputs, lesion=lesions, patient=lesions)


@pytest.mark.parametrize("learner", ["kernel", "pmei", "similar", "picture"])
def test_renaming_the_values_changes_no_figure(learner):
    recipe = Recipe(("t",), learner=learner)
    problems = [learning_problems(two_readers(names), recipe)[0] for names in ("ab", "zb")]
    assert problems[0]["t"].targets.tied.sum() > 5
    first, second = (cross_validate(each, recipe)["t"].evaluation() for each in problems)
    assert first.count == 40
    swapped = {
        "sensitivity": "specificity",
        "specificity": "sensitivity",
    }  # The other value is the positive one.
    for name, figure in first.figures.items():
        assert second.figures[swapped.get(name, name)].value == pytest.approx(figure.value, abs=0.005), name


def test_a_tie_counts_half_for_each_value():
    targets = Targets(("a", "b"), np.array([[1, 0], [0.5, 0.5], [0, 1]]), np.full(3, 2.0), np.arange(3))
    chances = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])
    found = evaluate(targets, Predictions(chances, chances > 0.5, np.ones(3, bool)))
    accuracy = found.figures["accuracy"]
    assert (found.count, accuracy.value, accuracy.constant) == (3, pytest.approx(2.5 / 3), 0.5)
    assert found.confusion.tolist() == [[1.5, 0, 0], [0.5, 1, 0]]


@pytest.mark.parametrize(
    ("folds", "held_out"),
    [
        ("train test", "test"),
        ("Training Validation", "Validation"),
        ("train val test", "test"),
        ("train site_b", "site_b"),
        ("0 1 2 holdout", "holdout"),
        ("development external_test", "external_test"),
        ("1 2 3", ""),
        ("test_1 test_2", ""),
        ("site_a site_b", ""),
    ],
)
def test_folds_that_mean_a_test_set_are_known(folds, held_out):
    examples = plain_examples(["a"] * len(folds.split()), fold=folds.split())
    assert held_out_folds(examples) == set(held_out.split())


def test_a_test_set_is_scored_and_never_learned_from():
    examples = plain_examples(["a", "b"] * 13, fold=["train"] * 20 + ["test"] * 6, line=range(1, 27))
    trained = train(examples, Recipe(("t",)), "pack")
    assert trained.account.evaluations["t"].count == 6
    assert trained.models["t"].lines == tuple(range(1, 21))
    assert trained.account.method.startswith('Trained on "train" and scored on "test"')


def test_two_readers_of_one_lesion_cannot_be_in_two_folds():
    examples = plain_examples(["a", "a"], lesion="xx", patient="xx", fold=["train", "test"])
    with pytest.raises(InputError, match="this patient is in fold test here"):
        learning_problems(examples, Recipe(("t",)))


@pytest.mark.parametrize(
    ("keys", "claim"),
    [("PQ", "grouped by patient."), (["P", ""], "1 of the cases have no"), (["", ""], "grouped by case.")],
)
def test_grouping_by_patient_is_claimed_only_where_patients_are_known(keys, claim):
    assert claim in method_of(plain_examples(["a", "b"], patient_key=keys))


@pytest.mark.parametrize("name", ["surround_pixel_mm", "surround_slice_mm", "edge_scan_blur_mm"])
def test_a_label_that_differs_by_site_is_not_learned_from_the_header(name):
    examples = [
        replace(example, features={**example.features, name: 1.0 + index % 2})
        for index, example in enumerate(plain_examples(["a", "b"] * 30))
    ]
    trained = train(examples, Recipe(("t",)), "pack")
    assert name not in trained.models["t"].features
    assert trained.account.evaluations["t"].figures["auc"].low < 0.5


def test_a_model_answers_for_a_lesion_whose_dense_part_has_vanished():
    examples = [
        replace(example, features={**example.features, "lobules_dense_part_axes": index / 20})
        for index, example in enumerate(plain_examples(["a", "b"] * 10))
    ]
    model = learning_problems(examples, recipe := Recipe(("t",)))[0]["t"].fit(recipe)
    optional = [name for name, flag in zip(model.features, model.optional, strict=True) if flag]
    assert optional == ["lobules_dense_part_axes"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["smooth", "lobed"] * 5 + ["S"], 'line 12: "S" under "t" may stand for "smooth"'),
        (["smooth", "lobed", "lobed?"], 'is a doubtful "lobed"'),
        (["1", "2", "3", "99"], "a code for a missing value"),
        (["1", "2", "3", "-1"], "a code for a missing value"),
    ],
)
def test_what_is_no_class_is_refused_with_its_line(labels, message):
    with pytest.raises(InputError, match=message):
        learning_problems(plain_examples(labels), Recipe(("t",)))


@pytest.mark.parametrize("values", ["-1 0 1", "-1 1", "10 50 99", "a b both"])
def test_values_that_only_look_like_strays_are_learned(values):
    problems, _ = learning_problems(plain_examples(values.split() * 5), Recipe(("t",)))
    assert problems["t"].targets.values == tuple(values.split())
