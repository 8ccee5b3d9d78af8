"""Putting a patient's reports in the order of their studies."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from vst_annotator.errors import InputError
from vst_annotator.reports.report import Report
from vst_annotator.reports.study import days_between

BY_DATE = "The reports were put in the order of their studies."
AS_GIVEN = (
    "No dates tell which study came first, so the reports are taken in the order given, earliest first. "
    "Give each study its date to have that checked."
)


def in_order(reports: Sequence[Report]) -> tuple[list[Report], list[str]]:
    """The reports, earliest first, and notes on how that was known.

    Dates decide, or else a comparison that a reader confirmed. Where they leave the order open, the given
    order stands, unless it goes against what is known.
    """
    ordered = sorted(reports, key=lambda report: sum(_came_before(other, report) for other in reports))
    if all(_came_before(first, second) for first, second in pairwise(ordered)):
        is_as_given = all(first is second for first, second in zip(ordered, reports, strict=True))
        return ordered, [] if is_as_given else [BY_DATE]
    for first, second in combinations(reports, 2):
        if _came_before(second, first):
            raise InputError(
                f"The study of case {second.case_id!r} came before that of {first.case_id!r}, and dates do "
                "not settle the order of the rest. Give the reports in their order, earliest first."
            )
    return list(reports), [AS_GIVEN]


def _came_before(first: Report, second: Report) -> bool:
    if days := days_between(first.study, second.study):
        return days > 0
    pairing = second.pairing
    return bool(pairing and first.id in (pairing.earlier_report, *(one.report_id for one in pairing.earlier)))
