"""Gabor filters: a plane wave under a round Gaussian, which is a product of one filter per axis."""

import math
from collections.abc import Sequence

import numpy as np

SIGMA_PER_WAVELENGTH = 0.56  # A bandwidth of one octave.
REACH_IN_SIGMAS = 3
_STRIDE_IN_SIGMAS = 1.25
_LEAST_SAMPLES = 24  # Along an axis, so that a small region is filtered at every voxel.
_BLOCK = 16


def magnitude_statistics(
    signal: np.ndarray,
    mask: np.ndarray,
    spacing: Sequence[float],
    wavelengths: Sequence[float],
    directions: Sequence[Sequence[float]],
) -> np.ndarray:
    """The mean and the standard deviation in `mask` of each response's magnitude.

    They come as (wavelength, direction, 2). The magnitude is as smooth as the Gaussian, so it is worked
    out on a coarser lattice, though from every voxel.
    """
    # The finest axis shrinks most, so it goes first.
    order = np.argsort(spacing, kind="stable")
    signal, mask = (np.ascontiguousarray(array.transpose(order), np.float32) for array in (signal, mask))
    steps = np.take(spacing, order)
    # Opposite directions give one magnitude, and those that begin alike share their first, largest passes.
    waves = [max(tuple(wave), tuple(-wave)) for wave in np.round(directions, 12)[:, order]]
    results = np.empty((len(wavelengths), len(waves), 2))
    for row, wavelength in zip(results, wavelengths, strict=True):
        sigmas = SIGMA_PER_WAVELENGTH * wavelength / steps
        lattice = [_samples(size, sigma) for size, sigma in zip(mask.shape, sigmas, strict=True)]
        weights, passes = _sample_weights(mask, lattice), [(math.nan, signal)]
        for index in sorted(range(len(waves)), key=waves.__getitem__):
            for axis, cosine in enumerate(waves[index]):
                if axis + 1 == len(passes) or passes[axis + 1][0] != cosine:
                    taps = _kernel(wavelength, cosine, steps[axis])
                    passes[axis + 1 :] = [(cosine, _convolve(passes[axis][1], taps, lattice[axis]))]
            magnitudes = abs(passes[-1][1]).ravel().astype(np.float64)
            mean = weights @ magnitudes
            row[index] = mean, math.sqrt(max(weights @ (magnitudes - mean) ** 2, 0))
    return results


def _kernel(wavelength: float, cosine: float, step: float) -> np.ndarray:
    """The taps along an axis whose voxels are `step` apart and whose `cosine` with the wave is given."""
    sigma = SIGMA_PER_WAVELENGTH * wavelength
    reach = math.ceil(REACH_IN_SIGMAS * sigma / step)
    positions = np.arange(-reach, reach + 1) * step
    envelope = np.exp(-0.5 * (positions / sigma) ** 2)
    envelope /= envelope.sum()
    if not cosine:
        return envelope.astype(np.float32)
    return (envelope * np.exp(2j * np.pi * cosine * positions / wavelength)).astype(np.complex64)


def _samples(size: int, sigma: float) -> range:
    """Indices along an axis. A coarse lattice reaches past both ends, as interpolation needs."""
    stride = min(int(sigma * _STRIDE_IN_SIGMAS), size // _LEAST_SAMPLES)
    return range(-stride, size + 2 * stride - 1, stride) if stride > 1 else range(size)


def _sample_weights(mask: np.ndarray, lattice: list[range]) -> np.ndarray:
    """The share of the mask that each sample stands for, if the voxels between samples are interpolated."""
    weights = mask
    for samples in lattice:
        # Catmull-Rom's cubic: linear interpolation would put 1% of the weight outside the mask.
        x = abs(np.arange(1 - 2 * samples.step, 2 * samples.step, dtype=np.float32)) / samples.step
        cubic = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
        weights = _convolve(weights, cubic, samples)
    return weights.ravel() / weights.sum(dtype=np.float64)


def _convolve(array: np.ndarray, taps: np.ndarray, samples: range) -> np.ndarray:
    """Along the first axis, with zeros beyond it, and at the indices `samples` only.

    That axis comes out last, so one call per axis filters a whole array and restores its order.
    """
    size, reach = len(array), len(taps) // 2
    lines = array.reshape(size, -1)
    result = np.empty((lines.shape[1], len(samples)), np.result_type(array, taps))
    taps = np.pad(taps, 2 * size).astype(result.dtype)
    # A matrix product is the fastest convolution, and a block of samples needs only the voxels near it.
    for start in range(0, len(samples), _BLOCK):
        some = samples[start : start + _BLOCK]
        low, high = max(some[0] - reach, 0), min(some[-1] + reach + 1, size)
        matrix = taps[np.array(some) - np.arange(low, high)[:, None] + reach + 2 * size]
        # Seen as pairs of real numbers, complex taps apply to a real array at half the cost.
        np.matmul(
            lines[low:high].T,
            matrix.view(lines.dtype),
            out=result[:, start : start + _BLOCK].view(lines.dtype),
        )
    return result.reshape(*array.shape[1:], len(samples))
