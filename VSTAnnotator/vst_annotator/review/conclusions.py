"""Keeping true the proposals that follow from a reader's decisions, such as a category."""

from collections.abc import Mapping
from dataclasses import replace

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Term
from vst_annotator.registry import CONCLUSIONS
from vst_annotator.reports.report import Answer, FormerDecision, Report, Status

WITHDRAWN = "What it followed from has changed."


def concluded(report: Report) -> Report:
    """The report with those proposals made anew. It needs neither the image nor the pack."""
    if report.signature or not report.readers:
        return report
    for name in CONCLUSIONS:
        if name in report.terms:
            report = _with_proposals(report, report.terms[name], CONCLUSIONS[name](report))
    return report


def _with_proposals(report: Report, term: Term, proposals: Mapping[str, Proposal]) -> Report:
    """An acceptance goes with its proposal. Kept as out of date, one key would confirm the old value."""
    lesions, former = [], list(report.former_decisions)
    for lesion in report.lesions:
        answer, proposal = lesion.answers.get(term.name), proposals[lesion.id]
        if answer and _takes(answer, term, proposal):
            decision = answer.decision
            if decision and decision.status is Status.ACCEPTED and decision.values != proposal.values:
                former.append(FormerDecision(lesion.id, term.name, decision, WITHDRAWN))
                decision = None
            if (renewed := Answer(proposal, decision)) != answer:
                lesion = replace(lesion, answers=lesion.answers | {term.name: renewed})
        lesions.append(lesion)
    return replace(report, lesions=tuple(lesions), former_decisions=tuple(former))


def _takes(answer: Answer, term: Term, proposal: Proposal) -> bool:
    """Not while it is still to be computed, nor if it is a user's own term with a model or other values."""
    return not answer.out_of_date and not answer.proposal.model and all(map(term.allows, proposal.values))
