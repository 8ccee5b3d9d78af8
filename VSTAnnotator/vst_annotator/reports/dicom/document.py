"""The `.dcm` format: writing the SR with its SEG, and reading the report back."""

from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import read_header, refusing_damage
from vst_annotator.reports import json_format
from vst_annotator.reports.dicom.instance import PRIVATE_GROUP, REPORT_ELEMENT, TREE_HASH_ELEMENT
from vst_annotator.reports.dicom.segmentation import placed_lesions, segmentation
from vst_annotator.reports.dicom.source import check as check  # Public, as a format's check.
from vst_annotator.reports.dicom.source import source_frames
from vst_annotator.reports.dicom.structured_report import structured_report
from vst_annotator.reports.dicom.tree_hash import tree_hash
from vst_annotator.reports.dicom.writing import own_case, refusing_invalid, require_replaceable, save_together
from vst_annotator.reports.formats import files_of
from vst_annotator.reports.report import Report
from vst_annotator.reports.study import identified
from vst_annotator.version import PRODUCT


def write(report: Report, path: Path, case: Case | None = None) -> None:
    """Write the SR to `path`, and the SEG, if there is any lesion, beside it."""
    case = own_case(report, case)
    frames, (_, seg_path) = source_frames(case.image), files_of(path)
    require_replaceable(path, "SR")
    require_replaceable(seg_path, "SEG")
    with refusing_invalid():
        lesions = placed_lesions(report, frames)
        seg = segmentation(report, lesions, frames) if lesions else None
        segments = [lesion.finding for lesion in lesions]
        document = structured_report(identified(report, case), segments, seg, frames)
    if seg:
        save_together({path: document, seg_path: seg})
    else:
        save_together({path: document})
        seg_path.unlink(missing_ok=True)  # An earlier one would show lesions that the report no longer has.


def read(path: Path) -> Report:
    dataset = read_header(path)
    with refusing_damage(path):
        try:
            block = dataset.private_block(PRIVATE_GROUP, PRODUCT)
            stored = block[REPORT_ELEMENT].value
        except KeyError:
            raise InputError(
                f"{path} is not an SR from {PRODUCT}, or its private elements were removed by an anonymiser."
            ) from None
        if TREE_HASH_ELEMENT in block and block[TREE_HASH_ELEMENT].value != tree_hash(dataset):
            raise InputError(f"{path} was edited after it was signed. Restore the signed file.")
        return json_format.decode(bytes(stored).rstrip(b"\0"), str(path))
