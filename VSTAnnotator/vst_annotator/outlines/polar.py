"""Looking at an object along rays from its middle, in units of its own ellipse."""

from dataclasses import dataclass

import numpy as np

RAYS, RINGS = 32, 24  # Where the network answers; it looks at twice as many of each.
_LEAST, _MOST = np.log(0.33), np.log(2.1)
RING_STEP = (_MOST - _LEAST) / RINGS
INPUTS = 4 * 4 * 3 + 3


@dataclass(frozen=True, eq=False)
class Frame:
    """The unit circle maps to `centre + point @ axes`."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Frame":
        """The ellipse with the mask's area and a tempered form of its moments."""
        points = np.argwhere(mask)
        centre = points.mean(axis=0)
        spreads, directions = np.linalg.eigh(
            (points - centre).T @ (points - centre) / len(points) + np.eye(2)
        )
        stretch = (spreads / np.sqrt(spreads.prod())) ** 0.35
        return cls(centre, directions * stretch @ directions.T * np.sqrt(len(points) / np.pi))

    def points(self, angles: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """(2, angles, radii)"""
        directions = self.axes.T @ [np.sin(angles), np.cos(angles)]
        return self.centre[:, None, None] + directions[:, :, None] * radii

    def level(self, rings: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Above 0 inside the border that crosses each ray at a fractional ring."""
        rows, columns = (
            np.arange(size, dtype=np.float32) - np.float32(c)
            for size, c in zip(shape, self.centre, strict=True)
        )
        y, x = (rows[:, None] * a + columns * b for a, b in np.linalg.inv(self.axes).T.astype(np.float32))
        border = np.interp(np.arctan2(y, x), _angles(RAYS), _LEAST + rings * RING_STEP, period=2 * np.pi)
        return (border - np.log(y * y + x * x + 1e-6) / 2).clip(-0.5, 0.5)


def look(channels: np.ndarray, frame: Frame) -> np.ndarray:
    """(rays, rings, INPUTS): each place's standardised patch, whether the image reaches it, and its ring."""
    fine_rings = (np.arange(-1, 2 * RINGS + 1) + 0.5) / 2
    fine_angles = (np.arange(-1, 2 * RAYS + 1) - 0.5) * np.pi / RAYS
    values, seen = _nearest(channels, frame.points(fine_angles, np.exp(_LEAST + fine_rings * RING_STEP)))
    values, weights = values.astype(np.float32), seen.astype(np.float32)[..., None]
    count = max(weights.sum(), 1)
    values = (values - weights.ravel() @ values.reshape(-1, 3) / count) * weights
    values /= np.sqrt(np.vdot(values, values) / (3 * count)) + np.float32(1e-12)
    inputs = np.empty((RAYS, RINGS, INPUTS), np.float32)
    patches = np.lib.stride_tricks.sliding_window_view(values.reshape(len(values), -1), (4, 12))[::2, ::6]
    inputs[..., :-3] = patches.reshape(RAYS, RINGS, -1)
    place = np.linspace(-2, 2, RINGS)
    inputs[..., -3], inputs[..., -2], inputs[..., -1] = 2.0 * ~seen[1:-1:2, 1:-1:2], place, place**2 - 1
    return inputs


def rings_of(mask: np.ndarray, frame: Frame) -> np.ndarray:
    """The fractional ring at which each ray leaves the mask; by equal area, if it leaves more than once."""
    step = 0.03
    radii = np.arange(step / 2, np.exp(_MOST), step)
    inside, seen = _nearest(mask, frame.points(_angles(RAYS), radii))
    return ((np.log(2 * step * ((inside & seen) @ radii) + 1e-6) / 2 - _LEAST) / RING_STEP).clip(0, RINGS)


def _angles(count: int) -> np.ndarray:
    return np.arange(count) * 2 * np.pi / count


def _nearest(values: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (rows, columns), (height, width) = np.rint(points).astype(np.intp), values.shape[:2]
    seen = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    return values.reshape(-1, *values.shape[2:]).take((rows * width + columns) * seen, axis=0), seen
