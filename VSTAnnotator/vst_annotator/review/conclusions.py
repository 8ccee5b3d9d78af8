"""Keeping true the proposals that follow from a reader's decisions, such as a category."""

from dataclasses import replace

from vst_annotator.errors import NotAssessable
from vst_annotator.packs.proposal import Proposal
from vst_annotator.registry import CONCLUSIONS
from vst_annotator.reports.report import Finding, Report
from vst_annotator.review.computing import renewed


def concluded(report: Report) -> Report:
    """The report with those proposals made anew. It needs neither the image nor the pack."""
    if report.signature or not report.readers:
        return report
    for name in CONCLUSIONS:
        if name in report.terms:
            lesions = tuple(_concluded(report, lesion, name) for lesion in report.lesions)
            report = replace(report, lesions=lesions)
    return report


def _concluded(report: Report, lesion: Finding, name: str) -> Finding:
    answer = lesion.answers.get(name)
    # A model's proposal is for a user's own term of this name.
    if not answer or answer.out_of_date or answer.proposal.model:
        return lesion
    try:
        proposal = CONCLUSIONS[name](report, lesion)
    except NotAssessable as reason:
        proposal = Proposal.not_assessed(str(reason))
    if proposal == answer.proposal or not all(map(report.terms[name].allows, proposal.values)):
        return lesion
    return replace(lesion, answers=lesion.answers | {name: renewed(answer, proposal)})
