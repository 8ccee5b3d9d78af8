"""The trained networks, and what they say of a liver's shape."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from vst_annotator.learning.arrays import read_npz
from vst_annotator.measure.separable import along_axes
from vst_annotator.organs.liver.couinaud.lattice import Lattice, gaussian
from vst_annotator.organs.liver.couinaud.network import forward, softmax

FOLDER = Path(__file__).parent
MODEL_PATH = FOLDER / "model.npz"
SEGMENTS = 8
NODE_STRIDE = 2  # Borders are smooth, so every second cell is enough.
MOST_DOUBT = 0.9

Weights = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Model:
    members: tuple[Weights, ...]  # Each gives the segments' scores; their probabilities are averaged.
    screen: Weights  # Scores "whole" and "not whole".

    def probabilities(self, lattice: Lattice) -> np.ndarray:
        """(segment, nodes...), unnormalised; beyond the liver, faint values continue the nearest ones."""
        near, view = _view(lattice)
        found = np.zeros((SEGMENTS, *near.shape), np.float32)
        scores = np.array([forward(member, *view)[-1][0, :, :SEGMENTS] for member in self.members])
        found[:, near] = softmax(np.ascontiguousarray(scores.swapaxes(1, 2)), axis=1).mean(axis=0)
        return found + 1e-3 * along_axes(found, [gaussian(length, 2.0) for length in near.shape])

    def doubt(self, lattice: Lattice) -> float:
        """The probability that this is not the shape of a whole liver."""
        return float(softmax(forward(self.screen, *_view(lattice)[1])[-1][0].mean(axis=0))[1])


@cache
def shipped_model() -> Model:
    return read_npz(MODEL_PATH, Model)


def couinaud_card() -> str:
    """What the model was trained on, how well it does, and its licence, as plain text."""
    return (FOLDER / "NOTICE").read_text(encoding="utf-8")


@lru_cache(maxsize=1)  # The screen and the members look at the same lattice.
def _view(lattice: Lattice) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    near = lattice.near(NODE_STRIDE)
    surroundings, places = lattice.view(np.argwhere(near) * NODE_STRIDE)
    return near, (surroundings[None], places[None])
