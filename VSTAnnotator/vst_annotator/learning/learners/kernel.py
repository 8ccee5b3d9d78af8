"""The default learner: kernel ridge regression on features weighted by their relevance.

It learns grades as numbers, from every reader's own rating, and discounts ratings that nothing explains.

Features are centred on their median, scaled by their spread, and passed through asinh, which tames long
tails. Each is weighted by its correlation with the labels, shared among its near copies, and the best 256
are kept. A Gaussian kernel plus a linear part is fitted, with the width and ridge of greatest marginal
likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from vst_annotator.learning.estimators import (
    Concatenation,
    Kernel,
    Pipeline,
    Scaling,
    linear,
    robust_scaling,
    standard_scaling,
)
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.neighbours import squared_distances
from vst_annotator.learning.targets import Targets

_GAMMAS = (0.15, 0.5, 1.5)  # The mean squared distance between two lesions is 1.
_RIDGES = np.geomspace(0.01, 30, 15)
_TUNING_EXAMPLES = 400
_GRAIN = 1 / 256  # Centres are rounded to this, which makes a stored model several times smaller.
_TREND = 0.8  # A linear part, without which an extreme lesion would be drawn back to the mean.
_OUTLIER = 2.0  # A rating this many deviations from the fit counts half.


@dataclass(frozen=True)
class WeightedKernel:
    most_features: int = 256
    most_centres: int = 1000  # Beyond this many lesions, time grows in proportion and the model no more.

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        responses = _responses(targets)
        weights = targets.readers.astype(np.float32)
        columns, relevance = self._relevance(robust_scaling(inputs)(inputs), responses, weights)
        soft = robust_scaling(inputs[:, columns])
        softened = soft(inputs[:, columns])
        plain = standard_scaling(softened)
        stretch = relevance / np.sqrt(2 * np.square(relevance).sum()) / _GRAIN
        scaling = Scaling(plain.columns, plain.centre, plain.spread / stretch)
        points = scaling(softened).astype(np.float32)

        order = _patients_in_turn(targets.patients, seed)
        few = order[:_TUNING_EXAMPLES]
        gamma, ridge = _best_hyperparameters(points[few] * _GRAIN, responses[few], weights[few])
        centres = points[order[: self.most_centres]].round() + 0.0
        gamma *= _GRAIN**2
        regression = _Regression(points, centres, gamma, ridge)
        estimator, fit = regression.solve(responses, weights)
        if targets.grades is not None:
            estimator, _ = regression.solve(*_downweight_outliers(targets, targets.grades, fit))
        return Fitted(Pipeline((soft, scaling, estimator)), columns, relevance[None])

    def _relevance(
        self, scaled: np.ndarray, responses: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features to use, and the weight of each: its correlation, shared among its near copies."""
        scaled, responses = (_unit_columns(values, weights) for values in (scaled, responses))
        correlations = np.sqrt(np.square(scaled.T @ responses).sum(axis=1))
        columns = np.sort(np.argsort(-correlations, kind="stable")[: self.most_features])
        copies = np.square(np.square(scaled[:, columns].T @ scaled[:, columns])).sum(axis=0)
        relevance = correlations[columns] ** 1.5 / np.sqrt(np.maximum(copies, 1))
        # The floor keeps features that matter only together with others.
        return columns, relevance + relevance.mean() / 2 + 1e-9


def _responses(targets: Targets) -> np.ndarray:
    if targets.grades is not None:
        return targets.mean_grades[:, None]
    return targets.shares[:, 1:] if len(targets.values) == 2 and not targets.multiple else targets.shares


