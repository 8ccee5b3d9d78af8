"""The `.pdf.dcm` format: the PDF as a DICOM object of its study, for viewers that show little of an SR."""

from dataclasses import replace
from pathlib import Path

import highdicom as hd
from pydicom import Dataset, uid

from vst_annotator.case.case import Case
from vst_annotator.errors import OutputError
from vst_annotator.reports import pdf
from vst_annotator.reports.dicom import instance
from vst_annotator.reports.dicom.identifiers import instance_uids
from vst_annotator.reports.dicom.source import check as check  # Public, as a format's check.
from vst_annotator.reports.dicom.source import headers_of, source_frames
from vst_annotator.reports.dicom.writing import own_case, refusing_invalid, require_replaceable, save_together
from vst_annotator.reports.report import Report
from vst_annotator.reports.seal import seal_of
from vst_annotator.reports.study import identity_of

_IMAGING_REPORT = hd.sr.CodedConcept("18748-4", "LN", "Diagnostic Imaging Report")


def write(report: Report, path: Path, case: Case | None = None) -> None:
    case = own_case(report, case)
    sources = headers_of(source_frames(case.image))
    require_replaceable(path, "DOC")
    content = _pages(report, case)
    with refusing_invalid():
        document = _encapsulated(report, content, sources)
    save_together({path: document})


def _pages(report: Report, case: Case) -> bytes:
    """A name that no font can show must not keep a report from its study, whose header holds the name too."""
    identity = identity_of(report, case)
    try:
        return pdf.render(replace(report, identity=identity), case)
    except OutputError:
        in_ascii = " / ".join(filter(str.isascii, identity.patient_name.split(" / ")))
        return pdf.render(replace(report, identity=replace(identity, patient_name=in_ascii)), case)


def _encapsulated(report: Report, content: bytes, sources: list[Dataset]) -> Dataset:
    source, title = sources[0], f"{instance.state_title(report)} (PDF)"
    document = hd.SOPClass(
        study_instance_uid=source.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **instance.instance_arguments(report, "DOC", title, instance_uids("DOC", seal_of(report), source)),
    )
    document.copy_patient_and_study_information(source)
    document.ConversionType = "WSD"  # Made by a workstation.
    document.AcquisitionDateTime = None
    document.BurnedInAnnotation = "YES"  # The pages name the patient, which anonymisers must know.
    document.DocumentTitle = document.SeriesDescription
    document.ConceptNameCodeSequence = [_IMAGING_REPORT]
    document.VerificationFlag = "VERIFIED" if report.signature else "UNVERIFIED"
    document.SourceInstanceSequence = [
        instance.reference(image.SOPClassUID, image.SOPInstanceUID) for image in sources
    ]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = content
    document.EncapsulatedDocumentLength = len(content)
    instance.name_predecessor(document, report, source)
    instance.set_times(document, instance.last_change(report))
    instance.convert_to_utf8(document)
    return document
