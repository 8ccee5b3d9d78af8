"""The formats of a report, by extension.

A format is a module with `write(report, path, case)`. It has `read(path)` if a Report can be had back
from it, and `check(case)`, which raises a VSTError, if it cannot be written for every case.
One that cannot be read back must write the report's stamp (see reports/history.py).
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError, OutputError, VSTError
from vst_annotator.files import GIVEN_AXES, HOLDS_WORK, STAMP, PathLike, existing, require_other_file
from vst_annotator.reports.content import read_content

if TYPE_CHECKING:  # Outputs are checked before SciPy has loaded.
    from vst_annotator.reports.report import Report


@dataclass(frozen=True)
class Format:
    title: str
    module_name: str  # In this package.
    reviewed: bytes  # A pattern that every file with a reader's work matches; far quicker than reading it.
    readable: bool = True

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module_name}")


_READER_IN_TABLE = rb"(?m)[,;](accepted|changed|answered|cannot assess|out of date)( in bulk)?([,;]|\r?$)"
_READER_IN_RDF = rb"Person\b(?<=[:#]Person)"  # A pattern that begins with a word is found ten times as fast.

FORMATS = {
    ".ttl": Format("Turtle", "rdf.turtle", _READER_IN_RDF),
    ".rdf": Format("RDF/XML", "rdf.syntax", _READER_IN_RDF),
    ".jsonld": Format("JSON-LD", "rdf.syntax", _READER_IN_RDF),
    ".json": Format("JSON", "json_format", rb'"reader"\s*:'),
    ".dcm": Format("DICOM SR and SEG", "dicom.document", rb'"reader"\s*:'),
    ".pdf.dcm": Format("DICOM Encapsulated PDF", "dicom.encapsulated_pdf", STAMP.pattern, readable=False),
    ".html": Format("Page with key images", "page", rb'<meta name="reader"', readable=False),
    ".pdf": Format("PDF with key images", "pdf", STAMP.pattern, readable=False),
    ".txt": Format("Dictated text", "text", rb"\A(Signed|DRAFT in review) by ", readable=False),
    ".csv": Format("Lesion table", "lesion_table", _READER_IN_TABLE, readable=False),
}
READABLE = tuple(extension for extension, entry in FORMATS.items() if entry.readable)
IN_FOLDERS = (".jsonld", ".rdf", ".ttl", ".json")  # Not DICOM: a folder may hold thousands of images.


def write_report(report: Report, path: PathLike, case: Case | None = None, identified: bool = False) -> None:
    """Write the format that the extension names. Key images, DICOM and an `identified` one need the `case`.

    A file that holds a reader's work is replaced only by a later state of the same, unsigned report.
    """
    from vst_annotator.reports import study
    from vst_annotator.reports.seal import is_edited_since_signing, sealed

    path, report = Path(path), sealed(report)
    entry = _format(path)
    if is_edited_since_signing(report):
        raise OutputError(f"Cannot write {path}: the report was changed after it was signed. Amend it.")
    if is_reviewed(path):
        _allow_replacing(path, report)
    report = study.identified(report, case) if identified else replace(report, identity=None)
    try:
        entry.module.write(report, path, case)
    except UnicodeEncodeError as error:
        raise OutputError(f"Cannot write {path}: {error.object[:60]!a} is not valid text.") from error


def read_report(path: PathLike) -> Report:
    """The report in a JSON, RDF or DICOM file. Text, pages and tables cannot be read back."""
    path = Path(path)
    if not is_readable(path):
        existing(path)  # A mistyped folder has no extension either.
        raise InputError(f"A report cannot be read from {path}. Give one of: {', '.join(READABLE)}.")
    return _format(path).module.read(path)


def report_paths(paths: Iterable[PathLike]) -> list[Path]:
    """The files named, and the reports in or below the folders named."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        files = [file for extension in IN_FOLDERS for file in path.rglob(f"*{extension}")]
        visible = [file for file in files if not any(part[0] == "." for part in file.relative_to(path).parts)]
        if not visible:
            raise InputError(f"{path} holds no report (.json, .ttl, .rdf or .jsonld).")
        found += sorted(visible)
    return list(dict.fromkeys(found))


def check_outputs(
    paths: Iterable[PathLike], inputs: Iterable[PathLike] = (), case: Case | None = None
) -> None:
    """Refuse, before any work, outputs to which a new report cannot or must not be written."""
    inputs = [path for path in map(Path, inputs) if path.is_file()]
    for path in map(Path, paths):
        entry = _format(path)
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give the name of a file.")
        for file in files_of(path):
            require_other_file(file, inputs)
        if is_reviewed(path):
            raise OutputError(HOLDS_WORK.format(path))
        if case and hasattr(entry.module, "check"):
            entry.module.check(case)


def files_of(path: Path) -> tuple[Path, ...]:
    """All that a report to `path` writes. DICOM has a SEG beside the SR."""
    return (path, path.with_suffix(f".seg{path.suffix}")) if _extension(path) == ".dcm" else (path,)


def is_readable(path: Path) -> bool:
    """Whether its extension names a format from which a report can be had back."""
    return _extension(path) in READABLE


def is_reviewed(path: PathLike) -> bool:
    """Whether the file holds a reader's decisions or signature."""
    path = Path(path)
    if not path.is_file():
        return False
    entry, content = _format(path), read_content(path)
    has_reader = bool(re.search(entry.reviewed, content))
    if entry.readable:
        return has_reader and not _holds_only_given_axes(path, content)
    return bool(STAMP.search(content)) or (has_reader and GIVEN_AXES.encode() not in content)


def _holds_only_given_axes(path: Path, content: bytes) -> bool:
    from vst_annotator.reports.history import holds_only_given_axes
    from vst_annotator.reports.report import UNNAMED_READER

    try:  # Looking for the name spares most files the time of being read.
        return UNNAMED_READER.encode() in content and holds_only_given_axes(read_report(path))
    except VSTError:
        return False  # A damaged file may hold anything.


def _allow_replacing(path: Path, report: Report) -> None:
    """Refuse to write over a reviewed file, unless the report is a later state of what the file holds."""
    from vst_annotator.reports.history import continues, replaceable_stamps

    if not (report.readers or report.history):
        raise OutputError(HOLDS_WORK.format(path))
    if _format(path).readable:
        earlier = read_report(path)
        is_signed = earlier.signature is not None
        is_replaceable = earlier == report if is_signed else continues(report, earlier)
    else:
        stamps = {stamp.decode() for stamp in STAMP.findall(read_content(path))}
        is_signed = any("signed" in stamp for stamp in stamps)
        is_replaceable = bool(stamps) and stamps <= replaceable_stamps(report)
    if is_replaceable:
        return
    if is_signed:
        raise OutputError(f"{path} holds a signed report. Choose another name for the output.")
    raise OutputError(
        f"{path} holds a reader's decisions that this report lacks: it is another report, or was saved "
        "again since this one was opened. Choose another name for the output."
    )


def _extension(path: Path) -> str:
    double = "".join(path.suffixes[-2:]).lower()
    return double if double in FORMATS else path.suffix.lower()


def _format(path: Path) -> Format:
    if entry := FORMATS.get(_extension(path)):
        return entry
    raise OutputError(f"The extension of {path} names no format. Choose from: {', '.join(FORMATS)}.")
