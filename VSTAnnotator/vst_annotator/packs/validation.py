"""What a pack must pass on loading, so that a mistake in it shows before any case is read."""

import inspect
import math
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from vst_annotator.case.names import words_of
from vst_annotator.case.organ_type import IGNORE, LESION, OrganType, find_organ
from vst_annotator.case.role_options import role_key
from vst_annotator.errors import PackError
from vst_annotator.features.family import feature, present_name
from vst_annotator.packs.pack import Manifest, Predictor, Setting, Step
from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.packs.rules import find_rule, reads_of
from vst_annotator.packs.upgrade import upgraded
from vst_annotator.packs.vocabulary import Scale, Scope, Term
from vst_annotator.registry import LESION_SEARCHES, ORGAN_FINDERS, PHRASERS

# By a setting's annotation: the types that it may have in pack.json, and their name.
_NUMBER = (bool, int, float), "a number, true or false"
_SETTING_TYPES: dict[object, tuple[tuple[type, ...], str]] = {
    str: ((str,), "text"),
    float: _NUMBER,
    bool: _NUMBER,
    bool | None: _NUMBER,
    tuple[float, ...]: ((tuple,), "a list of numbers"),
}


def validate(manifest: Manifest, terms: Mapping[str, Term]) -> None:
    """Raise a PackError, or an InputError for an unknown name, that says what to correct."""
    if unmatched := sorted(terms.keys() ^ manifest.predictors.keys()):
        raise PackError(f"The term {unmatched[0]!r} must be in both pack.json and vocabulary.csv.")
    _validate_organ(manifest.organ)
    _validate_phrases(manifest.phrases, terms)
    if (window := manifest.window) and not window.width > 0:
        raise PackError(f"The window's width is {window.width:g}; it must be above 0.")
    for name, check in manifest.checks.items():
        _validate_step(f"The check {name!r}", check)
    for name, predictor in manifest.predictors.items():
        title = f"The predictor of {name!r}"
        _validate_step(title, predictor)
        if unknown := sorted(set(predictor.needs) - manifest.checks.keys()):
            raise PackError(f"{title} needs the check {unknown[0]!r}, which the pack lacks.")
        if predictor.rule.startswith("features."):
            _validate_feature_rule(title, predictor, terms[name])
    _validate_organ_finder(upgraded(manifest))
    if (search := manifest.lesion_search) and search not in LESION_SEARCHES:
        raise PackError(f"There is no lesion search {search!r}. Name one of: {', '.join(LESION_SEARCHES)}.")
    _refuse_circles(manifest)
    for name, predictor in manifest.predictors.items():  # A check that no term needs never reads anything.
        for needed in predictor.needs:
            _validate_reads(f"The check {needed!r}", manifest.checks[needed], manifest)
        _validate_reads(f"The predictor of {name!r}", predictor, manifest)


def _validate_step(title: str, step: Step) -> None:
    signature = inspect.signature(find_rule(step.rule), eval_str=True)
    is_check = not isinstance(step, Predictor)
    if is_check != (signature.return_annotation is None):
        raise PackError(f"{title} cannot use the rule {step.rule!r}.")
    try:
        signature.bind(*[None] * (1 if is_check else 2), **step.settings)
    except TypeError as error:
        raise PackError(f"{title} does not fit the rule {step.rule!r}: {error}.") from error
    for name, value in step.settings.items():
        if name in signature.parameters:
            _validate_setting(f"{title} gives {name}", value, signature.parameters[name].annotation)


def _validate_reads(title: str, step: Step, manifest: Manifest) -> None:
    for read in reads_of(step.rule, step.settings).required:
        term, _, threshold = read.partition(".")
        if term not in manifest.predictors:
            raise PackError(f"{title} reads the term {term!r}, which the pack lacks.")
        if threshold and threshold not in manifest.predictors[term].all_thresholds:
            raise PackError(f"{title} reads the setting {threshold} of {term!r}, which the pack lacks.")


