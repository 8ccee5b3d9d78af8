"""PmEI's search as anyone would write it with scikit-learn, to check ours against."""

import numpy as np
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC


def plain_pmei(scaled, present, folds):
    bin_count = int(np.clip(np.sqrt(len(scaled) / 5), 2, 16))
    edges = np.quantile(scaled, np.arange(1, bin_count) / bin_count, axis=0)
    information = [
        round(mutual_info_score(present, np.searchsorted(edge, column)), 12)
        for column, edge in zip(scaled.T, edges.T, strict=True)
    ]
    chosen, best = [], -1.0
    for column in np.argsort(-np.array(information), kind="stable").tolist():
        trial = [*chosen, column]
        said = cross_val_predict(SVC(gamma="auto"), scaled[:, trial], present, cv=PredefinedSplit(folds))
        if (accuracy := np.mean(said == present)) > best:
            chosen, best = trial, accuracy
    return chosen, best


def paper_sized(seed, signal=0.8, width=496):
    """79 lesions, of whose features the first five carry the signal."""
    random = np.random.default_rng(seed)
    present = random.permutation(79) < 39
    inputs = random.normal(size=(79, width))
    inputs[:, :5] += signal * present[:, None]
    return (inputs - inputs.mean(axis=0)) / inputs.std(axis=0), present, random.permutation(79) % 5
