"""PmEI's search: rank features by mutual information, then keep each one that improves an RBF SVM.

The paper leaves these open. Mutual information is estimated over √(n/5) bins of equal count, from 2 to 16.
The SVM has C = 1 and gamma = 1 / the number of standardised features. The five folds are grouped by
patient, where the paper's are random.
"""

import numpy as np
from sklearn.svm import _libsvm

from vst_annotator.learning.targets import splits

MOST_BINS = 16


def mutual_information(inputs: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Of each column with a yes/no label, in nats, over bins that hold equally many examples."""
    count, width = inputs.shape
    bin_count = int(np.clip(np.sqrt(count / 5), 2, MOST_BINS))
    edges = np.quantile(inputs, np.arange(1, bin_count) / bin_count, axis=0)
    bins = sum(inputs > edge for edge in edges)
    cells = (np.arange(width) * bin_count + bins) * 2 + present[:, None]
    joint = np.bincount(cells.ravel(), minlength=width * bin_count * 2).reshape(width, bin_count, 2) / count
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return (joint * np.log(ratio)).sum(axis=(1, 2)).round(12)  # So that equals tie, whatever the sum's order.


def select_features(
    scaled: np.ndarray, present: np.ndarray, folds: np.ndarray, cost: float = 1.0, prune: bool = False
) -> tuple[list[int], float]:
    """The chosen columns of standardised inputs, most informative first, and their accuracy on `folds`.

    That accuracy chose them, so it is no estimate of how good they are. With `prune`, each success is
    followed by dropping any earlier feature whose absence costs nothing.
    """
    trial = _Trial(present, folds, cost)
    chosen: list[int] = []
    squares, fewest = np.zeros((len(scaled),) * 2), len(scaled) + 1
    for column in np.argsort(-mutual_information(scaled, present), kind="stable").tolist():
        widened = _squared_differences(scaled[:, column])
        widened += squares
        if (errors := trial.errors(widened, len(chosen) + 1, fewest)) >= fewest:
            continue
        chosen, squares, fewest = [*chosen, column], widened, errors
        for earlier in chosen[:-1] if prune else ():
            narrowed = squares - _squared_differences(scaled[:, earlier])
            if (errors := trial.errors(narrowed, len(chosen) - 1, fewest + 1)) <= fewest:
                chosen.remove(earlier)
                squares, fewest = narrowed, errors
        if not fewest:
            break
    return chosen, 1 - fewest / len(scaled)


def _squared_differences(column: np.ndarray) -> np.ndarray:
    differences = column[:, None] - column
    return np.square(differences, out=differences)


class _Trial:
    """Cross-validates one set of features from its squared distances."""

    def __init__(self, present: np.ndarray, folds: np.ndarray, cost: float) -> None:
        self.cost = cost
        self.folds = [(a, b, present[a].astype(float), present[b]) for a, b in splits(folds)]

    def errors(self, squares: np.ndarray, width: int, limit: int) -> int:
        """The number of errors, counted only until it reaches `limit`: the verdict is then certain."""
        kernel = squares * (-1 / width)
        np.exp(kernel, out=kernel)
        errors = 0
        for train, test, labels, truth in self.folds:
            columns = kernel.take(train, axis=1)
            said = _classify(columns.take(train, axis=0), labels, columns.take(test, axis=0), self.cost)
            errors += int(np.count_nonzero(said != truth))
            if errors >= limit:
                break
        return errors


def _classify(kernel: np.ndarray, labels: np.ndarray, test_kernel: np.ndarray, cost: float) -> np.ndarray:
    """`SVC(kernel="precomputed")`, less the checks that are most of its time. The call is private."""
    _libsvm.set_verbosity_wrap(0)
    support, _, counts, weights, bias, *_ = _libsvm.fit(kernel, labels, kernel="precomputed", C=cost)
    if counts.size < 2:
        return np.full(len(test_kernel), bool(labels[0]))
    return test_kernel.take(support, axis=1) @ weights[0] + bias[0] <= 0