def _validate_setting(title: str, value: Setting, annotation: object) -> None:
    if annotation in _SETTING_TYPES:
        allowed, words = _SETTING_TYPES[annotation]
        if not isinstance(value, allowed):
            raise PackError(f"{title} as {value!r}; it must be {words}.")


def _validate_feature_rule(title: str, predictor: Predictor, term: Term) -> None:
    feature(present_name(str(predictor.settings["feature"])))
    if term.scope is not Scope.LESION:
        raise PackError(f"{title} reads a lesion's feature, so its term's scope must be lesion.")
    limits = predictor.settings.get("limits")
    if not isinstance(limits, tuple):
        if term.scale is not Scale.NUMBER:
            raise PackError(f"{title} gives a number, so its term's scale must be number.")
    elif not limits or len(limits) != len(term.values) - 1:
        raise PackError(f"{title} needs one limit between each two of its {len(term.values)} values.")
    elif not all(low < high for low, high in pairwise((-math.inf, *limits, math.inf))):
        raise PackError(f"{title} has the limits {list(limits)}; each must be above the one before.")


def _refuse_circles(manifest: Manifest) -> None:
    """An answer may not rest on itself, whether through its rule or through the checks that it needs."""
    rests_on = {}
    for name, predictor in manifest.predictors.items():
        steps = (predictor, *(manifest.checks[check] for check in predictor.needs))
        read = [each for step in steps for each in reads_of(step.rule, step.settings).required]
        rests_on[name] = [each for each in read if "." not in each]
    try:
        TopologicalSorter(rests_on).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        raise PackError(f"The term {circle[0]!r} follows from itself: {' → '.join(circle)}.") from None


def _validate_organ(organ: OrganType | str) -> None:
    if isinstance(organ, str):
        if organ:
            find_organ(organ)
        return
    for role in (organ.name, *organ.structures):
        if not role or role != role_key(role) or organ.roles.count(role) > 1:
            raise PackError(
                f"{role!r} cannot be a role. Give lower-case words with underscores between them, "
                f"each role once, and neither {LESION} nor {IGNORE}."
            )
    for code in (organ.code, *(structure.code for structure in organ.structures.values())):
        if not re.fullmatch("[0-9]{0,18}", code):
            raise PackError(f"{code!r} is not a SNOMED CT code, which is a number.")
    # Names are searched for as regular expressions, which a pack must not be able to write.
    names = [name for structure in organ.structures.values() for name in structure.names]
    for name in (*organ.names, *names, *organ.part_files):
        if not name or name != words_of(name):
            raise PackError(f"The segment name {name!r} must be lower-case words without accents.")


def _validate_organ_finder(manifest: Manifest) -> None:
    if not (finder := manifest.organ_finder):
        return
    if finder not in ORGAN_FINDERS:
        raise PackError(f"There is no organ finder {finder!r}. Name one of: {', '.join(ORGAN_FINDERS)}.")
    if finder != (manifest.organ if isinstance(manifest.organ, str) else manifest.organ.name):
        raise PackError(f"The organ finder {finder!r} does not find the pack's organ. Remove it.")


def _validate_phrases(book: PhraseBook | str, terms: Mapping[str, Term]) -> None:
    if isinstance(book, str):
        if book and book not in PHRASERS:
            raise PackError(f"There are no phrases {book!r}. Give your own, or name: {', '.join(PHRASERS)}.")
        return
    phrases = book.lesion_phrases | book.of_case
    for name in filter(None, (*phrases, book.hu_after, *book.unspoken, *book.summed_up)):
        if name not in terms:
            raise PackError(f"The phrases name the term {name!r}, which the pack lacks.")
    for name, phrase in phrases.items():
        strays = [] if isinstance(phrase, str) else [each for each in phrase if not terms[name].allows(each)]
        if strays:
            raise PackError(f"There is a phrase for {strays[0]!r}, which is not a value of {name!r}.")
