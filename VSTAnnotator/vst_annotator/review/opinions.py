"""Which of many report files speak for their readers today, and which of their decisions stand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from vst_annotator.case.patients import without_issuer
from vst_annotator.files import PathLike
from vst_annotator.reports.formats import read_report, report_paths
from vst_annotator.reports.history import descends, lineage
from vst_annotator.reports.report import Answer, Decision, Report


def read_reports(sources: Iterable[PathLike]) -> list[Report]:
    """From files and folders, without the earlier versions and other formats of the same readers' work."""
    return latest(read_report(path) for path in report_paths(sources))


def latest(reports: Iterable[Report]) -> list[Report]:
    """Oldest work first. Readers who each reviewed a copy of one report share its ID, and all count."""
    kept: dict[str, list[Report]] = defaultdict(list)
    for report in sorted(
        _without_overtaken(reports), key=lambda r: (r.version, _last_act(r), len(r.acts)), reverse=True
    ):
        if not any(set(report.readers) <= set(later.readers) for later in kept[report.id]):
            kept[report.id].append(report)
    return sorted((report for copies in kept.values() for report in copies), key=_last_act)


def _without_overtaken(reports: Iterable[Report]) -> Iterator[Report]:
    """Leaves out a draft that another file continues. By time, an undone decision would come last."""
    states: dict[str, list[tuple[Report, tuple[str, ...]]]] = defaultdict(list)
    for report in reports:
        states[report.id].append((report, lineage(report)))
    for copies in states.values():
        for report, own in copies:
            if report.signature or not any(descends(other, own) for _, other in copies):
                yield report


def standing(answer: Answer) -> Decision | None:
    """The reader's decision, if it gives a value and describes the present outline."""
    decision = answer.decision
    return decision if decision and decision.values and not decision.out_of_date else None


def patients(reports: Iterable[Report]) -> dict[str, str]:
    """By case ID: its patient key in any of the reports or, failing that, the case ID itself."""
    keys: dict[str, str] = {}
    for report in reports:
        if report.patient_key or report.case_id not in keys:
            keys[report.case_id] = without_issuer(report.patient_key) or report.case_id
    return keys


def _last_act(report: Report) -> datetime:
    return max((act.time for act in report.acts), default=report.created)
