"""A greedy active contour: each point in turn steps to its cheapest neighbour, until none moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from vst_annotator.outlines.forces import Force, signed_distance, towards
from vst_annotator.outlines.view import View, resized

SPACING = 3.0  # Between points.
PASSES = 4  # At most, with each length of step.
_MOVES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_SUBPIXELS = 3


@dataclass(frozen=True)
class Snake:
    """The weights of a point's energy. A force's weight of 1 is that of a pull of 1."""

    tension: float = 0.05  # Against the square of the distance between neighbours.
    rigidity: float = 0.15  # Against the square of the bend.
    pull: float = 0.1  # Towards the user's own outline, for each pixel of distance.
    steps: tuple[float, ...] = (2.0,) * 4 + (1.0,) * 4 + (0.4,) * 4  # Points are spaced evenly before each.

    def level(self, view: View, forces: Sequence[Force], start: np.ndarray | None = None) -> np.ndarray:
        """Above 0 inside the settled contour. It sets out from the user's outline, or from `start`."""
        pulls = [towards(view.rough - 0.5, self.pull)] if self.pull else []
        energy = np.sum([force.weight * force.field(view) for force in (*pulls, *forces)], axis=0)
        padded = np.pad(view.rough - 0.5 if start is None else start, 1, constant_values=-1e3)
        points = max(find_contours(padded, 0), key=len)[:-1] - 1
        for step in self.steps:
            points = _evenly_spaced(points)
            for _ in range(PASSES):
                if not self._move_points(points, energy, step):
                    break
        return _filled(points, view.shape)

    def _move_points(self, points: np.ndarray, energy: np.ndarray, step: float) -> bool:
        """Move each point in place, and say whether any moved.

        Points that are three apart share no term of the energy, so a third of them moves at once.
        """
        count, moved = len(points), False
        for first in range(3):
            moving = np.arange(first, count, 3)
            far_back, back, ahead, far_ahead = (points[(moving + by) % count, None] for by in (-2, -1, 1, 2))
            tried = (points[moving, None] + step * _MOVES).clip(-0.5, np.subtract(energy.shape, 0.5))
            stretch = (tried - back) ** 2 + (tried - ahead) ** 2
            # Moving a point changes three second differences: its own and its neighbours'.
            bend = (far_back - 2 * back + tried) ** 2 + (back - 2 * tried + ahead) ** 2
            bend += (tried - 2 * ahead + far_ahead) ** 2
            costs = (self.tension * stretch + self.rigidity * bend).sum(axis=2)
            costs += ndimage.map_coordinates(energy, tried.transpose(2, 0, 1), order=1, mode="nearest")
            best = costs.argmin(axis=1)
            points[moving] = tried[np.arange(moving.size), best]
            moved |= bool(best.any())
        return moved


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    closed = np.vstack([points, points[:1]])
    side_lengths = np.linalg.norm(np.diff(closed, axis=0), axis=1)
    arc_lengths = np.concatenate([[0], np.cumsum(side_lengths)])
    perimeter = arc_lengths[-1]
    count = 3 * max(3, round(perimeter / SPACING / 3))  # A multiple of 3, as a third of them moves at once.
    places = np.linspace(0, perimeter, count, endpoint=False)
    return np.column_stack([np.interp(places, arc_lengths, values) for values in closed.T])


def _filled(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    from PIL import Image, ImageDraw

    canvas = Image.new("F", (shape[1] * _SUBPIXELS, shape[0] * _SUBPIXELS))
    ImageDraw.Draw(canvas).polygon(((points[:, ::-1] + 0.5) * _SUBPIXELS).ravel().tolist(), fill=1)
    return signed_distance(resized(np.asarray(canvas), shape) - 0.6)
