"""What every stored report must pass before it is used, whatever its format."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from vst_annotator.case import limits
from vst_annotator.case.geometry import Grid
from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Term
from vst_annotator.registry import RENAMED_FIELDS
from vst_annotator.reports.report import REPORT_FORMAT, Answer, Candidate, Finding, Report, Status
from vst_annotator.reports.seal import is_edited_since_signing

_FARTHEST_MM = 1e12
DECISION_STATUSES = (Status.ACCEPTED, Status.CHANGED, Status.ANSWERED, Status.CANNOT_ASSESS)


def validated(load: Callable[[], Any], source: str) -> Report:
    """The Report whose fields `load` gives as plain values, or an InputError that names `source`."""
    try:
        fields = load()
        if isinstance(fields, dict) and (found := fields.get("format", REPORT_FORMAT)) != REPORT_FORMAT:
            raise ValueError(f"it has format {found!r}, not {REPORT_FORMAT}; try a newer VSTAnnotator")
        if isinstance(fields, dict):
            fields = {RENAMED_FIELDS.get(name, name): value for name, value in fields.items()}
        # Without the identity, which would pass from an identified file into scenes and stores.
        report = replace(msgspec.convert(fields, Report), identity=None)
        _check_grid(report.grid)
        if misfiled := [name for name, term in report.terms.items() if term.name != name]:
            raise ValueError(f"its term {misfiled[0]!r} is filed under another name")
        check_findings(report)
        check_timeline(report)
    except MemoryError as error:
        raise InputError(f"There is not enough memory to open {source}. Close other programs.") from error
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{source} is not a report that can be opened: {error}.") from error
    if is_edited_since_signing(report):
        raise InputError(
            f"{source} was edited after it was signed. Restore the signed file, and amend that. "
            "To open this one as a draft, delete its signature."
        )
    return report


def check_findings(report: Report) -> None:
    """Raise ValueError unless the answers fit the report's terms, and the outlines its grid."""
    for answers in (report.answers, *(lesion.answers for lesion in report.lesions)):
        for name, answer in answers.items():
            _check_answer(name, answer, report.terms.get(name))
    if len({lesion.id for lesion in report.lesions}) < len(report.lesions):
        raise ValueError("two of its lesions have the same ID")
    outlined: tuple[Finding | Candidate, ...] = (*report.lesions, *report.former_lesions, *report.candidates)
    for lesion in outlined:
        axes = zip(lesion.outline.start, lesion.outline.shape, report.grid.shape, strict=True)
        if not all(0 <= start <= start + length <= size for start, length, size in axes):
            raise ValueError(f"the outline of {lesion.id} lies outside its image")
        lesion.outline.packed()


def check_timeline(report: Report) -> None:
    """Raise ValueError unless each stored study's pairs list its lesions, and those of the study before."""
    if not (report.pairing and (points := report.pairing.earlier)):
        return
    steps = [*(point.pairs for point in points[1:]), report.pairing.pairs]
    for number, (point, following) in enumerate(zip(points, steps, strict=True)):
        _check_grid(point.grid)
        names = sorted(lesion.id for lesion in point.lesions)
        as_earlier = sorted(name for pair in following for name in pair.earlier)
        as_current = sorted(name for pair in point.pairs for name in pair.current) if number else names
        if not names == as_earlier == as_current or len(set(names)) < len(names):
            raise ValueError("its pairs do not fit the lesions of its earlier studies")
        if not all(0 <= (lesion.long_axis_mm or 0) < _FARTHEST_MM for lesion in point.lesions):
            raise ValueError("a lesion of an earlier study has no true size")


def _check_grid(grid: Grid) -> None:
    if min(grid.shape) < 1 or math.prod(grid.shape) > limits.MOST_BYTES:
        raise ValueError(f"its image has {grid.shape} voxels, which is empty or past the limit")
    lengths = [abs(number) for vector in (grid.origin_mm, *grid.steps_mm) for number in vector]
    if not (max(lengths) < _FARTHEST_MM and grid.voxel_volume_mm3 > _FARTHEST_MM**-3):
        raise ValueError("its image's grid has no true size or place")


def _check_answer(name: str, answer: Answer, term: Term | None) -> None:
    if term is None:
        raise ValueError(f"it answers {name!r}, which is not among its terms")
    decision = answer.decision
    if decision and decision.status not in DECISION_STATUSES:
        raise ValueError(f"a reader's decision on {name!r} cannot be {decision.status.value!r}")
    for value in (*answer.proposal.values, *(decision.values if decision else ())):
        if not term.allows(value):
            raise ValueError(f"{value!r} is not a value of {name!r}")
