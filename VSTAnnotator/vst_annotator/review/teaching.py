"""Teaching a pack: new models from readers' decisions, beside the old pack's figures on the same lesions."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.learning.metrics import Evaluation, evaluate
from vst_annotator.packs.card import CardContent
from vst_annotator.packs.examples import Example, marks_of
from vst_annotator.packs.models import MODEL_RULE, learned_terms, model_file, model_of
from vst_annotator.packs.outside import predictions_of, seen_patients
from vst_annotator.packs.pack import Pack, Predictor
from vst_annotator.packs.problems import Problem, Recipe, learning_problems
from vst_annotator.packs.storage import NOTICE, pack_file
from vst_annotator.packs.training import Tracker, Trained, train
from vst_annotator.packs.vocabulary import Scale, Scope
from vst_annotator.reports.report import Report
from vst_annotator.review.computing import learner_for
from vst_annotator.review.examples import LEAST_CHECKED_PATIENTS, examples_of_reports
from vst_annotator.review.opinions import patients, standing

_SCORED = (
    "Only decisions entered one by one are scored, for patients that the earlier pack had not learned from."
)


@dataclass(frozen=True)
class TermOutcome:
    """What became of one term. The figures are on the same lesions, unseen by both predictors."""

    term: str
    taught: bool
    reason: str = ""  # Why it keeps its old predictor.
    old: Evaluation | None = None
    new: Evaluation | None = None


def teach(
    reports: Sequence[Report], old: Pack, name: str, track: Tracker = lambda items, _: items
) -> tuple[Trained | None, list[TermOutcome]]:
    """The new pack, if any term has improved, and a lesson for each term that readers have decided."""
    askable = [t.name for t in old.terms.values() if t.scope is Scope.LESION and t.scale is not Scale.NUMBER]
    examples = _unscored_where_seen(examples_of_reports(reports, askable), reports, old)
    answers = [finding.answers for report in reports for finding in report.kept_lesions]
    decided = tuple(
        term for term in askable if any(term in each and standing(each[term]) for each in answers)
    )
    recipe = Recipe(decided, vocabulary=old.terms, learner=learner_for(old))
    lessons = {term: TermOutcome(term, False, why) for term, why in _too_few(examples, recipe).items()}
    recipe = replace(recipe, terms=tuple(term for term in decided if term not in lessons))
    if not recipe.terms:
        return None, [lessons[term] for term in decided]
    trained = train(examples, recipe, name, track)
    problems, left_out = learning_problems(examples, recipe)
    lessons |= {term: TermOutcome(term, False, why) for term, why in left_out.items()}
    for term, problem in problems.items():
        lessons[term] = _compared(problem, trained.account.evaluations[term], old)
    ordered = [lessons[term] for term in decided]
    return _merged(old, trained, ordered) if any(lesson.taught for lesson in ordered) else None, ordered


def inherited_files(old: Pack) -> dict[str, bytes]:
    """What the new pack takes over besides the terms' models: the notice, and any gate or outliner."""
    models = {f"models/{path.name}" for path in old.folder.glob("models/*.npz")}
    names = models - set(map(model_file, old.terms)) | ({NOTICE} if (old.folder / NOTICE).exists() else set())
    return {name: pack_file(old.folder, name).read_bytes() for name in sorted(names)}


def _unscored_where_seen(examples: list[Example], reports: Sequence[Report], old: Pack) -> list[Example]:
    """Lesions that are no examples can show, too, that the old pack has seen a patient."""
    known, patient = set(old.manifest.learned_from), patients(reports)
    seen = seen_patients(old, examples) | {
        patient[report.case_id]
        for report in reports
        for finding in (*report.lesions, *report.former_lesions)
        if known & marks_of(finding.mask_hash, report.image_hash, report.patient_key)
    }
    return [
        replace(each, unscored=frozenset(old.terms)) if each.patient in seen else each for each in examples
    ]


