"""The Report as JSON: its dataclasses, field by field."""

from pathlib import Path

import msgspec

from vst_annotator.case.case import Case
from vst_annotator.reports.content import read_content, write_content
from vst_annotator.reports.report import Report
from vst_annotator.reports.validation import validated


def encode(report: Report) -> bytes:
    return msgspec.json.encode(report)


def decode(content: bytes | str, source: str = "The report") -> Report:
    """`source` names the content in an error."""
    return validated(lambda: msgspec.json.decode(content), source)


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_content(path, encode(report))


def read(path: Path) -> Report:
    return decode(read_content(path), str(path))
