"""From a learner's scores to probabilities that come true as often as they say."""

import numpy as np

from vst_annotator.learning.forms import Network, linear

_RIDGE = 0.25  # A weak prior: it keeps slopes finite where the held-out scores happen to make no error.
_POOLING = 4.0  # Values share one slope until there are examples enough to tell theirs apart.


def probabilities(logits: np.ndarray, multiple: bool) -> np.ndarray:
    if multiple:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def calibrate(scores: np.ndarray, shares: np.ndarray, weights: np.ndarray, multiple: bool = False) -> Network:
    """The map from held-out scores to logits: a slope and an offset for each value, as in Platt's scaling.

    No slope is negative, so scores that know nothing give each value's prevalence, and never its reverse.
    """
    from scipy.optimize import minimize

    count = shares.shape[1]
    single = scores.shape[1] < count
    centre, spread = scores.mean(axis=0), max(float(scores.std(axis=0).max()), 1e-9)
    scaled = np.broadcast_to((scores - centre) / spread, shares.shape)
    # One score for ordered values: each value's slope is the one before it plus a step.
    mixing = np.tri(count, count - 1, -1) if single else np.eye(count)
    weights = (weights / weights.mean())[:, None]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        offsets, steps = parameters[:count], parameters[count:]
        logits = scaled * (mixing @ steps) + offsets
        normaliser = np.logaddexp(0, logits) if multiple else np.logaddexp.reduce(logits, 1, keepdims=True)
        residuals = weights * (np.exp(logits - normaliser) - shares)
        pull = _RIDGE * steps / count + _POOLING * (steps - steps.mean())
        total = (weights * normaliser).sum() - (weights * shares * logits).sum()
        total += (pull @ steps + 0.02 * offsets @ offsets) / 2
        return total, np.r_[
            residuals.sum(axis=0) + 0.02 * offsets, (residuals * scaled).sum(0) @ mixing + pull
        ]

    bounds = [(None, None)] * count + [(0, None)] * mixing.shape[1]
    found = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    slopes = mixing @ found[count:] / spread
    return linear(slopes[None] if single else np.diag(slopes), found[:count] - slopes * centre)
