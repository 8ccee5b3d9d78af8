"""What the document says of open candidates. They have no numbers, as they are no lesions."""

from vst_annotator.reports import wording
from vst_annotator.reports.document.lesions import where_shown
from vst_annotator.reports.report import Candidate, Report
from vst_annotator.reports.wording import sentences, spelled

_MOST_PLACED = 3


def largest_first(report: Report) -> list[Candidate]:
    return sorted(report.open_candidates, key=lambda one: -(one.measurements.long_axis_mm or 0))


def finding_words(report: Report) -> str:
    candidates = largest_first(report)
    places = [size_and_place(report, candidate) for candidate in candidates[:_MOST_PLACED]]
    if more := len(candidates) - len(places):
        places.append(f"and {spelled(more)} smaller")
    return f"Marked by an automatic search, and still to be reviewed: {'; '.join(places)}."


def impression_words(report: Report) -> str:
    """They are never counted as lesions, but a clinician must know that the count may be too low."""
    candidates = largest_first(report)
    if not candidates:
        return ""
    is_several = len(candidates) > 1
    further = "further " * bool(report.kept_lesions)
    possible = f"{spelled(len(candidates))} {further}possible lesion{'s' * is_several}"
    size = "up to " * is_several + _size(report, candidates[0])
    return sentences([f"{possible} of {size}, still to be reviewed and not counted"])


def size_and_place(report: Report, candidate: Candidate) -> str:
    """Such as "27 mm (series 3, image 64)"."""
    where = where_shown(report, candidate.image_number, candidate.measurements.long_axis)
    return _size(report, candidate) + f" ({where})" * bool(where)


def _size(report: Report, candidate: Candidate) -> str:
    return f"{wording.length_words(candidate.measurements.long_axis_mm or 0)} {wording.length_unit(report)}"
