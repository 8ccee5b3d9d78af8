"""Writing a report with the features of its reviewed lesions. It can run in a thread."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.packs.pack import Pack
from vst_annotator.reports.formats import READABLE, write_report
from vst_annotator.reports.report import Report
from vst_annotator.review import computing


@dataclass(frozen=True)
class Export:
    path: Path
    report: Report  # As it was written.
    features: list[computing.Result]  # Those that had to be computed for it.


def export(
    report: Report, case: Case | None, pack: Pack | None, path: Path, identified: bool = False
) -> Export:
    """Only the formats that can be read back hold features."""
    features = missing_features(report, case, pack) if path.suffix.lower() in READABLE else []
    report = reduce(computing.take, features, report)
    write_report(report, path, case, identified)
    return Export(path, report, features)


def missing_features(report: Report, case: Case | None, pack: Pack | None) -> list[computing.Result]:
    return (
        list(computing.compute_features(report, case, pack)) if case and pack and not report.signature else []
    )
