"""The document as PDF/A, set by Typst from `pdf.typ`."""

import re
import tempfile
from pathlib import Path
from typing import Any

import msgspec
import typst

from vst_annotator.case.case import Case
from vst_annotator.errors import OutputError
from vst_annotator.files import write_bytes
from vst_annotator.reports.document.layout import lay_out
from vst_annotator.reports.lines import one_line
from vst_annotator.reports.report import Report

_TEMPLATE = Path(__file__).with_suffix(".typ")
_MISSING_GLYPH = re.compile(r'the text `"(.+?)"` could not be displayed')


def render(report: Report, case: Case | None = None) -> bytes:
    """The same report gives the same bytes. Without the `case`, there are no key images."""
    layout = msgspec.to_builtins(lay_out(report, case, in_print=True), builtin_types=[bytes])
    files = {_TEMPLATE.name: _TEMPLATE.read_bytes()}
    # All text reaches the template as data, so that nothing a user typed is taken for markup.
    inputs = {"layout": msgspec.json.encode(_for_template(layout, files)).decode()}
    made = report.signature.time if report.signature else report.created
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            write_bytes(Path(folder, name), content)
        return _typeset(Path(folder, _TEMPLATE.name), inputs, int(made.timestamp()))


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, render(report, case))


def _typeset(template: Path, inputs: dict[str, str], timestamp: int) -> bytes:
    """PDF/A allows no empty box in place of a letter, so Typst refuses text that it cannot show."""
    try:
        return typst.compile(template, sys_inputs=inputs, pdf_standards=["a-2b"], timestamp=timestamp)
    except typst.TypstError as error:
        if missing := _MISSING_GLYPH.search(error.message):
            raise OutputError(
                f"Cannot write the PDF: no font on this computer has “{missing[1]}”. "
                "Install a font for that script, or export as .html or .txt."
            ) from error
        raise OutputError(f"Cannot write the PDF: {error.message}.") from error


def _for_template(value: Any, files: dict[str, bytes]) -> Any:
    """Text without control characters, and in place of each picture its name among `files`."""
    if isinstance(value, bytes):
        name = f"figure-{len(files)}"
        files[name] = value
        return name
    if isinstance(value, dict):
        return {one_line(key): _for_template(item, files) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_template(item, files) for item in value]
    return one_line(value) if isinstance(value, str) else value
