"""Fitting one term with any learner."""

from collections.abc import Sequence

import msgspec
import numpy as np

from vst_annotator.blas import one_blas_thread
from vst_annotator.errors import InputError
from vst_annotator.learning.calibration import calibrate, probabilities, regress
from vst_annotator.learning.decision import fit_offsets
from vst_annotator.learning.learners import AUTOMATIC, CANDIDATES, Learner, find_learner
from vst_annotator.learning.model import MODEL_FORMAT, Model
from vst_annotator.learning.novelty import NoveltyDetector
from vst_annotator.learning.targets import Targets, splits

_OPTIONAL_SHARE = 0.02  # A model has learned to do without a feature only if this many examples lacked it.


@one_blas_thread()
def fit_model(
    inputs: np.ndarray,
    features: Sequence[str],
    targets: Targets,
    learner: str,
    *,
    configured: Learner | None = None,
    seed: int = 0,
    favour_rare: bool = False,
) -> Model:
    """`inputs` is (lesions, features), NaN where missing. `configured` is the learner with other settings.

    With `favour_rare`, the model names a rare value before it is the likeliest.
    """
    if learner == AUTOMATIC:
        model, held_out = _fit_best(inputs, features, targets, seed)
    else:
        model, held_out = _fit(inputs, features, targets, learner, configured or find_learner(learner), seed)
    if not favour_rare:
        return model
    offsets = fit_offsets(model.calibration(held_out[targets.by_panel]), targets[targets.by_panel])
    return msgspec.structs.replace(model, decision_offsets=offsets)


def _fit_best(
    inputs: np.ndarray, features: Sequence[str], targets: Targets, seed: int
) -> tuple[Model, np.ndarray]:
    fits = [_fit(inputs, features, targets, name, find_learner(name), seed) for name in CANDIDATES]
    errors = np.array([_errors_by_patient(model, scores, targets) for model, scores in fits])
    # The one-standard-error rule: with few patients, the lowest error is often mere luck.
    gains = errors[0] - errors
    sure_gains = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1])
    return fits[int(sure_gains.argmax())]


def _errors_by_patient(model: Model, held_out_scores: np.ndarray, targets: Targets) -> np.ndarray:
    """Each patient's Brier score."""
    chances = probabilities(model.calibration(held_out_scores), model.multiple)
    errors = ((chances - targets.consensus_shares) ** 2).sum(axis=1)
    return np.bincount(np.unique(targets.patients, return_inverse=True)[1], errors)


def _fit(
    inputs: np.ndarray, features: Sequence[str], targets: Targets, learner: str, learn: Learner, seed: int
) -> tuple[Model, np.ndarray]:
    """The model, and each lesion's scores from a fit without its patient."""
    inputs = np.where(np.isfinite(inputs), inputs, np.nan).clip(-1e15, 1e15)
    missing = np.isnan(inputs).mean(axis=0)
    usable = np.flatnonzero((missing <= 0.5) & (np.fmax.reduce(inputs) > np.fmin.reduce(inputs)))
    if not usable.size:
        raise InputError(
            "There is nothing to learn from: each feature is constant, or missing in most examples."
        )
    inputs = inputs[:, usable]
    inputs = np.where(np.isnan(inputs), np.nanmedian(inputs, axis=0), inputs)

    if given := getattr(learn, "given", None):  # It weighs features by their family.
        learn = given([features[column] for column in usable.tolist()])
    fitted = learn(inputs, targets, seed)
    scores = _held_out(learn, inputs, targets, seed) if fitted.held_out is None else fitted.held_out
    inputs, used, consensus = inputs[:, fitted.columns], usable[fitted.columns], targets.consensus
    panel = targets.by_panel
    agreed = targets[panel]
    graded = targets.grades is not None and scores.shape[1] == 1 and len(targets.values) > 2
    model = Model(
        format=MODEL_FORMAT,
        learner=learner,
        features=tuple(str(features[column]) for column in used),
        values=targets.values,
        multiple=targets.multiple,
        estimator=fitted.estimator,
        calibration=calibrate(scores[panel], agreed.consensus_shares, agreed.readers, targets.multiple),
        grading=regress(scores[:, 0], targets.mean_grades, targets.readers) if graded else None,
        grades=targets.grades,
        typical=np.array([np.median(inputs[rows] if rows.any() else inputs, axis=0) for rows in consensus.T]),
        ranges=np.percentile(inputs, [0, 50, 100], axis=0),
        optional=missing[used] >= _OPTIONAL_SHARE,
        relevance=np.ones((1, used.size)) if fitted.relevance is None else fitted.relevance,
        novelty_detector=NoveltyDetector.of(inputs, targets.patients, seed),
    )
    return model, scores


def _held_out(learn: Learner, inputs: np.ndarray, targets: Targets, seed: int) -> np.ndarray:
    """Each lesion's scores from a model that never saw its patient, not even to choose features."""
    rows, scores = [], []
    for train, test in splits(targets.folds(seed)):
        fitted = learn(inputs[train], targets[train], seed)
        rows.append(test)
        scores.append(fitted.estimator(inputs[test][:, fitted.columns]))
    return np.vstack(scores)[np.argsort(np.concatenate(rows))]
