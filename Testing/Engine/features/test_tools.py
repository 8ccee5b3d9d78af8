"""Our quicker stand-ins give what the libraries give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from vst_annotator.measure import ranks
from vst_annotator.measure.morphology import with_corners, with_faces
from vst_annotator.measure.separable import blurred

SHAPES = array_shapes(min_dims=3, max_dims=3, max_side=7)
VOLUMES = arrays(np.float32, SHAPES, elements=st.floats(-1000, 3000, width=32))


@given(arrays(bool, SHAPES))
def test_masks_grow_as_in_scipy(mask):
    cross = ndimage.generate_binary_structure(3, 1)
    assert np.array_equal(with_faces(mask, range(3)), ndimage.binary_dilation(mask, cross))
    assert np.array_equal(with_corners(mask), ndimage.maximum_filter(mask, 3))
    assert np.array_equal(with_corners(mask, (1, 2, 2)), ndimage.maximum_filter(mask, (1, 3, 5)))


@given(VOLUMES, arrays(float, 3, elements=st.floats(0.1, 4)), st.sampled_from(["constant", "reflect"]))
def test_a_blur_by_matrices_is_scipys(values, sigmas, mode):
    expected = ndimage.gaussian_filter(values, sigmas, mode=mode, truncate=2.5)
    assert blurred(values, sigmas, mode, 2.5) == pytest.approx(expected, abs=0.01)


@given(VOLUMES, st.floats(0, 100))
def test_percentiles_are_numpys(values, percent):
    expected = np.percentile(values.astype(float), [0, percent, 100])
    assert ranks.percentiles(values, 0, percent, 100) == pytest.approx(expected, abs=1e-6)
    assert ranks.median(values) == pytest.approx(np.median(values.astype(float)), abs=1e-6)


def test_there_is_no_median_of_nothing_or_beside_a_non_number():
    assert np.isnan([ranks.median(np.zeros(0)), ranks.median(np.array([1, np.nan, 2]))]).all()
