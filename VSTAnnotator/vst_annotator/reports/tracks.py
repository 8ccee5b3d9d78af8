"""The name under which a lesion is followed from study to study."""

from vst_annotator.reports.report import Finding, Report


def track_of(report: Report, finding: Finding) -> str:
    """The lesion's tracking UID in DICOM and its track in RDF are both made from this."""
    return f"{report.id}:{finding.id}"
