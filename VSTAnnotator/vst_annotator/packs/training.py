"""From examples to honest figures, and to a pack."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from vst_annotator.case.organ_type import known_organs
from vst_annotator.features.family import family_name
from vst_annotator.features.methods import IN_PACK, Extraction
from vst_annotator.files import PathLike
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.model import Model, Predictions
from vst_annotator.learning.targets import splits
from vst_annotator.packs.card import CardContent, render_card
from vst_annotator.packs.examples import Example
from vst_annotator.packs.folds import held_out_folds, method_of
from vst_annotator.packs.image_kind import checks_for
from vst_annotator.packs.labels import rare_values
from vst_annotator.packs.models import MODEL_RULE, model_file
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Pack, Predictor
from vst_annotator.packs.problems import (
    Problem,
    Recipe,
    learning_problems,
    matrix,
    require_problems,
    unscored,
)
from vst_annotator.packs.scoring import Scoring
from vst_annotator.packs.storage import CARD, save_pack
from vst_annotator.packs.vocabulary import Term

RESEARCH_ONLY = "For research only; this is no medical device."
# Passes its items through, to show progress; raising an error in it cancels the work.
Tracker = Callable[[Sequence[tuple], str], Iterable[tuple]]


@dataclass(frozen=True, eq=False)
class Trained:
    """All that a pack holds, before it is written."""

    manifest: Manifest
    terms: dict[str, Term]
    models: dict[str, Model]
    account: CardContent
    seed: int | None = None
    scorings: Mapping[str, Scoring] = field(default_factory=dict)  # What the card's figures come from.


def cross_validate(
    problems: Mapping[str, Problem], recipe: Recipe, track: Tracker = lambda items, _: items
) -> dict[str, Scoring]:
    """Every choice (features, scaling, calibration, decision rule, abstention) is made again in each fold.

    A term with no lesion to score is left out.
    """
    jobs = [
        (name, train, test)
        for name, problem in problems.items()
        for train, test in splits(problem.folds)
        if problem.scored[test].any()
    ]
    said = defaultdict(list)
    for name, train, test in track(jobs, "Evaluating"):
        model = problems[name].fit(recipe, train)
        inputs = matrix([problems[name].lesions[row] for row in test], model.features)
        said[name].append((test, model.predict(inputs)))
    scorings = {}
    for name, parts in said.items():
        tests, predictions = zip(*parts, strict=True)
        problem, rows = problems[name], np.concatenate(tests)
        scorings[name] = Scoring(
            [problem.lesions[row] for row in rows],
            problem.targets[rows],
            Predictions.joined(predictions),
            problem.scored[rows],
            [problem.fold_names[row] for row in rows],
        )
    return scorings


def train(
    examples: Sequence[Example], recipe: Recipe, name: str, track: Tracker = lambda items, _: items
) -> Trained:
    method, held_out = method_of(examples, recipe.least_readers), held_out_folds(examples)
    learned = [example for example in examples if example.fold not in held_out]
    checks = checks_for([example.kind for example in learned if example.kind])
    problems, left_out = learning_problems(examples, recipe)
    require_problems(problems, left_out)
    scorings = cross_validate(problems, recipe, track)
    evaluations = {term: scoring.evaluation() for term, scoring in scorings.items()}
    models = {term: problem.fit(recipe) for term, problem in track(list(problems.items()), "Training")}
    left_out |= unscored(problems)
    for term, problem in problems.items():
        for value, count in rare_values(problem.term, problem.targets[problem.learned]).items():
            left_out[f"{term} = {value}"] = f"Too rare to learn: expect it to be missed (patients: {count})."
    lesions, patients = (len({getattr(one, key) for one in learned}) for key in ("lesion", "patient"))
    sources = "patients" if any(example.patient_key for example in learned) else "cases"
    data = f"{len(learned):,} readings of {lesions:,} lesions or images from {patients:,} {sources}"
    manifest = Manifest(
        format=PACK_FORMAT,
        name=name,
        version=_version(models),
        summary=f"Describes {', '.join(models)}. Learned from {data}.",
        predictors=dict.fromkeys(models, Predictor(MODEL_RULE, needs=tuple(checks))),
        checks=checks,
        limits=(RESEARCH_ONLY,),
        learned_from=tuple(sorted({mark for example in learned for mark in example.kept_marks})),
        organ=_organ(examples),
    )
    terms = {term: problem.term for term, problem in problems.items()}
    return Trained(
        manifest, terms, models, CardContent((), method, evaluations, left_out), recipe.seed, scorings
    )


def write_pack(folder: PathLike, trained: Trained, files: Mapping[str, bytes] | None = None) -> Pack:
    """`files` are further ones, such as a NOTICE."""
    content = {model_file(term): to_npz(model) for term, model in trained.models.items()}
    account = trained.account
    if families := [family_name(name) for model in trained.models.values() for name in model.features]:
        extraction = Extraction.of(dict.fromkeys(families), trained.seed)
        content[IN_PACK] = extraction.to_json()
        account = replace(account, data=(*account.data, extraction.methods))
    content[CARD] = render_card(trained.manifest, trained.terms, trained.models, account)
    return save_pack(folder, trained.manifest, trained.terms.values(), content | dict(files or {}))


def _organ(examples: Sequence[Example]) -> str:
    """The organ that was outlined in training. With none or several, the pack serves any."""
    outlined = {example.organ for example in examples} & {organ.name for organ in known_organs()}
    return outlined.pop() if len(outlined) == 1 else ""


def _version(models: Mapping[str, Model]) -> str:
    """The same for the same fits, wherever their examples stood in the table."""
    unnumbered = {term: msgspec.structs.replace(model, lines=()) for term, model in models.items()}
    content = b"".join(term.encode() + to_npz(model) for term, model in unnumbered.items())
    return hashlib.sha256(content).hexdigest()[:10]
