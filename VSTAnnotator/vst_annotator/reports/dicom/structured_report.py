"""The SR as an object: its flags, its evidence and its predecessor, around the content tree."""

from collections.abc import Sequence
from copy import deepcopy

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes

from vst_annotator.io.dicom.files import Frame
from vst_annotator.reports.dicom import instance
from vst_annotator.reports.dicom.content import content
from vst_annotator.reports.dicom.identifiers import instance_uids
from vst_annotator.reports.dicom.items import set_sequence
from vst_annotator.reports.dicom.source import headers_of
from vst_annotator.reports.dicom.strings import OWN_SCHEME, person_name
from vst_annotator.reports.dicom.tree_hash import tree_hash
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.seal import seal_of
from vst_annotator.version import PRODUCT


def structured_report(
    report: Report, segments: Sequence[Finding], seg: Dataset | None, frames: list[Frame]
) -> Dataset:
    """`segments` are the lesions of `seg`, in its order."""
    sources, signature = headers_of(frames), report.signature
    uids = instance_uids("SR", seal_of(report), sources[0])
    document = hd.sr.ComprehensiveSR(
        evidence=[*sources, seg] if seg else sources,
        content=_empty_root(),
        is_complete=bool(signature),
        is_final=bool(signature),
        is_verified=bool(signature),
        verifying_observer_name=person_name(signature.reader) if signature else None,
        verifying_organization="Not stated" if signature else None,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(OWN_SCHEME, f"{PRODUCT} terms")],
        **instance.instance_arguments(report, "SR", instance.state_title(report), uids),
    )
    if signature:
        document.VerifyingObserverSequence[0].VerificationDateTime = f"{signature.time:%Y%m%d%H%M%S%z}"
    instance.name_predecessor(document, report, sources[0])
    instance.set_times(document, instance.last_change(report))
    instance.convert_to_utf8(document)
    instance.embed_report(document, report)
    set_sequence(document, "ContentSequence", content(report, segments, seg, frames))
    if signature:
        # From a copy, as reading the tree would make pydicom encode it again.
        block = document.private_block(instance.PRIVATE_GROUP, PRODUCT)
        block.add_new(instance.TREE_HASH_ELEMENT, "OB", tree_hash(deepcopy(document)))
    return document


def _empty_root() -> hd.sr.ContentItem:
    root = hd.sr.ContainerContentItem(
        codes.DCM.ImagingMeasurementReport, is_content_continuous=False, template_id="1500"
    )
    root.ContentSequence = hd.sr.ContentSequence()
    return root
