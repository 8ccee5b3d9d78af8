"""The random forest of Nedjar et al. (2015): 500 CART trees."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from vst_annotator.learning.conversion import from_forest
from vst_annotator.learning.estimators import Logarithm, Pipeline
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.targets import Targets, splits

_LINK = Logarithm(0.02)


@dataclass(frozen=True)
class Forest:
    tree_count: int = 500

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        forest = self._fit(inputs, targets, seed, self.tree_count)
        # Calibration needs only the scale of the votes, which smaller forests give as well.
        held_out = np.zeros(targets.shares.shape)
        for train, test in splits(targets.folds(seed, 3)):
            smaller = self._fit(inputs[train], targets[train], seed, self.tree_count // 5)
            held_out[test] = _LINK(smaller.predict(inputs[test]))
        estimator = Pipeline((from_forest(forest), _LINK))
        return Fitted(estimator, np.arange(inputs.shape[1]), forest.feature_importances_[None], held_out)

    @staticmethod
    def _fit(inputs: np.ndarray, targets: Targets, seed: int, count: int) -> RandomForestRegressor:
        """On indicators of the values, squared error is Gini impurity, and several can hold at once."""
        return RandomForestRegressor(count, max_features="sqrt", random_state=seed).fit(
            inputs, targets.consensus_shares
        )


FOREST = Forest()
