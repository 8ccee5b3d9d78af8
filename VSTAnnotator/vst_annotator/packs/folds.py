"""The column `fold`: folds for cross-validation, or a training set and a test set."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.learning.targets import Targets, stratified_folds
from vst_annotator.packs.examples import Example
from vst_annotator.words import listed

_TRAINING = re.compile(
    r"(train(ing)?|tr|learn(ing)?|derivation|development)([ _-]?(set|data|cohort|\d+))?", re.IGNORECASE
)
_VALIDATION = re.compile(
    r"(val(id(ation|ate)?)?|dev|tun(e|ing))([ _-]?(set|data|cohort|\d+))?", re.IGNORECASE
)
_TEST = re.compile(
    r"(.*[ _-])?(test(ing)?|te|ts|h[eo]ld[ _-]?out|external|eval(uation)?)(set|[ _\d-].*)?", re.IGNORECASE
)


def held_out_folds(examples: Sequence[Example]) -> set[str]:
    """The folds that are scored and never learned from. None, where the folds take turns."""
    names = {example.fold for example in examples} - {""}
    tests = set(filter(_TEST.fullmatch, names))
    training = set(filter(_TRAINING.fullmatch, names))
    validation = set(filter(_VALIDATION.fullmatch, names))
    if training:
        # Tuning is done within the training set, so a validation set beside a test set joins it.
        return names - training - validation or validation
    if tests == names or validation == names:  # As test_1 to test_5.
        return set()
    return tests or validation


def shared_folds(labelled: Sequence[tuple[Sequence[Example], Targets]], seed: int) -> dict[str, str]:
    """By lesion, a fold that holds for all terms. `labelled` has each term's lesions and targets."""
    lesions = {lesion.lesion: lesion for of_term, _ in labelled for lesion in of_term}
    if any(lesion.fold for lesion in lesions.values()):
        return {key: lesion.fold for key, lesion in lesions.items()}
    rows = {key: row for row, key in enumerate(sorted(lesions, key=lambda key: (lesions[key].patient, key)))}
    blocks = []
    for of_term, targets in labelled:
        blocks.append(np.zeros((len(rows), len(targets.values)), bool))
        blocks[-1][[rows[lesion.lesion] for lesion in of_term]] = targets.consensus
    folds = stratified_folds(np.hstack(blocks), np.array([lesions[key].patient for key in rows]), seed)
    return {key: str(folds[row] + 1) for key, row in rows.items()}


def fold_numbers(names: Sequence[str], targets: Targets, held_out: Collection[str]) -> np.ndarray:
    """A number for each lesion's fold. With `held_out`, 0 is for training and 1 for testing."""
    if held_out:
        return np.array([name in held_out for name in names], int)
    distinct, folds = np.unique(names, return_inverse=True)
    if min(np.unique(targets.patients[folds != fold]).size for fold in range(distinct.size)) < 2:
        raise InputError("The column fold leaves nothing to train on. Give two folds or more, or remove it.")
    return folds


def require_whole_patients(examples: Sequence[Example]) -> None:
    """Given folds must keep each patient whole."""
    if not any(example.fold for example in examples):
        return
    first: dict[str, Example] = {}
    for example in examples:
        if not example.fold:
            raise InputError(
                f"{example.origin}: the fold is empty. Give every row one, or remove the column."
            )
        if (other := first.setdefault(example.patient, example)).fold != example.fold:
            raise InputError(
                f"{example.origin}: this patient is in fold {example.fold} here and in fold {other.fold} at "
                f"{other.origin}, which would inflate the figures. Correct the column, or remove it."
            )


def method_of(examples: Sequence[Example], least_readers: int = 1) -> str:
    """How the figures were obtained. It claims unseen patients only where patients are known."""
    names, held_out = {example.fold for example in examples} - {""}, held_out_folds(examples)
    if held_out:
        method = f"Trained on {_quoted(names - held_out)} and scored on {_quoted(held_out)}"
    else:
        method = f"Nested cross-validation over {'the given' if names else 'five'} folds"
    identified = {example.patient for example in examples if example.patient_key}
    unknown = len({example.patient for example in examples} - identified)
    risk = "so the figures are too good if a patient has several."
    if not identified:
        method += f", grouped by case. No case has a patient ID, {risk}"
    elif unknown:
        method += f", grouped by patient where known. {unknown} of the cases have no patient ID, {risk}"
    else:
        method += ", grouped by patient."
    if least_readers > 1:
        method += f" Only lesions with {least_readers} readers or more are scored."
    return method


def _quoted(names: Collection[str]) -> str:
    return listed(f'"{name}"' for name in sorted(names))
