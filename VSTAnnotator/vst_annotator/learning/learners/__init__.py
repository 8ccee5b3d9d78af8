"""Learners, behind one interface: `learner(inputs, targets, seed) -> Fitted`.

`inputs` is (lesions, features), finite and unscaled. Missing values, calibration, abstention and
explanation are added around any learner by `learning.fitting`.

A new learner is a module with such a callable, and a line in `LEARNERS`. Its result is built from
`learning.estimators`, which `learning.conversion` makes from scikit-learn's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.features import FAMILY_SETS
from vst_annotator.learning.estimators import Estimator
from vst_annotator.learning.targets import Targets

# Each name's "module.attribute" in this package.
LEARNERS = {
    "kernel": "kernel.KERNEL",
    "pmei": "pmei.PUBLISHED",
    "pmei-common": "pmei.COMMON_VALUES",
    "pmei-pruned": "pmei.PRUNED",
    "forest": "forest.FOREST",
    "tissue": "tissue.TISSUE",
    "similar": "retrieval.SIMILAR_CASES",
    "signature": "retrieval.SIGNATURE",
    "picture": "picture.PICTURE",
    "deep": "picture.DEEP",
    "deep-lesion": "deep_lesion.DEEP_LESION",
    "thumbnail": "confidences.NEAREST",
    "decision-table": "confidences.DECISION_TABLE",
    "eight-nearest": "confidences.EIGHT_NEAREST",
    "pca-forest": "multimodal.FOREST",
    "pca-svm": "multimodal.SVM",
}
DEFAULT_LEARNER = "kernel"
AUTOMATIC = "auto"  # Stands for whichever of these suits a term best. The first is preferred.
CANDIDATES = (DEFAULT_LEARNER, "forest", "similar")
# The feature families that a learner is given unless the user names others.
DEFAULT_FAMILIES = ("intensity", "shape", "glcm", "margin", "spicules", "lobules", "surround", "contents")
PICTURE_LEARNER = "picture"  # The default for a table without masks.
OWN_FAMILIES = {
    "signature": ("signature",),
    "tissue": ("tissue",),
    "picture": FAMILY_SETS["picture"],
    "deep": (*FAMILY_SETS["picture"], "dino"),
    "deep-lesion": (*DEFAULT_FAMILIES, "dinolesion"),
    "thumbnail": ("thumbnail",),
    **dict.fromkeys(("decision-table", "eight-nearest"), ("thumbnail", "gradients")),
    **dict.fromkeys(("pca-forest", "pca-svm"), ("keypoints",)),
}


@dataclass(frozen=True, eq=False)
class Fitted:
    """`estimator` maps the chosen `columns` to a score per value, or to one that rises with the values."""

    estimator: Estimator
    columns: np.ndarray
    # (values or 1, columns): above 0 where a value's model uses a feature.
    relevance: np.ndarray | None = None
    # Scores of unseen patients, where they come cheaper than by fitting again.
    held_out: np.ndarray | None = None


Learner = Callable[[np.ndarray, Targets, int], Fitted]


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise InputError(f"There is no learner {name!r}. Choose from: {', '.join((*LEARNERS, AUTOMATIC))}.")
    module, attribute = LEARNERS[name].split(".")
    return getattr(import_module(f"{__name__}.{module}"), attribute)


def default_families(learner: str = DEFAULT_LEARNER) -> tuple[str, ...]:
    return OWN_FAMILIES.get(learner, DEFAULT_FAMILIES)
