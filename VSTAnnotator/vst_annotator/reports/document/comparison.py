"""What a confirmed comparison adds to each part of the document. The dates stand in its header alone."""

from collections.abc import Iterator, Sequence

from vst_annotator.packs.proposal import Proposal
from vst_annotator.reports import wording
from vst_annotator.reports.document.examination import organ_of
from vst_annotator.reports.document.lesions import Numbered, largest_of, over_time
from vst_annotator.reports.document.model import COMPARISON, Draft
from vst_annotator.reports.over_time.comparison import Change, Course
from vst_annotator.reports.over_time.response import Role
from vst_annotator.reports.over_time.timeline import why_out_of_date
from vst_annotator.reports.phrasing import phraser_for
from vst_annotator.reports.report import Answer, Observation, Report
from vst_annotator.reports.study import days_between
from vst_annotator.reports.wording import MARK, PHASE_WORDS, lowered, sentences, some_lesions, spelled
from vst_annotator.words import counted, listed

# What follows "lesion 2 is". New lesions and growth come first, as they change a treatment.
_COURSES = {
    Course.NEW: "new",
    Course.RETURNED: "visible again",
    Course.GROWN: "larger",
    Course.MERGED: "merged from several",
    Course.SHRUNK: "smaller",
    Course.SPLIT: "split from one",
    Course.STABLE: "within 20% or 2 mm of the earlier size",
    Course.NOT_COVERED: "beyond the previous scan",
}
_MOST_GONE_PLACED = 6


def comparison(report: Report) -> Iterator[Draft]:
    yield Draft(COMPARISON, "comparison", _compared_with(report))


def _compared_with(report: Report) -> str:
    compared, course = over_time(report)
    if reason := why_out_of_date(report):
        return f"None, as the comparison with an earlier study is out of date. {reason}"
    if not compared:
        return "An earlier study, whose sizes this report does not hold." if report.pairing else "None."
    earlier, phase = compared.earlier, report.phase
    previous = f"the previous study{_interval(compared.days)}"
    if earlier.phase and earlier.phase != phase:
        previous += f", which was measured in the {PHASE_WORDS[earlier.phase]} phase"
    baseline = ""
    if len(course) > 2:
        days = days_between(course[0].point.study, report.study)
        baseline = f"the RECIST baseline is {spelled(len(course) - 1)} studies back{_interval(days)}"
    return sentences([previous, baseline])


def earlier_words(lesion: Numbered) -> str:
    """Such as "previously 24 mm", with what RECIST and the reader make of the lesion."""
    marking = lesion.report.marks.get(lesion.finding.id)
    words = (
        _earlier_size(lesion.report, lesion.change) if lesion.change else "",
        "a RECIST target" if lesion.role is Role.TARGET else "",
        f"marked “{marking.mark}” by {marking.reader}" if marking else "",
    )
    return "; ".join(filter(None, words))


def courses(lesions: Sequence[Numbered]) -> str:
    """Such as "lesion 4 is new; lesion 1 is larger (24 to 36 mm)"."""
    parts = []
    for course, words in _COURSES.items():
        some = [lesion for lesion in lesions if lesion.change and lesion.change.course is course]
        if not some:
            continue
        if course in (Course.GROWN, Course.SHRUNK, Course.STABLE):
            words += MARK * any(lesion.long_axis.open for lesion in some) + _size_change(some)
        subject = some_lesions([lesion.number for lesion in some])
        parts.append(f"{subject} {'is' if len(some) == 1 else 'are'} {words}")
    return "; ".join(parts)


def _size_change(lesions: Sequence[Numbered]) -> str:
    """Of the largest of them."""
    lesion = largest_of(lesions)
    earlier_mm = lesion.change.earlier_mm if lesion.change else None
    name = f"lesion {lesion.number}: " if len(lesions) > 1 else ""
    return f" ({name}from {wording.length_words(earlier_mm or 0)} to {lesion.length_words})"


def gone_words(report: Report) -> str:
    """The previous study's lesions that this one lacks."""
    headings = {Course.GONE: "no longer seen", Course.NOT_COVERED: "beyond this scan"}
    missing = {heading: _missing(report, course) for course, heading in headings.items()}
    return sentences(f"{heading}: {_former(report, some)}" for heading, some in missing.items() if some)


def change_words(report: Report, lesions: Sequence[Numbered]) -> str:
    parts = [courses(lesions)]
    for course, words in ((Course.GONE, "no longer seen"), (Course.NOT_COVERED, "beyond this scan")):
        if count := len(_missing(report, course)):
            parts.append(f"{spelled(count)} earlier {'lesion is' if count == 1 else 'lesions are'} {words}")
    if not any(parts):
        return ""
    has_new = any(lesion.change and not lesion.change.earlier for lesion in lesions)
    changes = "; ".join(filter(None, parts))
    return sentences([f"since the previous study, {changes}", "" if has_new else "no new lesion is outlined"])


def response_words(report: Report, lesions: Sequence[Numbered]) -> str:
    _, course = over_time(report)
    if not course:
        return ""
    now, targets = course[-1], [lesion for lesion in lesions if lesion.role is Role.TARGET]
    mark = MARK * any(lesion.long_axis.open for lesion in targets)
    if now.response:
        scope = " ".join(filter(None, (organ_of(report), "lesions")))
        return f"RECIST 1.1, for the {scope} alone: {now.response}{mark}. {now.reason}"
    if not targets:
        return "This is the RECIST 1.1 baseline. No lesion is a target."
    names = some_lesions([lesion.number for lesion in targets])
    return f"This is the RECIST 1.1 baseline. The sum of the targets ({names}) is {now.sum_mm:g}{mark} mm."


def _earlier_size(report: Report, change: Change) -> str:
    if not change.earlier:
        return _COURSES[change.course]
    sizes = _sizes(report, change.earlier)
    if len(change.earlier) > 1:
        return f"previously {spelled(len(change.earlier))} lesions of {sizes}"
    return f"previously part of one lesion of {sizes}" if len(change.current) > 1 else f"previously {sizes}"


def _missing(report: Report, course: Course) -> list[Observation]:
    compared, _ = over_time(report)
    changes = (
        [one for one in compared.changes if one.course is course and not one.current] if compared else []
    )
    return [lesion for change in changes for lesion in change.earlier]


def _former(report: Report, lesions: Sequence[Observation]) -> str:
    """By size and place. Their numbers in the earlier report would be taken for this one's."""
    if len(lesions) > _MOST_GONE_PLACED:
        largest = max(lesions, key=lambda lesion: lesion.long_axis_mm or 0)
        return f"{spelled(len(lesions))} lesions of up to {_sizes(report, [largest])}"
    described = []
    for lesion in lesions:
        values = {
            name: tuple(value.split("|")) for name, value in lesion.place.items() if name in report.terms
        }
        phraser = phraser_for(report, {name: Answer(Proposal(own)) for name, own in values.items()})
        place = wording.with_marks(lowered(phraser.place()), False)  # As that report stated it.
        described.append(
            f"a lesion of {_sizes(report, [lesion])} {phraser.at(place) if place else ''}".strip()
        )
    return "; ".join(described)


def _sizes(report: Report, lesions: Sequence[Observation]) -> str:
    lengths = listed(wording.length_words(lesion.long_axis_mm or 0) for lesion in lesions)
    return f"{lengths} {wording.length_unit(report)}"


def _interval(days: int | None) -> str:
    if days is None:
        return ""
    return f", {counted(days, 'day')} earlier" if days else ", of the same day"
