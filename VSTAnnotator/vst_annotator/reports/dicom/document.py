"""The `.dcm` format: writing the SR and its SEG, and reading the SR back."""

import warnings
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import highdicom as hd
from pydicom import Dataset, uid

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import atomic_path
from vst_annotator.io.dicom.files import Frame, read_header, refusing_damage
from vst_annotator.reports import json_format
from vst_annotator.reports.dicom.content import content, root
from vst_annotator.reports.dicom.items import encoded, set_sequence
from vst_annotator.reports.dicom.segmentation import on_frames, segmentation
from vst_annotator.reports.dicom.source import headers_of, source_frames
from vst_annotator.reports.dicom.strings import CHARACTER_SET, OWN_SCHEME, PRODUCT, person_name, short_text
from vst_annotator.reports.dicom.tree_hash import tree_hash
from vst_annotator.reports.formats import files_of
from vst_annotator.reports.report import Report

# TID 1500 has no place for a vocabulary, features or history, so the whole Report travels beside the tree.
_PRIVATE_GROUP, _REPORT_ELEMENT = 0x0099, 0x01
_TREE_HASH_ELEMENT = 0x02  # In a signed report.


def check(case: Case) -> None:
    source_frames(case.image)


def write(report: Report, path: Path, case: Case | None = None) -> None:
    """Write the SR to `path`, and the SEG, if there is any lesion, beside it."""
    if case is None or (case.id, case.image.grid) != (report.case_id, report.grid):
        raise OutputError("A DICOM report refers to its images, so it needs the case that it was made from.")
    frames = source_frames(case.image)
    _, seg_path = files_of(path)
    _keep_foreign(path, "SR")
    _keep_foreign(seg_path, "SEG")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # They quote names that lack a ^.
            document, seg = _objects(report, frames)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise OutputError(f"No valid DICOM report can be made from these images: {error}") from error
    with ExitStack() as both:  # Neither is replaced until both are written.
        for target, dataset in ((path, document), (seg_path, seg)):
            if dataset:
                dataset.save_as(both.enter_context(atomic_path(target)), enforce_file_format=True)
    if not seg:  # An earlier one, which is ours, would show lesions that the report no longer has.
        seg_path.unlink(missing_ok=True)


def read(path: Path) -> Report:
    dataset = read_header(path)
    with refusing_damage(path):
        try:
            block = dataset.private_block(_PRIVATE_GROUP, PRODUCT)
            stored = block[_REPORT_ELEMENT].value
        except KeyError:
            raise InputError(
                f"{path} is no SR of {PRODUCT}, or its private elements were removed, as anonymisers do."
            ) from None
        if _TREE_HASH_ELEMENT in block and block[_TREE_HASH_ELEMENT].value != tree_hash(dataset):
            raise InputError(f"{path} was edited after it was signed. Restore the signed file.")
        return json_format.decode(bytes(stored).rstrip(b"\0"), str(path))


def _keep_foreign(path: Path, modality: str) -> None:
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


def _objects(report: Report, frames: list[Frame]) -> tuple[Dataset, Dataset | None]:
    placed = [(one, on_frames(one.outline.region(), report.grid, frames)) for one in report.kept_lesions]
    lesions = [(finding, slices) for finding, slices in placed if slices]
    seg = segmentation(report, lesions, frames, **_instance(report, "lesions", 300)) if lesions else None
    findings = [finding for finding, _ in lesions]
    sources = headers_of(frames)
    signature = report.signature
    document = hd.sr.ComprehensiveSR(
        evidence=[*sources, *([seg] if seg else [])],
        content=root(seg),
        is_complete=bool(signature),
        is_final=bool(signature),
        is_verified=bool(signature),
        verifying_observer_name=person_name(signature.reader) if signature else None,
        verifying_organization="Not stated" if signature else None,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(OWN_SCHEME, f"{PRODUCT} terms")],
        **_instance(report, "report" if signature else "draft report", 301),
    )
    if signature:
        document.VerifyingObserverSequence[0].VerificationDateTime = f"{signature.time:%Y%m%d%H%M%S%z}"
    block = document.private_block(_PRIVATE_GROUP, PRODUCT, create=True)
    block.add_new(_REPORT_ELEMENT, "OB", json_format.encode(replace(report, identity=None)))
    for dataset in filter(None, (document, seg)):
        dataset.SpecificCharacterSet = CHARACTER_SET
        dataset.SeriesDate = dataset.ContentDate
        dataset.add_new("SeriesTime", "TM", f"{dataset.ContentTime:%H%M%S}")  # Slicer reads no fraction.
    set_sequence(document, "ContentSequence", content(report, findings, seg, sources[0]))
    if signature:
        # From a copy, as reading the tree would make pydicom encode it again.
        block.add_new(_TREE_HASH_ELEMENT, "OB", tree_hash(deepcopy(document)))
    if seg:
        set_sequence(seg, "PerFrameFunctionalGroupsSequence", encoded(*seg.PerFrameFunctionalGroupsSequence))
    return document, seg


def _instance(report: Report, title: str, series_number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": uid.generate_uid(None),
        "series_number": series_number,
        "series_description": f"{PRODUCT} {title}",
        "sop_instance_uid": uid.generate_uid(None),
        "instance_number": report.version,
        "manufacturer": PRODUCT,
        "manufacturer_model_name": PRODUCT,
        "software_versions": short_text(report.software),
        "device_serial_number": "0",
    }
