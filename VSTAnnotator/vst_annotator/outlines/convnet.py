"""The architecture of the learned outliner, a small residual network over rays and rings, and its gradient.

The gradient is written out so that training needs only NumPy. Arrays are (views, rays, rings, channels).
"""

from collections.abc import Iterator
from operator import add

import numpy as np

from vst_annotator.learning.layers import mean, project, relu, softmax
from vst_annotator.learning.network import Network, Weights
from vst_annotator.outlines.polar import INPUTS

WIDTH = 24
# The dilation of each block's convolution, in rays and rings. Each block also sees the mean of its ring.
DILATIONS = ((1, 1), (2, 2), (4, 4), (2, 7), (1, 1))
_TAPS = 5  # The kernel is a cross: the place itself and its four neighbours.


def weight_shapes() -> dict[str, tuple[int, ...]]:
    """`bias` has a row for each block, and a last one for the stem."""
    matrices = {"stem": (INPUTS, WIDTH), "output": (WIDTH, 1)}
    for n in range(len(DILATIONS)):
        matrices |= {f"near{n}": (_TAPS * WIDTH, WIDTH), f"ring{n}": (WIDTH, WIDTH)}
    return {**matrices, "bias": (len(DILATIONS) + 1, WIDTH)}


def initial_weights(rng: np.random.Generator) -> Weights:
    weights = {
        name: (rng.standard_normal(shape) * 0.7 / shape[0] ** 0.5).astype(np.float32)
        for name, shape in weight_shapes().items()
    }
    weights["bias"][:] = 0
    return weights


def border_probabilities(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """(views, rays, rings): on each ray, the probability that the border lies at each ring."""
    return _NETWORK.run(weights | {"inputs": inputs})[-1][..., 0]


def gradient(weights: Weights, inputs: np.ndarray, targets: np.ndarray) -> Weights:
    """Of the cross-entropy with `targets`, averaged over rays, by backpropagation. `d_x` is ∂loss/∂x."""
    *activations, probabilities = _NETWORK.run(weights | {"inputs": inputs})
    views, rays, _ = targets.shape
    d_scores = ((probabilities - targets[..., None]) / (views * rays)).astype(inputs.dtype)
    d_weights = {"output": _summed_outer(activations[-1], d_scores), "bias": np.zeros_like(weights["bias"])}
    d_state = d_scores * weights["output"][:, 0] * (activations[-1] > 0)

    for n, (across_rays, across_rings) in reversed(list(enumerate(DILATIONS))):
        active = activations[n]
        d_ring = d_state.sum(axis=1)
        d_weights["bias"][n] = d_ring.sum(axis=(0, 1))
        d_weights[f"ring{n}"] = _summed_outer(active.mean(axis=1), d_ring)
        d_active = (d_ring @ weights[f"ring{n}"].T / rays)[:, None]

        # The transpose of a shift is the opposite shift.
        d_shifted = list(_shifts(d_state, (-across_rays, -across_rings)))
        d_weights[f"near{n}"] = np.vstack([_summed_outer(active, d_tap) for d_tap in d_shifted])
        for tap, d_tap in zip(np.split(weights[f"near{n}"], _TAPS), d_shifted, strict=True):
            d_active = d_active + project(tap.T, d_tap)
        d_state += d_active * (active > 0)

    d_weights["stem"] = _summed_outer(inputs, d_state)
    d_weights["bias"][-1] = d_state.sum(axis=(0, 1, 2))
    return d_weights


def _architecture() -> Network:
    """Its outputs are the activations before each block and after the last, and then the probabilities."""
    network = Network()
    state = network.add(_add_bias, "bias", network.add(project, "stem", "inputs"), row=-1)
    activations = [network.add(relu, state)]
    for n, dilation in enumerate(DILATIONS):
        ring = network.add(project, f"ring{n}", network.add(mean, activations[-1], axis=1))
        state = network.add(add, state, network.add(_add_bias, "bias", ring, row=n))
        state = network.add(_add_polar_convolution, f"near{n}", activations[-1], state, dilation=dilation)
        activations.append(network.add(relu, state))
    scores = network.add(project, "output", activations[-1])
    network.outputs = [*activations, network.add(softmax, scores, axis=2)]
    return network


def _add_bias(biases: np.ndarray, values: np.ndarray, row: int) -> np.ndarray:
    return values + biases[row]


def _add_polar_convolution(
    kernel: np.ndarray, values: np.ndarray, residual: np.ndarray, dilation: tuple[int, int]
) -> np.ndarray:
    result = residual.copy()
    for tap, shifted in zip(np.split(kernel, _TAPS), _shifts(values, dilation), strict=True):
        result += project(tap, shifted)
    return result


def _shifts(values: np.ndarray, dilation: tuple[int, int]) -> Iterator[np.ndarray]:
    """The values in place and shifted four ways. Rays close in a circle; rings end in zeros."""
    yield values
    for sign in (1, -1):
        rays, rings = sign * dilation[0], sign * dilation[1]
        yield np.roll(values, rays, axis=1)
        shifted = np.roll(values, rings, axis=2)
        wrapped_round = slice(rings) if rings > 0 else slice(rings, None)
        shifted[:, :, wrapped_round] = 0
        yield shifted


def _summed_outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The outer product of the two arrays' channels, summed over all places."""
    return first.reshape(-1, first.shape[-1]).T @ second.reshape(-1, second.shape[-1])


_NETWORK = _architecture()
