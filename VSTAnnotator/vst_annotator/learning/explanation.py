"""Why a model gave an answer, or none, in words that a reader can check against the image."""

import numpy as np

from vst_annotator.features.family import feature
from vst_annotator.features.units import in_units_of
from vst_annotator.imaging.image import Image
from vst_annotator.learning.model import Model
from vst_annotator.learning.precedents import by_precedent

MOST_TRIED = 16
MOST_QUOTED = 3
_LEAST_SHARE = 0.25  # Of the strongest feature's effect; weaker ones would pad the sentence.


def explain(model: Model, row: np.ndarray, answer: int, rival: int, image: Image | None = None) -> str:
    """What speaks for the value `answer`, and against the value `rival`, in one lesion's features."""
    if sentence := by_precedent(model, row, answer):
        return sentence
    phrases = [feature(model.features[i]).describe(row[i]) for i in drivers(model, row, answer, rival)]
    if not phrases:
        return "No single feature speaks for it; it was the likeliest value among lesions like this one."
    sentence = in_units_of(image, "; ".join(phrases))
    return f"{sentence[0].upper()}{sentence[1:]}."


def drivers(model: Model, row: np.ndarray, answer: int, rival: int) -> np.ndarray:
    """The columns that drove the answer, strongest first.

    Each is set in turn to what is typical of the rival, and the model is run again: a driver is one whose
    change costs the answer its lead.
    """
    filled = model.filled(row[None])
    scaled = model.familiar.scaling(np.vstack([filled, model.typical[rival]]))
    promise = np.abs(scaled[0] - scaled[1]) * model.relevance.max(axis=0) * ~np.isnan(row)
    tried = np.argsort(-promise, kind="stable")[: min(MOST_TRIED, np.count_nonzero(promise))]
    variants = filled.repeat(tried.size + 1, axis=0)
    variants[np.arange(tried.size), tried] = model.typical[rival, tried]
    logits = model.calibration(model.form(variants))
    leads = logits[:, answer] - (0 if model.multiple else logits[:, rival])
    effects = leads[-1] - leads[:-1]
    order = np.argsort(-effects, kind="stable")[:MOST_QUOTED]
    return tried[order[effects[order] > max(1e-3, _LEAST_SHARE * effects.max(initial=0))]]


def explain_novelty(model: Model, row: np.ndarray, image: Image | None = None) -> str:
    column = int(model.familiar.novelty(model.filled(row[None]))[1][0])
    declared, (low, _, high) = feature(model.features[column]), model.ranges[:, column]
    if np.isnan(row[column]):
        return "Unlike the cases that the model learned from."
    known = "" if low <= row[column] <= high else f" (in training, {low:.3g} to {high:.3g})"
    phrase = in_units_of(image, declared.describe(row[column]))
    return f"Unlike the cases that the model learned from: {phrase}{known}."
