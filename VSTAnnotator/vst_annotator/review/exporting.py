"""Writing a report with its candidates and the features of its reviewed lesions. It can run in a thread."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.packs.pack import Pack
from vst_annotator.reports.formats import is_readable, write_report
from vst_annotator.reports.report import Report
from vst_annotator.review import computing


@dataclass(frozen=True)
class Export:
    path: Path
    report: Report  # As it was written.
    results: list[computing.Result]  # Those that had to be computed for it.


def export(
    report: Report, case: Case | None, pack: Pack | None, path: Path, identified: bool = False
) -> Export:
    """Only the formats that can be read back hold features."""
    results = missing_results(report, case, pack, features=is_readable(path))
    report = reduce(computing.take, results, report)
    write_report(report, path, case, identified)
    return Export(path, report, results)


def missing_results(
    report: Report, case: Case | None, pack: Pack | None, *, features: bool = True
) -> list[computing.Result]:
    """What the background work has not brought yet, and no file or signed report may lack."""
    if not case or not pack or report.signature:
        return []
    results = list(computing.compute_candidates(report, case, pack))
    return [*results, *computing.compute_features(report, case, pack)] if features else results
