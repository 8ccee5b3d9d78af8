"""From a learner's scores to probabilities that come true as often as they say.

Held-out scores are mapped by logistic regression with slopes of 0 or more, so scores that know nothing give
each value's prevalence. Where the number of readers varies, only lesions with at least the median number
are used, as one reader is harder to match than a panel.
"""

from collections.abc import Callable

import numpy as np

from vst_annotator.learning.estimators import Perceptron, linear
from vst_annotator.learning.layers import softmax

_RIDGE = 0.25  # A weak prior: it keeps slopes finite where the held-out scores happen to make no error.
_OFFSET_RIDGE = 0.02
_POOLING = 4.0  # Values share one slope until there are examples enough to tell theirs apart.
_KNOTS, _LEAST_TO_BEND, _BEND_POOLING = (0.2, 0.5, 0.8), 200, 0.5


def probabilities(logits: np.ndarray, multiple: bool) -> np.ndarray:
    if multiple:
        return 0.5 + 0.5 * np.tanh(logits / 2)  # The logistic function, in a form that cannot overflow.
    return softmax(logits)


def calibrate(
    scores: np.ndarray, shares: np.ndarray, weights: np.ndarray, multiple: bool = False
) -> Perceptron:
    """The map from held-out scores to logits: a slope and an offset for each value, as in Platt's scaling.

    No slope is negative, so scores that know nothing give each value's prevalence, and never its reverse.
    """
    centre, spread = scores.mean(axis=0), max(float(scores.std(axis=0).max()), 1e-9)
    scaled, count = (scores - centre) / spread, shares.shape[1]
    if scores.shape[1] == count:
        offsets, slopes = _fit(
            lambda slopes: scaled * slopes,
            lambda residuals: (residuals * scaled).sum(axis=0),
            count,
            shares,
            weights,
            multiple,
        )
        return linear(np.diag(slopes / spread), offsets - slopes * centre / spread)

    # One score for ordered values. The odds of each over the one before rise with it, and may bend at knots.
    knots = np.quantile(scaled, _KNOTS if count > 2 and len(scaled) >= _LEAST_TO_BEND else ())
    hinges = np.column_stack([scaled, np.maximum(scaled - knots, 0)])
    differences = np.eye(knots.size + 1) - np.eye(knots.size + 1, k=-1)
    pieces = hinges @ differences  # How much of the score lies between each knot and the next.
    cumulative = np.tri(count, count - 1, -1).T  # From the steps between values to each value's logit.
    offsets, steps = _fit(
        lambda steps: pieces @ steps.reshape(-1, count - 1) @ cumulative,
        lambda residuals: (pieces.T @ residuals @ cumulative.T).ravel(),
        pieces.shape[1] * (count - 1),
        shares,
        weights,
        multiple,
    )
    slopes = differences @ steps.reshape(-1, count - 1) @ cumulative

    # As a perceptron, with a hidden unit for each hinge. The score itself is relu(x) − relu(−x).
    signs = np.r_[-1.0, np.ones(knots.size + 1)]
    hidden_weights, hidden_bias = signs[None] / spread, -signs * centre / spread - np.r_[0, 0, knots]
    return Perceptron((hidden_weights, np.vstack([-slopes[:1], slopes])), (hidden_bias, offsets))


def _fit(
    logits_of: Callable[[np.ndarray], np.ndarray],
    gradient_of: Callable[[np.ndarray], np.ndarray],
    size: int,
    shares: np.ndarray,
    weights: np.ndarray,
    multiple: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest offsets, and `size` slopes of 0 or more, of which `logits_of` is a linear function."""
    from scipy.optimize import minimize

    count, weights = shares.shape[1], (weights / weights.mean())[:, None]
    pooling = _POOLING if size <= count else _BEND_POOLING

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        offsets, slopes = parameters[:count], parameters[count:]
        logits = logits_of(slopes) + offsets
        normaliser = np.logaddexp(0, logits) if multiple else np.logaddexp.reduce(logits, 1, keepdims=True)
        residuals = weights * (np.exp(logits - normaliser) - shares)
        cross_entropy = (weights * normaliser).sum() - (weights * shares * logits).sum()
        # The gradients of the quadratic penalties, each of which is half its gradient times its parameter.
        on_slopes = _RIDGE * slopes / max(size, 2) + pooling * (slopes - slopes.mean())
        on_offsets = _OFFSET_RIDGE * offsets
        penalty = (on_slopes @ slopes + on_offsets @ offsets) / 2
        gradient = np.r_[residuals.sum(axis=0) + on_offsets, gradient_of(residuals) + on_slopes]
        return cross_entropy + penalty, gradient

    bounds = [(None, None)] * count + [(0, None)] * size
    found = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[:count], found[count:]


def regress(scores: np.ndarray, grades: np.ndarray, weights: np.ndarray) -> Perceptron:
    """The rising line from held-out scores to mean grades."""
    (variance, covariance), _ = np.cov(scores, grades, aweights=weights, bias=True)
    slope = max(covariance, 0) / (variance + 1e-12)
    return linear(np.array([[slope]]), np.average(grades - slope * scores, weights=weights))
