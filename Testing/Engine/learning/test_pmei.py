import numpy as np
import pytest

from support.nodules import NAMES
from support.plain_pmei import paper_sized, plain_pmei
from vst_annotator.learning.feature_map import feature_map
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.selection import select_features
from vst_annotator.learning.targets import Targets


@pytest.mark.parametrize(("seed", "signal", "width"), [(0, 0.8, 200), (1, 0, 60), (2, 1.5, 60)])
def test_it_picks_the_features_that_plain_scikit_learn_does(seed, signal, width):
    problem = paper_sized(seed, signal, width)
    chosen, accuracy = select_features(*problem)
    expected, expected_accuracy = plain_pmei(*problem)
    assert chosen == expected
    assert accuracy == pytest.approx(expected_accuracy)


def test_pruning_drops_a_feature_that_later_ones_make_needless():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 3))
    inputs[:, 0] = (inputs[:, 1] + inputs[:, 2] + 0.9 * inputs[:, 0]) / 1.7
    problem = inputs, inputs[:, 1] + inputs[:, 2] > 0, np.arange(300) % 5
    assert 0 in select_features(*problem)[0]
    assert sorted(select_features(*problem, prune=True)[0]) == [1, 2]


def three_values():
    inputs = np.random.default_rng(0).normal(size=(200, 6))
    return inputs, Targets.of(np.where(inputs[:, 0] > 1.2, "rare", np.where(inputs[:, 3] > 0, "up", "down")))


def test_the_map_gives_rank_five_to_the_feature_that_defines_a_value():
    inputs, targets = three_values()
    links = feature_map({"t": fit_model(inputs, NAMES, targets, "pmei")})
    best = {link.value: link.feature for link in reversed(links) if link.rank == 5}
    assert best == {"rare": NAMES[0], "up": NAMES[3], "down": NAMES[3]}


def test_the_papers_prevalence_rule_gives_a_rare_value_no_model():
    inputs, targets = three_values()
    links = feature_map({"t": fit_model(inputs, NAMES, targets, "pmei-common")})
    assert {link.value for link in links} == {"up", "down"}
