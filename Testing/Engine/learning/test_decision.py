import msgspec
import numpy as np
import pytest

from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.decision import choose
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.metrics import evaluate
from vst_annotator.learning.model import read_model
from vst_annotator.learning.targets import Targets


def drawn(count, seed):
    """One lesion in twelve has the rare value, and lies 1.3 deviations from the rest."""
    random = np.random.default_rng(seed)
    is_rare = random.random(count) < 1 / 12
    inputs = random.normal(size=(count, 2)) + np.outer(is_rare, (1.3, 0))
    return inputs, Targets.of(np.where(is_rare, "present", "absent").tolist())


@pytest.fixture(scope="module")
def model():
    inputs, targets = drawn(500, 0)
    return fit_model(inputs, ["a", "b"], targets, "kernel", favour_rare=True)


def test_a_rare_value_is_named_and_its_stated_probability_still_comes_true(model):
    inputs, targets = drawn(4000, 1)
    likeliest = msgspec.structs.replace(model, decision_offsets=None)
    ours, plain = (evaluate(targets, each.predict(inputs)).figures for each in (model, likeliest))
    assert plain["sensitivity"].value < 0.25 < 0.4 < ours["sensitivity"].value
    assert ours["kappa"].value > plain["kappa"].value
    assert (ours["brier"], ours["calibration_error"].value < 0.05) == (plain["brier"], True)


def test_the_rule_is_stored_with_the_model(model, tmp_path):
    (tmp_path / "model.npz").write_bytes(to_npz(model))
    assert read_model(tmp_path / "model.npz").decision_offsets == pytest.approx(model.decision_offsets)


def test_of_several_values_each_is_named_once_its_own_odds_pass_the_limit():
    logits, offsets = np.array([[2, -0.9], [2, -1.1], [-3, -5]]), np.array([0, 1])
    assert choose(logits, offsets, multiple=True).tolist() == [[True, True], [True, False], [True, False]]
