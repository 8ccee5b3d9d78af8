"""Logistic regression for a few hundred labels: each feature may speak in one direction only.

A term with three values is two questions. Is the shape irregular? If not, is it ovoid?
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from vst_annotator.learning.estimators import Perceptron, Pipeline, Scaling
from vst_annotator.learning.learners import Fitted

RIDGE = 1.0
BALANCE = 0.5  # How far the answers' shares in training are evened out, so that errors do not lean benign.
# Each feature's centre and spread. It enters as asinh((value − centre) / spread), like a logarithm.
SCALES = {
    "elongation": (1.17, 0.04),
    "departure_ratio": (0, 0.1),
    "notch_mm": (0, 0.5),
    "raggedness_ratio": (0.6, 0.3),
    "edge_step_hu": (0, 8),
    "edge_tail_ratio": (0.35, 0.3),
    "noise_hu": (0, 10),
    "variation_hu": (0, 4),
    "inside_hu": (60, 60),
}
# Few real lesions pass the centre of these two, so their slope cannot be learned. It is set so that a sharp
# burr is irregular and a dark, blurred ball is poorly defined. Below the centre they count for nothing.
PLAIN_SIGNS, PLAIN_SLOPE = ("raggedness_ratio", "edge_tail_ratio"), 10.0
FEATURES = tuple(f"appearance_{name}" for name in SCALES)


@dataclass(frozen=True)
class Question:
    """Which of two groups of values holds, and the features whose rise speaks for each."""

    no: tuple
    yes: tuple
    for_yes: tuple
    for_no: tuple = ()


QUESTIONS = {
    "shape": (
        Question(("round", "ovoid"), ("irregular",), ("departure_ratio", "notch_mm")),
        Question(("round",), ("ovoid",), ("elongation",)),
    ),
    "margin_definition": (
        Question(("circumscribed",), ("poorly defined",), ("noise_hu", "edge_tail_ratio"), ("edge_step_hu",)),
    ),
    "margin_contour": (
        Question(
            ("smooth",), ("lobulated", "irregular"), ("departure_ratio", "notch_mm", "raggedness_ratio")
        ),
        Question(("lobulated",), ("irregular",), ("raggedness_ratio", "noise_hu"), ("edge_step_hu",)),
    ),
    "uniformity": (
        Question(("homogeneous",), ("heterogeneous",), ("variation_hu", "inside_hu"), ("noise_hu",)),
    ),
}


def learn(questions, inputs, targets, weights):
    """`inputs` has a column for each of FEATURES. The result's scores are the logits of the values."""
    used = sorted({name for each in questions for name in each.for_yes + each.for_no}, key=list(SCALES).index)
    columns = np.array([list(SCALES).index(name) for name in used])
    centres, spreads = np.array([SCALES[name] for name in used], float).T
    scaling = Scaling(np.arange(len(used)), centres, spreads, soft=True)
    lift = np.where(np.isin(used, PLAIN_SIGNS), 0.0, 10.0)  # Lifts the others clear of the ReLU.
    scaled = np.maximum(scaling(inputs[:, columns]) + lift, 0)
    fits = [_regress(each, used, scaled, targets, weights) for each in questions]
    slopes, offsets = (np.array(part) for part in zip(*fits, strict=True))
    log_odds = Perceptron((np.eye(len(used)), slopes.T), (lift, offsets))
    estimator = Pipeline((scaling, log_odds, _joined(questions, targets.values)))
    relevance = np.abs(slopes * scaled.std(axis=0)).max(axis=0, keepdims=True)
    return Fitted(estimator, columns, relevance, held_out=estimator(inputs[:, columns]))


def _regress(question, names, inputs, targets, weights):
    """The slopes and offset of the log odds of "yes", from the shares of the passes on each side."""
    no, yes = (
        weights * (targets.shares @ np.isin(targets.values, side)) for side in (question.no, question.yes)
    )
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-9
    design = np.column_stack([(inputs - centre) / spread, np.ones(len(inputs))])
    ridge = np.r_[np.full(len(names), RIDGE), 0]

    def loss(parameters):
        odds = design @ parameters
        cross_entropy = yes @ np.logaddexp(0, -odds) + no @ np.logaddexp(0, odds)
        gradient = design.T @ ((yes + no) * expit(odds) - yes)
        return cross_entropy + ridge @ parameters**2 / 2, gradient + ridge * parameters

    is_plain = np.isin(names, PLAIN_SIGNS) & np.isin(names, question.for_yes)
    may_rise, may_fall = np.isin(names, question.for_yes) & ~is_plain, np.isin(names, question.for_no)
    bounds = np.column_stack([np.where(may_fall, -np.inf, 0), np.where(may_rise, np.inf, 0)])
    found = minimize(loss, np.zeros(ridge.size), jac=True, bounds=[*bounds, (None, None)]).x
    slopes = found[:-1] / spread
    offset = found[-1] - slopes @ centre - BALANCE * logit(yes.sum() / (yes + no).sum())
    return slopes + PLAIN_SLOPE * is_plain, offset


def _joined(questions, values):
    """From each question's log odds to the values' logits: a value loses the odds that stand against it."""
    against = [np.isin(values, side) for each in questions for side in (each.no, each.yes)]
    both_signs = np.kron(np.eye(len(questions)), [1.0, -1.0])
    return Perceptron(
        (both_signs, -np.array(against, float)), (np.zeros(len(against)), np.zeros(len(values)))
    )
