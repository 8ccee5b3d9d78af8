"""Which value to name. The likeliest is seldom a rare one, though the rare value is the one that matters.

So each probability is divided by a power of its value's prevalence. The probabilities stay as they are.
"""

import numpy as np

from vst_annotator.learning.targets import Targets

# 0 names the likeliest value, and 1 gives the best balanced accuracy.
POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
# With few patients the best power is mostly luck, so a prior pulls it towards the usual one.
# That is higher for grades, where a false alarm is seldom more than one grade off.
_USUAL_POWER, _USUAL_POWER_OF_GRADES, _PRIOR_PATIENTS = 0.5, 1.0, 60


def choose(logits: np.ndarray, offsets: np.ndarray | None, multiple: bool) -> np.ndarray:
    """(lesions, values), true for the answer. It holds at least one value."""
    leaning = logits if offsets is None else logits + offsets
    chosen = np.arange(logits.shape[1]) == leaning.argmax(axis=1)[:, None]
    return chosen | (leaning > 0) if multiple else chosen


def fit_offsets(logits: np.ndarray, targets: Targets) -> np.ndarray:
    """What to add to each value's logit. `logits` must be of patients that their model never saw."""
    counts = targets.consensus_shares.sum(axis=0)
    prevalence = (counts + 1) / (len(targets) + 2)
    rarity = -np.log(prevalence / (1 - prevalence) if targets.multiple else prevalence)
    patients = np.unique(targets.patients).size
    usual = _USUAL_POWER if targets.grades is None else _USUAL_POWER_OF_GRADES
    merits = [
        _merit(choose(logits, power * rarity, targets.multiple), targets)
        - _PRIOR_PATIENTS / patients * (power - usual) ** 2
        for power in POWERS
    ]
    return POWERS[int(np.argmax(merits))] * rarity


def _merit(chosen: np.ndarray, targets: Targets) -> float:
    """Kappa plus balanced accuracy: the first falls with false alarms, the second with missed rare values."""
    truth = targets.consensus_shares
    confusion = truth.T @ chosen / len(truth)
    hits, prevalence, offered = confusion.diagonal(), truth.mean(axis=0), chosen.mean(axis=0)
    if targets.grades is None:
        chance = prevalence @ offered
        kappa = (hits.sum() - chance) / ((prevalence.sum() + offered.sum()) / 2 - chance + 1e-9)
    else:  # With quadratic weights, under which an answer that is one grade off costs little.
        costs = np.subtract.outer(targets.grades, targets.grades) ** 2
        kappa = 1 - (costs * confusion).sum() / (prevalence @ costs @ offered + 1e-9)
    seen = prevalence > 0
    return float(kappa + np.mean(hits[seen] / prevalence[seen]))
