"""PmEI (Banerjee et al., 2017): a present-or-absent SVM for each value, on features chosen for that value."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.svm import SVC

from vst_annotator.learning.conversion import from_svm
from vst_annotator.learning.estimators import Concatenation, Estimator, Pipeline, linear, standard_scaling
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.selection import mutual_information, select_features
from vst_annotator.learning.targets import Targets, splits


@dataclass(frozen=True)
class PmEI:
    cost: float = 1.0  # The SVM's C. Its gamma is 1 / the number of features.
    prune: bool = False  # Drop a chosen feature once later ones make it needless.
    prevalence: tuple[float, float] = (0.0, 1.0)  # A value that is rarer or commoner gets no SVM.
    most_examples: int = 300  # The search's time grows with the square of this; the last fit uses all.

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        if 0 < targets.tied.sum() < len(targets):  # There a value is neither present nor absent.
            decided = np.flatnonzero(~targets.tied)
            return replace(self(inputs[decided], targets[decided], seed), held_out=None)
        present = targets.consensus
        if present.shape[1] == 2 and not targets.multiple:
            present = present[:, 1:]
        searched = np.sort(np.random.default_rng(seed).permutation(len(inputs))[: self.most_examples])
        sample, folds = inputs[searched], targets[searched].folds(seed)
        scaled = standard_scaling(sample)(sample)
        relevance = np.zeros((present.shape[1], inputs.shape[1]))
        for row, labels in zip(relevance, present[searched].T, strict=True):
            if self.prevalence[0] <= labels.mean() <= self.prevalence[1] and 0 < labels.mean() < 1:
                chosen, _ = select_features(scaled, labels, folds, self.cost, self.prune)
                row[chosen] = mutual_information(scaled[:, chosen], labels) + 1e-9
        columns = np.flatnonzero(relevance.any(axis=0)) if relevance.any() else np.arange(1)
        inputs, relevance = inputs[:, columns], relevance[:, columns]
        held_out = None
        if len(inputs) >= 2 * len(searched):  # The search saw few of them, so it need not be repeated.
            held_out = np.zeros(present.shape)
            for train, test in splits(targets.folds(seed)):
                held_out[test] = self._machines(inputs[train], present[train], relevance)(inputs[test])
        return Fitted(self._machines(inputs, present, relevance), columns, relevance, held_out)

    def _machines(self, inputs: np.ndarray, present: np.ndarray, relevance: np.ndarray) -> Estimator:
        pairs = zip(present.T, relevance, strict=True)
        return Concatenation(
            tuple(self._machine(inputs, labels, np.flatnonzero(row)) for labels, row in pairs)
        )

    def _machine(self, inputs: np.ndarray, labels: np.ndarray, chosen: np.ndarray) -> Estimator:
        if not chosen.size or labels.all() or not labels.any():
            return linear(np.zeros((inputs.shape[1], 1)), 1.0 if labels.mean() > 0.5 else -1.0)
        scaling = standard_scaling(inputs, chosen)
        return Pipeline(
            (scaling, from_svm(SVC(C=self.cost, gamma=1 / chosen.size).fit(scaling(inputs), labels)))
        )


PUBLISHED = PmEI()
COMMON_VALUES = PmEI(prevalence=(0.2, 0.75))
PRUNED = PmEI(prune=True)
