"""The checks and the saving that every DICOM export goes through."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydicom import Dataset

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import atomic_path
from vst_annotator.io.dicom.files import read_header
from vst_annotator.reports.report import Report
from vst_annotator.version import PRODUCT


def own_case(report: Report, case: Case | None) -> Case:
    """The case, provided that it is the report's."""
    if case is None or (case.id, case.image.grid) != (report.case_id, report.grid):
        raise OutputError("A DICOM report refers to its images, so it needs the case that it was made from.")
    return case


@contextmanager
def refusing_invalid() -> Iterator[None]:
    """Turn what highdicom and pydicom raise over a source's attributes into a refusal."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # They quote names that lack a ^.
            yield
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise OutputError(f"No valid DICOM report can be made from these images: {error}") from error


def save_together(objects: Mapping[Path, Dataset]) -> None:
    """No file is replaced until all are written."""
    with ExitStack() as stack:
        for path, dataset in objects.items():
            dataset.save_as(stack.enter_context(atomic_path(path)), enforce_file_format=True)


def require_replaceable(path: Path, modality: str) -> None:
    """An output named like a slice, like someone's SEG or like another report's must not replace it."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        header = read_header(path)
    except InputError:
        header = Dataset()
    if header.get("Manufacturer") != PRODUCT:
        raise OutputError(
            f"{path} exists and was not written by {PRODUCT}. Choose another name for the output."
        )
    if header.get("Modality") != modality:
        raise OutputError(f"{path} is part of another report. Choose another name for the output.")