def _unit_columns(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = (values - np.average(values, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)


def _patients_in_turn(patients: np.ndarray, seed: int) -> np.ndarray:
    """A random order in which each patient comes once before any comes again."""
    shuffled = np.random.default_rng(seed).permutation(patients.size)
    grouped = shuffled[np.argsort(patients[shuffled], kind="stable")]
    turns = np.empty(patients.size, int)
    turns[grouped] = np.arange(patients.size) - np.searchsorted(patients[grouped], patients[grouped])
    return shuffled[np.argsort(turns[shuffled], kind="stable")]


def _best_hyperparameters(
    points: np.ndarray, responses: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The kernel's width and the ridge under which a Gaussian process finds the labels most probable."""
    roots = np.sqrt(weights)[:, None]
    centred = (responses - np.average(responses, axis=0, weights=weights)) * roots
    squares, trend = squared_distances(points, points), _TREND**2 * points @ points.T
    choices = []
    for gamma in _GAMMAS:
        kernel = (np.exp(-gamma * squares) + trend) * roots * roots.T
        # One eigendecomposition serves every ridge, which only adds to the eigenvalues.
        eigenvalues, vectors = linalg.eigh(kernel, driver="evd")
        variances = np.maximum(eigenvalues, 0) + _RIDGES[:, None]
        # −2/n × the log marginal likelihood, at the best scale: log(yᵀK⁻¹y / n) + log|K| / n.
        scale = (np.square(vectors.T @ centred).sum(axis=1) / variances).mean(axis=1)
        costs = np.log(scale + 1e-12) + np.log(variances).mean(axis=1)
        # A log-normal prior on moderate settings, which decides where lesions are few.
        costs += (12 * np.log(gamma / 0.5) ** 2 + 2 * np.log(_RIDGES / 1.5) ** 2) / len(points)
        choices.append((costs.min(), gamma, float(_RIDGES[costs.argmin()])))
    _, gamma, ridge = min(choices)
    return gamma, ridge


def _downweight_outliers(
    targets: Targets, grades: np.ndarray, fit: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each lesion's mean rating and weight, once each rating is weighted by how well it agrees with `fit`."""
    counts, squares = targets.shares * targets.readers[:, None], np.square(grades - fit)
    variance = np.average(squares, weights=counts)
    trusted = counts / (1 + squares / (_OUTLIER**2 * variance + 1e-12))  # Cauchy's weight function.
    weights = trusted.sum(axis=1)
    means = trusted @ grades / weights
    return means[:, None], (weights * counts.sum() / weights.sum()).astype(np.float32)


class _Regression:
    """Ridge regression in the span of the centres (Nyström's method); exact if all lesions are centres."""

    def __init__(self, points: np.ndarray, centres: np.ndarray, gamma: float, ridge: float) -> None:
        among = np.exp(-gamma * squared_distances(centres, centres.astype(float)))
        among += 1e-3 * np.eye(len(centres))  # So that duplicate centres still factorise.
        self.factor = linalg.cholesky(among, lower=True, check_finite=False).astype(np.float32)
        kernel = np.exp(np.float32(-gamma) * squared_distances(points, centres))
        local = linalg.solve_triangular(self.factor, kernel.T, lower=True, check_finite=False).T
        self.basis = np.hstack([local, points * np.float32(_TREND * _GRAIN)])
        self.centres, self.gamma, self.ridge = centres.astype(np.float16), gamma, ridge

    def solve(self, responses: np.ndarray, weights: np.ndarray) -> tuple[Pipeline, np.ndarray]:
        """The fitted estimator, and its values at the training points."""
        bias, roots = np.average(responses, axis=0, weights=weights), np.sqrt(weights)[:, None]
        weighted = self.basis * roots
        gram = weighted.T @ weighted
        gram[np.diag_indices_from(gram)] += self.ridge + 1e-6 * np.trace(gram)
        moments = weighted.T @ ((responses - bias) * roots).astype(np.float32)
        found = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), moments)
        local, slopes = np.split(found, [len(self.centres)])
        coefficients = linalg.solve_triangular(self.factor, local, trans="T", lower=True)
        parts = Kernel(self.centres, coefficients, bias, self.gamma), linear(slopes * _TREND * _GRAIN)
        summed = linear(np.tile(np.eye(bias.size), (2, 1)))
        return Pipeline((Concatenation(parts), summed)), self.basis @ found + bias


KERNEL = WeightedKernel()
