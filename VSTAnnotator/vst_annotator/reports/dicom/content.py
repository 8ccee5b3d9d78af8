"""The content tree of the SR, after TID 1500."""

from collections.abc import Iterator, Sequence

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.reports.dicom.evaluations import Evaluations
from vst_annotator.reports.dicom.items import code_item, container, content_item, encoded, item, text_item
from vst_annotator.reports.dicom.measurements import measurement_rows
from vst_annotator.reports.dicom.strings import PRODUCT, long_text, person_name, short_text
from vst_annotator.reports.dicom.tracking import derived_uid, site_of, tracking_uid
from vst_annotator.reports.report import Finding, Report

_PROCEDURES = {"CT": codes.cid100.CTUnspecifiedBodyRegion, "MR": codes.cid100.MRIUnspecifiedBodyRegion}
_WHOLE_CASE = Code("C0034375", "UMLS", "Qualitative Evaluations")
_GROUP = Code("125007", "DCM", "Measurement Group")
_SOURCE_SERIES = Code("121232", "DCM", "Source Series for Segmentation")
_DRAFT = "Draft. Terms marked as proposed come from an algorithm, and no reader has confirmed them."


def root(seg: Dataset | None) -> sr.ContentItem:
    """With a reference to the SEG, by which highdicom lists it as evidence, in place of the `content`."""
    title = sr.ContainerContentItem(
        codes.DCM.ImagingMeasurementReport, is_content_continuous=False, template_id="1500"
    )
    references = [(seg.SOPClassUID, seg.SOPInstanceUID)] if seg else []
    title.ContentSequence = sr.ContentSequence(
        [
            sr.ImageContentItem(codes.DCM.ReferencedSegment, *uids, relationship_type="CONTAINS")
            for uids in references
        ]
    )
    return title


def content(report: Report, findings: Sequence[Finding], seg: Dataset | None, source: Dataset) -> bytes:
    """The root's children. `findings` are the segments of `seg`, in order."""
    evaluations = Evaluations(report)
    language = sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English"))
    procedure = _PROCEDURES.get(source.Modality, codes.cid100.ImagingProcedure)
    items = [encoded(*language, *_observers(report))]
    items.append(code_item(codes.DCM.ProcedureReported, procedure, "HAS CONCEPT MOD"))
    if seg:
        groups = (
            _group(report, findings[index], numbers + _segment(seg, index + 1, source), evaluations)
            for index, numbers in measurement_rows(report, findings)
        )
        items.append(container(codes.DCM.ImagingMeasurements, b"".join(groups)))
    comments = [text_item(codes.DCM.Comment, text) for text in _comments(report, findings)]
    items.append(container(_WHOLE_CASE, b"".join([*evaluations.items(report.answers), *comments])))
    return b"".join(items)


def _observers(report: Report) -> Iterator[sr.ContentItem]:
    if report.signature:
        person = sr.PersonObserverIdentifyingAttributes(person_name(report.signature.reader))
        yield from sr.ObserverContext(codes.DCM.Person, person)
    device = sr.DeviceObserverIdentifyingAttributes(
        derived_uid(f"{report.software}:{report.pack.name}:{report.pack.version}"),
        name=f"{PRODUCT} {report.software}",
        model_name=long_text(f"{report.pack.name} {report.pack.version}"),
    )
    yield from sr.ObserverContext(codes.DCM.Device, device)


def _comments(report: Report, findings: Sequence[Finding]) -> Iterator[str]:
    if not report.signature:
        yield _DRAFT
    yield from filter(None, (report.pack.summary, *report.pack.limits, *report.notes))
    shown = {finding.id for finding in findings}
    for finding in report.kept_lesions:
        if finding.id not in shown:
            yield f"Lesion {finding.id} has no pixel on any source image, so it has no segment and no group."


def _segment(seg: Dataset, number: int, source: Dataset) -> bytes:
    reference = item(
        ReferencedSOPClassUID=seg.SOPClassUID,
        ReferencedSOPInstanceUID=seg.SOPInstanceUID,
        ReferencedSegmentNumber=number,
    )
    segment = content_item("IMAGE", codes.DCM.ReferencedSegment, "CONTAINS", ReferencedSOPSequence=reference)
    return segment + content_item("UIDREF", _SOURCE_SERIES, "CONTAINS", UID=source.SeriesInstanceUID)


def _group(report: Report, finding: Finding, measured: bytes, evaluations: Evaluations) -> bytes:
    site, uid = site_of(report), tracking_uid(report, finding)
    notes = [f"Segment name: {finding.name}"] * bool(finding.name) + [*finding.notes, *finding.flags]
    items = [
        text_item(codes.DCM.TrackingIdentifier, short_text(finding.id), "HAS OBS CONTEXT"),
        content_item("UIDREF", codes.DCM.TrackingUniqueIdentifier, "HAS OBS CONTEXT", UID=uid),
        code_item(codes.DCM.Finding, codes.SCT.Lesion),
        code_item(codes.SCT.FindingSite, site, "HAS CONCEPT MOD") if site else b"",
        measured,
        *evaluations.items(finding.answers),
        *(text_item(codes.DCM.Comment, note) for note in notes),
    ]
    template = item(MappingResource="DCMR", TemplateIdentifier="1411")
    return container(_GROUP, b"".join(items), ContentTemplateSequence=template)
