"""IBSI's features that weigh voxels by their distance: intensity peaks, and spatial autocorrelation."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vst_annotator.case.geometry import Vector, box_between
from vst_annotator.errors import NotAssessable
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import PEAK_RADIUS_MM, Roi

_WIDEST_BALL = 500  # Voxels across.
_LARGEST_BOX = 4_000_000  # Voxels. Spatial autocorrelation takes about 500 bytes for each.
_LOOKUPS_PER_VOXEL = 12  # Of the window. With more, Fourier transforms are quicker.


def require_peaks(roi: Roi) -> None:
    roi.require_values()
    if 2 * PEAK_RADIUS_MM / min(roi.spacing_mm) > _WIDEST_BALL:
        raise NotAssessable(f"The ball of an intensity peak would be over {_WIDEST_BALL} voxels across.")


def intensity_peaks(rois: Sequence[Roi]) -> Columns:
    """The mean of a ball of 1 cm³ around the brightest voxel, and the highest such mean around any."""
    peaks = []
    for roi in rois:
        means = _ball_means(roi)
        peaks.append((means[roi.samples == roi.distribution.values[-1]].max(), means.max()))
    return dict(zip(("local_peak", "global_peak"), np.transpose(peaks), strict=True))


def _ball_means(roi: Roi) -> np.ndarray:
    """Around each voxel of the mask. A ball reaches beyond the outline, as far as the image does."""
    ball = _ball(roi.spacing_mm, roi.is_picture)
    wanted = [
        (axis.start - size // 2, axis.stop + size // 2)
        for axis, size in zip(roi.outline.box, ball.shape, strict=True)
    ]
    held = tuple(slice(max(low, 0), high) for low, high in wanted)
    values = roi.image[held]
    place = tuple(
        slice(max(-low, 0), max(-low, 0) + size) for (low, _), size in zip(wanted, values.shape, strict=True)
    )
    # The imaginary parts count the voxels that exist, so one pass gives a ball's sum and its divisor.
    window = np.zeros([high - low for low, high in wanted], complex)
    window[place] = values + 1j
    if values.dtype.kind == "f":
        window[~np.isfinite(window)] = 0
    sums = _ball_sums(window, ball, roi.mask)
    return sums.real / sums.imag.round()


def _ball_sums(window: np.ndarray, ball: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The window reaches half a ball beyond the mask on each side."""
    lengths = ball.sum(axis=2)
    slices, rows = lengths.nonzero()
    if np.count_nonzero(mask) * rows.size > _LOOKUPS_PER_VOXEL * window.size:
        return _convolved(window, ball)[mask]
    # A ball is a bundle of rows, and a row's sum is the difference of two running sums.
    running = np.zeros(window.size + 1, complex)
    window.cumsum(out=running[1:])
    lengths = lengths[slices, rows]
    starts = np.ravel_multi_index((slices, rows, (ball.shape[2] - lengths) // 2), window.shape)
    corners = np.ravel_multi_index(mask.nonzero(), window.shape)
    before = starts[:, None] + corners
    return running.take(before + lengths[:, None]).sum(axis=0) - running.take(before).sum(axis=0)


@lru_cache(maxsize=256)
def _ball(spacing_mm: Vector, is_picture: bool) -> np.ndarray:
    radii = [int(PEAK_RADIUS_MM / step) for step in spacing_mm]
    return _distances_mm([0, *radii[1:]] if is_picture else radii, spacing_mm) <= PEAK_RADIUS_MM


def _distances_mm(radii: Sequence[int], spacing_mm: Vector) -> np.ndarray:
    """From the centre of an array that reaches so many voxels along each axis."""
    z, y, x = (
        np.square(np.arange(-radius, radius + 1) * step)
        for radius, step in zip(radii, spacing_mm, strict=True)
    )
    return np.sqrt(z[:, None, None] + y[:, None] + x)


def _convolved(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Wherever the kernel lies wholly inside the values."""
    from scipy import fft

    shape = [fft.next_fast_len(size) for size in values.shape]
    whole = fft.ifftn(fft.fftn(values, shape) * fft.fftn(kernel, shape))
    return whole[box_between(np.subtract(kernel.shape, 1), values.shape)]


def require_autocorrelation(roi: Roi) -> None:
    roi.require_values()
    if roi.mask.size > _LARGEST_BOX:
        raise NotAssessable(f"Moran's and Geary's measures need a box of at most {_LARGEST_BOX:,} voxels.")


def spatial_autocorrelation(rois: Sequence[Roi]) -> Columns:
    """Moran's I and Geary's C, which weigh each pair of voxels by the inverse of its distance."""
    return dict(
        zip(("moran_i", "geary_c"), np.transpose([_moran_and_geary(roi) for roi in rois]), strict=True)
    )


def _moran_and_geary(roi: Roi) -> tuple[float, float]:
    mean, variance = roi.distribution.moments[:2]
    if not variance:
        return np.nan, np.nan
    distances = _distances_mm([size - 1 for size in roi.mask.shape], roi.spacing_mm)
    weights = 1 / np.where(distances > 0, distances, np.inf)
    deviations = np.subtract(roi.samples, mean, dtype=float)
    field = np.zeros(roi.mask.shape, complex)
    field[roi.mask] = deviations + 1j
    sums = _convolved(weights, field)[roi.mask]
    weighted, own_weights, count = sums.real, sums.imag, deviations.size
    moran = deviations @ weighted / (own_weights.sum() * variance)
    squared_differences = 2 * (deviations * deviations @ own_weights - deviations @ weighted)
    return moran, (count - 1) * squared_differences / (2 * own_weights.sum() * count * variance)
