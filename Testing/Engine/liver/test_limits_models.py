"""Both sides of the thresholds on what the Couinaud screen and the search's classifier say."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from support.liver import SharpScene
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.learning.estimators import Pipeline, linear
from vst_annotator.organs.liver.couinaud import estimate_segments
from vst_annotator.organs.liver.couinaud.model import shipped_model
from vst_annotator.organs.liver.similar import find_similar
from vst_annotator.organs.liver.similar.search import Classifiers

cases = pytest.mark.parametrize


def refusal(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except NotAssessable as reason:
        return str(reason)
    return ""


@cases(
    ("volume_ml", "doubt", "words"),
    [
        (1500, 0.85, ""),
        (1500, 0.95, "not shaped like"),
        (130, 0.1, "holds"),
        (170, 0.1, ""),
        (9000, 0.1, ""),
        (11000, 0.1, "holds"),
    ],
)
def test_segments_are_estimated_for_a_liver_of_plausible_shape_and_size(volume_ml, doubt, words):
    model = shipped_model()
    output = {"output": 0 * model.screen["output"], "output_bias": np.float32([0, logit(doubt)])}
    ball = Region.of(SharpScene((1, 1, 1), (20, 20, 20)).liver)
    grid = Grid.axial((60, 60, 60), [np.cbrt(volume_ml * 1000 / ball.count)] * 3)
    reason = refusal(estimate_segments, ball, grid, replace(model, screen=model.screen | output))
    assert words in reason if words else not reason


def by_size(score_at_15_mm, slope=0.0):
    """A classifier that sees only the logarithm of a component's diameter, which is its first descriptor."""
    classifier = Pipeline((linear(slope * np.eye(19, 1), logit(score_at_15_mm) - slope * np.log(15)),))
    return Classifiers(classifier, classifier)


def two_lesions():
    """The second is faint, with a small dark centre."""
    scene = SharpScene()
    primary = scene.ball(8, (0, 0, -22), hu=50)
    scene.ball(12, (0, 0, 12), hu=85)
    scene.ball(6, (0, 0, 12), hu=40)
    return scene.case(primary)


@cases(("score", "count"), [(0.45, 0), (0.55, 1)])
def test_a_component_is_a_candidate_if_it_is_likelier_than_not(score, count):
    assert len(find_similar(two_lesions(), classifiers=by_size(score))) == count


@cases(("slope", "whole"), [(-0.37, True), (-0.7, False)])
def test_the_whole_lesion_beats_its_centre_unless_that_scores_clearly_better(slope, whole):
    (candidate,) = find_similar(two_lesions(), classifiers=by_size(0.6, slope))
    assert (len(candidate.region.voxels) > 8) == whole


@cases(("depth_mm", "searched"), [(8, False), (14, True)])
def test_the_search_needs_enough_liver_beside_the_lesion(depth_mm, searched):
    scene = SharpScene()
    lesion = scene.block(8, (0, 0, -20), hu=50)
    case = scene.case(lesion, liver=lesion | scene.block((12, 12, depth_mm)))
    assert ("too little liver" not in refusal(find_similar, case, method="paper")) == searched
