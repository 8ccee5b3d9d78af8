"""Pelka et al. (2018): visual features and generated keywords, in 50 components, for a forest or an SVM.

The paper reduces each kind of feature to 50 components, and we join them first. Its dense SIFT is VLFeat's
and its Inception-v3 is Keras'; ours are RootSIFT with a fixed codebook and torchvision's weights. It has
one multi-class SVM, and we have one for each value.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.learning.embedding import family_scaling, principal_components
from vst_annotator.learning.estimators import Estimator, Pipeline, Scaling
from vst_annotator.learning.keywords import Captioned, fit_generator
from vst_annotator.learning.learners import Fitted, Learner
from vst_annotator.learning.learners.forest import Forest
from vst_annotator.learning.learners.svm import Svm
from vst_annotator.learning.targets import Targets

COMPONENTS = 50


@dataclass(frozen=True)
class Multimodal:
    """Without `captioned` pictures to learn keywords from, it uses the visual features alone."""

    classifier: Learner
    captioned: Sequence[Captioned] = ()
    features: Sequence[str] = ()

    def given(self, features: Sequence[str]) -> Multimodal:
        return replace(self, features=features)

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        scaling = family_scaling(inputs, self.features)
        steps: list[Estimator] = [scaling]
        if self.captioned:
            rows = np.array([[one.features.get(n, np.nan) for n in self.features] for one in self.captioned])
            steps.append(fit_generator(np.nan_to_num(scaling(rows)), [one.text for one in self.captioned]))
        joined = Pipeline(tuple(steps))(inputs)
        steps.append(principal_components(joined, COMPONENTS))
        reduced = steps[-1](joined)
        # The SVM's gamma of 1 / features presumes a mean variance of 1.
        width = reduced.shape[1]
        steps.append(Scaling(np.arange(width), np.zeros(width), np.full(width, reduced.std())))
        fitted = self.classifier(steps[-1](reduced), targets, seed)
        return Fitted(
            Pipeline((*steps, fitted.estimator)), np.arange(inputs.shape[1]), held_out=fitted.held_out
        )


FOREST = Multimodal(Forest(1000))
SVM = Multimodal(Svm(cost=10, reach=1, balanced=False, standardise=False))
