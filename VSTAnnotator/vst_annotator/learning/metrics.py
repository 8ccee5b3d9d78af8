"""How good predictions are: each figure with a 95% interval, beside the majority-class baseline.

An abstention is an error. Where a figure needs a probability or a grade, it is given the baseline's.
"""

from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets

RESAMPLES = 400
CALIBRATION_BINS = 10
FIGURE_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "kappa": "Cohen's kappa",
    "auc": "AUC, each value against the rest",
    "correlation": "Correlation of the score with the mean grade",
    "mae": "Mean absolute error of the score",
    "brier": "Brier score (lower is better)",
    "calibration_error": "Expected calibration error (lower is better)",
    "answered": "Share answered",
    "imageclef_score": "ImageCLEF score",
}


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float
    constant: float  # The same figure for the baseline.


@dataclass(frozen=True, eq=False)
class ValueFigures:
    """How well one value is told from all others."""

    count: float
    sensitivity: float
    specificity: float
    auc: float
    roc: np.ndarray  # (points, 2): the false and the true positive rate.


@dataclass(frozen=True, eq=False)
class Evaluation:
    values: tuple[str, ...]
    count: int
    patients: int
    figures: dict[str, Figure]  # Only those that are defined for these lesions.
    confusion: np.ndarray  # (true value, answer); the last column counts abstentions.
    reliability: np.ndarray  # (bins, 3): mean probability, share right, and count, of each bin in use.
    by_value: dict[str, ValueFigures]  # Of the values that some lesions have and others lack.

    @property
    def positive_value(self) -> str:
        """Whose sensitivity and specificity `figures` holds. Empty where they are means over the values."""
        return self.values[-1] if len(self.values) == 2 else ""

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {self.count} lesions from {self.patients} patients: {', '.join(self.figures)}>"
        )


def evaluate(targets: Targets, said: Predictions) -> Evaluation:
    """Score predictions of lesions that the model never saw. Intervals come from resampling patients."""
    count = len(targets)
    targets, said, parts = _split_ties(targets, replace(said, multiple=targets.multiple))
    _, patient, sizes = np.unique(targets.patients, return_inverse=True, return_counts=True)
    draws = np.random.default_rng(0).multinomial(sizes.size, np.ones(sizes.size) / sizes.size, RESAMPLES)
    weights = np.vstack([np.ones(sizes.size), draws])[:, patient] * parts
    weights /= weights.sum(axis=1, keepdims=True)
    constant = _baseline(targets, parts)
    with np.errstate(invalid="ignore", divide="ignore"):
        found = _figures(targets, _fill_abstentions(said, constant), weights)
        baseline = _figures(targets, constant, weights[:1])
    figures, trials = {}, _trials(targets)
    for name, samples in found.items():
        if np.isfinite(samples[0]):
            low, high = np.nanpercentile(samples, [2.5, 97.5])
            if name in trials:
                low, high = _widen_unanimous(low, high, trials[name])
            elif name == "kappa" and np.isclose(low, 1):
                low = least_perfect_kappa(sizes.size, _chance_agreement(targets))
            figures[name] = Figure(
                *(round(float(x), 9) + 0.0 for x in (samples[0], low, high, baseline[name][0]))
            )
    truth = targets.consensus
    answers = np.column_stack([said.chosen & said.answered[:, None], ~said.answered])
    bins = _bins(said) * parts[:, None]
    bins = bins[:, bins.any(axis=0)]
    counts = bins.sum(axis=0)
    reliability = np.column_stack(
        [said.confidence @ bins / counts, _right(truth, said) @ bins / counts, counts]
    )
    confusion, by_value = (
        (truth.T * parts) @ answers,
        _by_value(targets, _fill_abstentions(said, constant), parts),
    )
    return Evaluation(targets.values, count, sizes.size, figures, confusion, reliability, by_value)


