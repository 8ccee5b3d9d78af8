"""Fitted models as plain arrays, run with NumPy alone: from (examples, inputs) to (examples, outputs).

Every learner's result is put together from these, so a new learner needs no new file format.
A model file names each estimator by its `tag`, by default the class's name. Tags and fields are part of the
file format.
"""

from __future__ import annotations

from functools import cache

import msgspec
import numpy as np

from vst_annotator.learning.layers import dense, relu
from vst_annotator.learning.neighbours import Metric, nearest, squared_distances
from vst_annotator.learning.network import Network

_DEEPEST_TREE = 512
_MOST_TREE_OUTPUTS = 2**22
_MATRICES = ("weights", "centres", "children", "leaves", "cases", "labels")


class _Estimator(msgspec.Struct, frozen=True, eq=False, tag=True):
    def __post_init__(self) -> None:
        """An axis too many in someone's file would broadcast to the square of its size."""
        for name, field in msgspec.structs.asdict(self).items():
            for array in field if isinstance(field, tuple) else (field,):
                if isinstance(array, np.ndarray) and array.ndim > (2 if name in _MATRICES else 1):
                    raise ValueError(f"{name} has {array.ndim} axes")


class Scaling(_Estimator, frozen=True):
    """The chosen columns, centred and scaled. `soft` then applies asinh, which compresses long tails."""

    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    soft: bool = False

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        scaled = (inputs[:, self.columns] - self.centre) / self.spread
        return np.arcsinh(scaled) if self.soft else scaled


class Perceptron(_Estimator, frozen=True, tag="Network"):
    """Affine layers with ReLU between them. One layer is a linear model, or a projection."""

    weights: tuple[np.ndarray, ...]  # Each (inputs, outputs).
    biases: tuple[np.ndarray, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        arrays = {"inputs": inputs}
        for n, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weights{n}": weights, f"bias{n}": bias}
        return _perceptron_network(len(self.weights)).run(arrays)[0]


@cache
def _perceptron_network(depth: int) -> Network:
    network, values = Network(), "inputs"
    for n in range(depth):
        if n > 0:
            values = network.add(relu, values)
        values = network.add(dense, f"weights{n}", f"bias{n}", values)
    network.outputs = [values]
    return network


class Kernel(_Estimator, frozen=True):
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


class Trees(_Estimator, frozen=True):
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
        starts = range(0, max(len(inputs), 1), rows)
        return np.concatenate([self._sum(inputs[start : start + rows]) for start in starts])

    def _sum(self, inputs: np.ndarray) -> np.ndarray:
        """Every pair of an example and a tree descends one level a step, until all have reached a leaf."""
        count, width = inputs.shape
        flat_inputs = inputs.astype(self.thresholds.dtype).ravel()
        flat_children = self.children.ravel()
        positions = np.tile(self.roots.astype(np.intp), count)  # Of every pair.
        descending = np.flatnonzero(positions >= 0)
        nodes = positions[descending]
        row_starts = descending // self.roots.size * width
        for _ in range(_DEEPEST_TREE):
            if not nodes.size:
                return self.leaves[~positions.reshape(count, self.roots.size)].sum(axis=1)
            values = flat_inputs.take(row_starts + self.columns.take(nodes))
            above = values > self.thresholds.take(nodes)
            nodes = flat_children.take(2 * nodes + above).astype(np.intp)
            positions[descending] = nodes
            at_split = np.flatnonzero(nodes >= 0)
            if at_split.size < nodes.size:
                descending, nodes, row_starts = descending[at_split], nodes[at_split], row_starts[at_split]
        raise ValueError("a tree has no end")


class NearestNeighbours(_Estimator, frozen=True, tag="Vote"):
    """The mean of the labels of the nearest stored cases, weighted by rank."""

    cases: np.ndarray
    labels: np.ndarray  # (cases, values): the share of readers who gave each value.
    rank_weights: np.ndarray  # One for each neighbour that votes, nearest first.
    metric: Metric = "euclidean"

    def neighbours(self, inputs: np.ndarray) -> np.ndarray:
        return nearest(inputs, self.cases, self.rank_weights.size, self.metric)[0]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.rank_weights @ self.labels[self.neighbours(inputs)] / self.rank_weights.sum()


class Logarithm(_Estimator, frozen=True):
    """Turns shares of votes into scores that calibration can scale."""

    floor: float

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(inputs, 0) + self.floor)


class Keywords(_Estimator, frozen=True):
    """The inputs, followed by the TF-IDF vector of the words whose `scores` are above 0."""

    scores: Perceptron
    words: tuple[str, ...]
    rarities: np.ndarray  # Each word's inverse document frequency.

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        weights = (self.scores(inputs) > 0) * self.rarities
        lengths = np.linalg.norm(weights, axis=1, keepdims=True)
        return np.hstack([inputs, weights / np.maximum(lengths, 1e-9)])


class Pipeline(_Estimator, frozen=True, tag="Chain"):
    """Each step is given the outputs of the one before."""

    steps: tuple[Estimator, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        for step in self.steps:
            inputs = step(inputs)
        return inputs


class Concatenation(_Estimator, frozen=True, tag="Beside"):
    """The outputs of all parts, side by side."""

    parts: tuple[Estimator, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.hstack([part(inputs) for part in self.parts])


Estimator = (
    Scaling
    | Perceptron
    | Kernel
    | Trees
    | NearestNeighbours
    | Logarithm
    | Keywords
    | Pipeline
    | Concatenation
)


def linear(weights: np.ndarray, bias: np.ndarray | float = 0.0) -> Perceptron:
    return Perceptron((np.asarray(weights, float),), (np.zeros(weights.shape[1]) + bias,))


def standard_scaling(inputs: np.ndarray, columns: np.ndarray | None = None) -> Scaling:
    """The scaling that gives these columns, or all, a mean of 0 and a deviation of 1."""
    columns = np.arange(inputs.shape[1]) if columns is None else columns
    spread = inputs[:, columns].std(axis=0)
    return Scaling(columns, inputs[:, columns].mean(axis=0), np.where(spread > 0, spread, 1.0))


def robust_scaling(inputs: np.ndarray) -> Scaling:
    """A scaling by the median and percentiles, which outliers neither set nor dominate."""
    low, centre, high = np.percentile(inputs, [10, 50, 90], axis=0)
    # In a normal distribution these percentiles lie 2.56 deviations apart. In a sparse feature they coincide.
    spread = np.where(high > low, (high - low) / 2.56, np.abs(inputs - centre).mean(axis=0))
    return Scaling(np.arange(inputs.shape[1]), centre, np.where(spread > 0, spread, 1.0), soft=True)
