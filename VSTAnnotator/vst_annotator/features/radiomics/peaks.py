"""IBSI's features that weigh voxels by their distance: intensity peaks, and spatial autocorrelation."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vst_annotator.blas import one_blas_thread
from vst_annotator.case.geometry import Vector
from vst_annotator.errors import NotAssessable
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import PEAK_RADIUS_MM, Roi
from vst_annotator.measure.separable import along_axes

_WIDEST_BALL = 500  # Voxels across.
_LARGEST_BOX = 10_000_000  # Voxels. Spatial autocorrelation takes about 300 bytes for each.
_LONGEST_SIDE = 4096  # Voxels, of a lesion's box.
_KEPT_BASIS = 128  # Transforms up to this length are kept for the next lesion.


def require_peaks(roi: Roi) -> None:
    roi.require_values()
    if 2 * PEAK_RADIUS_MM / min(roi.spacing_mm) > _WIDEST_BALL:
        raise NotAssessable(f"The ball of an intensity peak would be over {_WIDEST_BALL} voxels across.")
    if max(roi.mask.shape) > _LONGEST_SIDE:
        raise NotAssessable(f"Intensity peaks need a lesion of at most {_LONGEST_SIDE:,} voxels across.")


@one_blas_thread()
def intensity_peaks(rois: Sequence[Roi]) -> Columns:
    """The mean of a ball of 1 cm³ around the brightest voxel, and the highest such mean around any."""
    peaks = []
    for roi in rois:
        means = _ball_means(roi)
        peaks.append((means[roi.samples == roi.distribution.values[-1]].max(), means.max()))
    return dict(zip(("local_peak", "global_peak"), np.transpose(peaks), strict=True))


def _ball_means(roi: Roi) -> np.ndarray:
    """Around each voxel of the mask. A ball reaches beyond the outline, as far as the image does."""
    ball = _ball(roi.spacing_mm, len(roi.image) - 1)
    reached, inner = [], []
    for axis, size in zip(roi.outline.box, ball.shape, strict=True):
        first = max(axis.start - size // 2, 0)
        reached.append(slice(first, axis.stop + size // 2))
        inner.append(slice(axis.start - first, axis.stop - first))
    values = roi.image[tuple(reached)]
    if values.dtype.kind == "f" and not (known := np.isfinite(values)).all():
        sums, sizes = _convolved(np.array([np.where(known, values, 0), known]), ball, inner)
    else:
        sums = _convolved(values, ball, inner)
        within = [
            _within(part.start, part.stop, *sizes)
            for part, *sizes in zip(inner, ball.shape, values.shape, strict=True)
        ]
        sizes = along_axes(ball, within, float)
    return sums[roi.mask] / sizes[roi.mask]


@lru_cache(maxsize=256)
def _within(start: int, stop: int, size: int, length: int) -> np.ndarray:
    """For a kernel of `size` at each position from `start` to `stop`, which of its taps lie in the array."""
    taps = np.arange(start, stop)[:, None] + np.arange(size) - size // 2
    return ((taps >= 0) & (taps < length)).astype(float)


@lru_cache(maxsize=8)
def _ball(spacing_mm: Vector, most_slices: int) -> np.ndarray:
    radii = [int(PEAK_RADIUS_MM / step) for step in spacing_mm]
    radii[0] = min(radii[0], most_slices)
    return (_distances_mm(radii, spacing_mm) <= PEAK_RADIUS_MM).astype(float)


def _distances_mm(radii: Sequence[int], spacing_mm: Vector) -> np.ndarray:
    """From the centre of an array that reaches so many voxels along each axis."""
    z, y, x = (np.arange(-radius, radius + 1) * step for radius, step in zip(radii, spacing_mm, strict=True))
    return np.sqrt((z * z)[:, None, None] + (y * y)[:, None] + x * x)


def _convolved(values: np.ndarray, kernel: np.ndarray, box: Sequence[slice]) -> np.ndarray:
    """Over a box of the last three axes, with zeros beyond them. The kernel must be even along each axis.

    Hartley's transform turns such a convolution into a product, as Fourier's does, but in real numbers.
    As three matrix products it needs no padded copy, and at a lesion's size it is quicker than an FFT.
    """
    forward, of_kernel, back = [], [], []
    for part, length, size in zip(box, values.shape[-3:], kernel.shape, strict=True):
        radius = size // 2
        period = max(part.stop, length - part.start) + radius  # Any shorter, and the ends would meet.
        basis = (_kept_basis if period <= _KEPT_BASIS else _basis)(period)
        forward.append(basis[:, :length])
        of_kernel.append(basis.take(range(-radius, radius + 1), axis=1))
        back.append(basis[part] / period)
    spectrum = along_axes(values, forward, float) * along_axes(kernel, of_kernel, float)
    return along_axes(spectrum, back, float)


def _basis(period: int) -> np.ndarray:
    steps = np.arange(period)
    angles = 2 * np.pi * steps / period
    return (np.cos(angles) + np.sin(angles))[np.outer(steps, steps) % period]


_kept_basis = lru_cache(maxsize=_KEPT_BASIS)(_basis)


def require_autocorrelation(roi: Roi) -> None:
    roi.require_values()
    if roi.mask.size > _LARGEST_BOX or max(roi.mask.shape) > _LONGEST_SIDE // 2:
        raise NotAssessable("The lesion is too large for Moran's and Geary's measures. Resample it.")


@one_blas_thread()
def spatial_autocorrelation(rois: Sequence[Roi]) -> Columns:
    """Moran's I and Geary's C, which weigh each pair of voxels by the inverse of its distance."""
    measures = np.transpose([_moran_and_geary(roi) for roi in rois])
    return dict(zip(("moran_i", "geary_c"), measures, strict=True))


def _moran_and_geary(roi: Roi) -> tuple[float, float]:
    mean, variance = roi.distribution.moments[:2]
    if not variance:
        return np.nan, np.nan
    distances = _distances_mm([size - 1 for size in roi.mask.shape], roi.spacing_mm)
    weights, whole = (
        1 / np.where(distances > 0, distances, np.inf),
        [slice(0, size) for size in roi.mask.shape],
    )
    deviations, field = np.subtract(roi.samples, mean, dtype=float), np.zeros(roi.mask.shape)
    field[roi.mask] = deviations
    weighted, own_weights = (_convolved(each, weights, whole)[roi.mask] for each in (field, roi.mask))
    products, count = deviations @ weighted, deviations.size
    half_squared_differences = (deviations * deviations) @ own_weights - products
    scale = own_weights.sum() * variance
    return products / scale, half_squared_differences / scale * (count - 1) / count