def _trials(targets: Targets) -> dict[str, int]:
    """How many patients each share rests on. For a mean over values, it is those of the rarest."""
    truth = targets.consensus
    having, lacking = (
        np.array([np.unique(targets.patients[rows]).size for rows in side.T]) for side in (truth, ~truth)
    )
    everyone, positive = np.unique(targets.patients).size, _positive(targets)

    def fewest(counts: np.ndarray) -> int:
        return int(min(counts[counts > 0], default=everyone))

    rarest = min(fewest(having), fewest(lacking))
    return {
        "accuracy": everyone,
        "answered": everyone,
        "sensitivity": fewest(having[positive]),
        "specificity": fewest(lacking[positive]),
        "balanced_accuracy": rarest,
        "auc": rarest,
    }


def _widen_unanimous(low: float, high: float, trials: int) -> tuple[float, float]:
    """Resampling finds no doubt where all are right or all are wrong, so take Clopper and Pearson's limit."""
    limit = _exact_limit(trials)
    if np.isclose(low, 1):
        return limit, 1.0
    return (0.0, 1 - limit) if np.isclose(high, 0) else (low, high)


def _exact_limit(trials: int) -> float:
    """The lower end of the 95% interval of a share, when every trial succeeded."""
    return 0.025 ** (1 / trials)


def least_perfect_kappa(patients: int, chance_agreement: float) -> float:
    """The lower end of the interval of a kappa of 1: the kappa of the least agreement that is plausible."""
    return max((_exact_limit(patients) - chance_agreement) / (1 - chance_agreement), -1.0)


def _chance_agreement(targets: Targets) -> float:
    """Of the labels with themselves. Where a lesion can have several values, that of the most one-sided."""
    shares = targets.consensus.mean(axis=0)
    if not targets.multiple:
        return float(shares @ shares)
    by_value = shares**2 + (1 - shares) ** 2
    return float(by_value[by_value < 1].max())


def _positive(targets: Targets) -> slice | np.ndarray:
    """Of two values the second is the positive one, as "present", "yes" and 1 come second."""
    return slice(1, 2) if len(targets.values) == 2 else np.flatnonzero(targets.consensus.any(axis=0))


def _by_value(targets: Targets, said: Predictions, parts: np.ndarray) -> dict[str, ValueFigures]:
    with np.errstate(invalid="ignore"):
        (sensitivities,), (specificities,) = _rates(targets.consensus, said, parts[None])
    found = {}
    for column, (value, present) in enumerate(zip(targets.values, targets.consensus.T, strict=True)):
        if present.any() and not present.all():
            chances = said.probabilities[:, column]
            auc, roc = _auc(present, chances, parts[None])[0], _roc(present, chances, parts)
            rates = float(sensitivities[column]), float(specificities[column])
            found[value] = ValueFigures(float(parts @ present), *rates, float(auc), roc)
    return found


