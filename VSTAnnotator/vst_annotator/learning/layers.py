"""Kinds of layer for `network.Network`. Channels are the last axis, and no layer modifies its arguments.

All but the convolution and pooling layers also take PyTorch's tensors, so that a model builder can train
the very network that NumPy will run.
"""

from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from types import ModuleType

import numpy as np

from vst_annotator.learning.network import Array


def dense(weights: Array, bias: Array, *inputs: Array) -> Array:
    """inputs @ weights + bias, with weights of (input channels, output channels). Inputs are concatenated."""
    result = project(weights, concatenate(*inputs))
    result += bias
    return result


def project(weights: Array, values: Array) -> Array:
    """values @ weights. As one matrix product, which is faster than NumPy's loop over the leading axes."""
    rows = values.reshape(-1, values.shape[-1])
    return (rows @ weights).reshape(*values.shape[:-1], weights.shape[1])


def concatenate(*inputs: Array) -> Array:
    return _library(inputs[0]).concatenate(inputs, axis=-1) if len(inputs) > 1 else inputs[0]


def relu(values: Array) -> Array:
    return values.clip(min=0)


def softmax(scores: Array, axis: int = -1) -> Array:
    library = _library(scores)
    powers = library.exp(scores - library.amax(scores, axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def mean(values: Array, axis: int | tuple[int, ...]) -> Array:
    """The axes are kept with a length of 1, so that the result broadcasts against `values`."""
    return values.mean(axis=axis, keepdims=True)


def convolution(kernel: Array, bias: Array, images: Array, stride: int = 1, padded: bool = True) -> Array:
    """Of images (batch, *space, channels) with a kernel (*size, channels, output channels), in 2D or 3D."""
    windows = concatenate(*_window_views(images, kernel.shape[:-2], stride, padded))
    return dense(kernel.reshape(-1, kernel.shape[-1]), bias, windows)


def max_pooling(images: Array, size: tuple[int, ...], stride: int) -> Array:
    return reduce(np.maximum, _window_views(images, size, stride, padded=False))


def mean_pooling(images: Array, size: tuple[int, ...]) -> Array:
    """The images keep their size, and the zeros beyond their border count in the mean."""
    views = list(_window_views(images, size, stride=1, padded=True))
    return reduce(np.add, views) / len(views)


def _window_views(images: Array, size: tuple[int, ...], stride: int, padded: bool) -> Iterator[Array]:
    """For each offset within a sliding window, the pixel at that offset in every window."""
    if padded and max(size) > 1:
        images = np.pad(images, [(0, 0), *((length // 2, length // 2) for length in size), (0, 0)])
    starts_per_axis = np.subtract(images.shape[1:-1], size) + 1
    for offset in np.ndindex(size):
        yield images[:, *map(slice, offset, offset + starts_per_axis, [stride] * len(size))]


def _library(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else import_module("torch")
