"""What has changed since an earlier report of the same patient."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from vst_annotator.case.patients import are_different_patients
from vst_annotator.cohort.follow_up.pairing import propose_pairs
from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.report import Answer, Finding, Pair, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.standing import standing_answers
from vst_annotator.review.checking import checked_pairs

LEAST_CHANGE = 0.2  # Of the long axis, and at least:
LEAST_CHANGE_MM = 2.0  # or two pixels, if that is more.


class Course(StrEnum):
    NEW = "new"
    GONE = "gone"
    GROWN = "grown"
    SHRUNK = "shrunk"
    STABLE = "stable"
    MERGED = "merged"
    SPLIT = "split"
    NOT_COVERED = "not covered"  # Its place lies beyond the other scan, so it is neither new nor gone.


@dataclass(frozen=True)
class TermChange:
    term: str
    earlier: Answer
    current: Answer

    def __str__(self) -> str:
        sides = (f"{answer.value} ({answer.standing})" for answer in (self.earlier, self.current))
        return f"{self.term}: {' to '.join(sides)}"


@dataclass(frozen=True)
class LesionChange:
    pair: Pair
    course: Course
    earlier_mm: float | None  # The long axis; of several lesions, the sum.
    current_mm: float | None
    terms: tuple[TermChange, ...] = ()


@dataclass(frozen=True)
class FollowUp:
    changes: tuple[LesionChange, ...]
    confirmed_by: str  # Empty while the pairs are only proposed.
    notes: tuple[str, ...]

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return tuple(change.pair for change in self.changes)

    @property
    def sums_mm(self) -> tuple[float, float]:
        """The long axes, earlier and now, of all lesions that both scans cover."""
        covered = [change for change in self.changes if change.course is not Course.NOT_COVERED]
        return sum(each.earlier_mm or 0 for each in covered), sum(each.current_mm or 0 for each in covered)


def follow_up(earlier: Report, current: Report, pairs: Sequence[Pair] | None = None) -> FollowUp:
    """By the given `pairs`; else by those that a reader confirmed in `current`; else by proposed ones."""
    notes = _comparable(earlier, current)
    alignment, stored, reader = propose_pairs(earlier, current), current.pairing, ""
    if stored and stored.earlier_report == earlier.id and (pairs is None or tuple(pairs) == stored.pairs):
        with suppress(InputError):
            pairs, reader = checked_pairs(earlier, current, stored.pairs), stored.reader
        if not reader:
            notes.append("Lesions were added or removed since the pairs were confirmed. Confirm them again.")
    if pairs is None and not alignment.well_founded:
        notes.append(
            "Without a mask of the organ in both studies, so few lesions align them poorly. Check each pair."
        )
    pairs = alignment.pairs if pairs is None else checked_pairs(earlier, current, pairs)
    changes = tuple(_change(pair, earlier, current, alignment.shift_mm) for pair in pairs)
    return FollowUp(changes, reader, tuple(notes))


def with_pair(pairs: Iterable[Pair], earlier_id: str, current_id: str | None) -> tuple[Pair, ...]:
    """The pairs after a reader says that an earlier lesion is now `current_id` or, with None, is gone."""
    pairs = list(pairs)
    if not any(earlier_id in pair.earlier for pair in pairs):
        raise InputError(f"The earlier report has no lesion {earlier_id!r}.")
    result = [] if current_id else [Pair((earlier_id,), ())]
    for pair in reversed(pairs):
        others = tuple(name for name in pair.earlier if name != earlier_id)
        if current_id in pair.current:
            result.append(Pair((*others, earlier_id), pair.current))
        elif others:
            result.append(Pair(others, pair.current))
        else:
            result += [Pair((), (name,)) for name in reversed(pair.current)]
    return tuple(reversed(result))


def _comparable(earlier: Report, current: Report) -> list[str]:
    if are_different_patients(earlier.patient_key, current.patient_key):
        raise InputError("The two reports are of different patients. Choose this patient's earlier report.")
    if not (earlier.calibrated and current.calibrated):
        raise InputError("A picture without a pixel size cannot be followed up. Give `pixel_mm`.")
    notes = []
    if not (earlier.patient_key and current.patient_key):
        notes.append("A report has no patient key, so nothing checks that both are of one patient.")
    if (earlier.pack.name, earlier.pack.version, earlier.phase) != (
        current.pack.name,
        current.pack.version,
        current.phase,
    ):
        notes.append("The pack or the phase differs, which can change a term by itself.")
    return notes


def _change(pair: Pair, earlier: Report, current: Report, shift_mm: np.ndarray) -> LesionChange:
    old = [finding for finding in earlier.lesions if finding.id in pair.earlier]
    new = [finding for finding in current.lesions if finding.id in pair.current]
    before = sum(stated_axes(earlier, each)[0].length or 0 for each in old)
    after = sum(stated_axes(current, each)[0].length or 0 for each in new)
    if not new:
        return LesionChange(
            pair, Course.GONE if _covers(current, old, shift_mm) else Course.NOT_COVERED, before, None
        )
    if not old:
        return LesionChange(
            pair, Course.NEW if _covers(earlier, new, -shift_mm) else Course.NOT_COVERED, None, after
        )
    if len(old) + len(new) > 2:
        return LesionChange(pair, Course.MERGED if len(old) >= len(new) else Course.SPLIT, before, after)
    pixel_mm = max(*earlier.grid.spacing_mm[1:], *current.grid.spacing_mm[1:])
    course = Course.STABLE
    if abs(after - before) >= max(LEAST_CHANGE * before, LEAST_CHANGE_MM, 2 * pixel_mm):
        course = Course.GROWN if after > before else Course.SHRUNK
    said_before = standing_answers(old[0].answers, earlier.terms)
    terms = tuple(
        TermChange(name, was, now)
        for name, now in standing_answers(new[0].answers, current.terms).items()
        if (was := said_before.get(name)) and current.terms[name].scale is not Scale.NUMBER
        if set(was.values) != set(now.values)
    )
    return LesionChange(pair, course, before, after, terms)


def _covers(report: Report, findings: list[Finding], shift_mm: np.ndarray) -> bool:
    centres = [each.measurements.centroid_mm for each in findings if each.measurements.centroid_mm]
    indices = report.grid.to_index(np.reshape(centres, (-1, 3)) + shift_mm)
    return bool(((indices > -1) & (indices < report.grid.shape)).all())
