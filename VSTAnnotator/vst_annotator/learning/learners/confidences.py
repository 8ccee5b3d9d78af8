"""Classification by retrieval, as the MIRACLE team did it for ImageCLEF 2005, and that task's baseline.

The 20 most similar pictures, each weighted by 1/rank, give a confidence for each value. A second classifier
learns what those confidences mean.

The paper retrieves with GIFT, and we by Euclidean distance on the thumbnail and on edge directions, weighed
alike. In place of Weka's decision table, each confidence has one threshold and they are chosen greedily.
Training confidences come from other patients only.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.learning.embedding import family_scaling
from vst_annotator.learning.estimators import (
    Estimator,
    Kernel,
    Logarithm,
    NearestNeighbours,
    Pipeline,
    Scaling,
    Trees,
)
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.targets import Targets, splits

_LINK = Logarithm(0.02)


@dataclass(frozen=True)
class Confidences:
    # Fits the second classifier to confidences and labels.
    second: Callable[[np.ndarray, np.ndarray], Estimator] | None
    count: int = 20
    features: Sequence[str] = ()

    def given(self, features: Sequence[str]) -> Confidences:
        return replace(self, features=features)

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        scaling = family_scaling(inputs, self.features)
        cases, labels = scaling(inputs).astype(np.float16), targets.consensus_shares.astype(np.float32)
        folds = list(splits(targets.folds(seed)))
        # A picture would retrieve itself and its patient's others, and look surer than any new one.
        confidences = np.zeros(labels.shape)
        for train, test in folds:
            confidences[test] = self._vote(cases[train], labels[train])(cases[test])
        steps: list[Estimator] = [scaling, self._vote(cases, labels)]
        held_out = confidences.copy()
        if self.second:
            steps.append(self.second(confidences, labels))
            for train, test in folds:
                held_out[test] = self.second(confidences[train], labels[train])(confidences[test])
        return Fitted(Pipeline((*steps, _LINK)), np.arange(inputs.shape[1]), held_out=_LINK(held_out))

    def _vote(self, cases: np.ndarray, labels: np.ndarray) -> NearestNeighbours:
        return NearestNeighbours(cases, labels, 1 / np.arange(1, min(self.count, len(cases)) + 1))


def eight_nearest(confidences: np.ndarray, labels: np.ndarray) -> Estimator:
    """Each confidence is scaled to its range, and the neighbours count alike."""
    span = np.ptp(confidences, axis=0)
    scaling = Scaling(np.arange(span.size), confidences.min(axis=0), np.where(span > 0, span, 1.0))
    return Pipeline((scaling, NearestNeighbours(scaling(confidences), labels, np.ones(min(8, len(labels))))))


def decision_table(confidences: np.ndarray, labels: np.ndarray) -> Estimator:
    """Kohavi's majority table, on whether each confidence is high. An unseen row gets the prior."""
    cuts = np.array([_best_cut(*pair) for pair in zip(confidences.T, labels.T, strict=True)])
    high: np.ndarray = confidences > cuts
    chosen: list[int] = []
    best = -1.0
    while others := [column for column in range(cuts.size) if column not in chosen]:
        score, column = max((_left_out_accuracy(high[:, [*chosen, c]], labels), c) for c in others)
        if score <= best:
            break
        best, chosen = score, [*chosen, column]
    keys, _, totals = _table(high[:, chosen], labels)
    count, prior = len(chosen), labels.mean(axis=0)
    # A tree of one split for each chosen confidence. Their sum is the row's key: a bit for each.
    sides = ~np.column_stack([np.zeros(count, int), np.arange(1, count + 1)])
    questions = Trees(np.arange(count), np.array(chosen), cuts[chosen], sides, np.eye(count + 1)[:, 1:])
    # So narrow a kernel is a look-up.
    shares = totals / totals.sum(axis=1, keepdims=True)
    return Pipeline((questions, Kernel(keys.astype(np.float32), shares - prior, prior, 50.0)))


def _best_cut(confidence: np.ndarray, label: np.ndarray) -> float:
    cuts = np.linspace(0.05, 0.95, 19)
    return cuts[((confidence > cuts[:, None]) == label).sum(axis=1).argmax()]


def _table(bits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows, each example's row, and each row's count of every value."""
    packed = np.packbits(np.ascontiguousarray(bits), axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()  # One value a row, which sorts faster than rows do.
    _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
    return bits[first], rows, np.transpose([np.bincount(rows, column) for column in labels.T])


def _left_out_accuracy(bits: np.ndarray, labels: np.ndarray) -> float:
    _, rows, totals = _table(bits, labels)
    answers = (totals[rows] - labels + labels.mean(axis=0) / 2).argmax(axis=1)
    return float(labels[np.arange(len(labels)), answers].mean())


NEAREST = Confidences(None, count=1)
DECISION_TABLE = Confidences(decision_table)
EIGHT_NEAREST = Confidences(eight_nearest)
