"""The default for whole pictures: kernel ridge regression, explained by the most similar pictures."""

from __future__ import annotations

import re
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
LINK = Logarithm(0.05)
_CATCH_ALL = re.compile(
    r"(all |any )?others?|misc(ellaneous)?\.?|none of (these|the above)|unclassified|rest"
    r"|sonstige[rs]?|andere[rs]?|autres?|otr[oa]s?|outr[oa]s?|altr[oi]|diğer",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PictureKernel:
    gamma: float = 0.2  # On features whose variances sum to 1.
    # With a value such as "Others", to which the narrower kernel leaves more. None treats it like any value.
    catch_all_gamma: float | None = 0.5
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
        prior, gamma = self._prior_and_gamma(targets)
        likeness = squared_distances(centres, centres)
        np.exp(np.multiply(likeness, -gamma, out=likeness), out=likeness)
        wanted, held_out = (targets.shares - prior).astype(np.float32), np.zeros(targets.shares.shape)
        for train, test in splits(targets.folds(seed)):
            weights = self._solve(likeness[np.ix_(train, train)], wanted[train])
            held_out[test] = likeness[np.ix_(test, train)] @ weights + prior
        kernel = Kernel(centres, self._solve(likeness, wanted), prior, gamma, labels=targets.consensus)
        return Fitted(Pipeline((*steps, kernel, LINK)), np.arange(inputs.shape[1]), held_out=LINK(held_out))

    def _prior_and_gamma(self, targets: Targets) -> tuple[np.ndarray, float]:
        """The prior is the answer for a picture that is like none of the examples.

        A value such as "Others" is open-ended: no examples cover it, so such a picture belongs there.
        """
        is_catch_all = np.array([bool(_CATCH_ALL.fullmatch(value)) for value in targets.values])
        if self.catch_all_gamma and is_catch_all.sum() == 1:
            return is_catch_all.astype(float), self.catch_all_gamma
        return targets.shares.mean(axis=0), self.gamma

    def _solve(self, likeness: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """It overwrites `likeness`."""
        likeness[np.diag_indices_from(likeness)] += self.ridge
        return linalg.cho_solve(linalg.cho_factor(likeness.T, overwrite_a=True, check_finite=False), wanted)


PICTURE = PictureKernel()
DEEP = PictureKernel(catch_all_gamma=None)  # That width was chosen on the plain families alone.
