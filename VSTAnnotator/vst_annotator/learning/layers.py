"""Kinds of layer for `network.Network`. Channels are the last axis, and no layer modifies its arguments.

All but the convolution, upsampling and pooling layers also take PyTorch's tensors, so that a model
builder can train the very network that NumPy will run.
"""

from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from types import ModuleType

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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


def add(first: Array, second: Array) -> Array:
    return first + second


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
    windows = _windows(images, kernel.shape[:-2], stride, padded)
    matrix, shape = kernel.reshape(-1, kernel.shape[-1]), windows.shape[: images.ndim - 1]
    result = np.empty((*shape, len(bias)), np.result_type(images, kernel))
    # A plane at a time, since copying out all windows of a volume would take 27 times its memory.
    for plane in np.ndindex(shape[:-2]):
        result[plane] = dense(matrix, bias, windows[plane].reshape(*shape[-2:], -1))
    return result


def upsampling(images: Array, factor: int) -> Array:
    """Each pixel is repeated along every axis of space."""
    for axis in range(1, images.ndim - 1):
        images = images.repeat(factor, axis)
    return images


def max_pooling(images: Array, size: tuple[int, ...], stride: int) -> Array:
    return reduce(np.maximum, _window_views(images, size, stride, padded=False))


def mean_pooling(images: Array, size: tuple[int, ...]) -> Array:
    """The images keep their size, and the zeros beyond their border count in the mean."""
    views = list(_window_views(images, size, stride=1, padded=True))
    return reduce(np.add, views) / len(views)


def _window_views(images: Array, size: tuple[int, ...], stride: int, padded: bool) -> Iterator[Array]:
    """For each offset within a sliding window, the pixel at that offset in every window."""
    windows = _windows(images, size, stride, padded)
    return (windows[..., *offset, :] for offset in np.ndindex(size))


def _windows(images: Array, size: tuple[int, ...], stride: int, padded: bool) -> Array:
    """A view of every sliding window, as (batch, *space, *size, channels)."""
    if padded and max(size) > 1:
        images = np.pad(images, [(0, 0), *((length // 2, length // 2) for length in size), (0, 0)])
    window = (*size, images.shape[-1])
    windows: Array = sliding_window_view(images, window, axis=tuple(range(1, images.ndim)))
    return windows[:, *[slice(None, None, stride)] * len(size), 0]


def _library(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else import_module("torch")
