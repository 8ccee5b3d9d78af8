"""The document as plain text."""

from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.files import write_bytes
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.document.model import IMPRESSION, Section
from vst_annotator.reports.history import stamp
from vst_annotator.reports.report import Report


def dictate(report: Report) -> str:
    document = compose(report)
    header = [f"{label}: {value}" for label, value in document.header.items()]
    blocks = [
        [document.standing],
        [document.title, *header],
        *map(_section_lines, document.sections),
        list(document.notes),
        [stamp(report)],
    ]
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in blocks))) + "\n"


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, dictate(report).encode())


def _section_lines(section: Section) -> list[str]:
    bullet = "- " if section.heading == IMPRESSION and len(section.lines) > 1 else ""
    return [section.heading.upper(), *(bullet + line for line in section.lines)]
