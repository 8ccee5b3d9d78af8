"""What a confirmed comparison adds to each part of the document."""

from collections.abc import Iterator, Sequence

from vst_annotator.reports.document.lesions import Numbered
from vst_annotator.reports.document.model import COMPARISON, Draft
from vst_annotator.reports.report import Report


def comparison(report: Report) -> Iterator[Draft]:
    yield Draft(COMPARISON, "comparison", "An earlier study." if report.pairing else "None.")


def earlier_words(lesion: Numbered) -> str:
    return ""


def is_target(lesion: Numbered) -> bool:
    return False


def group_changes(group: Sequence[Numbered]) -> list[str]:
    return []


def gone_words(report: Report) -> str:
    return ""


def change_words(report: Report, lesions: Sequence[Numbered]) -> str:
    return ""
