"""The default learned outliner: a network finds the border along rays, and then looks again from there.

It is told only the place, size and tilt of the user's outline, so it cannot come to depend on how somebody
draws. Training disturbs those three at random, a little or a lot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.outlines.convnet import border_probabilities, gradient, initial_weights, weight_shapes
from vst_annotator.outlines.polar import RINGS, Frame, look, rings_of
from vst_annotator.outlines.view import View

LOOKS = 3
BATCH = 8
RATE, DECAY, MOMENTUM = 0.02, 0.03, 0.9
_ROUGHNESS = (0.3, 0.6, 1.0, 1.2)


@dataclass(frozen=True, eq=False)
class Rays:
    weights: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        if {name: weight.shape for name, weight in self.weights.items()} != weight_shapes():
            raise ValueError("its network has other layers than this release's")

    def level(self, view: View) -> np.ndarray:
        """Above 0 inside the object."""
        frame = Frame.of(view.rough)
        level: np.ndarray = np.zeros(view.shape)
        for _ in range(LOOKS):
            # A mirror image, turned by half a ray, gives a second opinion.
            frames = [frame, Frame(frame.centre, _turn(0.1) * [1, -1] @ frame.axes)]
            chances = border_probabilities(
                self.weights, np.array([look(view.channels, one) for one in frames])
            )
            levels = [one.level(_medians(p), view.shape) for one, p in zip(frames, chances, strict=True)]
            found = np.mean(levels, axis=0)
            level = (level + found) / 2 if level.any() else found
            if not (found > 0).any():
                break
            frame = Frame.of(found > 0)
        return level


@dataclass(frozen=True, eq=False)
class Lesson:
    """One outlined object, kept small."""

    channels: np.ndarray
    mask: np.ndarray
    frame: Frame

    @classmethod
    def of(cls, view: View) -> "Lesson":
        channels = (view.channels - view.channels.mean()) / (view.channels.std() + 1e-12)
        return cls(np.rint(32 * channels).clip(-127, 127).astype(np.int8), view.rough, Frame.of(view.rough))

    def disturbed(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The network's input and target, seen from a rough outline and in another stain."""
        roughness = rng.choice(_ROUGHNESS)
        stretch = np.exp(roughness * (rng.normal(0.08, 0.22) + rng.normal(0, 0.1) * np.array([1, -1])))
        first, second = (_turn(angle) for angle in rng.uniform(0, 2 * np.pi, 2))
        axes = first * [1, rng.choice([-1, 1])] * stretch @ second @ self.frame.axes
        frame = Frame(self.frame.centre + rng.normal(0, 0.22 * roughness, 2) @ self.frame.axes, axes)
        inputs = look(self.channels, frame)
        stain = (np.eye(3) + rng.normal(0, 0.12, (3, 3))).astype(np.float32)
        inputs[..., :-3] = (inputs[..., :-3].reshape(-1, 3) @ stain).reshape(*inputs.shape[:2], -1)
        rings = rings_of(self.mask, frame).clip(0.5, RINGS - 0.5)
        return inputs, np.maximum(1 - np.abs(rings[:, None] - 0.5 - np.arange(RINGS)), 0)


def steps_for(lessons: int) -> int:
    return int(np.clip(2 * lessons, 600, 2000))


def train_rays(lessons: Sequence[Lesson], steps: Iterable[int], total: int, seed: int = 0) -> Rays:
    """Descent with orthogonalised momentum, which needs a few times fewer steps than Adam here."""
    rng = np.random.default_rng(seed)
    weights = initial_weights(rng)
    momenta = {name: np.zeros_like(weight) for name, weight in weights.items()}
    for step in steps:
        batch = [lessons[n].disturbed(rng) for n in rng.integers(len(lessons), size=BATCH)]
        inputs, targets = map(np.array, zip(*batch, strict=True))
        rate = RATE * min(1, (step + 1) / 30, 1.5 * (1 - step / total))
        for name, slope in gradient(weights, inputs, targets).items():
            momenta[name] = MOMENTUM * momenta[name] + slope
            weights[name] *= 1 - rate * DECAY
            weights[name] -= rate * _orthogonal(slope + MOMENTUM * momenta[name])
    return Rays(weights)


def _orthogonal(matrix: np.ndarray) -> np.ndarray:
    spreads, directions = np.linalg.eigh(matrix.T @ matrix)
    return matrix @ (directions / np.sqrt(np.abs(spreads) + 1e-4 * spreads[-1] + 1e-20) @ directions.T)


def _medians(chances: np.ndarray) -> np.ndarray:
    """The ring beyond which the object is less likely than not, smoothed from ray to ray."""
    before = np.cumsum(chances, axis=1) - chances
    rings = ((0.5 - before) / np.maximum(chances, 1e-9)).clip(0, 1).sum(axis=1)
    return ndimage.gaussian_filter1d(rings, 0.7, mode="wrap")


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
