"""Evidence from the most similar training cases, or from the keywords generated for a picture."""

import numpy as np

from vst_annotator.learning.estimators import Kernel, Keywords, NearestNeighbours, Pipeline
from vst_annotator.learning.model import Model
from vst_annotator.learning.neighbours import nearest

_KERNEL_NEIGHBOURS, _MOST_LINES, _MOST_WORDS = 8, 3, 6


def by_precedent(model: Model, row: np.ndarray, answer: int) -> str:
    """Empty for a model that works in neither way."""
    steps = model.estimator.steps if isinstance(model.estimator, Pipeline) else (model.estimator,)
    for position, step in enumerate(steps):
        if isinstance(step, NearestNeighbours | Keywords) or (
            isinstance(step, Kernel) and step.labels is not None
        ):
            inputs = Pipeline(steps[:position])(model.filled(row[None]))
            return (
                _keywords(step, inputs)
                if isinstance(step, Keywords)
                else _neighbours(model, step, inputs, answer)
            )
    return ""


def _neighbours(model: Model, step: NearestNeighbours | Kernel, inputs: np.ndarray, answer: int) -> str:
    if isinstance(step, NearestNeighbours):
        cases, neighbours = len(step.cases), step.neighbours(inputs)[0]
    else:
        cases, neighbours = len(step.centres), nearest(inputs, step.centres, _KERNEL_NEIGHBOURS)[0][0]
    if step.labels is None or step.labels.shape != (cases, len(model.values)):
        return ""
    labels = step.labels[neighbours] >= 0.5
    alike = neighbours[labels[:, answer]]
    sentence = f"{alike.size} of the {neighbours.size} most similar training cases had this value"
    if alike.size and len(model.lines) == cases and all(model.lines):
        lines = ", ".join(str(model.lines[index]) for index in alike[:_MOST_LINES])
        sentence += f" (nearest first, line{'s' * (alike.size > 1)} {lines} of the training table)"
    others = labels[~labels[:, answer]].sum(axis=0)
    if others.any():
        sentence += f'; {others.max()} had "{model.values[others.argmax()]}"'
    if others.max() > alike.size and isinstance(step, Kernel):
        if step.bias[answer] == 1:  # The learner's catch-all.
            return f"It fits no named value well, though only {sentence}."
        return f"Doubtful: the training cases as a whole favour it, but only {sentence}."
    return f"{sentence}."


def _keywords(step: Keywords, inputs: np.ndarray) -> str:
    ranked = sorted(zip(step.scores(inputs)[0], step.words, strict=False), reverse=True)
    words = [word for score, word in ranked[:_MOST_WORDS] if score > 0]
    return f"From its look and the keywords generated for it: {', '.join(words)}." if words else ""
