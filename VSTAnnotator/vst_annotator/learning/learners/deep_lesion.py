"""The default learner, with a second opinion from a pretrained network's features of the lesion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.features.family import family_name
from vst_annotator.learning.estimators import Concatenation, Pipeline, Scaling, linear
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.learners.kernel import KERNEL
from vst_annotator.learning.targets import Targets

DEEP_FAMILY = "dinolesion"


@dataclass(frozen=True)
class DeepLesion:
    """Each kind of feature gets its own model, or the many deep ones would crowd the others out."""

    features: Sequence[str] = ()

    def given(self, features: Sequence[str]) -> DeepLesion:
        return replace(self, features=features)

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        is_deep = np.array([family_name(name) == DEEP_FAMILY for name in self.features], bool)
        if is_deep.all() or not is_deep.any():
            return KERNEL(inputs, targets, seed)
        groups = [np.flatnonzero(~is_deep), np.flatnonzero(is_deep)]
        fits = [KERNEL(inputs[:, group], targets, seed) for group in groups]
        chosen = [group[fit.columns] for group, fit in zip(groups, fits, strict=True)]
        columns = np.concatenate(chosen)
        shares = np.split(np.arange(columns.size), [chosen[0].size])
        parts = tuple(
            Pipeline((Scaling(share, np.zeros(share.size), np.ones(share.size)), fit.estimator))
            for share, fit in zip(shares, fits, strict=True)
        )
        outputs = parts[0](inputs[:1, columns]).shape[1]
        mean = linear(np.tile(np.eye(outputs), (2, 1)) / 2)
        # Deep features have no words, so only the others are quoted as evidence.
        relevance = np.zeros((1, columns.size))
        relevance[:, shares[0]] = fits[0].relevance
        return Fitted(Pipeline((Concatenation(parts), mean)), columns, relevance)


DEEP_LESION = DeepLesion()
