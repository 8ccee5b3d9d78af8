"""Outlines on both sides of each threshold for the slices on which a lesion is read."""

import numpy as np
import pytest

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure import slices


def stack(areas):
    return Region((20, 0, 0), (np.arange(max(areas)) < np.array(areas)[:, None])[:, None])


@pytest.mark.parametrize(("area", "moves"), [(50, False), (70, True)])
def test_only_a_wide_slice_moves_the_middle(area, moves):
    assert (slices.middle_position(stack([100, area])) > 20) == moves


def test_the_slices_of_a_cylinder_are_spread_evenly():
    indices, _ = slices.spread_slices(stack([10] * 41))
    assert (indices - 20).tolist() == [4, 12, 20, 28, 36]


@pytest.mark.parametrize(("radius_mm", "slice_mm", "count"), [(4, 1, 5), (20, 1, 7), (20, 8, 1)])
def test_more_slices_are_averaged_for_a_larger_lesion_up_to_a_limit(radius_mm, slice_mm, count):
    region = stack([round(np.pi * radius_mm**2)] * 3)
    weights = slices.middle_weights(region, Grid.axial((50, 1, 2000), (slice_mm, 1, 1)))
    assert np.count_nonzero(weights) == count


def test_between_two_thick_slices_the_nearer_counts_for_most():
    weights = slices.middle_weights(stack([100, 86]), Grid.axial((50, 1, 100), (8, 1, 1)))
    assert weights[20:22] == pytest.approx([0.79, 0.21], abs=0.01)
