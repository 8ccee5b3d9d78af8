"""The `.dcm` format: writing the SR with its SEG, and reading the report back."""

import warnings
from contextlib import ExitStack
from pathlib import Path

from pydicom import Dataset

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import atomic_path
from vst_annotator.io.dicom.files import read_header, refusing_damage
from vst_annotator.reports import json_format
from vst_annotator.reports.dicom.instance import PRIVATE_GROUP, REPORT_ELEMENT, TREE_HASH_ELEMENT
from vst_annotator.reports.dicom.segmentation import placed_lesions, segmentation
from vst_annotator.reports.dicom.source import source_frames
from vst_annotator.reports.dicom.strings import PRODUCT
from vst_annotator.reports.dicom.structured_report import structured_report
from vst_annotator.reports.dicom.tree_hash import tree_hash
from vst_annotator.reports.formats import files_of
from vst_annotator.reports.report import Report
from vst_annotator.reports.study import identified


def check(case: Case) -> None:
    source_frames(case.image)


def write(report: Report, path: Path, case: Case | None = None) -> None:
    """Write the SR to `path`, and the SEG, if there is any lesion, beside it."""
    if case is None or (case.id, case.image.grid) != (report.case_id, report.grid):
        raise OutputError("A DICOM report refers to its images, so it needs the case that it was made from.")
    check(case)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # They quote names that lack a ^.
            objects = _objects(identified(report, case), path, case)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise OutputError(f"No valid DICOM report can be made from these images: {error}") from error
    with ExitStack() as together:  # No file is replaced until all are written.
        for target, dataset in objects.items():
            dataset.save_as(together.enter_context(atomic_path(target)), enforce_file_format=True)
    for stale in set(files_of(path)) - objects.keys():
        stale.unlink(missing_ok=True)  # An earlier SEG would show lesions that the report no longer has.


def read(path: Path) -> Report:
    dataset = read_header(path)
    with refusing_damage(path):
        try:
            block = dataset.private_block(PRIVATE_GROUP, PRODUCT)
            stored = block[REPORT_ELEMENT].value
        except KeyError:
            raise InputError(
                f"{path} is no SR of {PRODUCT}, or its private elements were removed, as anonymisers do."
            ) from None
        if TREE_HASH_ELEMENT in block and block[TREE_HASH_ELEMENT].value != tree_hash(dataset):
            raise InputError(f"{path} was edited after it was signed. Restore the signed file.")
        return json_format.decode(bytes(stored).rstrip(b"\0"), str(path))


def _objects(report: Report, path: Path, case: Case) -> dict[Path, Dataset]:
    frames = source_frames(case.image)
    _, seg_path = files_of(path)
    _require_replaceable(path, "SR")
    _require_replaceable(seg_path, "SEG")
    lesions = placed_lesions(report, frames)
    if not lesions:
        return {path: structured_report(report, [], None, frames)}
    seg = segmentation(report, lesions, frames)
    return {path: structured_report(report, [finding for finding, _ in lesions], seg, frames), seg_path: seg}


def _require_replaceable(path: Path, modality: str) -> None:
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
