"""A confirmed comparison and the response to treatment, as content items."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.reports.dicom.identifiers import site_code
from vst_annotator.reports.dicom.items import code_item, container, number_item, text_item
from vst_annotator.reports.dicom.strings import own_code, own_value, unit_code
from vst_annotator.reports.over_time.comparison import comparison
from vst_annotator.reports.over_time.response import Role, assessments
from vst_annotator.reports.report import Finding, Report

_COURSE = own_code("course", "Change since the study before")
_EARLIER_AXIS = own_code("earlier_axis", "Long axis in the study before")
_RESPONSE = own_code("organ_response", "Response of this organ's lesions")
_SUM = own_code("target_sum", "Sum of the targets' long axes")
_BASELINE_SUM = own_code("baseline_sum", "Sum at the baseline")
_NADIR_SUM = own_code("nadir_sum", "Smallest sum before this study")
_ROLES = {
    Role.TARGET: codes.DCM.TargetLesionAtBaseline,
    Role.NON_TARGET: codes.DCM.NonTargetLesionAtBaseline,
    Role.NEW: own_value("new"),
    Role.BENIGN: own_value("benign"),
}


class FollowUp:
    """Each method gives nothing where the reader has confirmed nothing."""

    def __init__(self, report: Report) -> None:
        self._comparison, self._site = comparison(report), site_code(report)
        course = assessments(report)
        self._assessment = course[-1] if course else None

    def course(self, lesion: Finding) -> bytes:
        items = []
        if self._comparison:
            items.append(code_item(_COURSE, own_value(self._comparison.of(lesion.id).course)))
        if self._assessment:
            items.append(code_item(codes.DCM.BaselineCategory, _ROLES[self._assessment.roles[lesion.id]]))
        return b"".join(items)

    def earlier_axis(self, lesion: Finding) -> bytes:
        """Merged or split lesions have no earlier length of their own."""
        change = self._comparison and self._comparison.of(lesion.id)
        if change and len(change.earlier) == len(change.current) == 1:
            return _length(_EARLIER_AXIS, change.earlier_mm)
        return b""

    def response(self) -> bytes:
        if not (assessment := self._assessment):
            return b""
        items = [
            code_item(codes.DCM.ResponseEvaluationMethod, codes.DCM.RECIST1Point1, "HAS OBS CONTEXT"),
            code_item(codes.SCT.FindingSite, self._site, "HAS CONCEPT MOD") if self._site else b"",
            _length(_SUM, assessment.sum_mm),
            _length(_BASELINE_SUM, assessment.baseline_mm),
            _length(_NADIR_SUM, assessment.nadir_mm),
        ]
        if assessment.response:
            reason = text_item(codes.DCM.Comment, assessment.reason, "HAS PROPERTIES")
            items.append(code_item(_RESPONSE, own_value(assessment.response), children=reason))
        return container(codes.DCM.ResponseEvaluation, b"".join(items))


def _length(concept: Code, mm: float | None) -> bytes:
    return b"" if mm is None else number_item(concept, mm, unit_code("mm"), b"")
