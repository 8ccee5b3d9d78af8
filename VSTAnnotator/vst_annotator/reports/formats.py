"""The formats of a report, by extension.

A format is a module with `write(report, path, case)`. It has `read(path)` if a Report can be had back from it,
and `check(case)`, which raises a VSTError, if it cannot be written for every case.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import PathLike
from vst_annotator.imaging.case import Case
from vst_annotator.reports.report import Report
from vst_annotator.reports.validation import read_content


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

FORMATS = {
    ".json": Format("JSON", "json_format", rb'"reader"\s*:'),
    ".csv": Format("Lesion table", "lesion_table", _READER_IN_TABLE, readable=False),
}
READABLE = tuple(extension for extension, entry in FORMATS.items() if entry.readable)


def write_report(report: Report, path: PathLike, case: Case | None = None) -> None:
    """Write the format that the extension names. Key images and DICOM need the `case`.

    Bare proposals never replace another report that holds a reader's work.
    """
    path = Path(path)
    entry = _format(path)
    if not report.readers:
        _keep_reviewed(path, unless_id=report.id)
    entry.module.write(report, path, case)


def read_report(path: PathLike) -> Report:
    path = Path(path)
    if path.suffix.lower() not in READABLE:
        raise InputError(f"A report cannot be read from {path}. Give one of: {', '.join(READABLE)}.")
    return _format(path).module.read(path)


def check_outputs(
    paths: Iterable[PathLike], inputs: Iterable[PathLike] = (), case: Case | None = None
) -> None:
    """Refuse, before any work, outputs to which a new report cannot or must not be written."""
    inputs = [path for path in map(Path, inputs) if path.is_file()]
    for path in map(Path, paths):
        entry = _format(path)
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and any(map(path.samefile, inputs)):
            raise OutputError(f"{path} is one of the inputs. Choose another name for the output.")
        _keep_reviewed(path)
        if case and hasattr(entry.module, "check"):
            entry.module.check(case)


def is_reviewed(path: PathLike, unless_id: str = "") -> bool:
    """Whether the file holds a reader's decisions or signature, other than as the report `unless_id`."""
    path = Path(path)
    if not path.is_file():
        return False
    content = read_content(path)
    return bool(re.search(_format(path).reviewed, content)) and not (
        unless_id and unless_id.encode() in content
    )


def _keep_reviewed(path: Path, unless_id: str = "") -> None:
    if is_reviewed(path, unless_id):
        raise OutputError(
            f"{path} holds a reader's decisions or signature. Choose another name for the output."
        )


def _format(path: Path) -> Format:
    if entry := FORMATS.get(path.suffix.lower()):
        return entry
    raise OutputError(f"The extension of {path} names no format. Choose from: {', '.join(FORMATS)}.")
