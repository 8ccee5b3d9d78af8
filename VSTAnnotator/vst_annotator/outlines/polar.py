"""The learned outliner's polar grid: rays from an object's middle, and rings in units of its own ellipse."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vst_annotator.measure.rays import ray_angles, ray_directions, ray_points, sample_mask

RAYS, RINGS = 32, 24  # Where the network answers; the image is sampled at twice as many of each.
# Rings are evenly spaced in the logarithm of the radius.
_LOG_INNERMOST, _LOG_OUTERMOST = np.log(0.33), np.log(2.1)
RING_STEP = (_LOG_OUTERMOST - _LOG_INNERMOST) / RINGS
_PATCH, _COLOURS = 4, 3
PATCH_INPUTS = _PATCH * _PATCH * _COLOURS
INPUTS = PATCH_INPUTS + 3


@dataclass(frozen=True, eq=False)
class Ellipse:
    """The unit circle, mapped to `centre + point @ axes`."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Ellipse":
        """With the mask's area and tilt, and a little less than its elongation."""
        points = np.argwhere(mask)
        centre = points.mean(axis=0)
        covariance = (points - centre).T @ (points - centre) / len(points) + np.eye(2)
        variances, directions = np.linalg.eigh(covariance)
        stretch = (variances / np.sqrt(variances.prod())) ** 0.35  # 0.5 would give the full elongation.
        radius = np.sqrt(len(points) / np.pi)
        return cls(centre, directions * stretch @ directions.T * radius)

    def points(self, angles: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """(2, angles, radii)"""
        return ray_points(self.centre, ray_directions(angles) @ self.axes, radii)

    def level(self, rings: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Above 0 inside the border that crosses each ray at a fractional ring."""
        centre = self.centre.astype(np.float32)
        rows = np.arange(shape[0], dtype=np.float32)[:, None] - centre[0]
        columns = np.arange(shape[1], dtype=np.float32) - centre[1]
        to_circle = np.linalg.inv(self.axes).astype(np.float32)
        y = rows * to_circle[0, 0] + columns * to_circle[1, 0]
        x = rows * to_circle[0, 1] + columns * to_circle[1, 1]

        log_radius = np.log(y * y + x * x + 1e-6) / 2
        log_border_by_ray = _LOG_INNERMOST + rings * RING_STEP
        log_border = np.interp(np.arctan2(y, x), ray_angles(RAYS), log_border_by_ray, period=2 * np.pi)
        return (log_border - log_radius).clip(-0.5, 0.5)


def network_inputs(channels: np.ndarray, ellipse: Ellipse) -> np.ndarray:
    """(rays, rings, INPUTS): each place's standardised patch, whether it lies off the image, and its ring."""
    # Twice as fine as the rays and rings, with one more on each side for the outermost patches.
    fine_angles = (np.arange(-1, 2 * RAYS + 1) - 0.5) * np.pi / RAYS
    fine_rings = (np.arange(-1, 2 * RINGS + 1) + 0.5) / 2
    points = ellipse.points(fine_angles, np.exp(_LOG_INNERMOST + fine_rings * RING_STEP))
    colours, on_image = _colours_at(channels, points)

    # Each colour gets a mean of 0, and all together a variance of 1. What lies off the image is 0.
    weights = on_image.astype(np.float32)[..., None]
    count = max(weights.sum(), 1)
    mean = weights.ravel() @ colours.reshape(-1, _COLOURS) / count
    colours = (colours - mean) * weights
    colours /= np.sqrt(np.vdot(colours, colours) / (_COLOURS * count)) + np.float32(1e-12)

    by_ray = colours.reshape(len(colours), -1)
    patches = sliding_window_view(by_ray, (_PATCH, _PATCH * _COLOURS))[::2, :: 2 * _COLOURS]
    ring = np.linspace(-2, 2, RINGS)
    inputs = np.empty((RAYS, RINGS, INPUTS), np.float32)
    inputs[..., :PATCH_INPUTS] = patches.reshape(RAYS, RINGS, -1)
    inputs[..., -3] = 2.0 * ~on_image[1:-1:2, 1:-1:2]
    inputs[..., -2] = ring
    inputs[..., -1] = ring**2 - 1
    return inputs


def border_rings(mask: np.ndarray, ellipse: Ellipse) -> np.ndarray:
    """The fractional ring at which each ray leaves the mask; by equal area, if it leaves more than once."""
    step = 0.03
    radii = np.arange(step / 2, np.exp(_LOG_OUTERMOST), step)
    inside = sample_mask(mask, ellipse.points(ray_angles(RAYS), radii))
    squared_radius = 2 * step * (inside @ radii)  # R² = 2 ∫ r dr, over the part of the ray that is inside.
    log_radius = np.log(squared_radius + 1e-6) / 2
    return ((log_radius - _LOG_INNERMOST) / RING_STEP).clip(0, RINGS)


def _colours_at(channels: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest pixel's colours, and whether there is one."""
    rows, columns = np.rint(points).astype(np.intp)
    height, width, _ = channels.shape
    on_image = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    pixels = (rows * width + columns) * on_image
    return channels.reshape(-1, _COLOURS).take(pixels, axis=0).astype(np.float32), on_image
