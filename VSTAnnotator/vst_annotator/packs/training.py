"""From examples to honest figures, and to a pack."""

import hashlib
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
            left_out[term.name] = f"It is a quantity, or has more than {MOST_VALUES} values."
            continue
        lesions, targets = targets_of(term, name, examples)
        if reason := why_unlearnable(targets):
            left_out[term.name] = reason
        else:
            problems[term.name] = Problem(term, lesions, targets, _folds(lesions, targets, recipe.seed))
    return problems, left_out


def cross_validate(
    problems: Mapping[str, Problem], recipe: Recipe, track: Tracker = lambda items, _: items
) -> dict[str, Evaluation]:
    """Every choice (features, scaling, calibration, abstention) is made again within each fold."""
    jobs = [(name, *split) for name, problem in problems.items() for split in splits(problem.folds)]
    said: dict[str, list[tuple[np.ndarray, Predictions]]] = {name: [] for name in problems}
    for name, train, test in track(jobs, "Evaluating"):
        problem = problems[name]
        if (test := test[problem.targets.readers[test] >= recipe.least_readers]).size:
            model = problem.fit(recipe, train)
            inputs = matrix([problem.lesions[row] for row in test], model.features)
            said[name].append((test, model.predict(inputs)))
    evaluations = {}
    for name, parts in said.items():
        if not parts:
            raise InputError(f'No lesion has {recipe.least_readers} readings of "{name}".')
        rows, predictions = zip(*parts, strict=True)
        evaluations[name] = evaluate(
            problems[name].targets[np.concatenate(rows)], Predictions.joined(predictions)
        )
    return evaluations


def train(
    examples: Sequence[Example], recipe: Recipe, name: str, track: Tracker = lambda items, _: items
) -> Trained:
    checks = checks_for([example.kind for example in examples if example.kind])
    problems, left_out = pose(examples, recipe)
    require_problems(problems, left_out)
    evaluations = cross_validate(problems, recipe, track)
    models = {term: problem.fit(recipe) for term, problem in track(list(problems.items()), "Training")}
    for term, problem in problems.items():
        for value, count in rare_values(problem.term, problem.targets).items():
            left_out[f"{term} = {value}"] = f"Only {count} patients had this value: expect it to be missed."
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
