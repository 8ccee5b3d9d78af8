"""Answers as content items, each with its status, so that no proposal passes for a reader's opinion."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from highdicom import sr
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.dicom.strings import long_text, own_code, person_name, term_code, value_code
from vst_annotator.reports.report import Answer, Report, Status

STATUS = own_code("status", "Status of the answer")
PROPOSAL = own_code("proposal", "Proposal of the algorithm")
NOT_ASSESSED = own_code("not_assessed_terms", "Terms that were not assessed")
_MEASURED = (codes.SCT.LongAxis, codes.SCT.ShortAxis)


class Evaluations:
    def __init__(self, report: Report) -> None:
        self._terms = report.terms
        self._codes = {name: term_code(term, report.terms) for name, term in report.terms.items()}
        # Many readers of SR drop modifiers. What would then mislead is written out in words, not coded.
        self._in_words = {Status.OUT_OF_DATE, *([Status.PROPOSED] if report.signature else [])}

    def items(self, answers: dict[str, Answer]) -> Iterator[sr.ContentItem]:
        unanswered = [name for name, answer in answers.items() if not (answer.values or answer.decision)]
        for name, answer in answers.items():
            term, concept = self._terms[name], self._codes[name]
            # The group's own measurements give the axes, more exactly.
            if name in unanswered or (concept in _MEASURED and not answer.decision):
                continue
            if answer.values and term.scale is not Scale.NUMBER and answer.status not in self._in_words:
                for value in answer.values:
                    item = sr.CodeContentItem(
                        _concept(*concept), _concept(*value_code(term, value)), "CONTAINS"
                    )
                    item.add_new("ContentSequence", "SQ", list(_provenance(answer)))
                    yield item
            else:
                yield text_item(concept, _in_words(term, answer))
        if unanswered:
            by_reason = defaultdict(list)
            for name in unanswered:
                by_reason[answers[name].proposal.reason].append(self._terms[name].label)
            lines = [f"{'; '.join(labels)}: {reason}" for reason, labels in by_reason.items()]
            yield text_item(NOT_ASSESSED, " ".join(lines))


def text_item(concept: Code, text: str, relationship: str = "CONTAINS") -> sr.TextContentItem:
    return sr.TextContentItem(_concept(*concept), long_text(text) or "-", relationship)


@lru_cache(maxsize=4096)
def _concept(value: str, scheme: str, meaning: str, version: str | None) -> sr.CodedConcept:
    """Shared between items, as building these takes most of the time of a report with many lesions."""
    return sr.CodedConcept(value, scheme, meaning, version)


@cache
def _status_item(standing: str) -> sr.ContentItem:
    return sr.CodeContentItem(STATUS, own_code(standing.replace(" ", "_"), standing), "HAS CONCEPT MOD")


def _provenance(answer: Answer) -> Iterator[sr.ContentItem]:
    yield _status_item(answer.standing)
    if decision := answer.decision:
        yield sr.CodeContentItem(codes.DCM.ObserverType, codes.DCM.Person, "HAS OBS CONTEXT")
        yield sr.PnameContentItem(
            codes.DCM.PersonObserverName, person_name(decision.reader), "HAS OBS CONTEXT"
        )
        if decision.comment:
            yield text_item(codes.DCM.Comment, decision.comment, "HAS PROPERTIES")
    if answer.proposal.values:
        yield text_item(PROPOSAL, _proposal_text(answer.proposal), "HAS PROPERTIES")


def _in_words(term: Term, answer: Answer) -> str:
    value = f"{', '.join(answer.values)} {term.unit}".strip() if answer.values else ""
    if decision := answer.decision:
        said = f"{answer.standing}; reader: {decision.reader}"
        return f"{f'{value} ({said})' if value else said}. {decision.comment}"
    return f"{value} ({answer.standing}, not reviewed). {answer.proposal.evidence}"


def _proposal_text(proposal: Proposal) -> str:
    if proposal.simulated:
        source = "model that learned from simulation"
    elif proposal.probability is not None:
        source = f"{proposal.source}, probability {proposal.probability:.2f}"
    else:
        source = str(proposal.source)
    return f"{', '.join(proposal.values)} ({source}). {proposal.evidence}"
