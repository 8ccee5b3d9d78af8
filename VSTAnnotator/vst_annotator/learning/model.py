"""One term's fitted model: its features, calibrated answer, abstention and explanation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from vst_annotator.errors import PackError
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.calibration import probabilities
from vst_annotator.learning.decision import choose
from vst_annotator.learning.estimators import Estimator, Perceptron
from vst_annotator.learning.novelty import NoveltyDetector

MODEL_FORMAT = 1
_STORED_NAMES = {"estimator": "form", "novelty_detector": "familiar"}  # Of fields, in a model file.


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per lesion."""

    probabilities: np.ndarray  # (lesions, values)
    chosen: np.ndarray  # (lesions, values), true for the answer.
    answered: np.ndarray  # False where the model abstains; the other fields are then its best guess.
    scores: np.ndarray | None = None  # The expected grade of an ordinal term.
    multiple: bool = False

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        scores = [part.scores for part in parts if part.scores is not None]
        return cls(
            np.vstack([part.probabilities for part in parts]),
            np.vstack([part.chosen for part in parts]),
            np.concatenate([part.answered for part in parts]),
            np.concatenate(scores) if scores else None,
            parts[0].multiple,
        )

    def __getitem__(self, rows: np.ndarray) -> Predictions:
        scores = None if self.scores is None else self.scores[rows]
        return Predictions(
            self.probabilities[rows], self.chosen[rows], self.answered[rows], scores, self.multiple
        )

    @property
    def confidence(self) -> np.ndarray:
        """The probability of the answer, taken as a whole if it has several values."""
        if not self.multiple:
            return (self.probabilities * self.chosen).sum(axis=1)
        return np.where(self.chosen, self.probabilities, 1 - self.probabilities).prod(axis=1)


class Model(msgspec.Struct, frozen=True, eq=False, rename=_STORED_NAMES):
    """Inputs are (lesions, features), in the order of `features`, with NaN for what is missing."""

    format: int
    learner: str
    features: tuple[str, ...]
    values: tuple[str, ...]
    multiple: bool
    estimator: Estimator  # From features to scores.
    calibration: Perceptron  # From scores to the logits of the readers' consensus.
    grading: Perceptron | None  # From a single score to the readers' mean grade.
    grades: np.ndarray | None
    typical: np.ndarray  # (values, features): the medians of the training lesions that had each value.
    ranges: np.ndarray  # (3, features): the least, the median and the greatest in training.
    optional: np.ndarray  # Features that training lesions lacked too, for which the median stands in.
    relevance: np.ndarray  # (values or 1, features)
    novelty_detector: NoveltyDetector
    lines: tuple[int, ...] = ()  # Of the training examples in their table, for evidence to point to.
    decision_offsets: np.ndarray | None = None  # See decision.py. Without them, the likeliest value is named.

    def predict(self, inputs: np.ndarray, novelty_limit: float = 1.0) -> Predictions:
        filled = self.filled(inputs)
        scores = self.estimator(filled)
        logits = self.calibration(scores)
        chances, chosen = (
            probabilities(logits, self.multiple),
            choose(logits, self.decision_offsets, self.multiple),
        )
        novelty, _ = self.novelty_detector.novelty(filled, self.ranges)
        answered = ~self.lacking(inputs).any(axis=1) & (novelty <= novelty_limit)
        if self.grades is None:
            return Predictions(chances, chosen, answered, multiple=self.multiple)
        expected = chances @ self.grades if self.grading is None else self.grading(scores)[:, 0]
        return Predictions(chances, chosen, answered, expected.clip(self.grades[0], self.grades[-1]))

    def filled(self, inputs: np.ndarray) -> np.ndarray:
        # The bound keeps a wild value from overflowing in single precision.
        return np.where(np.isnan(inputs), self.ranges[1], inputs).clip(-1e15, 1e15)

    def lacking(self, inputs: np.ndarray) -> np.ndarray:
        """True for the missing features that stand in the way of an answer."""
        missing = np.isnan(inputs)
        return missing & (~self.optional | (missing.mean(axis=1, keepdims=True) > 0.5))


def read_model(path: Path) -> Model:
    """A model that has been tried once, so that arrays which do not fit together are found here."""
    model = read_npz(path, Model)
    if model.format > MODEL_FORMAT:
        raise PackError(f"The model {path} needs a newer VSTAnnotator.")
    count = len(model.values)
    try:
        _check_shapes(model)
        with np.errstate(all="ignore"):
            tried = model.predict(model.ranges[1:2]).probabilities
        if count < 2 or tried.shape != (1, count) or not np.isfinite(tried).all():
            raise ValueError("it does not give a probability for each value")
    except (ValueError, IndexError, TypeError, ArithmeticError, MemoryError) as error:
        raise PackError(f"The model {path} is damaged: {error}. Copy or train the pack again.") from error
    return model


def _check_shapes(model: Model) -> None:
    width, count = len(model.features), len(model.values)
    per_feature = (
        model.typical.shape == (count, width),
        model.ranges.shape == (3, width),
        model.optional.shape == (width,),
        model.relevance.shape in ((1, width), (count, width)),
    )
    if not all(per_feature):
        raise ValueError("its arrays do not match its features")
    per_value = all(
        array is None or array.shape == (count,) for array in (model.grades, model.decision_offsets)
    )
    if not per_value or model.novelty_detector.prototypes.shape[1:] != (width,):
        raise ValueError("its arrays have the wrong axes")
