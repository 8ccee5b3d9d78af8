"""Scoring a finished pack on lesions of other patients than those that it learned from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.examples import Example
from vst_annotator.packs.labels import targets_of
from vst_annotator.packs.models import learned_terms, model_of
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import Recipe, matrix, scored_lesions
from vst_annotator.packs.scoring import Scoring
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.words import counted


def validate_pack(
    pack: Pack, examples: Sequence[Example], recipe: Recipe
) -> tuple[dict[str, Scoring], dict[str, str], str]:
    """What the pack says of each term, the reason for each term that has no figures, and the method."""
    seen = seen_patients(pack, examples)
    new = [example for example in examples if example.patient not in seen]
    if not new:
        raise InputError(
            f"The pack {pack.manifest.name} learned from all of these patients. Score it on other patients."
        )
    terms = {column_key(name): term for name, term in pack.terms.items()}
    scorings, left_out = {}, dict(recipe.unread)
    for name in recipe.terms:
        term = terms[column_key(name)]
        if term.scale is Scale.NUMBER:
            left_out[term.name] = "Left out, as it is a quantity."
            continue
        lesions, targets = targets_of(term, name, new, all_values=True)
        scored = scored_lesions(name, new, lesions, targets.readers >= recipe.least_readers)
        if scored.any():
            said = predictions_of(pack, term, lesions, targets)
            scorings[term.name] = Scoring(lesions, targets, said, scored, [one.fold for one in lesions])
        else:
            left_out[term.name] = "No figures: no lesion of a new patient has a label, or readers enough."
    method = f"The pack {pack.manifest.name} {pack.manifest.version}, on patients that are new to it."
    if seen:
        lesions_left = len({example.lesion for example in examples if example.patient in seen})
        known = f"{counted(lesions_left, 'lesion')} of {counted(len(seen), 'patient')}"
        method += f" Left out, as it learned from them: {known}."
    return scorings, left_out, method


def seen_patients(pack: Pack, examples: Sequence[Example]) -> set[str]:
    """The pack has seen a patient if it knows their key, an image of theirs, or any of their outlines."""
    known = set(pack.manifest.learned_from)
    seen = {example.patient for example in examples if known & example.marks}
    # Where the pack has only the outlines' hashes, or the image was cropped since, its models may still tell.
    for model in (model_of(pack, term) for term in learned_terms(pack)):
        inputs = matrix(examples, model.features)
        is_known = model.novelty_detector.is_prototype(model.filled(inputs)) & ~model.lacking(inputs).any(
            axis=1
        )
        seen |= {example.patient for example in compress(examples, is_known)}
    return seen


def predictions_of(pack: Pack, term: Term, lesions: Sequence[Example], targets: Targets) -> Predictions:
    """In the columns of `targets`. An answer that falls in no column counts as wrong.

    The answer is the lesion's own proposal where it has one, as that has passed the pack's checks.
    A model is run on the features besides, for the probability of every value.
    """
    proposed = [lesion.proposed.get(term.name) for lesion in lesions]
    chosen = np.array([np.isin(targets.values, values or ()) for values in proposed])
    answered = np.array([bool(values) for values in proposed])
    if term.name not in learned_terms(pack):
        return Predictions(chosen.astype(float), chosen, answered, multiple=targets.multiple)

    model = model_of(pack, term.name)
    limit = pack.manifest.predictors[term.name].all_thresholds.get("novelty_limit", 1.0)
    said = model.predict(matrix(lesions, model.features), limit)
    columns = np.equal.outer(model.values, targets.values)
    has_proposal = np.array([values is not None for values in proposed])
    return replace(
        said,
        probabilities=said.probabilities @ columns,
        chosen=np.where(answered[:, None], chosen, said.chosen @ columns),
        answered=np.where(has_proposal, answered, said.answered),
        scores=said.scores if targets.grades is not None else None,
    )
