"""The content tree of the SR, after TID 1500."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.reports.dicom.evaluations import Evaluations, text_item
from vst_annotator.reports.dicom.strings import PRODUCT, long_text, person_name, short_text
from vst_annotator.reports.dicom.tracking import derived_uid, site_of, tracking_uid
from vst_annotator.reports.report import Finding, Report

_MM = Code("mm", "UCUM", "millimeter")
_PIXELS = Code("{pixels}", "UCUM", "pixels")
# By the field of Measurements: the quantity, its unit, and how it was derived.
_MEASUREMENTS = {
    "long_axis_mm": (codes.SCT.LongAxis, _MM, None),
    "short_axis_mm": (codes.SCT.ShortAxis, _MM, None),
    "volume_ml": (codes.SCT.Volume, Code("ml", "UCUM", "milliliter"), None),
    "mean_hu": (
        codes.DCM.AttenuationCoefficient,
        Code("[hnsf'U]", "UCUM", "Hounsfield unit"),
        codes.SCT.Mean,
    ),
}
_PROCEDURES = {"CT": codes.cid100.CTUnspecifiedBodyRegion, "MR": codes.cid100.MRIUnspecifiedBodyRegion}
_DRAFT = "Draft. Terms marked as proposed come from an algorithm, and no reader has confirmed them."


def content(
    report: Report, findings: Sequence[Finding], seg: Dataset | None, source: Dataset
) -> sr.ContentItem:
    """The tree without the lesions' terms. `findings` are the segments of `seg`, in order."""
    procedure = _PROCEDURES.get(source.Modality, codes.cid100.ImagingProcedure)
    root = sr.ContainerContentItem(
        codes.DCM.ImagingMeasurementReport, is_content_continuous=False, template_id="1500"
    )
    items = [
        *sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English")),
        *_observers(report),
        sr.CodeContentItem(codes.DCM.ProcedureReported, procedure, "HAS CONCEPT MOD"),
    ]
    if seg:
        # Slicer fills its table by position, so every lesion has the same measurements in the same order.
        fields = [
            f for f in _MEASUREMENTS if all(getattr(one.measurements, f) is not None for one in findings)
        ]
        groups = [
            _group(report, finding, fields, _segment(seg, number, source))
            for number, finding in enumerate(findings, 1)
        ]
        items.append(_container(codes.DCM.ImagingMeasurements, groups))
    comments = [text_item(codes.DCM.Comment, text) for text in _comments(report, findings)]
    whole_case = Code("C0034375", "UMLS", "Qualitative Evaluations")
    items.append(_container(whole_case, [*Evaluations(report).items(report.answers), *comments]))
    root.ContentSequence = sr.ContentSequence(items)
    return root


def add_terms(document: Dataset, report: Report, findings: Sequence[Finding]) -> None:
    """Fill in each lesion's group. It comes last, as highdicom copies and searches any tree it is given."""
    evaluations = Evaluations(report)
    groups = document.ContentSequence[-2].ContentSequence if findings else []
    for group, finding in zip(groups, findings, strict=True):
        notes = [f"Segment name: {finding.name}"] * bool(finding.name) + list(finding.notes)
        comments = [text_item(codes.DCM.Comment, note) for note in notes]
        group.add_new(
            "ContentSequence", "SQ", [*group.ContentSequence, *evaluations.items(finding.answers), *comments]
        )


def _container(concept: Code, items: Iterable[sr.ContentItem]) -> sr.ContentItem:
    container = sr.ContainerContentItem(concept, is_content_continuous=False, relationship_type="CONTAINS")
    container.ContentSequence = sr.ContentSequence(list(items))
    return container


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


def _segment(seg: Dataset, number: int, source: Dataset) -> sr.ReferencedSegment:
    series = sr.SourceSeriesForSegmentation(source.SeriesInstanceUID)
    return sr.ReferencedSegment(seg.SOPClassUID, seg.SOPInstanceUID, number, source_series=series)


def _group(
    report: Report,
    finding: Finding,
    fields: list[str],
    segment: sr.ReferencedSegment,
) -> sr.ContentItem:
    site = site_of(report)
    (group,) = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(tracking_uid(report, finding), short_text(finding.id)),
        referenced_segment=segment,
        finding_type=codes.SCT.Lesion,
        finding_sites=[sr.FindingSite(site)] if site else None,
        measurements=[_measurement(finding, field, report.calibrated) for field in fields],
    )
    return cast(sr.ContentItem, group)


def _measurement(finding: Finding, field: str, calibrated: bool) -> sr.Measurement:
    quantity, unit, derivation = _MEASUREMENTS[field]
    unit = _PIXELS if unit == _MM and not calibrated else unit
    value = float(f"{getattr(finding.measurements, field):.7g}")
    return sr.Measurement(quantity, value, unit, derivation=derivation)
