import numpy as np
import pytest

from vst_annotator.cohort.training import recipe_of
from vst_annotator.errors import InputError
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners import forest
from vst_annotator.learning.targets import Targets


@pytest.mark.parametrize("given", ["forest,Rim Type=similar", ["rim_type = Similar", "forest"]])
def test_a_term_may_have_a_learner_of_its_own(given):
    recipe = recipe_of("rim type,shape", learner=given)
    assert [recipe.learner_of(term) for term in recipe.terms] == ["similar", "forest"]


@pytest.mark.parametrize(
    ("given", "message"),
    [("size=forest", "not among the terms"), ("forest,kernel", "Two learners"), ("shape=tree", "no learner")],
)
def test_a_learner_that_fits_nothing_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        recipe_of("shape", learner=given)


def test_the_automatic_choice_leaves_the_default_only_for_a_clearly_better_learner(monkeypatch):
    monkeypatch.setattr(forest, "FOREST", forest.Forest(100))
    inputs = np.random.default_rng(0).uniform(-1, 1, (150, 4))
    names = list("abcd")
    slope, stripes = inputs.sum(axis=1) > 0, np.sin(9 * inputs[:, 0]) > 0
    chosen = [
        fit_model(inputs, names, Targets.of(list(map(str, truth))), "auto") for truth in (slope, stripes)
    ]
    assert [model.learner for model in chosen] == ["kernel", "forest"]