def _roc(present: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A point for each distinct probability, from the highest down."""
    ranks = np.unique(-chances, return_inverse=True)[1]
    counts = np.column_stack([np.bincount(ranks, weights * side) for side in (~present, present)])
    return np.vstack([(0, 0), counts.cumsum(axis=0) / counts.sum(axis=0)])


def _rates(truth: np.ndarray, said: Predictions, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's sensitivity and specificity. An abstention neither finds a value nor rules it out."""
    answered = said.answered[:, None]
    found, ruled_out = truth & said.chosen & answered, ~truth & ~said.chosen & answered
    return weights @ found / (weights @ truth), weights @ ruled_out / (weights @ ~truth)


def _split_ties(targets: Targets, said: Predictions) -> tuple[Targets, Predictions, np.ndarray]:
    """A lesion on which readers tie counts in equal parts for each tied value: a row each, and its part."""
    if not targets.tied.any():
        return targets, said, np.ones(len(targets))
    rows, columns = np.nonzero(targets.consensus)
    split = replace(targets[rows], shares=np.eye(len(targets.values))[columns])
    return split, replace(said[rows], scores=None), targets.consensus_shares[rows, columns]


def _baseline(targets: Targets, parts: np.ndarray) -> Predictions:
    truth, count = targets.consensus, len(targets)
    answers, answer = np.unique(truth, axis=0, return_inverse=True)
    commonest = answers[np.bincount(answer.ravel(), parts).argmax()]
    prevalence = np.average(truth, axis=0, weights=parts)
    scores = None if targets.grades is None else np.full(count, targets.mean_grades.mean())
    chances, chosen = np.tile(prevalence, (count, 1)), np.tile(commonest, (count, 1))
    return Predictions(chances, chosen, np.ones(count, bool), scores, targets.multiple)


def _fill_abstentions(said: Predictions, constant: Predictions) -> Predictions:
    chances = np.where(said.answered[:, None], said.probabilities, constant.probabilities)
    if said.scores is None or constant.scores is None:
        return replace(said, probabilities=chances)
    return replace(said, probabilities=chances, scores=np.where(said.answered, said.scores, constant.scores))


def _right(truth: np.ndarray, said: Predictions) -> np.ndarray:
    return ((said.chosen == truth).all(axis=1) & said.answered).astype(float)


def _bins(said: Predictions) -> np.ndarray:
    """(lesions, bins): 1 in the bin of each answer's probability."""
    index = np.minimum(said.confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return np.eye(CALIBRATION_BINS)[index] * said.answered[:, None]


def _figures(targets: Targets, said: Predictions, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Each figure for each row of `weights`, which sum to 1 over the lesions."""
    truth, right = targets.consensus, _right(targets.consensus, said)
    answered = said.answered[:, None]
    accuracy, completeness = weights @ right, weights @ said.answered
    prevalence, offered = weights @ truth, weights @ (said.chosen & answered)
    hits = weights @ (truth & said.chosen & answered)
    sensitivities, specificities = _rates(truth, said, weights)
    positive = _positive(targets)
    if targets.multiple:
        denials, denied = weights @ (~truth & ~said.chosen & answered), weights @ (~said.chosen & answered)
        balanced = _mean((sensitivities + specificities) / 2)
        kappa = _mean(_kappa(hits + denials, prevalence * offered + (1 - prevalence) * denied))
    else:
        balanced, kappa = _mean(sensitivities), _kappa(accuracy, (prevalence * offered).sum(axis=1))
    areas = [_auc(*pair, weights) for pair in zip(truth.T, said.probabilities.T, strict=True)]
    gaps = weights @ (_bins(said) * (said.confidence - right)[:, None])
    figures = {
        "accuracy": accuracy,
        "balanced_accuracy": balanced,
        "sensitivity": _mean(sensitivities[:, positive]),
        "specificity": _mean(specificities[:, positive]),
        "kappa": kappa,
        "auc": _mean(np.column_stack(areas)),
        "brier": weights @ np.square(said.probabilities - truth).sum(axis=1),
        "calibration_error": np.abs(gaps).sum(axis=1) / completeness,
        "answered": completeness,
        # √(completeness × accuracy), where the task took accuracy over the answered questions.
        "imageclef_score": np.sqrt(accuracy),
    }
    if said.scores is not None:
        figures["mae"] = weights @ np.abs(said.scores - targets.mean_grades)
        figures["correlation"] = _correlation(said.scores, targets.mean_grades, weights)
    return figures


def _mean(by_value: np.ndarray) -> np.ndarray:
    """Over the values for which the figure is defined."""
    defined = np.isfinite(by_value)
    return np.where(defined, by_value, 0).sum(axis=1) / defined.sum(axis=1)


def _kappa(agreement: np.ndarray, chance: np.ndarray) -> np.ndarray:
    return np.where(chance < 1 - 1e-9, (agreement - chance) / (1 - chance), np.nan)


def _auc(present: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve, with ties counted as half."""
    order = np.argsort(chances, kind="stable")
    starts = np.unique(chances[order], return_index=True)[1]
    ordered = weights[:, order]
    yes, no = (np.add.reduceat(ordered * side[order], starts, axis=1) for side in (present, ~present))
    return (yes * (no.cumsum(axis=1) - no / 2)).sum(axis=1) / (yes.sum(axis=1) * no.sum(axis=1))


def _correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's; 0 for a constant."""
    if not np.ptp(first):
        return np.zeros(len(weights))
    first, second = (values - (weights @ values)[:, None] for values in (first, second))
    spreads = (weights * first**2).sum(axis=1) * (weights * second**2).sum(axis=1)
    return np.where(spreads > 1e-20, (weights * first * second).sum(axis=1) / np.sqrt(spreads), np.nan)
