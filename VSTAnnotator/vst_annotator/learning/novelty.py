"""How unlike a lesion is to those that a model learned from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vst_annotator.learning.estimators import Scaling, robust_scaling
from vst_annotator.learning.neighbours import nearest, squared_distances

MOST_PROTOTYPES = 200
_MARGIN = 1.25
# Of the usual distance between neighbouring prototypes. On lung and thyroid nodules, erasing a voxel
# nearly always moved a lesion by less, and no other lesion came within 0.75.
_SAME_LESION = 0.5
# Among this many features a few wild ones hardly move the distance, so three far out of range suffice.
# Wider descriptors are of whole pictures, whose sparse bins are often out of range.
_DILUTING_WIDTHS = range(32, 513)


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Prototypes that cover the training lesions, and how far from them a familiar lesion can lie."""

    scaling: Scaling
    prototypes: np.ndarray
    reach: float

    @classmethod
    def of(cls, inputs: np.ndarray, patients: np.ndarray, seed: int) -> NoveltyDetector:
        scaling = robust_scaling(inputs)
        scaled = scaling(inputs)
        chosen = _kmeans_seeds(scaled, np.random.default_rng(seed))
        squares = squared_distances(scaled, scaled[chosen])
        if np.unique(patients[chosen]).size > 1:
            squares[patients[:, None] == patients[chosen]] = np.inf  # As for a patient never seen.
        distances = np.sqrt(squares.min(axis=1))
        # A small sample's farthest member says little of the next one's, hence the wider allowance.
        reach = np.quantile(distances, 0.995) * (_MARGIN + 2 / np.sqrt(len(inputs)))
        return cls(scaling, scaled[chosen].astype(np.float16), max(float(reach), 1.0))

    def novelty(self, inputs: np.ndarray, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each lesion, how novel it is, where 1 is the limit, and the column that is most to blame.

        `ranges` holds the training lesions' least features in its first row and their greatest in its last.
        """
        scaled = self.scaling(inputs)
        indices, distances = nearest(scaled, self.prototypes, 1)
        by_distance = distances[:, 0] / self.reach
        farthest_column = np.abs(scaled - self.prototypes[indices[:, 0]]).argmax(axis=1)
        if scaled.shape[1] not in _DILUTING_WIDTHS:
            return by_distance, farthest_column

        low, *_, high = self.scaling(ranges)
        excess = np.maximum(scaled - high, low - scaled)
        third_largest = np.sort(excess, axis=1)[:, -3]
        allowance = 0.75 + 3 / np.sqrt(len(self.prototypes))  # A small sample understates the range.
        by_range = third_largest / allowance
        column = np.where(by_range > by_distance, excess.argmax(axis=1), farthest_column)
        return np.maximum(by_distance, by_range), column

    def is_prototype(self, inputs: np.ndarray) -> np.ndarray:
        """Whether each lesion is one of the prototypes, give or take a small edit of its outline."""
        if inputs.shape[1] < _DILUTING_WIDTHS.start:  # In a few features, strangers are as near.
            return np.zeros(len(inputs), bool)
        spacing = np.median(nearest(self.prototypes, self.prototypes, 2)[1][:, -1])
        return nearest(self.scaling(inputs), self.prototypes, 1)[1][:, 0] < _SAME_LESION * spacing


def _kmeans_seeds(scaled: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rows drawn as k-means++ draws its seeds, so that rare kinds of lesion are among them."""
    chosen = [int(random.integers(len(scaled)))]
    squares = np.full(len(scaled), np.inf)
    while len(chosen) < MOST_PROTOTYPES:
        squares = np.minimum(squares, np.square(scaled - scaled[chosen[-1]]).sum(axis=1))
        if not squares.any():
            break
        chosen.append(int(random.choice(len(scaled), p=squares / squares.sum())))
    return np.array(chosen)
