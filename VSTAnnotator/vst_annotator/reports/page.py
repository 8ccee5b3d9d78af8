"""The document as one HTML page, which runs no script and loads nothing."""

import base64
from pathlib import Path

import jinja2

from vst_annotator.case.case import Case
from vst_annotator.files import write_bytes
from vst_annotator.reports.document.figures import Figure
from vst_annotator.reports.document.layout import lay_out
from vst_annotator.reports.report import Report


def render(report: Report, case: Case | None = None) -> str:
    """Without the `case`, the page has no key images."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    layout = lay_out(report, case, in_print=False)
    template = environment.get_template("page.html.jinja")
    return template.render(layout=layout, readers=report.readers, case_id=report.case_id, source=_data_url)


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, render(report, case).encode())


def _data_url(figure: Figure) -> str:
    return f"data:{figure.media_type};base64,{base64.b64encode(figure.content).decode()}"
