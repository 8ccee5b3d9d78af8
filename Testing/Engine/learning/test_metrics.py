from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from vst_annotator.learning.metrics import evaluate
from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets

RANDOM = np.random.default_rng(0)
CHANCES = RANDOM.dirichlet([3, 1, 1], 400).round(2) + 1e-3
CHANCES /= CHANCES.sum(axis=1, keepdims=True)
TRUTH = (RANDOM.random((400, 1)) > CHANCES.cumsum(axis=1)).sum(axis=1)
TARGETS = Targets.of([str(value) for value in TRUTH], ordinal=True)
SAID = Predictions(CHANCES, np.eye(3, dtype=bool)[CHANCES.argmax(1)], np.ones(400, bool), CHANCES @ [1, 2, 3])


def test_the_figures_are_scikit_learns():
    figures, answers = evaluate(TARGETS, SAID).figures, CHANCES.argmax(axis=1)
    expected = {
        "accuracy": metrics.accuracy_score(TRUTH, answers),
        "balanced_accuracy": metrics.balanced_accuracy_score(TRUTH, answers),
        "kappa": metrics.cohen_kappa_score(TRUTH, answers),
        "auc": metrics.roc_auc_score(TRUTH, CHANCES, multi_class="ovr"),
        "brier": np.square(CHANCES - np.eye(3)[TRUTH]).sum(axis=1).mean(),
        "mae": metrics.mean_absolute_error(TRUTH + 1, SAID.scores),
        "correlation": np.corrcoef(TRUTH, SAID.scores)[0, 1],
    }
    assert {name: figures[name].value for name in expected} == pytest.approx(expected)
    assert all(figures[name].low < figures[name].value < figures[name].high for name in expected)
    assert figures["accuracy"].constant == pytest.approx(np.bincount(TRUTH).max() / 400)
    assert figures["balanced_accuracy"].constant == pytest.approx(1 / 3)


def test_overconfidence_shows_as_calibration_error():
    sure = replace(SAID, probabilities=SAID.chosen * 1.0)
    figures = evaluate(TARGETS, sure).figures
    assert figures["calibration_error"].value == pytest.approx(1 - figures["accuracy"].value)
    assert evaluate(TARGETS, SAID).figures["calibration_error"].value < 0.08


def test_an_abstention_is_an_error():
    perfect = Predictions(TARGETS.shares, TARGETS.consensus, np.arange(400) >= 76)
    evaluation = evaluate(replace(TARGETS, grades=None), perfect)
    assert evaluation.figures["accuracy"].value == evaluation.figures["answered"].value == 0.81
    assert evaluation.figures["imageclef_score"].value == pytest.approx(0.9)
    assert evaluation.confusion[:, -1].sum() == 76


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("copies", [1, 3])
def test_a_share_of_all_or_none_has_the_exact_interval_of_its_patients(right, copies):
    targets = Targets.of(["absent"] * 14 + ["present"] * 6)[np.repeat(np.arange(20), copies)]
    chosen = targets.consensus == right
    figures = evaluate(targets, Predictions(chosen * 1.0, chosen, np.ones(len(targets), bool))).figures
    for name, patients in {"accuracy": 20, "sensitivity": 6, "specificity": 14, "auc": 6}.items():
        exact = stats.binomtest(patients * right, patients).proportion_ci()
        assert (figures[name].low, figures[name].high) == pytest.approx(exact)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_perfect_kappa_keeps_the_doubt_of_its_few_patients(copies):
    targets = Targets.of(["absent"] * 14 + ["present"] * 6)[np.repeat(np.arange(20), copies)]
    perfect = Predictions(targets.shares, targets.consensus, np.ones(len(targets), bool))
    least_agreement, by_chance = stats.binomtest(20, 20).proportion_ci().low, 0.7**2 + 0.3**2
    kappa = evaluate(targets, perfect).figures["kappa"]
    assert (kappa.low, kappa.high) == pytest.approx(((least_agreement - by_chance) / (1 - by_chance), 1))


def test_copies_of_a_patients_lesion_do_not_narrow_the_interval():
    rows = np.repeat(np.arange(400), 5)
    copies = Predictions(CHANCES[rows], SAID.chosen[rows], SAID.answered[rows], SAID.scores[rows])
    once, repeated = evaluate(TARGETS, SAID), evaluate(TARGETS[rows], copies)
    assert repeated.figures["accuracy"] == once.figures["accuracy"]
