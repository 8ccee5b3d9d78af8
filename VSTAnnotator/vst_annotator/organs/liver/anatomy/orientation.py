"""Whether a liver lies as its header says. Its shape tells: a dome on top, thick at the right and the back.

The shape is summed up by its second and third moments, and compared with a Gaussian model of those of
upright livers: as it is stored, and in each other order and direction of the axes.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.learning.arrays import read_npz
from vst_annotator.measure.filters import every, strides
from vst_annotator.words import listed

MODEL_PATH = Path(__file__).parents[1] / "couinaud" / "orientation.npz"
SAMPLE_STEP_MM = 6.0
# Squared Mahalanobis distances. That of a typical upright liver is 9.
LIKE_A_LIVER = 60.0
LEAST_GAIN = 12.0
_POWERS = np.array([powers for powers in product(range(4), repeat=3) if sum(powers) in (2, 3)])
_REVERSED = ("mirrored", "back to front", "upside down")  # Along L, P and S.


@dataclass(frozen=True, eq=False)
class UprightLivers:
    """The mean and the inverse covariance of their moments."""

    mean: np.ndarray
    precision: np.ndarray

    def distance(self, values: np.ndarray) -> float:
        return float((values - self.mean) @ self.precision @ (values - self.mean))


@cache
def shipped_model() -> UprightLivers:
    return read_npz(MODEL_PATH, UprightLivers)


def shape_points(liver: Region, grid: Grid) -> np.ndarray:
    """(point, L P S): an even sample of the liver, about its centre in units of its radius of gyration."""
    steps = strides(grid, SAMPLE_STEP_MM)
    points = grid.to_world(np.argwhere(liver.voxels[every(steps)]) * steps)
    points -= points.mean(axis=0)
    return points / np.sqrt(np.square(points).sum(axis=1).mean())


def moments(points: np.ndarray) -> np.ndarray:
    """mean(lᵃ pᵇ sᶜ) for each a + b + c of 2 or 3."""
    raised = np.stack([np.ones_like(points), points, points * points, points * points * points])
    return np.array([np.mean(raised[a, :, 0] * raised[b, :, 1] * raised[c, :, 2]) for a, b, c in _POWERS])


def require_upright(liver: Region, grid: Grid, model: UprightLivers | None = None) -> None:
    """Raise NotAssessable if the liver looks far more like one once its axes are reversed or swapped."""
    model, points = model or shipped_model(), shape_points(liver, grid)
    as_stored = model.distance(moments(points))
    if as_stored < LEAST_GAIN:
        return
    distances = {}
    for order in permutations(range(3)):
        values = moments(points[:, order])
        for signs in product((1, -1), repeat=3):
            distances[order, signs] = model.distance(values * np.prod(np.power(signs, _POWERS), axis=1))
    order, signs = min(distances, key=distances.__getitem__)
    if distances[order, signs] < min(LIKE_A_LIVER, as_stored - LEAST_GAIN):
        reversals = [words for words, sign in zip(_REVERSED, signs, strict=True) if sign < 0]
        fault = listed(reversals) if order == (0, 1, 2) else "with its axes swapped"
        raise NotAssessable(
            f"The liver looks stored {fault}, by a wrong orientation in its header. "
            "Correct the header, or give masks of the Couinaud segments."
        )
