"""Force fields for the snake. A field is any function from a View to an energy that is low on borders."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.outlines.view import View

EDGE_BLUR = 2.0
EDGE_DEPTH = 4.0  # The strongest edges lower the energy by as much as this many pixels of distance.


@dataclass(frozen=True)
class Force:
    field: Callable[[View], np.ndarray]
    weight: float = 1.0


def edges(view: View) -> np.ndarray:
    """The classic field: the gradient of the blurred image."""
    strength = ndimage.gaussian_gradient_magnitude(view.grey, EDGE_BLUR)
    return -EDGE_DEPTH * np.minimum(strength / (np.percentile(strength, 98) + 1e-12), 1)


def towards(level: np.ndarray, weight: float = 1.0) -> Force:
    """The force that draws the snake to where `level` crosses 0."""
    return Force(lambda _: distance_to_border(level), weight)


def distance_to_border(level: np.ndarray) -> np.ndarray:
    # Rounded at the bottom, so that tension and rigidity can smooth a border without leaving it.
    return np.hypot(signed_distance(level), 0.5)


def signed_distance(level: np.ndarray) -> np.ndarray:
    """From where `level` crosses 0, positive inside; next to the crossing, to a fraction of a pixel."""
    inside = level > 0
    border = inside & ~ndimage.binary_erosion(inside)
    if not border.any():
        return np.full(level.shape, -float(max(level.shape)))
    distances = ndimage.distance_transform_edt(~border)
    whole = np.where(inside, distances + 0.5, 0.5 - distances)
    slope = np.hypot(*np.gradient(level)) + 1e-9
    return np.where(np.abs(whole) < 1, (level / slope).clip(-1, 1), whole)
