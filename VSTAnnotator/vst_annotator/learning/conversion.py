"""From scikit-learn's fitted estimators to our own, which outlive its versions and run without it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vst_annotator.learning.estimators import Kernel, Trees

# Left and right children (negative at a leaf), columns, thresholds, and (nodes, outputs) values.
_Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def from_forest(forest: Any) -> Trees:
    """A random forest or extra trees: a classifier's `predict_proba`, or a regressor's `predict`."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    return _joined(
        (
            tree.children_left,
            tree.children_right,
            tree.feature,
            _rounded_down(tree.threshold),
            tree.value.reshape(tree.node_count, -1) / len(trees),
        )
        for tree in trees
    )


def from_svm(svm: Any) -> Kernel:
    """A two-class SVC's `decision_function`, or an SVR's `predict`; RBF, with a number as gamma."""
    weights = svm.dual_coef_.T.astype(np.float32)
    return Kernel(svm.support_vectors_.astype(np.float32), weights, svm.intercept_, float(svm.gamma))


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Forests compare single-precision inputs, for which this keeps every comparison's result."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)


def _joined(trees: Iterable[_Tree]) -> Trees:
    lefts, rights, columns, thresholds, values = zip(*trees, strict=True)
    sizes = [len(left) for left in lefts]
    starts = np.cumsum([0, *sizes[:-1]])
    children = np.column_stack([np.concatenate(lefts), np.concatenate(rights)]).astype(int)
    splits = children[:, 0] >= 0
    leaves, leaf_rows = np.unique(np.vstack(values)[~splits].astype(np.float32), axis=0, return_inverse=True)
    references = np.cumsum(splits, dtype=np.int32) - 1
    references[~splits] = ~leaf_rows.ravel()
    return Trees(
        references[starts],
        np.concatenate(columns)[splits].astype(np.int32),
        np.concatenate(thresholds)[splits],
        references[(children + np.repeat(starts, sizes)[:, None])[splits]],
        leaves,
    )
