"""The default for whole pictures: kernel ridge regression, explained by the most similar pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from vst_annotator.errors import InputError
from vst_annotator.learning.embedding import family_scaling, principal_components
from vst_annotator.learning.estimators import Estimator, Kernel, Logarithm, Pipeline
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.neighbours import squared_distances
from vst_annotator.learning.targets import Targets, splits

MOST_EXAMPLES = 20_000  # Their kernel takes 1.6 GB.
_LINK = Logarithm(0.05)


@dataclass(frozen=True)
class PictureKernel:
    gamma: float = 0.2  # On features whose variances sum to 1.
    ridge: float = 0.02
    components: int | None = None  # Fewer make a smaller pack.
    features: Sequence[str] = ()

    def given(self, features: Sequence[str]) -> PictureKernel:
        return replace(self, features=features)

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        if len(inputs) > MOST_EXAMPLES:
            raise InputError(
                f'This learner takes {MOST_EXAMPLES:,} images at most. Try `learner="pca-forest"`.'
            )
        steps: list[Estimator] = [family_scaling(inputs, self.features)]
        if self.components:
            steps.append(principal_components(steps[0](inputs), self.components))
        centres = Pipeline(tuple(steps))(inputs).astype(np.float16)
        likeness = squared_distances(centres, centres)
        np.exp(np.multiply(likeness, -self.gamma, out=likeness), out=likeness)
        prior = targets.shares.mean(axis=0)
        wanted, held_out = (targets.shares - prior).astype(np.float32), np.zeros(targets.shares.shape)
        for train, test in splits(targets.folds(seed)):
            weights = self._solve(likeness[np.ix_(train, train)], wanted[train])
            held_out[test] = likeness[np.ix_(test, train)] @ weights + prior
        kernel = Kernel(centres, self._solve(likeness, wanted), prior, self.gamma, labels=targets.consensus)
        return Fitted(Pipeline((*steps, kernel, _LINK)), np.arange(inputs.shape[1]), held_out=_LINK(held_out))

    def _solve(self, likeness: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """It overwrites `likeness`."""
        likeness[np.diag_indices_from(likeness)] += self.ridge
        return linalg.cho_solve(linalg.cho_factor(likeness.T, overwrite_a=True, check_finite=False), wanted)


PICTURE = PictureKernel()
