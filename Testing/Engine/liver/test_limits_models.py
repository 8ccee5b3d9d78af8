"""Both sides of the thresholds on what the Couinaud screen and the search's network say."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from support.liver import SharpScene
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.couinaud import estimate_segments
from vst_annotator.organs.liver.couinaud.model import shipped_model
from vst_annotator.organs.liver.similar import find_similar
from vst_annotator.organs.liver.similar.islands import suspects
from vst_annotator.organs.liver.similar.network import LiverView, mask_on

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


def suspected(radius_mm, probability=0.99, beside_mm=None):
    """How many candidates a ball of likely voxels gives, perhaps that far from an outlined lesion."""
    scene = SharpScene()
    outlined = [scene.ball(10, (0, 0, -10 - beside_mm))] if beside_mm is not None else []
    case = scene.case(*outlined)
    view = LiverView.of(case)
    ball = mask_on(view.grid, Region.of(scene.ball(radius_mm)), case.image.grid)
    return len(suspects(probability * ball, view, Region.union(*(each.region for each in case.lesions))))


@cases(("probability", "count"), [(0.7, 0), (0.95, 1)])
def test_a_place_is_a_candidate_only_if_the_network_is_fairly_sure(probability, count):
    assert suspected(8, probability) == count


@cases(("radius_mm", "count"), [(2.2, 0), (4, 1)])
def test_a_speck_is_no_candidate(radius_mm, count):
    assert suspected(radius_mm) == count


@cases(("radius_mm", "beside_mm", "count"), [(16, -10, 0), (8, 7, 1)])
def test_a_rim_around_an_outline_is_no_candidate_but_a_nodule_against_it_is(radius_mm, beside_mm, count):
    assert suspected(radius_mm, beside_mm=beside_mm) == count


@cases(("depth_mm", "searched"), [(8, False), (14, True)])
def test_the_search_needs_enough_liver_beside_the_lesion(depth_mm, searched):
    scene = SharpScene()
    lesion = scene.block(8, (0, 0, -20), hu=50)
    case = scene.case(lesion, liver=lesion | scene.block((12, 12, depth_mm)))
    assert ("too little liver" not in refusal(find_similar, case, method="paper")) == searched
