"""A follow-up as tables, in one of which a reader can correct the pairs, and in sentences."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import Record, read_csv, tidy
from vst_annotator.reports.over_time.comparison import Comparison
from vst_annotator.reports.over_time.response import Assessment
from vst_annotator.reports.report import Observation, Pair, Report, TimePoint
from vst_annotator.reports.study import days_between
from vst_annotator.words import counted

if TYPE_CHECKING:
    from vst_annotator.cohort.follow_up.changes import FollowUp

NUMBERS = ("study", "days", "earlier_mm", "current_mm", "sum_mm", "baseline_mm", "nadir_mm")
COLUMNS = (
    "earlier_id",
    "current_id",
    "course",
    "earlier_mm",
    "current_mm",
    "status",
    "terms_changed",
    "study",
    "earlier_lesion",
    "current_lesion",
    "role",
    "returns",
)
SHOWN_COLUMNS = (  # In a terminal, which has less room.
    *("study", "earlier_lesion", "current_lesion", "course"),
    *("earlier_mm", "current_mm", "role", "terms_changed"),
)
RESPONSE_COLUMNS = (
    "study",
    "days",
    "sum_mm",
    "baseline_mm",
    "nadir_mm",
    "targets",
    "non_targets",
    "response",
    "reason",
    "status",
)


def rows(result: FollowUp) -> list[dict[str, str]]:
    """One for each pair of each step. `study` is the number of the step's later study."""
    roles = {one.point.report_id: one.roles for one in result.assessments}
    table = []
    for number, step in enumerate(result.steps, 2):
        for change in step.changes:
            point, lesions = (
                (step.current, change.current) if change.current else (step.earlier, change.earlier)
            )
            cells = (
                "|".join(change.pair.earlier),
                "|".join(change.pair.current),
                str(change.course),
                _millimetres(change.earlier_mm),
                _millimetres(change.current_mm),
                _status(step),
                "; ".join(map(str, result.changed_terms(step, change))),
                str(number),
                numbers(change.earlier),
                numbers(change.current),
                str(roles.get(point.report_id, {}).get(lesions[0].id, "")),
                change.pair.returns,
            )
            table.append(dict(zip(COLUMNS, cells, strict=True)))
    return table


def response_rows(result: FollowUp) -> list[dict[str, str]]:
    """One for each study from the baseline on."""
    first_number = len(result.steps) + 2 - len(result.assessments)
    table, is_confirmed = [], True
    for number, one in enumerate(result.assessments, first_number):
        is_confirmed = is_confirmed and (not one.response or bool(one.point.paired_by))
        days = days_between(result.assessments[0].point.study, one.point.study)
        cells = (
            str(number),
            "" if days is None else str(days),
            *map(_millimetres, (one.sum_mm, one.baseline_mm, one.nadir_mm)),
            str(one.target_response or ""),
            str(one.non_target_response or ""),
            str(one.response or "baseline"),
            one.reason,
            "confirmed" if is_confirmed else "proposed",
        )
        table.append(dict(zip(RESPONSE_COLUMNS, cells, strict=True)))
    return table


def read_pairs(path: PathLike, result: FollowUp) -> dict[str, list[Pair]]:
    """By the later report's ID, the pairs in a corrected table. A row without `study` is of the last step."""
    steps = {str(number): step for number, step in enumerate(result.steps, 2)}

    def names(row: Record, side: str, point: TimePoint) -> tuple[str, ...]:
        known = {str(lesion.number): lesion.id for lesion in point.lesions}
        known |= {tidy(lesion.id): lesion.id for lesion in point.lesions}
        typed = list(filter(None, map(tidy, row[f"{side}_id"].split("|"))))
        if unknown := [name for name in typed if name not in known]:
            raise InputError(f"{path}, line {row.line}: the {side} report has no lesion {unknown[0]!r}.")
        return tuple(known[name] for name in typed)

    pairs: dict[str, list[Pair]] = {step.current.report_id: [] for step in result.steps}
    for row in read_csv(path, COLUMNS[:2]):
        number = row["study"] or str(len(steps) + 1)
        if not (step := steps.get(number.removesuffix(".0"))):
            raise InputError(
                f"{path}, line {row.line}: no study {number!r} follows another in these reports."
            )
        sides = names(row, "earlier", step.earlier), names(row, "current", step.current)
        if _only_numbers_changed(row, step, Pair(*sides, row["returns"])):
            raise InputError(
                f"{path}, line {row.line}: the lesions' numbers were changed, and their IDs were not. "
                "Correct earlier_id and current_id, which take numbers too."
            )
        pairs[step.current.report_id].append(Pair(*sides, row["returns"]))
    return pairs


def _only_numbers_changed(row: Record, step: Comparison, pair: Pair) -> bool:
    """Such a correction would be passed over. Where IDs were typed, the numbers may be left as they were."""
    is_untouched = pair in step.current.pairs and not (row["earlier_id"] + row["current_id"]).isdecimal()
    own = numbers(step.earlier.named(pair.earlier)), numbers(step.current.named(pair.current))
    cells = row["earlier_lesion"], row["current_lesion"]
    typed = (re.findall(r"[1-9]\d*", cell) for cell in cells)
    return is_untouched and any(
        found and ", ".join(found) != expected for found, expected in zip(typed, own, strict=True)
    )


def sentences(result: FollowUp) -> list[str]:
    """Each step in a line, and then the response."""
    lines = [summary(step) for step in result.steps]
    if len(lines) > 1:
        lines = [f"Study {number}. {line}" for number, line in enumerate(lines, 2)]
    lines += filter(None, [response_summary(result.assessments, result.compared)])
    return lines or ["This report has neither a confirmed comparison nor targets. Give an earlier one too."]


def summary(step: Comparison) -> str:
    counts = Counter(change.course for change in step.changes)
    courses = ", ".join(f"{count} {course}" for course, count in counts.most_common()) or "no lesions"
    interval = "" if step.days is None else f"After {counted(step.days, 'day')}: "
    before, after = step.sums_mm
    trend = f" ({after / before - 1:+z.0%})" if before else ""
    status = _status(step) if step.current.paired_by else "proposed, and not yet confirmed"
    return (
        f"{interval}{courses if interval else courses.capitalize()}. "
        f"Sum of long axes: {before:.0f} to {after:.0f} mm{trend}. The pairs are {status}."
    )


def response_summary(course: Sequence[Assessment], report: Report) -> str:
    """Of the last study. Empty until targets are chosen."""
    if not course:
        return ""
    last, site = course[-1], report.pack.site
    if not last.response:
        targets = f"{numbers(last.targets)}, with a sum of {last.sum_mm:g} mm" if last.sum_mm else "none"
        return f"RECIST 1.1 baseline. Target lesions: {targets}."
    lesions = f"the lesions of the {site.meaning.lower()}" if site else "these lesions"
    caveat = "" if all(one.point.paired_by for one in course[1:]) else ", if the pairs are right"
    return f"RECIST 1.1, for {lesions} alone: {last.response}{caveat}. {last.reason}"


def numbers(lesions: Sequence[Observation]) -> str:
    return ", ".join(str(number) for number in sorted(lesion.number for lesion in lesions))


def _status(step: Comparison) -> str:
    return f"confirmed by {step.current.paired_by}" if step.current.paired_by else "proposed"


def _millimetres(length: float | None) -> str:
    return "" if length is None else f"{length:.1f}"
