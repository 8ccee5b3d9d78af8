"""Why a model gave an answer, or none, in words that a reader can check against the image."""

from dataclasses import replace

import numpy as np

from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.features.family import feature
from vst_annotator.features.units import in_units_of
from vst_annotator.learning.model import Model
from vst_annotator.learning.precedents import by_precedent

MOST_TRIED = 16
MOST_QUOTED = 3
_LEAST_SHARE = 0.25  # Of the strongest feature's effect; weaker ones would pad the sentence.
_COPY = 0.9  # The correlation above which two features say the same thing.


def explain(
    model: Model, row: np.ndarray, answer: int, rival: int, image: Image | None = None, tissue: str = "tissue"
) -> str:
    """What speaks for the value `answer`, and against the value `rival`, in one lesion's features."""
    if sentence := by_precedent(model, row, answer):
        return sentence
    phrases = [_phrase(model.features[i], row[i], image, tissue) for i in _quoted(model, row, answer, rival)]
    if not phrases:
        return "No single feature speaks for it; it was the likeliest value among lesions like this one."
    sentence = "; ".join(phrases)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _phrase(name: str, value: float, image: Image | None, tissue: str) -> str:
    declared = feature(name)
    if image and "HU" in declared.unit and abs(value) < 10 and not is_hounsfield(image):
        declared = replace(declared, phrase=declared.phrase.replace(".0f}", ".2g}"))  # It may span 0 to 1.
    return in_units_of(image, declared.describe(value, tissue))


def _quoted(model: Model, row: np.ndarray, answer: int, rival: int) -> list[int]:
    """The strongest drivers, less near copies of one another. If any has plain words, only such."""
    columns, effects = drivers(model, row, answer, rival)
    worded = np.array([bool(feature(model.features[column]).phrase) for column in columns], bool)
    if worded.any():
        columns, effects = columns[worded], effects[worded]
    samples = model.novelty_detector.prototypes[:, columns].astype(float)
    samples -= samples.mean(axis=0)
    samples /= np.linalg.norm(samples, axis=0) + 1e-9
    copies = np.abs(samples.T @ samples) > _COPY
    kept: list[int] = []
    for index in np.argsort(-effects, kind="stable").tolist():
        strong = effects[index] >= _LEAST_SHARE * effects.max()
        if strong and len(kept) < MOST_QUOTED and not copies[index, kept].any():
            kept.append(index)
    return columns[kept].tolist()


def drivers(model: Model, row: np.ndarray, answer: int, rival: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns that drove the answer, and the effect of each on its log odds.

    Each is set in turn to what is typical of the rival, and the model is run again: a driver is one whose
    change costs the answer its lead.
    """
    filled = model.filled(row[None])
    scaled = model.novelty_detector.scaling(np.vstack([filled, model.typical[rival]]))
    promise = np.abs(scaled[0] - scaled[1]) * model.relevance.max(axis=0) * ~np.isnan(row)
    tried = np.argsort(-promise, kind="stable")[: min(MOST_TRIED, np.count_nonzero(promise))]
    variants = filled.repeat(tried.size + 1, axis=0)
    variants[np.arange(tried.size), tried] = model.typical[rival, tried]
    logits = model.calibration(model.estimator(variants))
    leads = logits[:, answer] - (0 if model.multiple else logits[:, rival])
    effects = leads[-1] - leads[:-1]
    strong = effects > max(1e-3, _LEAST_SHARE * effects.max(initial=0))
    return tried[strong], effects[strong]


def explain_novelty(model: Model, row: np.ndarray, image: Image | None = None, tissue: str = "tissue") -> str:
    column = int(model.novelty_detector.novelty(model.filled(row[None]), model.ranges)[1][0])
    name, (low, _, high) = model.features[column], model.ranges[:, column]
    if np.isnan(row[column]):
        return "Unlike the cases that the model learned from."
    known = "" if low <= row[column] <= high else f" (in training, {low:.3g} to {high:.3g})"
    phrase = _phrase(name, row[column], image, tissue)
    return f"Unlike the cases that the model learned from: {phrase}{known}."
