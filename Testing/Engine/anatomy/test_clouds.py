import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from vst_annotator.measure.clouds import Cloud

COUNTS = st.sampled_from([1, 7, 300, 5000])


def shell(rng, count, radius):
    directions = rng.standard_normal((count, 3))
    return radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)


@given(st.integers(0, 2**32), COUNTS, COUNTS, st.floats(0, 120), st.booleans())
def test_the_least_distance_is_that_of_a_k_d_tree(seed, inner_count, outer_count, offset, flat):
    rng, scale = np.random.default_rng(seed), (1, 1, not flat)
    inner, outer = shell(rng, inner_count, 30) * scale + 1900, shell(rng, outer_count, 80) * scale + 1900
    inner[:, 0] += offset
    expected = KDTree(outer).query(inner)[0].min()
    assert Cloud.of(inner).distance(Cloud.of(outer)) == pytest.approx(expected, abs=1e-5)


def test_nothing_is_near_an_empty_cloud():
    some, none = Cloud.of(np.ones((4, 3))), Cloud.of(np.zeros((0, 3)))
    assert (some.distance(some), some.distance(none), none.distance(some)) == (0, math.inf, math.inf)