def _too_few(examples: Sequence[Example], recipe: Recipe) -> dict[str, str]:
    """A term must be learnable from the decisions that can be scored."""
    single = [
        replace(
            each, labels={term: values for term, values in each.labels.items() if term not in each.unscored}
        )
        for each in examples
    ]
    reasons = learning_problems(single, recipe)[1]
    for term in reasons:
        if not any(term in each.labels for each in single):
            reasons[term] = (
                f"It takes decisions entered one by one, on at least {LEAST_CHECKED_PATIENTS} patients "
                "that are new to the pack."
            )
    return reasons


def _compared(problem: Problem, new: Evaluation, old: Pack) -> TermOutcome:
    term = problem.term.name
    rows = np.flatnonzero(problem.scored)
    said = predictions_of(old, problem.term, [problem.lesions[row] for row in rows], problem.targets)
    before = evaluate(problem.targets[rows], said)
    # Ordinal terms are judged by their mean absolute error, which is steadier than the share of exact hits.
    name, sign = ("mae", -1) if "mae" in before.figures and "mae" in new.figures else ("accuracy", 1)
    bar = max(sign * before.figures[name].value, sign * before.figures[name].constant)
    if sign * new.figures[name].value > bar or _beats_in_balance(new, before):
        return TermOutcome(term, True, "", before, new)
    return TermOutcome(term, False, "The new model did not beat both it and a constant answer.", before, new)


def _beats_in_balance(new: Evaluation, before: Evaluation) -> bool:
    """A useful model may not beat the majority-class baseline of a common value; its kappa shows it."""
    kappa = new.figures.get("kappa")
    better = new.figures["accuracy"].value > before.figures["accuracy"].value
    return "mae" not in new.figures and better and kappa is not None and kappa.low > 0


def _merged(old: Pack, trained: Trained, lessons: Sequence[TermOutcome]) -> Trained:
    taught = [lesson.term for lesson in lessons if lesson.taught]
    manifest = old.manifest
    predictors = dict(manifest.predictors)
    for term in taught:
        needs = (*(name for name in ("hounsfield",) if name in manifest.checks), *predictors[term].needs)
        earlier = predictors[term]
        thresholds = earlier.thresholds if earlier.rule == MODEL_RULE else earlier.all_thresholds
        settings = {name: value for name, value in earlier.settings.items() if name == "checked_against"}
        predictors[term] = Predictor(MODEL_RULE, settings, tuple(dict.fromkeys(needs)), thresholds)
    models = {term: model_of(old, term) for term in learned_terms(old) if term not in taught}
    models |= {term: trained.models[term] for term in taught}
    origin = f"{manifest.name} {manifest.version}"
    summary = ""
    for setting, teacher in (("simulated", "simulation"), ("model_labelled", "model-labelled lesions")):
        if untaught := [term for term in models if predictors[term].settings.get(setting)]:
            summary += f"Models that learned from {teacher} still answer {', '.join(untaught)}. "
    summary += f"Learned {', '.join(taught)} from readers' decisions; the other terms are as in {origin}."
    new_manifest = replace(
        manifest,
        name=trained.manifest.name,
        version=hashlib.sha256(f"{origin} {taught} {trained.manifest.version}".encode()).hexdigest()[:10],
        summary=summary,
        predictors=predictors,
        learned_from=tuple(sorted({*manifest.learned_from, *trained.manifest.learned_from})),
    )
    data = (trained.manifest.summary, f"The earlier pack, {origin}: {manifest.summary}")
    evaluations = {term: trained.account.evaluations[term] for term in taught}
    account = CardContent(data, f"{trained.account.method} {_SCORED}", evaluations, _gaps(trained, lessons))
    return Trained(new_manifest, old.terms, models, account)


def _gaps(trained: Trained, lessons: Sequence[TermOutcome]) -> Mapping[str, str]:
    gaps = {each.term: f"Keeps its earlier predictor. {each.reason}" for each in lessons if not each.taught}
    return {
        key: why for key, why in trained.account.left_out.items() if key.partition(" = ")[0] not in gaps
    } | gaps
