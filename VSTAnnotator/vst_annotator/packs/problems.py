"""Sorting examples into one learning problem per term, with its folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.features.family import family_name, feature
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners import DEFAULT_LEARNER, Learner
from vst_annotator.learning.model import Model
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.examples import Example
from vst_annotator.packs.folds import fold_numbers, held_out_folds, require_whole_patients, shared_folds
from vst_annotator.packs.labels import MOST_VALUES, targets_of, term_of, why_unlearnable
from vst_annotator.packs.vocabulary import Scale, Term


@dataclass(frozen=True)
class Recipe:
    terms: tuple[str, ...]
    ordinal: tuple[str, ...] = ()
    vocabulary: Mapping[str, Term] = field(default_factory=dict)
    learner: str = DEFAULT_LEARNER
    seed: int = 0
    least_readers: int = 1  # Only lesions with this many are scored; all are learned from.
    configured: Learner | None = None  # The learner with other settings than its usual ones.
    term_learners: Mapping[str, str] = field(default_factory=dict)  # By `column_key`, in place of `learner`.
    # By learner, its own feature families, where several learners differ in them.
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unread: Mapping[str, str] = field(default_factory=dict)  # Answers in the sources that gave no label.

    def learner_of(self, term: str) -> str:
        return self.term_learners.get(column_key(term), self.learner)


@dataclass(frozen=True, eq=False)
class Problem:
    """One term's labelled lesions."""

    term: Term
    lesions: list[Example]
    targets: Targets
    folds: np.ndarray
    fold_names: list[str]
    scored: np.ndarray  # Which lesions count in the figures.
    learned: np.ndarray  # Which the pack's model learns from: all but a test set.

    def fit(self, recipe: Recipe, rows: np.ndarray | None = None) -> Model:
        rows = np.flatnonzero(self.learned) if rows is None else rows
        lesions = [self.lesions[row] for row in rows]
        measured = set().union(*(lesion.features for lesion in lesions))
        names = sorted(name for name in measured if feature(name).learnable)
        learner = recipe.learner_of(self.term.name)
        if own := recipe.families.get(learner):
            names = [name for name in names if family_name(name) in own]
        inputs, targets = matrix(lesions, names), self.targets[rows]
        configured = recipe.configured if learner == recipe.learner else None
        model = fit_model(
            inputs, names, targets, learner, configured=configured, seed=recipe.seed, favour_rare=True
        )
        optional = model.optional | [feature(name).optional for name in model.features]
        lines = tuple(lesion.line for lesion in lesions)
        return msgspec.structs.replace(model, optional=optional, lines=lines)


def matrix(examples: Sequence[Example], features: Sequence[str]) -> np.ndarray:
    """(examples, features), with NaN for what is missing."""
    inputs = np.empty((len(examples), len(features)))
    for row, example in zip(inputs, examples, strict=True):
        row[:] = [example.features.get(name, np.nan) for name in features]
    return inputs


def learning_problems(
    examples: Sequence[Example], recipe: Recipe
) -> tuple[dict[str, Problem], dict[str, str]]:
    """The terms that can be learned, and the reason for each that cannot."""
    listed = {column_key(name): term for name, term in recipe.vocabulary.items()}
    ordinal = set(map(column_key, recipe.ordinal))
    if strays := ordinal - set(map(column_key, recipe.terms)):
        raise InputError(f'"{min(strays)}" is given as ordinal, but is not among the terms.')
    require_whole_patients(examples)
    learnable, left_out, held_out = [], dict(recipe.unread), held_out_folds(examples)
    for name in recipe.terms:
        term = term_of(name, examples, listed.get(column_key(name)), column_key(name) in ordinal)
        if term.scale is Scale.NUMBER or len(term.values) > MOST_VALUES:
            left_out[term.name] = f"Left out, as it is a quantity or has over {MOST_VALUES} values."
            continue
        lesions, targets = targets_of(term, name, examples)
        learned = np.array([lesion.fold not in held_out for lesion in lesions], bool)
        if reason := why_unlearnable(targets[learned]):
            left_out[term.name] = reason
            continue
        learnable.append((name, term, lesions, targets, learned))
    if not learnable:
        return {}, left_out

    problems = {}
    fold_of = shared_folds([(lesions, targets) for _, _, lesions, targets, _ in learnable], recipe.seed)
    for name, term, lesions, targets, learned in learnable:
        scored = scored_lesions(name, examples, lesions, targets.readers >= recipe.least_readers)
        if held_out:
            scored &= ~learned
        names = [fold_of[lesion.lesion] for lesion in lesions]
        folds = fold_numbers(names, targets, held_out)
        problems[term.name] = Problem(term, lesions, targets, folds, names, scored, learned)
    return problems, left_out


def scored_lesions(
    term: str, examples: Sequence[Example], lesions: Sequence[Example], eligible: np.ndarray
) -> np.ndarray:
    """Those of the `eligible` lesions whose label may count in a figure."""
    barred = {example.lesion for example in examples if term in example.unscored}
    return eligible & np.array([lesion.lesion not in barred for lesion in lesions], bool)


def unscored(problems: Mapping[str, Problem]) -> dict[str, str]:
    """The terms that can be learned but not scored, each with the reason."""
    reason = "No figures: each lesion has too few readers, is in no test set, or was accepted in bulk."
    return {name: reason for name, problem in problems.items() if not problem.scored.any()}


def require_problems(problems: Mapping[str, Problem], left_out: Mapping[str, str]) -> None:
    if not problems:
        raise InputError(
            " ".join(["No term can be learned.", *(f"{term}: {why}" for term, why in left_out.items())])
        )
