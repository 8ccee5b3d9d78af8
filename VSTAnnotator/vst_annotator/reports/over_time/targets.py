"""Which lesions can be RECIST targets, and which ones a reader chose."""

from collections.abc import Sequence

from vst_annotator.reports.over_time import recist
from vst_annotator.reports.report import Mark, Targets, TimePoint


def chosen_targets(points: Sequence[TimePoint]) -> Targets | None:
    """The latest choice, if it still holds."""
    return None if why_targets_lapsed(points) else _latest_choice(points)


def why_targets_lapsed(points: Sequence[TimePoint]) -> str:
    """Empty if no targets were chosen, or they are still lesions of the baseline that can be targets."""
    if not (choice := _latest_choice(points)):
        return ""
    baseline = next((point for point in points if point.report_id == choice.baseline_report), None)
    reason = why_no_targets(baseline, choice.lesions) if baseline else "Their baseline is no longer compared."
    return reason and f"Choose the RECIST targets again. {reason}"


def why_no_targets(baseline: TimePoint, lesion_ids: Sequence[str]) -> str:
    """Empty if these lesions can be the targets."""
    if len(lesion_ids) > recist.MOST_TARGETS:
        return f"RECIST takes {recist.MOST_TARGETS} targets in an organ, not {len(lesion_ids)}."
    return next(filter(None, (why_no_target(baseline, name) for name in lesion_ids)), "")


def why_no_target(baseline: TimePoint, lesion_id: str) -> str:
    """Empty if the lesion can be a target."""
    if not baseline.named([lesion_id]):
        return f"The baseline has no lesion {lesion_id!r}."
    (lesion,) = baseline.named([lesion_id])
    if lesion.mark is Mark.BENIGN:
        return f"Lesion {lesion.number} is marked as benign, so it cannot be a target."
    length_mm, thickness_mm = lesion.long_axis_mm or 0, baseline.slice_thickness_mm
    if recist.is_measurable(length_mm, thickness_mm):
        return ""
    return (
        f"Lesion {lesion.number} measures {length_mm:.1f} mm at the baseline. "
        f"A target needs {recist.least_target_mm(thickness_mm):g} mm or more."
    )


def _latest_choice(points: Sequence[TimePoint]) -> Targets | None:
    return next((point.targets for point in reversed(points) if point.targets), None)
