"""What a pack must pass on loading, so that a mistake in it shows before any case is read."""

import inspect
from collections.abc import Mapping

from vst_annotator.case.names import words_of
from vst_annotator.case.organ_type import IGNORE, LESION, OrganType, find_organ
from vst_annotator.errors import PackError
from vst_annotator.packs.pack import Manifest, Step
from vst_annotator.packs.rules import find_rule
from vst_annotator.packs.vocabulary import Term


def validate(manifest: Manifest, terms: Mapping[str, Term]) -> None:
    if unmatched := sorted(terms.keys() ^ manifest.predictors.keys()):
        raise PackError(f"The term {unmatched[0]!r} must be in both pack.json and vocabulary.csv.")
    if isinstance(manifest.organ, OrganType):
        _validate_organ(manifest.organ)
    elif manifest.organ:
        find_organ(manifest.organ)
    for name, check in manifest.checks.items():
        _validate_step(f"The check {name!r}", check, is_check=True)
    for name, predictor in manifest.predictors.items():
        _validate_step(f"The predictor of {name!r}", predictor, is_check=False)
        if unknown := sorted(set(predictor.needs) - manifest.checks.keys()):
            raise PackError(
                f"The predictor of {name!r} needs the check {unknown[0]!r}, which the pack lacks."
            )


def _validate_step(title: str, step: Step, is_check: bool) -> None:
    signature = inspect.signature(find_rule(step.rule))
    if is_check != (signature.return_annotation in (None, "None")):
        raise PackError(f"{title} cannot use the rule {step.rule!r}.")
    try:
        signature.bind(*[None] * (1 if is_check else 2), **step.settings)
    except TypeError as error:
        raise PackError(f"{title} does not fit the rule {step.rule!r}: {error}.") from error
    for name, value in step.settings.items():
        annotation = signature.parameters[name].annotation if name in signature.parameters else None
        if annotation in (str, "str") and not isinstance(value, str):
            raise PackError(f"{title} gives {name} as {value!r}; it must be text.")
        if annotation in (float, "float", bool, "bool") and isinstance(value, str):
            raise PackError(f"{title} gives {name} as {value!r}; it must be a number, true or false.")


def _validate_organ(organ: OrganType) -> None:
    for role in (organ.name, *organ.structures):
        if role in (LESION, IGNORE) or not role or role != words_of(role).replace(" ", "_"):
            raise PackError(
                f"{role!r} cannot be a role. Give lower-case words with underscores between them."
            )
    # Names are searched for as regular expressions, which a pack must not be able to write.
    names = [name for structure in organ.structures.values() for name in structure.names]
    for name in (*organ.names, *names, *organ.part_files):
        if not name or name != words_of(name):
            raise PackError(f"The segment name {name!r} must be lower-case words without accents.")
