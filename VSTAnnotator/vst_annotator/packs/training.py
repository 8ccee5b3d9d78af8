"""From examples to honest figures, and to a pack."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.imaging.csv_files import column_key
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners import DEFAULT_LEARNER, Learner
from vst_annotator.learning.metrics import Evaluation, evaluate
from vst_annotator.learning.model import Model, Predictions
from vst_annotator.learning.targets import Targets, splits
from vst_annotator.packs.card import Account, render_card
from vst_annotator.packs.examples import Example
from vst_annotator.packs.image_kind import checks_for
from vst_annotator.packs.labels import MOST_VALUES, rare_values, targets_of, term_of, why_unlearnable
from vst_annotator.packs.models import MODEL_RULE, model_file
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Pack, Predictor
from vst_annotator.packs.storage import CARD, save_pack
from vst_annotator.packs.vocabulary import Scale, Term

RESEARCH_ONLY = "For research only; this is no medical device."
# Passes its items through, to show progress; raising an error in it cancels the work.
Tracker = Callable[[Sequence[tuple], str], Iterable[tuple]]


@dataclass(frozen=True)
class Recipe:
    terms: tuple[str, ...]
    ordinal: tuple[str, ...] = ()
    vocabulary: Mapping[str, Term] = field(default_factory=dict)
    learner: str = DEFAULT_LEARNER
    seed: int = 0
    least_readers: int = 1  # Only lesions with this many are scored; all are learned from.
    configured: Learner | None = None  # The learner with other settings than its usual ones.


@dataclass(frozen=True, eq=False)
class Problem:
    """One term's labelled lesions."""

    term: Term
    lesions: list[Example]
    targets: Targets
    folds: np.ndarray
    scored: np.ndarray  # Which lesions count in the figures.

    def fit(self, recipe: Recipe, rows: np.ndarray | None = None) -> Model:
        rows = np.arange(len(self.lesions)) if rows is None else rows
        lesions = [self.lesions[row] for row in rows]
        names = sorted(set().union(*(lesion.features for lesion in lesions)))
        inputs, targets = matrix(lesions, names), self.targets[rows]
        model = fit_model(
            inputs, names, targets, recipe.learner, configured=recipe.configured, seed=recipe.seed
        )
        return replace(model, lines=tuple(lesion.line for lesion in lesions))


@dataclass(frozen=True, eq=False)
class Trained:
    """All that a pack holds, before it is written."""

    manifest: Manifest
    terms: dict[str, Term]
    models: dict[str, Model]
    account: Account


def matrix(examples: Sequence[Example], features: Sequence[str]) -> np.ndarray:
    """(examples, features), with NaN for what is missing."""
    inputs = np.empty((len(examples), len(features)))
    for row, example in zip(inputs, examples, strict=True):
        row[:] = [example.features.get(name, np.nan) for name in features]
    return inputs


def pose(examples: Sequence[Example], recipe: Recipe) -> tuple[dict[str, Problem], dict[str, str]]:
    """The terms that can be learned, and the reason for each that cannot."""
    listed = {column_key(name): term for name, term in recipe.vocabulary.items()}
    ordinal = set(map(column_key, recipe.ordinal))
    if strays := ordinal - set(map(column_key, recipe.terms)):
        raise InputError(f'"{min(strays)}" is given as ordinal, but is not among the terms.')
    problems, left_out = {}, {}
    for name in recipe.terms:
        term = term_of(name, examples, listed.get(column_key(name)), column_key(name) in ordinal)
        if term.scale is Scale.NUMBER or len(term.values) > MOST_VALUES:
            left_out[term.name] = f"Left out, as it is a quantity or has over {MOST_VALUES} values."
            continue
        lesions, targets = targets_of(term, name, examples)
        if reason := why_unlearnable(targets):
            left_out[term.name] = reason
            continue
        barred = {example.lesion for example in examples if name in example.unscored}
        scored = (targets.readers >= recipe.least_readers) & [one.lesion not in barred for one in lesions]
        problems[term.name] = Problem(term, lesions, targets, _folds(lesions, targets, recipe.seed), scored)
    return problems, left_out


