"""The rules of RECIST 1.1 (Eisenhauer et al., Eur J Cancer 45:228, 2009), with the EORTC's clarifications.

Sizes count to a tenth of a millimetre. They are compared as whole tenths, so that a limit is met exactly.
"""

from enum import StrEnum

MOST_TARGETS = 2  # In one organ.
LEAST_TARGET_MM = 10.0  # Or twice the slice thickness, if that is more.
TOO_SMALL_MM = 5.0  # What a target counts if it is still there, but too small to measure.
RESPONSE_PERCENT = 30
PROGRESSION_PERCENT = 20
PROGRESSION_MM = 5.0


class Response(StrEnum):
    COMPLETE = "complete response"
    PARTIAL = "partial response"
    STABLE = "stable disease"
    NEITHER = "non-CR/non-PD"  # Non-target lesions remain, without progression.
    PROGRESSIVE = "progressive disease"
    NOT_EVALUABLE = "not evaluable"


def is_measurable(long_axis_mm: float, slice_thickness_mm: float) -> bool:
    return tenths(long_axis_mm) >= tenths(least_target_mm(slice_thickness_mm))


def least_target_mm(slice_thickness_mm: float) -> float:
    return max(LEAST_TARGET_MM, 2 * slice_thickness_mm)


def has_progressed(sum_mm: float, nadir_mm: float) -> bool:
    rise = tenths(sum_mm) - tenths(nadir_mm)
    return rise >= tenths(PROGRESSION_MM) and 100 * rise >= PROGRESSION_PERCENT * tenths(nadir_mm)


def has_responded(sum_mm: float, baseline_mm: float) -> bool:
    fall = tenths(baseline_mm) - tenths(sum_mm)
    return 100 * fall >= RESPONSE_PERCENT * tenths(baseline_mm)


def target_response(
    sum_mm: float, baseline_mm: float, nadir_mm: float, *, all_measured: bool = True, responding: bool = False
) -> Response:
    """`responding` says that a response was reached before: it continues until there is progression."""
    if has_progressed(sum_mm, nadir_mm):  # Even without the targets that could not be measured.
        return Response.PROGRESSIVE
    if not all_measured:
        return Response.NOT_EVALUABLE
    if not sum_mm:
        return Response.COMPLETE
    return Response.PARTIAL if responding or has_responded(sum_mm, baseline_mm) else Response.STABLE


def combined_response(targets: Response | None, non_targets: Response | None, new_lesions: bool) -> Response:
    """The guideline's tables 1 and 2. None stands for a kind of lesion that the baseline did not have."""
    if new_lesions or Response.PROGRESSIVE in (targets, non_targets):
        return Response.PROGRESSIVE
    if targets is None:
        return non_targets or Response.NOT_EVALUABLE
    if targets is Response.COMPLETE and non_targets not in (None, Response.COMPLETE):
        return Response.PARTIAL
    return targets


def tenths(length_mm: float) -> int:
    return round(length_mm * 10)
