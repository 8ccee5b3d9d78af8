"""The document with its figures and appendix: all that the page and the PDF show."""

from dataclasses import dataclass

from vst_annotator.case.case import Case
from vst_annotator.errors import OutputError
from vst_annotator.reports.document.appendix import Part, appendix
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.document.figures import Figure, figure_rows, response_figure
from vst_annotator.reports.document.lesions import numbered_lesions
from vst_annotator.reports.document.model import Document
from vst_annotator.reports.history import stamp
from vst_annotator.reports.report import Report


@dataclass(frozen=True)
class Layout:
    document: Document
    signed: bool
    stamp: str
    figures: list[list[Figure]]  # In rows.
    plot: Figure | None
    appendix: list[Part]


def lay_out(report: Report, case: Case | None, in_print: bool) -> Layout:
    """Without the `case`, there are no key images."""
    if case and not report.describes(case.image.grid):
        raise OutputError(
            "The image is not the one that this report describes: its size or position differs."
        )
    lesions = numbered_lesions(report)
    return Layout(
        document=compose(report),
        signed=bool(report.signature),
        stamp=stamp(report),
        figures=figure_rows(report, lesions, case),
        plot=response_figure(report),
        appendix=list(appendix(report, lesions, case, in_print)),
    )
