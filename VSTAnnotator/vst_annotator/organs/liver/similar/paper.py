"""The published search: one threshold, its components, and their distance from the primary lesion."""

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.similar.blobs import Blobs
from vst_annotator.organs.liver.similar.field import Field

LEAST_DIAMETER_MM = 5.0
RING_MM = 4.0  # Two cells.
GREATEST_DISTANCE = 1.0
_NORMAL_SHARE, _NORMAL_TOLERANCE = 0.68, 0.05
_HOMOGENEOUS_WEIGHT, _HETEROGENEOUS_WEIGHT = 0.75, 0.15


def search(field: Field, primary: Region) -> list[tuple[Region, float]]:
    """Cells of the field, each with a score that falls from 1 to 0 with the distance."""
    inside, searched = field.cells(primary), field.liver & ~field.known
    if inside.sum() < 2:
        raise NotAssessable("The lesion is too small for the paper's search.")
    lesion, liver = field.hu[inside], field.hu[searched]
    threshold = best_threshold(lesion, liver)
    beyond = field.hu < threshold if lesion.mean() < liver.mean() else field.hu > threshold
    blobs = Blobs.of(beyond & searched, field.spacing_mm, LEAST_DIAMETER_MM)
    cells = np.flatnonzero(inside)
    own = _properties(field, Blobs(inside, cells, np.array([cells.size]), field.spacing_mm))[:, 0]
    # The paper adds HU to a ratio. Here each difference is a share of the primary lesion's own value.
    units = np.maximum(np.abs(own[[0, 0, 2]]), 1e-6)
    distances = np.linalg.norm((_properties(field, blobs).T - own) / units, axis=1) / GREATEST_DISTANCE
    return [(blobs.region(n), 1 - float(distances[n])) for n in np.flatnonzero(distances <= 1).tolist()]


def best_threshold(lesion: np.ndarray, liver: np.ndarray) -> float:
    """The minimum of the paper's criterion, repaired.

    Over all thresholds, the gap between the class means is widest where one class is a few outliers. So the
    lesion and the liver weigh the same in the histogram, and only thresholds between their means are tried.
    """
    normal = abs(np.mean(np.abs(lesion - lesion.mean()) <= lesion.std()) - _NORMAL_SHARE) <= _NORMAL_TOLERANCE
    weight = _HOMOGENEOUS_WEIGHT if normal else _HETEROGENEOUS_WEIGHT
    edges = np.histogram_bin_edges(np.concatenate([lesion, liver]), 512)
    shares = np.mean([np.histogram(values, edges)[0] / values.size for values in (lesion, liver)], axis=0)
    low, high = sorted((lesion.mean(), liver.mean()))
    tried = (edges[1:-1] >= low) & (edges[1:-1] <= high)
    if not tried.any():
        raise NotAssessable("The lesion does not stand out from the liver.")
    costs = criterion((edges[1:] + edges[:-1]) / 2, shares, weight)[tried]
    return float(np.median(edges[1:-1][tried][costs <= costs.min() + 1e-9]))


def criterion(levels: np.ndarray, shares: np.ndarray, weight: float) -> np.ndarray:
    """(1 − weight) × within-class deviation − weight × gap of the means, after each level but the last."""
    below, sums = np.cumsum(shares)[:-1], np.cumsum(shares * levels)[:-1]
    mean = shares @ levels
    gap = (mean - sums) / np.maximum(1 - below, 1e-12) - sums / np.maximum(below, 1e-12)
    within = shares @ (levels - mean) ** 2 - below * (1 - below) * gap**2
    return (1 - weight) * np.sqrt(np.maximum(within, 0)) - weight * np.abs(gap)


def _properties(field: Field, blobs: Blobs) -> np.ndarray:
    """The mean and the deviation less those of the ring, and the ratio of the major to the minor axis."""
    around, outside = blobs.ring(RING_MM)
    ring = np.where(outside & field.liver.take(around), field.hu.take(around), np.nan)
    counted, values = np.isfinite(ring).sum(axis=0), field.hu.take(blobs.cells)
    mean, square = (
        blobs.mean(np.nansum(ring**power, axis=0)) / np.maximum(blobs.mean(counted), 1e-9) for power in (1, 2)
    )
    deviation, widths = np.sqrt(np.maximum(square - mean**2, 0)), blobs.widths_mm()
    return np.array(
        [blobs.mean(values) - mean, blobs.spread(values) - deviation, widths[:, -1] / widths[:, 0]]
    )
