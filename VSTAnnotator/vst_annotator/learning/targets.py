"""What readers said of one term, as the arrays that learners are given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

FOLD_COUNT = 5


@dataclass(frozen=True, eq=False)
class Targets:
    """One row per lesion, however many readers saw it."""

    values: tuple[str, ...]
    shares: np.ndarray  # (lesions, values): the share of its readers who gave each value.
    readers: np.ndarray
    patients: np.ndarray  # Numbers; lesions that share one are never split between training and testing.
    grades: np.ndarray | None = None  # Each value's number, rising, if the term is ordinal.
    multiple: bool = False  # Whether several values can hold at once.

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        values: Sequence[str] | None = None,
        *,
        ordinal: bool = False,
        patients: Sequence[object] | np.ndarray | None = None,
    ) -> Targets:
        """From one label per lesion. Without `patients`, each lesion is another patient's."""
        values = tuple(map(str, sorted(set(labels)) if values is None else values))
        shares = np.eye(len(values))[[values.index(label) for label in labels]]
        groups = np.arange(len(shares)) if patients is None else np.asarray(patients)
        grades = np.arange(1.0, len(values) + 1) if ordinal else None
        return cls(values, shares, np.ones(len(shares)), np.unique(groups, return_inverse=True)[1], grades)

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, rows: np.ndarray) -> Targets:
        return replace(
            self, shares=self.shares[rows], readers=self.readers[rows], patients=self.patients[rows]
        )

    @property
    def consensus(self) -> np.ndarray:
        """(lesions, values), true for what most readers said, or for the median grade.

        Of two middle grades, the one nearer the mean is taken, or else the lower. Values without an order
        that tie are all true, since choosing one would make the figures depend on what they are called.
        """
        if self.multiple:
            return self.shares >= np.minimum(0.5, self.shares.max(axis=1, keepdims=True))
        if self.grades is None:
            return self.shares == self.shares.max(axis=1, keepdims=True)
        below = self.shares.cumsum(axis=1)
        lower, upper = ((below > half).argmax(axis=1) for half in (0.5 - 1e-9, 0.5 + 1e-9))
        midpoint = (self.grades[lower] + self.grades[upper]) / 2
        chosen = np.where(self.mean_grades > midpoint + 1e-9, upper, lower)
        return np.eye(len(self.values), dtype=bool)[chosen]

    @property
    def consensus_shares(self) -> np.ndarray:
        """The consensus as numbers. Values that tie share the lesion equally."""
        consensus = self.consensus.astype(float)
        return consensus if self.multiple else consensus / consensus.sum(axis=1, keepdims=True)

    @property
    def by_panel(self) -> np.ndarray:
        """The lesions with at least the usual number of readers.

        One reader is harder to match than a panel, so mixing the two would understate the probabilities.
        """
        return self.readers >= np.median(self.readers)

    @property
    def tied(self) -> np.ndarray:
        """The lesions on whose one value the readers are evenly split."""
        return self.consensus_shares.max(axis=1) < 1

    @property
    def mean_grades(self) -> np.ndarray:
        assert self.grades is not None
        return self.shares @ self.grades

    def folds(self, seed: int = 0, count: int = FOLD_COUNT) -> np.ndarray:
        """A fold for each lesion. Patients stay whole, and rare values are spread over the folds."""
        return stratified_folds(self.consensus, self.patients, seed, count)


def stratified_folds(
    consensus: np.ndarray, patients: np.ndarray, seed: int, count: int = FOLD_COUNT
) -> np.ndarray:
    """`consensus` is (lesions, values), of one term or of several side by side."""
    _, patient, sizes = np.unique(patients, return_inverse=True, return_counts=True)
    held = np.zeros((sizes.size, consensus.shape[1]))
    np.add.at(held, patient, consensus / np.maximum(consensus.sum(axis=0), 1))
    order = np.random.default_rng(seed).permutation(sizes.size)
    filled, fold_sizes = np.zeros((count, consensus.shape[1])), np.zeros(count)
    fold = np.empty(sizes.size, int)
    for index in order[np.argsort(-held[order].max(axis=1), kind="stable")]:
        fold[index] = chosen = np.lexsort((fold_sizes, (filled @ held[index]).round(12)))[0]
        filled[chosen] += held[index]
        fold_sizes[chosen] += sizes[index]
    return fold[patient]


def splits(folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to train on and the rows to test, for each fold."""
    for fold in np.unique(folds):
        if (train := np.flatnonzero(folds != fold)).size:
            yield train, np.flatnonzero(folds == fold)
