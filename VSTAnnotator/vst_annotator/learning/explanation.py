"""Why a model gave an answer, or none, in words that a reader can check against the image."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.features.family import family_name, feature
from vst_annotator.features.units import in_units_of
from vst_annotator.learning.aspects import features_about
from vst_annotator.learning.model import Model
from vst_annotator.learning.precedents import by_precedent

MOST_TRIED = 16
MOST_QUOTED = 3
_LEAST_SHARE = 0.25  # Of the strongest feature's effect; weaker ones would pad the sentence.
_COPY = 0.9  # The correlation above which two features say the same thing.
_NUMBER = re.compile(
    r"\{:\+?\.\d[f%]\}(?: (?:HU per mm|HU|mm)\b[²³]?)?"
)  # In a feature's phrase, with its unit.


def explain(
    model: Model,
    row: np.ndarray,
    answer: int,
    rival: int,
    image: Image | None = None,
    tissue: str = "tissue",
    measured: Mapping[str, float] | None = None,
    term: str = "",
) -> str:
    """What speaks for the value `answer`, and against the value `rival`, in one lesion's features.

    `measured` holds all its features, among them those that give a ratio's size in HU or mm.
    Only features that the `term` is about are quoted.
    """
    if sentence := by_precedent(model, row, answer):
        return sentence
    phrases, about = [], features_about(term, model.values, model.features)
    for column, against in _reasons(model, row, answer, rival, about).items():
        name = model.features[column]
        phrase = _phrase(name, row[column], image, tissue)
        if measured and (first := f"{family_name(name)}_{feature(name).quoted_after}") in measured:
            phrase = f"{_phrase(first, measured[first], image, tissue)}, {phrase}"
        if against is not None and not model.multiple:
            phrase += in_units_of(image, _beside_rival(model, column, row[column], against))
        phrases.append(phrase)
    if not phrases:
        return "No single measurement speaks for it; the lesion is otherwise like those with this value."
    sentence = "; ".join(phrases)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _reasons(
    model: Model, row: np.ndarray, answer: int, rival: int, about: np.ndarray
) -> dict[int, int | None]:
    """The columns to quote. The strongest against a value comes with that value.

    Of three values without an order, the third needs a reason too: "ovoid" is neither round nor irregular.
    """
    columns = _quoted(model, row, answer, rival, about)
    reasons: dict[int, int | None] = dict.fromkeys(columns[:1], rival)
    if len(model.values) == 3 and model.grades is None and not model.multiple:
        (third,) = {0, 1, 2} - {answer, rival}
        for column in _quoted(model, row, answer, third, about)[:1]:
            reasons.setdefault(column, third)
    for column in columns:
        if len(reasons) < MOST_QUOTED:
            reasons.setdefault(column, None)
    return reasons


def _beside_rival(model: Model, column: int, value: float, rival: int) -> str:
    """What is typical of the rival value, without which a reader cannot tell that a number is high or low."""
    number = _NUMBER.search(feature(model.features[column]).phrase)
    if not number:
        return ""
    template = number[0].replace(".", "z.", 1)  # No "-0".
    typical = template.format(model.typical[rival, column])
    return "" if typical == template.format(value) else f" ({model.values[rival]}: typically {typical})"


def _phrase(name: str, value: float, image: Image | None, tissue: str) -> str:
    declared = feature(name)
    if image and "HU" in declared.unit and abs(value) < 10 and not is_hounsfield(image):
        declared = replace(declared, phrase=declared.phrase.replace(".0f}", ".2g}"))  # It may span 0 to 1.
    return in_units_of(image, declared.describe(value, tissue))


def _quoted(model: Model, row: np.ndarray, answer: int, rival: int, about: np.ndarray) -> list[int]:
    """The strongest drivers, less near copies of one another. If any has plain words, only such."""
    columns, effects = drivers(model, row, answer, rival, about)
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


def drivers(
    model: Model, row: np.ndarray, answer: int, rival: int, among: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The columns that drove the answer, and the effect of each on its log odds.

    Each is set in turn to what is typical of the rival, and the model is run again: a driver is one whose
    change costs the answer its lead.
    """
    filled = model.filled(row[None])
    scaled = model.novelty_detector.scaling(np.vstack([filled, model.typical[rival]]))
    promise = np.abs(scaled[0] - scaled[1]) * model.relevance.max(axis=0) * (among & ~np.isnan(row))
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
