"""Cases like this one: the earlier lesions nearest to a lesion, with what their readers said."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import msgspec
import numpy as np

from vst_annotator.case.patients import is_same_patient
from vst_annotator.cohort.store.copies import Register
from vst_annotator.cohort.store.locking import locked
from vst_annotator.errors import InputError
from vst_annotator.features.family import present_name
from vst_annotator.files import PathLike, write_bytes
from vst_annotator.learning.neighbours import nearest
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.formats import read_report, report_paths
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.standing import standing_answers

_FOLDER = "precedents"  # In a store: what this search needs of each report, so that it needs no database.
_LOADS = f"load-{'[0-9]' * 9}.msgpack"
# What is unknown counts as the mean difference between two lesions picked at random.
_UNKNOWN_FEATURE, _UNKNOWN_TERM = 1 / 3, 1 / 2


class Basis(StrEnum):
    FEATURES = "features"
    TERMS = "terms"
    BOTH = "both"


@dataclass(frozen=True)
class PastLesion:
    id: str
    features: dict[str, float]  # Its measurements and, once it is reviewed, its features.
    proposed: dict[str, tuple[str, ...]]  # What no reader has decided.
    said: dict[str, tuple[str, ...]]
    readers: tuple[str, ...]


@dataclass(frozen=True)
class PastReport:
    id: str
    version: int
    case_id: str
    patient_key: str
    calibrated: bool
    terms: tuple[str, ...]
    lesions: tuple[PastLesion, ...]

    @classmethod
    def of(cls, report: Report) -> PastReport:
        lesions = tuple(_past_lesion(lesion, report) for lesion in report.kept_lesions)
        case = report.case_id, report.patient_key, report.calibrated
        return cls(report.id, report.version, *case, tuple(report.terms), lesions)

    @classmethod
    def dropped(cls, report_id: str) -> PastReport:
        """Overrules what was kept of a draft that has left the store."""
        return cls(report_id, 0, "", "", True, (), ())


@dataclass(frozen=True)
class Precedent:
    report: PastReport
    lesion: PastLesion
    distance: float  # From 0, the same in every respect, to 1.


def keep_precedents(reports: Sequence[PastReport], store: Path) -> None:
    """In one file. Its name sorts last, so it overrules what earlier files hold of the same reports."""
    if reports:
        numbers = (int(path.stem.removeprefix("load-")) for path in (store / _FOLDER).glob(_LOADS))
        name = f"load-{max(numbers, default=0) + 1:09}.msgpack"
        write_bytes(store / _FOLDER / name, msgspec.msgpack.encode(reports))


def read_precedents(sources: Iterable[PathLike]) -> list[PastReport]:
    """The latest state of each report, and of each reader's copy, in stores, report files or folders."""
    found: list[PastReport] = []
    register, from_files = Register(), {}
    for source in map(Path, sources):
        if (source / _FOLDER).is_dir():
            with locked(source):
                kept = map(_read_kept, sorted((source / _FOLDER).glob(_LOADS)))
                latest = {past.id: past for some in kept for past in some}
            found += [past for past in latest.values() if past != PastReport.dropped(past.id)]
        else:
            for entry in map(register.enter, map(read_report, report_paths([source]))):
                if entry.is_new_or_updated and entry.is_latest:
                    from_files[entry.report.id] = PastReport.of(entry.report)
                for draft_id in entry.replaced:
                    del from_files[draft_id]
    found += from_files.values()
    found.sort(key=lambda past: (past.version, sum(len(lesion.said) for lesion in past.lesions)))
    return list({past.id: past for past in found}.values())


