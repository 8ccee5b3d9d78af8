"""What has become of each lesion since the study before."""

from dataclasses import dataclass
from enum import StrEnum

from vst_annotator.reports.over_time.timeline import Displacement, centres_mm, covers, timeline
from vst_annotator.reports.report import Observation, Pair, Report, TimePoint
from vst_annotator.reports.study import days_between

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
    RETURNED = "seen again"  # An older study showed it, and the one before this did not.
    NOT_COVERED = "not covered"  # Its place lies beyond the other scan, so it is neither new nor gone.


@dataclass(frozen=True)
class Change:
    pair: Pair
    course: Course
    earlier: tuple[Observation, ...]
    current: tuple[Observation, ...]

    @property
    def earlier_mm(self) -> float | None:
        """The long axis; of several lesions, the sum."""
        return _sum_mm(self.earlier)

    @property
    def current_mm(self) -> float | None:
        return _sum_mm(self.current)


@dataclass(frozen=True)
class Comparison:
    """Two successive studies, lesion by lesion."""

    earlier: TimePoint
    current: TimePoint
    changes: tuple[Change, ...]

    @property
    def days(self) -> int | None:
        return days_between(self.earlier.study, self.current.study)

    @property
    def sums_mm(self) -> tuple[float, float]:
        """The long axes, earlier and now, of all lesions that both scans cover."""
        covered = [change for change in self.changes if change.course is not Course.NOT_COVERED]
        return sum(each.earlier_mm or 0 for each in covered), sum(each.current_mm or 0 for each in covered)

    def of(self, lesion_id: str) -> Change:
        """The change that a current lesion is part of."""
        return next(change for change in self.changes if lesion_id in change.pair.current)


def comparison(report: Report) -> Comparison | None:
    """With the study before, as a reader confirmed it. None if there is none, or it is out of date."""
    points = timeline(report)
    return compare(*points[-2:]) if len(points) > 1 else None


def compare(earlier: TimePoint, current: TimePoint) -> Comparison:
    displacement = Displacement(earlier, current)
    pixel_mm = max(*earlier.grid.spacing_mm[1:], *current.grid.spacing_mm[1:])
    changes = []
    for pair in current.pairs:
        old, new = earlier.named(pair.earlier), current.named(pair.current)
        if pair.returns:
            course = Course.RETURNED
        elif not new:
            is_covered = covers(current, displacement.forward(centres_mm(old)))
            course = Course.GONE if is_covered else Course.NOT_COVERED
        elif not old:
            was_covered = covers(earlier, displacement.backward(centres_mm(new)))
            course = Course.NEW if was_covered else Course.NOT_COVERED
        elif len(old) + len(new) > 2:
            course = Course.MERGED if len(old) >= len(new) else Course.SPLIT
        else:
            course = _course_by_size(old[0].long_axis_mm or 0, new[0].long_axis_mm or 0, pixel_mm)
        changes.append(Change(pair, course, old, new))
    return Comparison(earlier, current, tuple(changes))


def _course_by_size(before_mm: float, after_mm: float, pixel_mm: float) -> Course:
    least_mm = max(LEAST_CHANGE * before_mm, LEAST_CHANGE_MM, 2 * pixel_mm)
    if round(abs(after_mm - before_mm) - least_mm, 6) < 0:
        return Course.STABLE
    return Course.GROWN if after_mm > before_mm else Course.SHRUNK


def _sum_mm(lesions: tuple[Observation, ...]) -> float | None:
    return sum(lesion.long_axis_mm or 0 for lesion in lesions) if lesions else None
