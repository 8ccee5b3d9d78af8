"""Support vector machines with a radial kernel, each value against the rest."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVC

from vst_annotator.learning.conversion import from_svm
from vst_annotator.learning.estimators import Concatenation, Estimator, Pipeline, linear, standard_scaling
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.targets import Targets, splits


@dataclass(frozen=True)
class Svm:
    cost: float = 1.0
    reach: float = 0.25  # Gamma times the number of features.
    balanced: bool = True  # A rare value weighs as much as a common one.
    standardise: bool = True

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        held_out = np.zeros(targets.shares.shape)
        for train, test in splits(targets.folds(seed)):
            held_out[test] = self._fit(inputs[train], targets.consensus[train])(inputs[test])
        return Fitted(self._fit(inputs, targets.consensus), np.arange(inputs.shape[1]), held_out=held_out)

    def _fit(self, inputs: np.ndarray, labels: np.ndarray) -> Estimator:
        width, steps = inputs.shape[1], (standard_scaling(inputs),) if self.standardise else ()
        scaled = Pipeline(steps)(inputs)
        svm = SVC(C=self.cost, gamma=self.reach / width, class_weight="balanced" if self.balanced else None)
        parts = tuple(
            from_svm(svm.fit(scaled, label))
            if label.any() and not label.all()
            else linear(np.zeros((width, 1)), 1.0 if label.all() else -1.0)
            for label in labels.T
        )
        return Pipeline((*steps, Concatenation(parts)))
