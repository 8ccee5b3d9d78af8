"""A confirmed comparison and the response to treatment, as statements that a query can use."""

from vst_annotator.reports.over_time.comparison import Comparison, Course, comparison
from vst_annotator.reports.over_time.response import Assessment, assessments
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import VST, Triples, lesion_iri, report_iri
from vst_annotator.reports.rdf.study_chain import organ_iri
from vst_annotator.reports.report import Report


def follow_up_triples(report: Report) -> Triples:
    if compared := comparison(report):
        yield from _changes(report, compared)
    if course := assessments(report):
        yield from _response(report, course[-1])


def _changes(report: Report, compared: Comparison) -> Triples:
    earlier_id = compared.earlier.report_id
    yield report_iri(report.id), f"{VST}comparedWith", report_iri(earlier_id)
    for change in compared.changes:
        before = [lesion_iri(earlier_id, name) for name in change.pair.earlier]
        if change.course is Course.GONE:
            yield from ((report_iri(report.id), f"{VST}noLongerSees", lesion) for lesion in before)
        for name in change.pair.current:
            lesion = lesion_iri(report.id, name)
            yield lesion, f"{VST}course", literal(change.course)
            yield from ((lesion, f"{VST}continues", earlier) for earlier in before)
            # Merged or split lesions have no earlier length of their own.
            if len(change.earlier) == len(change.current) == 1 and change.earlier_mm is not None:
                yield lesion, f"{VST}earlierLongAxisMm", literal(float(change.earlier_mm))


def _response(report: Report, assessment: Assessment) -> Triples:
    """It is said of the organ, as a report on one organ cannot give the patient's overall response."""
    for name, role in assessment.roles.items():
        yield lesion_iri(report.id, name), f"{VST}responseRole", literal(role)
    organ = organ_iri(report)
    if assessment.response:
        yield organ, f"{VST}response", literal(assessment.response)
        yield organ, f"{VST}responseReason", literal(assessment.reason)
    sums = {"target": assessment.sum_mm, "baseline": assessment.baseline_mm, "nadir": assessment.nadir_mm}
    yield from (
        (organ, f"{VST}{name}SumMm", literal(float(mm))) for name, mm in sums.items() if mm is not None
    )
