"""From a Report to its Document."""

from collections.abc import Sequence

from vst_annotator.reports import wording
from vst_annotator.reports.document.drafting import Entry, entries
from vst_annotator.reports.document.examination import header, title
from vst_annotator.reports.document.model import HEADINGS, Document, Section
from vst_annotator.reports.document.notes import checks, small_print
from vst_annotator.reports.lines import one_line
from vst_annotator.reports.report import Passage, Report


def compose(report: Report, written: Sequence[Entry] = ()) -> Document:
    """A signed report reads as it did when it was signed, whichever version of the software opens it.

    A caller that has the report's entries already may pass them as `written`.
    """
    signed = report.signature.text if report.signature else ()
    written = () if signed else written or entries(report)
    passages = signed or passages_of(written, marks=bool(report.readers))
    return Document(
        title=one_line(title(report)),
        standing=one_line(wording.standing_words(report)),
        header={label: one_line(value) for label, value in header(report).items()},
        sections=tuple(Section(heading, _under(heading, passages)) for heading in HEADINGS),
        checks=tuple(one_line(note) for note in checks(report, written) if note),
        small_print=tuple(one_line(note) for note in small_print(report, passages) if note),
    )


def passages_of(written: Sequence[Entry], marks: bool) -> tuple[Passage, ...]:
    return tuple(passage for entry in written for passage in entry.passages(marks))


def _under(heading: str, passages: Sequence[Passage]) -> tuple[Passage, ...]:
    """A signed text comes from a file, so it is cleaned again."""
    own = (passage for passage in passages if passage.section == heading)
    return tuple(Passage(heading, one_line(passage.label), one_line(passage.text)) for passage in own)