def lesions_like(
    report: Report,
    lesion: Finding,
    earlier: Iterable[PastReport],
    *,
    by: Basis | str = Basis.BOTH,
    count: int = 5,
    features: Mapping[str, float] | None = None,
    reviewed_only: bool = False,
) -> list[Precedent]:
    """The nearest lesions of other patients, nearest first. Give `features` if `lesion` holds none yet."""
    candidates = [
        (past, one)
        for past in earlier
        if _comparable(report, past)
        for one in past.lesions
        if one.said or not reviewed_only
    ]
    if not candidates:
        return []
    own, others = _past_lesion(lesion, report), [one for _, one in candidates]
    parts = []
    if Basis(by) is not Basis.TERMS:
        parts.append(_feature_differences(own.features | dict(features or {}), others))
    if Basis(by) is not Basis.FEATURES:
        parts.append(_term_differences(own, others, report.terms))
    if not (parts := [part for part in parts if part.size]):
        raise InputError(
            f"Lesion {lesion.id} has no {str(by).replace('both', 'features or terms')} to compare."
        )
    # Features and terms weigh the same, however many there are of each.
    differences = np.hstack([part / (part.shape[1] * len(parts)) for part in parts])
    (indices,), (distances,) = nearest(np.zeros((1, differences.shape[1])), differences, count, "manhattan")
    found = [candidates[index] for index in indices]
    return [Precedent(past, one, float(far)) for (past, one), far in zip(found, distances, strict=True)]


def _comparable(report: Report, past: PastReport) -> bool:
    """Of another patient, and about the same kind of lesion: most of one vocabulary is in the other."""
    if past.case_id == report.case_id or is_same_patient(past.patient_key, report.patient_key):
        return False
    shared = len(report.terms.keys() & past.terms)
    return past.calibrated == report.calibrated and 2 * shared > min(len(report.terms), len(past.terms))


def _feature_differences(own: Mapping[str, float], others: Sequence[PastLesion]) -> np.ndarray:
    """Differences of rank, so that neither a feature's unit nor its outliers matter."""
    columns = []
    for name, value in own.items():
        values = np.array([other.features.get(name, np.nan) for other in others])
        known = np.sort(values[~np.isnan(values)])
        if known.size:
            differences = np.abs(_mid_ranks(known, values) - _mid_ranks(known, value))
            columns.append(np.where(np.isnan(values), _UNKNOWN_FEATURE, differences))
    return np.array(columns, np.float32).T


def _mid_ranks(ordered: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """From 0 to 1: the share of `ordered` below each value, with ties counting half."""
    below, up_to = ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")
    return np.asarray(below + up_to) / (2 * ordered.size)


def _term_differences(own: PastLesion, others: Sequence[PastLesion], terms: Mapping[str, Term]) -> np.ndarray:
    columns = []
    for name, values in (own.proposed | own.said).items():
        if terms[name].scale is not Scale.NUMBER:
            theirs = [other.said.get(name) or other.proposed.get(name) for other in others]
            differences = {one: _difference(terms[name], values, one) for one in set(theirs)}
            columns.append([differences[one] for one in theirs])
    return np.array(columns, np.float32).T


def _difference(term: Term, ours: tuple[str, ...], theirs: tuple[str, ...] | None) -> float:
    names = term.value_names
    if not theirs:
        return _UNKNOWN_TERM
    if term.scale is Scale.ORDINAL and theirs[0] in names:
        return abs(names.index(ours[0]) - names.index(theirs[0])) / max(len(names) - 1, 1)
    return 1 - len({*ours} & {*theirs}) / len({*ours, *theirs})


def _past_lesion(lesion: Finding, report: Report) -> PastLesion:
    long, short = stated_axes(report, lesion)
    measured = {
        "long_axis_mm": long.length,
        "short_axis_mm": short.length,
        "volume_ml": lesion.measurements.volume_ml,
        "mean_hu": lesion.measurements.mean_hu,
    }
    answers = standing_answers(lesion.answers, report.terms)
    return PastLesion(
        lesion.id,
        {
            present_name(name): value
            for name, value in (measured | lesion.features).items()
            if value is not None
        },
        {name: answer.values for name, answer in answers.items() if not answer.decision},
        {name: answer.values for name, answer in answers.items() if answer.decision},
        tuple(dict.fromkeys(answer.decision.reader for answer in answers.values() if answer.decision)),
    )


def _read_kept(path: Path) -> list[PastReport]:
    try:
        kept = msgspec.msgpack.decode(path.read_bytes(), type=list[PastReport])
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(f"The store's file {path} is damaged ({error}). Index into a new store.") from error
    return [replace(past, lesions=tuple(map(_with_present_names, past.lesions))) for past in kept]


def _with_present_names(lesion: PastLesion) -> PastLesion:
    """A feature may have been renamed since the store was written."""
    return replace(lesion, features={present_name(name): value for name, value in lesion.features.items()})
