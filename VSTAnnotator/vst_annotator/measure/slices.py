"""Which of a lesion's slices are read. Indices are those of the image."""

import numpy as np

from vst_annotator.case.geometry import Grid, Region

SPREAD_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
WIDE_SHARE, WIDEST_SHARE = 0.6, 0.8  # Of the largest area.
# The standard deviation of the averaging around the middle: a share of the radius, up to a limit.
AVERAGING_PER_RADIUS = 0.22
MOST_AVERAGING_MM = 1.6
LEAST_AVERAGING_SLICES = 0.3
LEAST_WEIGHT_SHARE = 0.05


def largest_slice(region: Region) -> int:
    """The slice on which the region has its largest area."""
    return region.start[0] + int(region.profiles[0].argmax())


def largest_radius_mm(region: Region, spacing_mm: tuple[float, ...]) -> float:
    """The radius of a disc with the area of the largest slice."""
    area_mm2 = region.profiles[0].max() * spacing_mm[1] * spacing_mm[2]
    return float(np.sqrt(area_mm2 / np.pi))


def middle_position(region: Region) -> float:
    """The centroid of the run of wide slices around the largest, as a fractional index.

    The largest slice can jump when the outline changes by a pixel. This moves smoothly.
    """
    excess = _excess_areas(region, WIDE_SHARE)
    return region.start[0] + float(np.average(np.arange(excess.size), weights=excess))


def middle_weights(region: Region, grid: Grid) -> np.ndarray:
    """For each slice of the image, its weight in an average around the middle. They sum to 1."""
    sigma_mm = min(AVERAGING_PER_RADIUS * largest_radius_mm(region, grid.spacing_mm), MOST_AVERAGING_MM)
    sigma = max(sigma_mm / grid.spacing_mm[0], LEAST_AVERAGING_SLICES)
    offsets = np.arange(grid.shape[0]) - middle_position(region)
    gaussian = np.exp(-0.5 * (offsets / sigma) ** 2)
    weights = (gaussian - LEAST_WEIGHT_SHARE * gaussian.max()).clip(0)
    return (weights / weights.sum()).astype(np.float32)


def spread_slices(region: Region) -> tuple[np.ndarray, np.ndarray]:
    """Up to five slices at quantiles of the squared area, which favours wide ones, and their weights."""
    return _at_quantiles(region, region.profiles[0].astype(float) ** 2, SPREAD_QUANTILES)


def widest_slices(region: Region) -> tuple[np.ndarray, np.ndarray]:
    """Up to three slices of nearly the largest area, and their weights. A mean over them is steadier."""
    return _at_quantiles(region, _excess_areas(region, WIDEST_SHARE), (1 / 6, 1 / 2, 5 / 6))


def _excess_areas(region: Region, share: float) -> np.ndarray:
    """By how much each slice exceeds a share of the largest area; 0 outside the run around the largest."""
    areas = region.profiles[0]
    excess = areas - share * areas.max()
    narrow_before = np.cumsum(excess <= 0)
    return excess.clip(0) * (narrow_before == narrow_before[areas.argmax()])


def _at_quantiles(
    region: Region, weights: np.ndarray, quantiles: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    picks = np.searchsorted(np.cumsum(weights) / weights.sum(), quantiles)
    slices, counts = np.unique(picks, return_counts=True)
    return region.start[0] + slices, counts / counts.sum()
