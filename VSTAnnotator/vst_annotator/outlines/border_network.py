"""The default learned outliner: a network finds the border along rays, and then looks again from there.

It is told only the place, size and tilt of the user's outline, so it cannot come to depend on how somebody
draws. Training disturbs those three at random, a little or a lot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.blas import one_blas_thread
from vst_annotator.outlines.convnet import border_probabilities, gradient, initial_weights, weight_shapes
from vst_annotator.outlines.polar import PATCH_INPUTS, RINGS, Ellipse, border_rings, network_inputs
from vst_annotator.outlines.view import View

ITERATIONS = 3
BATCH = 8
LEARNING_RATE, WEIGHT_DECAY, MOMENTUM = 0.02, 0.03, 0.9
_WARM_UP_STEPS = 30
_ROUGHNESS = (0.3, 0.6, 1.0, 1.2)


@dataclass(frozen=True, eq=False)
class BorderNetwork:
    weights: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        if {name: weight.shape for name, weight in self.weights.items()} != weight_shapes():
            raise ValueError("its network has other layers than this release's")

    @one_blas_thread()
    def level(self, view: View) -> np.ndarray:
        """Above 0 inside the object. Each iteration starts from what the one before it found."""
        inside = view.rough
        level: np.ndarray = np.zeros(view.shape)
        for _ in range(ITERATIONS):
            found = self._level_from(view, Ellipse.of(inside))
            level = (level + found) / 2 if level.any() else found
            inside = found > 0
            if not inside.any():
                break
        return level

    def _level_from(self, view: View, ellipse: Ellipse) -> np.ndarray:
        # A mirror image, turned by half a ray, gives a second opinion.
        mirrored = Ellipse(ellipse.centre, _rotation(0.1) * [1, -1] @ ellipse.axes)
        inputs = np.array([network_inputs(view.channels, one) for one in (ellipse, mirrored)])
        rings, mirrored_rings = map(_median_rings, border_probabilities(self.weights, inputs))
        return (ellipse.level(rings, view.shape) + mirrored.level(mirrored_rings, view.shape)) / 2


@dataclass(frozen=True, eq=False)
class TrainingOutline:
    """One exactly outlined object. Its picture is kept in 8 bits, as thousands are held at once."""

    channels: np.ndarray
    mask: np.ndarray
    ellipse: Ellipse

    @classmethod
    def of(cls, view: View) -> "TrainingOutline":
        standardised = (view.channels - view.channels.mean()) / (view.channels.std() + 1e-12)
        channels = np.rint(32 * standardised).clip(-127, 127).astype(np.int8)
        return cls(channels, view.rough, Ellipse.of(view.rough))

    def augmented(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The network's input and target, seen from a rough outline and in another stain."""
        ellipse = self._rough_ellipse(rng)
        inputs = network_inputs(self.channels, ellipse)
        stain = (np.eye(3) + rng.normal(0, 0.12, (3, 3))).astype(np.float32)
        patches = inputs[..., :PATCH_INPUTS]
        patches[:] = (patches.reshape(-1, 3) @ stain).reshape(patches.shape)
        # The target shares its probability between the two rings nearest to the border.
        rings = border_rings(self.mask, ellipse).clip(0.5, RINGS - 0.5)
        return inputs, np.maximum(1 - np.abs(rings[:, None] - 0.5 - np.arange(RINGS)), 0)

    def _rough_ellipse(self, rng: np.random.Generator) -> Ellipse:
        roughness = rng.choice(_ROUGHNESS)
        log_size, log_elongation = rng.normal(0.08, 0.22), rng.normal(0, 0.1)
        stretch = np.exp(roughness * (log_size + log_elongation * np.array([1, -1])))
        first, second = map(_rotation, rng.uniform(0, 2 * np.pi, 2))
        mirror = [1, rng.choice([-1, 1])]
        axes = first * mirror * stretch @ second @ self.ellipse.axes
        shift = rng.normal(0, 0.22 * roughness, 2) @ self.ellipse.axes
        return Ellipse(self.ellipse.centre + shift, axes)


def default_steps(outline_count: int) -> int:
    return int(np.clip(2 * outline_count, 600, 2000))


@one_blas_thread()
def train_border_network(
    outlines: Sequence[TrainingOutline], steps: Iterable[int], total: int, seed: int = 0
) -> BorderNetwork:
    """By Muon, descent with orthogonalised momentum, which needs a few times fewer steps than Adam here."""
    rng = np.random.default_rng(seed)
    weights = initial_weights(rng)
    momenta = {name: np.zeros_like(weight) for name, weight in weights.items()}
    for step in steps:
        batch = [outlines[n].augmented(rng) for n in rng.integers(len(outlines), size=BATCH)]
        inputs, targets = map(np.array, zip(*batch, strict=True))
        warm_up, cool_down = (step + 1) / _WARM_UP_STEPS, 1.5 * (1 - step / total)
        rate = LEARNING_RATE * min(1, warm_up, cool_down)
        for name, slope in gradient(weights, inputs, targets).items():
            momenta[name] = MOMENTUM * momenta[name] + slope
            weights[name] *= 1 - rate * WEIGHT_DECAY
            weights[name] -= rate * _orthogonalised(slope + MOMENTUM * momenta[name])
    return BorderNetwork(weights)


def _orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """M (MᵀM)^−½, damped where MᵀM is nearly singular."""
    eigenvalues, vectors = np.linalg.eigh(matrix.T @ matrix)
    damped = np.abs(eigenvalues) + 1e-4 * eigenvalues[-1] + 1e-20
    return matrix @ (vectors / np.sqrt(damped) @ vectors.T)


def _median_rings(probabilities: np.ndarray) -> np.ndarray:
    """The ring beyond which the object is less likely than not, smoothed from ray to ray."""
    before = np.cumsum(probabilities, axis=1) - probabilities
    share_below_median = ((0.5 - before) / np.maximum(probabilities, 1e-9)).clip(0, 1)
    return ndimage.gaussian_filter1d(share_below_median.sum(axis=1), 0.7, mode="wrap")


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
