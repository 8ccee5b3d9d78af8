"""A 3D Gabor bank written the plain way: each whole kernel, convolved by FFT, at every voxel."""

import numpy as np
from scipy.signal import fftconvolve


def gabor_by_fft(bank, image, region):
    """Single precision, like the engine, so that a timing compares like with like."""
    voxels = image.voxels[region.box].astype(np.float32)
    signal = np.where(region.voxels, voxels - voxels[region.voxels].mean(), 0)
    values = []
    for wavelength in bank.wavelengths_mm:
        sigma = 0.56 * wavelength
        reaches = [(int(np.ceil(3 * sigma / step)), step) for step in image.grid.spacing_mm]
        points = np.stack(
            np.meshgrid(*(np.arange(-n, n + 1) * step for n, step in reaches), indexing="ij"), -1
        )
        envelope = np.exp(-(points**2).sum(axis=-1) / (2 * sigma**2))
        for direction in bank.directions:
            kernel = envelope / envelope.sum() * np.exp(2j * np.pi * (points @ direction) / wavelength)
            magnitudes = abs(fftconvolve(signal, kernel.astype(np.complex64), "same"))[region.voxels]
            values += [magnitudes.mean(dtype=float), magnitudes.std(dtype=float)]
    return values
