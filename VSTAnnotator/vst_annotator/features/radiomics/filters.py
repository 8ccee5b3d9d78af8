"""Filtered images to take features from: the Laplacian of a Gaussian, and a level of wavelet bands."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.settings import FeatureSettings

_SIGMAS = 4  # Where a Gaussian is cut off.
_WIDEST_SIGMA = 50  # Voxels.
_ROOT_2, _ROOT_3, _ROOT_7 = math.sqrt(2), math.sqrt(3), math.sqrt(7)
# The low-pass taps, in the order of PyWavelets' decomposition filters.
_LOW_PASS = {
    "haar": np.array([1, 1]) / _ROOT_2,
    "db2": (np.array([1, 3, 3, 1]) + _ROOT_3 * np.array([-1, -1, 1, 1])) / (4 * _ROOT_2),
    "coif1": (np.array([-3, 1, 14, 14, 5, 1]) + _ROOT_7 * np.array([1, -1, -2, 2, 1, -1])) / (16 * _ROOT_2),
}


@dataclass(frozen=True)
class Filter:
    name: str  # In the names of its features.
    words: str  # In their meanings.
    response: Callable[[np.ndarray, Roi], np.ndarray]

    def apply(self, roi: Roi) -> Roi:
        """The region keeps its masks. A range in the image's units says nothing of the filtered values."""
        unknown = ~np.isfinite(roi.image)
        image = np.where(unknown, roi.distribution.moments[0], roi.image.astype(float))
        # Rounding errors would be binned as the texture of a uniform lesion.
        decimals = 9 - math.floor(math.log10(abs(image).max() or 1))
        response = self.response(image, roi).round(decimals)
        return replace(roi, image=response, settings=replace(roi.settings, range=None))


def filters_of(settings: FeatureSettings) -> list[Filter]:
    filters = [
        Filter(f"log{sigma:g}mm", f"a LoG filter of {sigma:g} mm", partial(_laplacian_of_gaussian, sigma))
        for sigma in settings.log_sigma
    ]
    if wavelet := settings.wavelet:
        bands = ["".join(band) for band in product("LH", repeat=3 if settings.is_3d else 2)]
        filters += [
            Filter(f"wavelet{band}", f"the {band} band of {wavelet}", partial(_band, wavelet, band))
            for band in bands
        ]
    return filters


def reach_mm(settings: FeatureSettings, spacing_mm: np.ndarray) -> np.ndarray:
    """How far the filters read, along each axis."""
    taps = len(_LOW_PASS[settings.wavelet]) if settings.wavelet else 0
    return np.maximum(_SIGMAS * max(settings.log_sigma, default=0) + spacing_mm, taps * spacing_mm / 2)


def _laplacian_of_gaussian(sigma_mm: float, image: np.ndarray, roi: Roi) -> np.ndarray:
    """Scaled by σ², as ITK's is, so that it keeps the image's unit and one bin width suits every σ."""
    axes = (0, 1, 2) if roi.settings.is_3d and not roi.is_one_slice else (1, 2)
    sigmas = {axis: sigma_mm / roi.spacing_mm[axis] for axis in axes}
    if max(sigmas.values()) > _WIDEST_SIGMA:
        raise NotAssessable(f"A LoG filter of {sigma_mm:g} mm is over {_WIDEST_SIGMA} voxels wide.")
    kernels = {axis: _gaussian_kernels(sigma) for axis, sigma in sigmas.items()}
    laplacian = np.zeros(image.shape)
    for derived in axes:
        term = image
        for axis, (smoothing, curvature) in kernels.items():
            term = ndimage.correlate1d(term, curvature if axis == derived else smoothing, axis)
        laplacian += term
    return laplacian


def _gaussian_kernels(sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian of `sigma` voxels, and σ² times its second derivative.

    The second is exact on a parabola. SciPy's responds even to a uniform image, where slices are thick.
    """
    radius = math.ceil(_SIGMAS * sigma)
    squares = np.arange(-radius, radius + 1) ** 2
    # Under a quarter of a voxel, the kernels are those of no smoothing at all, but would underflow.
    smoothing = np.exp(-squares / (2 * max(sigma, 0.25) ** 2))
    smoothing /= smoothing.sum()
    curvature = smoothing * (squares - smoothing @ squares)
    return smoothing, curvature * 2 * sigma**2 / (curvature @ squares)


def _band(wavelet: str, letters: str, image: np.ndarray, roi: Roi) -> np.ndarray:
    """Undecimated. The letters say which filter runs along x, y and z."""
    if roi.is_one_slice and letters[2:] == "H":
        raise NotAssessable("An image of one slice has no wavelet band across slices.")
    low = _LOW_PASS[wavelet]
    high = low[::-1] * np.resize([-1, 1], low.size)
    for axis, letter in zip((2, 1) if roi.is_one_slice else (2, 1, 0), letters, strict=False):
        image = ndimage.convolve1d(image, low if letter == "L" else high, axis)
    return image
