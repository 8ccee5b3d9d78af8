"""Our quicker stand-ins give what the libraries give."""

import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from vst_annotator.measure.morphology import with_corners, with_faces

SHAPES = array_shapes(min_dims=3, max_dims=3, max_side=7)


@given(arrays(bool, SHAPES))
def test_masks_grow_as_in_scipy(mask):
    cross = ndimage.generate_binary_structure(3, 1)
    assert np.array_equal(with_faces(mask, range(3)), ndimage.binary_dilation(mask, cross))
    assert np.array_equal(with_corners(mask), ndimage.maximum_filter(mask, 3))
    assert np.array_equal(with_corners(mask, (1, 2, 2)), ndimage.maximum_filter(mask, (1, 3, 5)))