def cross_validate(
    problems: Mapping[str, Problem], recipe: Recipe, track: Tracker = lambda items, _: items
) -> dict[str, Evaluation]:
    """Every choice (features, scaling, calibration, abstention) is made again within each fold.

    A term with no lesion to score has no figures.
    """
    jobs = [
        (name, train, scored)
        for name, problem in problems.items()
        for train, test in splits(problem.folds)
        if (scored := test[problem.scored[test]]).size
    ]
    said = defaultdict(list)
    for name, train, test in track(jobs, "Evaluating"):
        model = problems[name].fit(recipe, train)
        inputs = matrix([problems[name].lesions[row] for row in test], model.features)
        said[name].append((test, model.predict(inputs)))
    evaluations = {}
    for name, parts in said.items():
        rows, predictions = zip(*parts, strict=True)
        truth = problems[name].targets[np.concatenate(rows)]
        evaluations[name] = evaluate(truth, Predictions.joined(predictions))
    return evaluations


def unscored(problems: Mapping[str, Problem]) -> dict[str, str]:
    """The terms that can be learned but not scored, each with the reason."""
    reason = "No figures: each lesion has too few readers, or was accepted in bulk."
    return {name: reason for name, problem in problems.items() if not problem.scored.any()}


def train(
    examples: Sequence[Example], recipe: Recipe, name: str, track: Tracker = lambda items, _: items
) -> Trained:
    checks = checks_for([example.kind for example in examples if example.kind])
    problems, left_out = pose(examples, recipe)
    require_problems(problems, left_out)
    evaluations = cross_validate(problems, recipe, track)
    models = {term: problem.fit(recipe) for term, problem in track(list(problems.items()), "Training")}
    left_out |= unscored(problems)
    for term, problem in problems.items():
        for value, count in rare_values(problem.term, problem.targets).items():
            left_out[f"{term} = {value}"] = f"Too rare to learn: expect it to be missed (patients: {count})."
    lesions, patients = (len({getattr(one, key) for one in examples}) for key in ("lesion", "patient"))
    data = f"{len(examples):,} readings of {lesions:,} lesions or images from {patients:,} patients"
    manifest = Manifest(
        format=PACK_FORMAT,
        name=name,
        version=hashlib.sha256(b"".join(map(to_npz, models.values()))).hexdigest()[:10],
        summary=f"Describes {', '.join(models)}. Learned from {data}.",
        predictors=dict.fromkeys(models, Predictor(MODEL_RULE, needs=tuple(checks))),
        checks=checks,
        limits=(RESEARCH_ONLY,),
        learned_from=tuple(sorted({example.outline[:12] for example in examples if example.outline})),
    )
    given = any(example.fold for example in examples)
    method = f"Nested cross-validation over {'the given' if given else 'five'} folds, grouped by patient."
    if recipe.least_readers > 1:
        method += f" Only lesions with {recipe.least_readers} readers or more are scored."
    terms = {term: problem.term for term, problem in problems.items()}
    return Trained(manifest, terms, models, Account((), method, evaluations, left_out))


def write_pack(folder: PathLike, trained: Trained, files: Mapping[str, bytes] | None = None) -> Pack:
    """`files` are further ones, such as a NOTICE."""
    content = {model_file(term): to_npz(model) for term, model in trained.models.items()}
    content[CARD] = render_card(trained.manifest, trained.terms, trained.models, trained.account)
    return save_pack(folder, trained.manifest, trained.terms.values(), content | dict(files or {}))


def require_problems(problems: Mapping[str, Problem], left_out: Mapping[str, str]) -> None:
    if not problems:
        raise InputError(
            " ".join(["No term can be learned.", *(f"{term}: {why}" for term, why in left_out.items())])
        )


def _folds(lesions: Sequence[Example], targets: Targets, seed: int) -> np.ndarray:
    """The given folds if there are any, which must keep each patient whole."""
    if not any(lesion.fold for lesion in lesions):
        return targets.folds(seed)
    first: dict[str, Example] = {}
    for lesion in lesions:
        if not lesion.fold:
            raise InputError(f"{lesion.origin}: the fold is empty. Give every row one, or remove the column.")
        if (other := first.setdefault(lesion.patient, lesion)).fold != lesion.fold:
            raise InputError(
                f"{lesion.origin}: this patient is in fold {lesion.fold} here and in fold {other.fold} at "
                f"{other.origin}, which would flatter the figures. Correct the column, or remove it."
            )
    names, folds = np.unique([lesion.fold for lesion in lesions], return_inverse=True)
    if names.size < 2 or len(first) - np.bincount(folds[np.unique(targets.patients, True)[1]]).max() < 2:
        raise InputError("The column fold leaves nothing to train on. Give two folds or more, or remove it.")
    return folds
