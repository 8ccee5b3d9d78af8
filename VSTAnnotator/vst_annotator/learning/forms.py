"""Fitted models as plain arrays, run with NumPy alone: from (examples, inputs) to (examples, outputs).

Every learner's result is put together from these, so a new learner needs no new file format.
"""

from __future__ import annotations

import msgspec
import numpy as np

from vst_annotator.learning.neighbours import Metric, nearest, squared_distances

_DEEPEST_TREE = 512
_MOST_TREE_OUTPUTS = 2**22
_MATRICES = ("weights", "centres", "children", "leaves", "cases", "labels")


class _Form(msgspec.Struct, frozen=True, eq=False, tag=True):
    def __post_init__(self) -> None:
        """An axis too many in someone's file would broadcast to the square of its size."""
        for name, field in msgspec.structs.asdict(self).items():
            for array in field if isinstance(field, tuple) else (field,):
                if isinstance(array, np.ndarray) and array.ndim > (2 if name in _MATRICES else 1):
                    raise ValueError(f"{name} has {array.ndim} axes")


class Scaling(_Form, frozen=True):
    """The chosen columns, centred and scaled. `soft` draws in long tails, with asinh."""

    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    soft: bool = False

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        scaled = (inputs[:, self.columns] - self.centre) / self.spread
        return np.arcsinh(scaled) if self.soft else scaled


class Network(_Form, frozen=True):
    """Affine layers with ReLU between them. One layer is a linear model, or a projection."""

    weights: tuple[np.ndarray, ...]  # Each (inputs, outputs).
    biases: tuple[np.ndarray, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        for depth, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = (np.maximum(inputs, 0, out=inputs) if depth else inputs) @ weights
            inputs += bias
        return inputs


class Kernel(_Form, frozen=True):
    """A weighted sum of exp(−gamma·distance²) to each centre, as in an SVM; of distance if `laplace`."""

    centres: np.ndarray
    weights: np.ndarray  # (centres, outputs)
    bias: np.ndarray
    gamma: float
    laplace: bool = False
    labels: np.ndarray | None = None  # (centres, values), where the nearest centres are the explanation.

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        distances = squared_distances(inputs, self.centres)
        if self.laplace:
            np.sqrt(distances, out=distances)
        distances *= -self.gamma
        return np.exp(distances, out=distances) @ self.weights + self.bias


class Trees(_Form, frozen=True):
    """The sum of many trees' leaves, as in a forest.

    A reference of 0 or more is a split's index; a negative one, r, is the row ~r of `leaves`.
    """

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # (splits, 2): at most the threshold, and above it.
    leaves: np.ndarray  # (distinct leaves, outputs)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if self.roots.size * self.leaves[:1].size > _MOST_TREE_OUTPUTS:
            raise ValueError("it has too many trees")
        rows = max(1, 2**15 // self.roots.size)  # So that the working arrays stay in the cache.
        return np.concatenate([self._sum(inputs[i : i + rows]) for i in range(0, len(inputs) or 1, rows)])

    def _sum(self, inputs: np.ndarray) -> np.ndarray:
        count, width = inputs.shape
        flat, children = inputs.astype(self.thresholds.dtype).ravel(), self.children.ravel()
        ends = np.tile(self.roots.astype(np.intp), count)
        walking = np.flatnonzero(ends >= 0)
        nodes, starts = ends[walking], walking // self.roots.size * width
        for _ in range(_DEEPEST_TREE):
            if not nodes.size:
                return self.leaves[~ends.reshape(count, self.roots.size)].sum(axis=1)
            above = flat.take(starts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            ends[walking] = nodes = children.take(2 * nodes + above).astype(np.intp)
            going = np.flatnonzero(nodes >= 0)
            if going.size < nodes.size:
                walking, nodes, starts = walking[going], nodes[going], starts[going]
        raise ValueError("a tree has no end")


class Vote(_Form, frozen=True):
    """The mean of the labels of the nearest stored cases, weighted by rank."""

    cases: np.ndarray
    labels: np.ndarray  # (cases, values): the share of readers who gave each value.
    rank_weights: np.ndarray  # One for each neighbour that votes, nearest first.
    metric: Metric = "euclidean"

    def neighbours(self, inputs: np.ndarray) -> np.ndarray:
        return nearest(inputs, self.cases, self.rank_weights.size, self.metric)[0]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.rank_weights @ self.labels[self.neighbours(inputs)] / self.rank_weights.sum()


class Logarithm(_Form, frozen=True):
    """Turns shares of votes into scores that calibration can scale."""

    floor: float

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(inputs, 0) + self.floor)


class Keywords(_Form, frozen=True):
    """The inputs, followed by the TF-IDF vector of the words whose `scores` are above 0."""

    scores: Network
    words: tuple[str, ...]
    rarities: np.ndarray  # Each word's inverse document frequency.

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        weights = (self.scores(inputs) > 0) * self.rarities
        return np.hstack([inputs, weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)])


class Chain(_Form, frozen=True):
    """Each step is given the outputs of the one before."""

    steps: tuple[Form, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        for step in self.steps:
            inputs = step(inputs)
        return inputs


class Beside(_Form, frozen=True):
    """The outputs of all parts, side by side."""

    parts: tuple[Form, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.hstack([part(inputs) for part in self.parts])


Form = Scaling | Network | Kernel | Trees | Vote | Logarithm | Keywords | Chain | Beside


def linear(weights: np.ndarray, bias: np.ndarray | float = 0.0) -> Network:
    return Network((np.asarray(weights, float),), (np.zeros(weights.shape[1]) + bias,))


def standardising(inputs: np.ndarray, columns: np.ndarray | None = None) -> Scaling:
    """The scaling that gives these columns, or all, a mean of 0 and a deviation of 1."""
    columns = np.arange(inputs.shape[1]) if columns is None else columns
    spread = inputs[:, columns].std(axis=0)
    return Scaling(columns, inputs[:, columns].mean(axis=0), np.where(spread > 0, spread, 1.0))


def softly_scaling(inputs: np.ndarray) -> Scaling:
    """A scaling that outliers neither set nor dominate."""
    low, centre, high = np.percentile(inputs, [10, 50, 90], axis=0)
    spread = np.maximum((high - low) / 2.56, np.abs(inputs - centre).mean(axis=0) * (high == low))
    return Scaling(np.arange(inputs.shape[1]), centre, np.where(spread > 0, spread, 1.0), soft=True)
