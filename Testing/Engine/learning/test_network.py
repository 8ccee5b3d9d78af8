import weakref
from operator import add

import numpy as np
import pytest
from scipy import ndimage, signal

from vst_annotator.learning.layers import convolution, dense, max_pooling, mean_pooling, relu, upsampling
from vst_annotator.learning.network import Network

RNG = np.random.default_rng(0)


def test_a_network_with_a_skip_connection_and_a_layer_of_its_own_gives_the_outputs_asked_for():
    network = Network()
    hidden = network.add(relu, network.add(dense, "weights", "bias", "left", "right"))
    network.outputs = [hidden, network.add(add, "left", network.add(np.flip, hidden, axis=1))]
    weights = {"weights": np.array([[1.0, -1], [0, 1], [2, 0]]), "bias": np.array([0.0, -5])}
    found = network.run(weights | {"left": np.array([[1.0, 2]]), "right": np.array([[3.0]])})
    assert [array.tolist() for array in found] == [[[7, 0]], [[1, 9]]]


def test_an_activation_is_freed_once_no_later_layer_needs_it():
    seen, alive = [], []

    def watch(values):
        alive.append(sum(reference() is not None for reference in seen))
        seen.append(weakref.ref(result := values + 1))
        return result

    network, values = Network(), "inputs"
    for _ in range(4):
        values = network.add(watch, values)
    network.outputs = [values]
    assert network.run({"inputs": np.zeros(1)})[0] == 4
    assert alive == [0, 1, 1, 1]


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (1, 7), (3, 3, 3)])
@pytest.mark.parametrize(("stride", "mode"), [(1, "same"), (2, "valid")])
def test_a_convolution_is_scipys_correlation(size, stride, mode):
    image, kernel = RNG.normal(size=(*(9, 10, 8)[: len(size)], 2)), RNG.normal(size=(*size, 2, 3))
    found = convolution(kernel, np.arange(3), image[None], stride, padded=mode == "same")
    expected = sum(signal.correlate(image[..., n], kernel[..., n, 2], mode) for n in range(2)) + 2
    np.testing.assert_allclose(found[0, ..., 2], expected[(slice(None, None, stride),) * len(size)])


def test_upsampling_repeats_each_voxel():
    volumes = RNG.normal(size=(2, 3, 4, 5, 2))
    np.testing.assert_array_equal(upsampling(volumes, 2), np.kron(volumes, np.ones((1, 2, 2, 2, 1))))


def test_pooling_is_scipys_filter():
    image = RNG.normal(size=(9, 8))
    pooled = max_pooling(image[None, ..., None], (3, 3), stride=2)
    np.testing.assert_array_equal(pooled[0, ..., 0], ndimage.maximum_filter(image, 3)[1:-1:2, 1:-1:2])
    pooled = mean_pooling(image[None, ..., None], (3, 3))
    np.testing.assert_allclose(pooled[0, ..., 0], ndimage.uniform_filter(image, 3, mode="constant"))
