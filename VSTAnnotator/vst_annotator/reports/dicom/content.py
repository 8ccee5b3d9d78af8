"""The content tree of the SR, after TID 1500."""

from collections.abc import Iterator, Sequence

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.io.dicom.files import Frame
from vst_annotator.reports.dicom.coordinates import ImageCoordinates
from vst_annotator.reports.dicom.evaluations import Evaluations
from vst_annotator.reports.dicom.follow_up import FollowUp
from vst_annotator.reports.dicom.identifiers import derived_uid, site_code, tracking_uid
from vst_annotator.reports.dicom.items import code_item, container, content_item, encoded, item, text_item
from vst_annotator.reports.dicom.measurements import measurement_rows
from vst_annotator.reports.dicom.narrative import narrative
from vst_annotator.reports.dicom.strings import long_text, own_code, person_name, short_text
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.wording import is_whole_image
from vst_annotator.version import PRODUCT

_PROCEDURES = {"CT": codes.cid100.CTUnspecifiedBodyRegion, "MR": codes.cid100.MRIUnspecifiedBodyRegion}
_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
_GROUP = Code("125007", "DCM", "Measurement Group")
_SOURCE_SERIES = Code("121232", "DCM", "Source Series for Segmentation")
_CASE_NUMBERS = own_code("case_numbers", "Measurements of the whole case")
_LESION_NUMBERS = own_code("lesion_numbers", "Further measurements")
_NOTE = own_code("note", "Note on the outline")
_DRAFT = "Draft. Terms marked as proposed come from an algorithm, and no reader has confirmed them."


def content(report: Report, segments: Sequence[Finding], seg: Dataset | None, frames: list[Frame]) -> bytes:
    """The root's children. `segments` are the lesions of `seg`, in its order."""
    source, evaluations, follow_up = frames[0].header, Evaluations(report), FollowUp(report)
    language = sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English"))
    procedure = _PROCEDURES.get(source.Modality, codes.cid100.ImagingProcedure)
    items = [encoded(*language, *_observers(report))]
    items.append(code_item(codes.DCM.ProcedureReported, procedure, "HAS CONCEPT MOD"))
    items.append(narrative(report))
    # What is said of a whole image, such as a radiograph's body part, is said of the case.
    answers = dict(report.answers)
    for finding in report.kept_lesions:
        answers |= finding.answers if is_whole_image(report, finding) else {}
    items.append(container(_CASE_NUMBERS, evaluations.numbers(answers)))
    items.append(follow_up.response())
    if seg:
        groups = []
        for index, measured in measurement_rows(report, segments, ImageCoordinates(frames, report.grid)):
            segment = _segment_reference(seg, index + 1, source)
            groups.append(_group(report, segments[index], measured + segment, evaluations, follow_up))
        items.append(container(codes.DCM.ImagingMeasurements, b"".join(groups)))
    comments = b"".join(text_item(codes.DCM.Comment, text) for text in _comments(report, segments))
    items.append(container(_EVALUATIONS, evaluations.words(answers) + comments))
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


def _comments(report: Report, segments: Sequence[Finding]) -> Iterator[str]:
    if not report.signature:
        yield _DRAFT
    if report.pack.summary:
        yield report.pack.summary
    shown = {finding.id for finding in segments}
    for finding in report.kept_lesions:
        if is_whole_image(report, finding):
            yield from (*finding.notes, *finding.flags)
        elif finding.id not in shown:
            yield f"Lesion {finding.id} has no pixel on any source image, so it has no segment and no group."


def _segment_reference(seg: Dataset, number: int, source: Dataset) -> bytes:
    reference = item(
        ReferencedSOPClassUID=seg.SOPClassUID,
        ReferencedSOPInstanceUID=seg.SOPInstanceUID,
        ReferencedSegmentNumber=number,
    )
    segment = content_item("IMAGE", codes.DCM.ReferencedSegment, "CONTAINS", ReferencedSOPSequence=reference)
    return segment + content_item("UIDREF", _SOURCE_SERIES, "CONTAINS", UID=source.SeriesInstanceUID)


def _group(
    report: Report, finding: Finding, measured: bytes, evaluations: Evaluations, follow_up: FollowUp
) -> bytes:
    site, uid = site_code(report), tracking_uid(report, finding)
    names = [f"Segment name: {finding.name}"] if finding.name else []
    items = [
        text_item(codes.DCM.TrackingIdentifier, short_text(finding.id), "HAS OBS CONTEXT"),
        content_item("UIDREF", codes.DCM.TrackingUniqueIdentifier, "HAS OBS CONTEXT", UID=uid),
        code_item(codes.DCM.Finding, codes.SCT.Lesion),
        code_item(codes.SCT.FindingSite, site, "HAS CONCEPT MOD") if site else b"",
        measured,
        follow_up.course(finding),
        evaluations.words(finding.answers),
        # Apart from the four that every lesion has, as Slicer fills its table by position.
        container(_LESION_NUMBERS, follow_up.earlier_axis(finding) + evaluations.numbers(finding.answers)),
        text_item(codes.DCM.Comment, _caption(report, finding)),
        *(text_item(_NOTE, note) for note in (*names, *finding.notes, *finding.flags)),
    ]
    template = item(MappingResource="DCMR", TemplateIdentifier="1411")
    return container(_GROUP, b"".join(items), ContentTemplateSequence=template)


def _caption(report: Report, finding: Finding) -> str:
    """OHIF prints a group's comments beside the lesion. It leaves out the mean, which has a modifier."""
    number = [lesion.id for lesion in report.lesions].index(finding.id) + 1
    mean_hu = finding.measurements.mean_hu
    return f"Lesion {number}" if mean_hu is None else f"Lesion {number}, mean {round(mean_hu)} HU"
