"""The trained networks, and what they say of a liver's shape.

Three networks are averaged for the segments. A fourth, which learned from simulated resections, tells whether
the shape is a whole liver's.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.layers import softmax
from vst_annotator.measure.separable import along_axes
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.couinaud.lattice import Lattice, gaussian
from vst_annotator.organs.liver.couinaud.network import scores_by_round

FOLDER = Path(__file__).parent
MODEL_PATH = FOLDER / "model.npz"
SEGMENTS = 8
NODE_STRIDE = 2  # Borders are smooth, so the networks see only every second cell: the nodes.
MOST_DOUBT = 0.9


@dataclass(frozen=True, eq=False)
class CouinaudModel:
    """The weights of an ensemble that scores the segments, and of a network that screens the shape."""

    members: tuple[dict[str, np.ndarray], ...]
    screen: dict[str, np.ndarray]  # Scores "whole" and "not whole".

    def probabilities(self, lattice: Lattice) -> np.ndarray:
        """(segment, nodes...), unnormalised; beyond the liver, faint values continue the nearest ones."""
        near = lattice.near(NODE_STRIDE)
        scores = np.array([_scores(member, lattice).T[:SEGMENTS] for member in self.members])
        probabilities = np.zeros((SEGMENTS, *near.shape), np.float32)
        probabilities[:, near] = softmax(scores, axis=1).mean(axis=0)
        blurred = along_axes(probabilities, [gaussian(length, 2.0) for length in near.shape])
        return probabilities + 1e-3 * blurred

    def doubt(self, lattice: Lattice) -> float:
        """The probability that this is not the shape of a whole liver."""
        _, not_whole = softmax(_scores(self.screen, lattice).mean(axis=0))
        return float(not_whole)


@cache
def shipped_model() -> CouinaudModel:
    return read_npz(MODEL_PATH, CouinaudModel)


def couinaud_card() -> str:
    """What the model was trained on, how well it does, and its licence, as plain text."""
    return (FOLDER / "NOTICE").read_text(encoding="utf-8")


def _scores(weights: dict[str, np.ndarray], lattice: Lattice) -> np.ndarray:
    """(nodes in or near the liver, outputs), after the network's last round."""
    surroundings, places = _node_inputs(lattice)
    return scores_by_round(weights, surroundings[None], places[None])[-1][0]


@memoised
def _node_inputs(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    return lattice.view(np.argwhere(lattice.near(NODE_STRIDE)) * NODE_STRIDE)
