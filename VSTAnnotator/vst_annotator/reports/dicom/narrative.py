"""The document's own words in the SR, under the headings that DICOM has for a diagnostic report."""

from pydicom.sr.codedict import codes

from vst_annotator.reports.dicom.items import container, text_item
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.document.model import COMPARISON, EXAMINATION, FINDINGS, IMPRESSION
from vst_annotator.reports.report import Report

# The code of each section (CID 7001), and that of its paragraphs (CID 7002).
_CODES = {
    EXAMINATION: (codes.cid7001.CurrentProcedureDescriptions, codes.cid7002.ProcedureDescription),
    COMPARISON: (codes.cid7001.PriorProcedureDescriptions, codes.cid7002.ProcedureDescription),
    FINDINGS: (codes.cid7001.Findings, codes.cid7002.Finding),
    IMPRESSION: (codes.cid7001.Impressions, codes.cid7002.Impression),
}


def narrative(report: Report) -> bytes:
    """Without the document's header, as the patient's name belongs where anonymisers look for it."""
    document = compose(report)
    items = [text_item(codes.DCM.Comment, document.standing)]
    for section in document.sections:
        heading, paragraph = _CODES[section.heading]
        items.append(container(heading, b"".join(text_item(paragraph, line) for line in section.lines)))
    items += [text_item(codes.DCM.Comment, note) for note in document.notes]
    return b"".join(items)
