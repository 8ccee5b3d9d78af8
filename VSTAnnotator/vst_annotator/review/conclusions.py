"""Keeping true the proposals that follow from a reader's decisions, such as a category."""

from dataclasses import replace

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Term
from vst_annotator.registry import CONCLUSIONS
from vst_annotator.reports.report import Finding, Report
from vst_annotator.review.computing import renewed


def concluded(report: Report) -> Report:
    """The report with those proposals made anew. It needs neither the image nor the pack."""
    if report.signature or not report.readers:
        return report
    for name in CONCLUSIONS:
        if name in report.terms:
            proposals = CONCLUSIONS[name](report)
            lesions = tuple(
                _renewed(lesion, report.terms[name], proposals[lesion.id]) for lesion in report.lesions
            )
            report = replace(report, lesions=lesions)
    return report


def _renewed(lesion: Finding, term: Term, proposal: Proposal) -> Finding:
    answer = lesion.answers.get(term.name)
    if not answer or answer.out_of_date or answer.proposal == proposal:
        return lesion
    # A user's own term of this name may have a model, or other values.
    if answer.proposal.model or not all(map(term.allows, proposal.values)):
        return lesion
    return replace(lesion, answers=lesion.answers | {term.name: renewed(answer, proposal)})
