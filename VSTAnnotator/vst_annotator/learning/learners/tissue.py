"""Classes of structures in biopsies: an SVM that leaves colour aside unless the classes need it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.learners.svm import Svm
from vst_annotator.learning.targets import Targets

# What another stain reverses: sclerosis is paler than its surroundings in H&E, and darker in PAS.
_STAINED = ("_red", "_blue", "_median", "_darkest", "_skew")
_CLEAR_GAIN = 0.03  # In balanced accuracy on held-out patients.


@dataclass(frozen=True)
class TextureFirst:
    features: Sequence[str] = ()

    def given(self, features: Sequence[str]) -> "TextureFirst":
        return replace(self, features=features)

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        full = Svm()(inputs, targets, seed)
        columns = np.flatnonzero([not name.endswith(_STAINED) for name in self.features])
        if not 0 < columns.size < inputs.shape[1]:
            return full
        plain = replace(Svm()(inputs[:, columns], targets, seed), columns=columns)
        return full if _recall(full, targets) > _recall(plain, targets) + _CLEAR_GAIN else plain


def _recall(fitted: Fitted, targets: Targets) -> float:
    assert fitted.held_out is not None
    said = fitted.held_out.argmax(axis=1)
    return float(
        np.mean([np.mean(said[rows] == n) for n, rows in enumerate(targets.consensus.T) if rows.any()])
    )


TISSUE = TextureFirst()
