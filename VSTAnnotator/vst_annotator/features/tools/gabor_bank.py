"""Gabor filters: a plane wave under a round Gaussian, which is a product of one filter per axis."""

import math
from collections.abc import Sequence

import numpy as np

SIGMA_PER_WAVELENGTH = 0.56  # A bandwidth of one octave.
REACH_IN_SIGMAS = 3


def kernel(wavelength: float, cosine: float, step: float) -> np.ndarray:
    """The taps along an axis whose voxels are `step` apart and whose `cosine` with the wave is given."""
    sigma = SIGMA_PER_WAVELENGTH * wavelength
    reach = math.ceil(REACH_IN_SIGMAS * sigma / step)
    positions = np.arange(-reach, reach + 1) * step
    envelope = np.exp(-0.5 * (positions / sigma) ** 2)
    return envelope / envelope.sum() * np.exp(2j * np.pi * cosine * positions / wavelength)


def filter_axis(array: np.ndarray, taps: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Convolve along the first axis, with zeros beyond it, at the indices `outputs` only.

    That axis comes out last, so one call per axis filters a whole array and restores its order.
    """
    size, reach = len(array), len(taps) // 2
    lines = array.reshape(size, -1)
    result = np.empty((lines.shape[1], len(outputs)), np.complex64)
    # A matrix product is the fastest convolution, and a block of outputs needs only the inputs near it.
    for start in range(0, len(outputs), 64):
        some = outputs[start : start + 64]
        low, high = max(some[0] - reach, 0), min(some[-1] + reach + 1, size)
        lags = some - np.arange(low, high)[:, None] + reach
        weights = np.append(taps, 0).astype(np.complex64)[np.where((lags < 0) | (lags > 2 * reach), -1, lags)]
        block = result[:, start : start + 64]
        if np.isrealobj(lines):
            np.matmul(lines[low:high].T, weights.view(np.float32), out=block.view(np.float32))
        else:
            np.matmul(lines[low:high].T, weights, out=block)
    return result.reshape(*array.shape[1:], len(outputs))


def magnitude_statistics(
    signal: np.ndarray,
    mask: np.ndarray,
    spacing: Sequence[float],
    wavelength: float,
    directions: Sequence[Sequence[float]],
    strides: Sequence[int],
) -> list[float]:
    """For each direction, the mean and the standard deviation in `mask` of the response's magnitude.

    The response is exact, but is worked out only at every few voxels, as its magnitude is smooth.
    """
    outputs = [np.arange((size - 1) % n // 2, size, n) for size, n in zip(mask.shape, strides, strict=True)]
    sampled = mask[np.ix_(*outputs)]
    results, previous, partial = [], None, signal
    for direction in directions:
        taps = [kernel(wavelength, cosine, step) for cosine, step in zip(direction, spacing, strict=True)]
        if direction[0] != previous:  # The first pass is the largest, and directions of one tilt share it.
            previous, partial = direction[0], filter_axis(signal, taps[0], outputs[0])
        response = partial
        for axis in range(1, signal.ndim):
            response = filter_axis(response, taps[axis], outputs[axis])
        magnitudes = abs(response)[sampled].astype(np.float64)
        results += [magnitudes.mean(), magnitudes.std()]
    return results
