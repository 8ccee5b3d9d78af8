"""The published search: one threshold, its components, and their distance from the primary lesion.

Banerjee et al. compare each component with the lesion by its mean and deviation against a ring, and by the
ratio of its axes. They give no greatest distance, so we chose one. They search one slice, and we also search
in 3D. Two further repairs are explained where they are made.
"""

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.similar.coarse import CoarseLiver
from vst_annotator.organs.liver.similar.components import Components

RING_MM = 4.0  # Two cells.
GREATEST_DISTANCE = 1.0
_NORMAL_SHARE, _NORMAL_TOLERANCE = 0.68, 0.05
_HOMOGENEOUS_WEIGHT, _HETEROGENEOUS_WEIGHT = 0.75, 0.15


def search(
    image: Image, liver: Region, outlined: Region, primary: Region, only_slice: int | None
) -> list[tuple[Region, float]]:
    """Regions, each with a score that falls from 1 to 0 with the distance."""
    coarse = CoarseLiver.of(image, liver, outlined, liver.start[0] if len(liver.voxels) == 1 else only_slice)
    inside, searched = coarse.cells(primary), coarse.liver & ~coarse.outlined
    if inside.sum() < 2:
        raise NotAssessable("The lesion is too small for the paper's search.")
    if not searched.any():
        raise NotAssessable("There is too little liver to search.")
    lesion, parenchyma = coarse.hu[inside], coarse.hu[searched]
    threshold = best_threshold(lesion, parenchyma)
    beyond = coarse.hu < threshold if lesion.mean() < parenchyma.mean() else coarse.hu > threshold
    components = Components.of(beyond & searched, coarse.spacing_mm)
    own = _properties(coarse, Components.single(inside, coarse.spacing_mm))[:, 0]
    # The paper adds HU to a ratio. Here each difference is a share of the primary lesion's own value.
    units = np.maximum(np.abs(own[[0, 0, 2]]), 1e-6)
    distances = np.linalg.norm((_properties(coarse, components).T - own) / units, axis=1) / GREATEST_DISTANCE
    near = np.flatnonzero(distances <= 1).tolist()
    return [(coarse.voxels(components.region(n)), 1 - float(distances[n])) for n in near]


def best_threshold(lesion: np.ndarray, liver: np.ndarray) -> float:
    """The minimum of the paper's criterion, repaired.

    Over all thresholds, the gap between the class means is widest where one class is a few outliers. So the
    lesion and the liver weigh the same in the histogram, and only thresholds between their means are tried.
    """
    share_within_one_sd = np.mean(np.abs(lesion - lesion.mean()) <= lesion.std())
    normal = abs(share_within_one_sd - _NORMAL_SHARE) <= _NORMAL_TOLERANCE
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
    mean = shares @ levels
    share_below, sum_below = np.cumsum(shares)[:-1], np.cumsum(shares * levels)[:-1]
    mean_below = sum_below / np.maximum(share_below, 1e-12)
    mean_above = (mean - sum_below) / np.maximum(1 - share_below, 1e-12)
    gap = mean_above - mean_below
    # As in Otsu's method, the variance within the classes is the total less that between them.
    between = share_below * (1 - share_below) * gap**2
    within = shares @ (levels - mean) ** 2 - between
    return (1 - weight) * np.sqrt(within.clip(0)) - weight * np.abs(gap)


def _properties(coarse: CoarseLiver, components: Components) -> np.ndarray:
    """The mean and the deviation less those of the ring, and the ratio of the major to the minor axis."""
    ring, outside = components.ring(RING_MM)
    ring_hu, in_liver = coarse.hu.take(ring), outside & coarse.liver.take(ring)
    ring_mean = components.ring_mean(ring_hu, in_liver)
    ring_variance = components.ring_mean(ring_hu**2, in_liver) - ring_mean**2
    own_hu, widths = coarse.hu.take(components.cells), components.widths_mm()
    return np.array(
        [
            components.mean(own_hu) - ring_mean,
            components.deviation(own_hu) - np.sqrt(ring_variance.clip(0)),
            widths[:, -1] / widths[:, 0],
        ]
    )
