"""The smallest ellipsoid and the smallest box around convex hulls, for many hulls at once.

Points are (3, n) arrays, with a group for each hull. Both searches take a fixed number of steps.
"""

import numpy as np

from vst_annotator.features.radiomics.histograms import Groups

_ELLIPSOID_STEPS = 30
_PAIRS = np.triu_indices(3)  # The six distinct entries of a symmetric matrix.
_ENTRY = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])  # Which of them each cell holds.
_TIMES = np.bincount(_ENTRY.ravel())
# The angles by which a box is turned about each of its axes, in ever finer rounds. The first is no turn.
_TURNS = [
    np.radians(step * np.array(multiples))
    for step, multiples in ((15, (0, 1, -1, 2, -2, 3)), (6, (0, 1, -1)), (2, (0, 1, -1)), (0.7, (0, 1, -1)))
]


def enclosing_ellipsoids(points: np.ndarray, hulls: Groups) -> tuple[np.ndarray, np.ndarray]:
    """The semi-axes as (3, hulls), and their directions as the rows of (3, 3, hulls).

    Titterington's algorithm shifts weight to the points that lie furthest out in the weighted covariance.
    """
    weights = np.ones(points.shape[1])
    for _ in range(_ELLIPSOID_STEPS):
        weights /= hulls.repeat(hulls.sum(weights))
        centred = points - hulls.repeat(hulls.sum(weights * points))
        products = centred[_PAIRS[0]] * centred[_PAIRS[1]]
        covariance = hulls.sum(weights * products)[_ENTRY].T
        precision = np.linalg.inv(covariance)[:, *_PAIRS] * _TIMES
        weights *= sum(hulls.repeat(precision.T) * products)
    variances, directions = np.linalg.eigh(covariance)
    return np.sqrt(3 * variances.T), directions.T


def enclosing_boxes(points: np.ndarray, hulls: Groups, directions: np.ndarray) -> np.ndarray:
    """The sides as (3, hulls), of the smallest box found by turning one that starts along `directions`."""
    turned = (hulls.repeat(directions) * points).sum(axis=1)
    for angles in _TURNS:
        cosines, sines = np.cos(angles), np.sin(angles)
        for first, second in ((0, 1), (1, 2), (2, 0)):
            along, across = _rotated(turned[first], turned[second], cosines[:, None], sines[:, None])
            best = (extents(along, hulls) * extents(across, hulls)).argmin(axis=0)
            chosen = hulls.repeat(cosines[best]), hulls.repeat(sines[best])
            turned[first], turned[second] = _rotated(turned[first], turned[second], *chosen)
    return extents(turned, hulls)


def extents(coordinates: np.ndarray, hulls: Groups) -> np.ndarray:
    return hulls.max(coordinates) - hulls.min(coordinates)


def _rotated(
    x: np.ndarray, y: np.ndarray, cosine: np.ndarray, sine: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return cosine * x + sine * y, cosine * y - sine * x
