import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC

from vst_annotator.learning import conversion
from vst_annotator.learning.arrays import read_npz, to_npz
from vst_annotator.learning.estimators import Perceptron, Pipeline, Trees
from vst_annotator.learning.neighbours import nearest

INPUTS = np.random.default_rng(0).normal(size=(300, 5))
LABELS = np.digitize(INPUTS[:, 0] + INPUTS[:, 1] ** 2, [0, 1.5])


def from_perceptron(network):
    return Perceptron(tuple(network.coefs_), tuple(network.intercepts_))


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    ("estimator", "convert", "method", "labels"),
    [
        (RandomForestClassifier(10, random_state=0), conversion.from_forest, "predict_proba", LABELS),
        (SVC(gamma=0.3), conversion.from_svm, "decision_function", LABELS > 0),
        (MLPRegressor(hidden_layer_sizes=(8, 4), max_iter=5), from_perceptron, "predict", LABELS),
    ],
)
def test_a_stored_form_predicts_what_scikit_learn_does(estimator, convert, method, labels, tmp_path):
    estimator.fit(INPUTS[:200], labels[:200])
    (tmp_path / "form.npz").write_bytes(to_npz(Pipeline((convert(estimator),))))
    expected = getattr(estimator, method)(INPUTS).reshape(len(INPUTS), -1)
    np.testing.assert_allclose(read_npz(tmp_path / "form.npz", Pipeline)(INPUTS), expected, atol=1e-4)


def test_a_tree_that_loops_is_an_error_and_no_hang():
    zero = np.zeros(1, int)
    with pytest.raises(ValueError, match="no end"):
        Trees(zero, zero, np.zeros(1), np.zeros((1, 2), int), np.ones((1, 1)))(INPUTS[:1])


@pytest.mark.parametrize(("metric", "name"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_the_nearest_cases_are_scipys(metric, name):
    indices, distances = nearest(INPUTS[:20], INPUTS[20:], 4, metric)
    expected = cdist(INPUTS[:20], INPUTS[20:], name)
    np.testing.assert_array_equal(indices, expected.argsort(axis=1)[:, :4])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :4], atol=1e-5)
