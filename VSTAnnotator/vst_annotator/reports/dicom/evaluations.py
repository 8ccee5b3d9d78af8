"""Answers as content items, each with its status, so that no proposal passes for a reader's opinion."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from pydicom.sr.codedict import codes

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.dicom.items import code_item, content_item, text_item
from vst_annotator.reports.dicom.strings import own_code, person_name, term_code, value_code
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

    def items(self, answers: dict[str, Answer]) -> Iterator[bytes]:
        unanswered = [name for name, answer in answers.items() if not (answer.values or answer.decision)]
        for name, answer in answers.items():
            term, concept = self._terms[name], self._codes[name]
            # The group's own measurements give the axes, more exactly.
            if not answer.decision and (not answer.values or concept in _MEASURED):
                continue
            if answer.values and term.scale is not Scale.NUMBER and answer.status not in self._in_words:
                for value in answer.values:
                    yield code_item(concept, value_code(term, value), children=b"".join(_provenance(answer)))
            else:
                yield text_item(concept, _in_words(term, answer))
        if unanswered:
            by_reason = defaultdict(list)
            for name in unanswered:
                by_reason[answers[name].proposal.reason].append(self._terms[name].label)
            lines = [f"{'; '.join(labels)}: {reason}" for reason, labels in by_reason.items()]
            yield text_item(NOT_ASSESSED, " ".join(lines))


def reader_item(reader: str) -> bytes:
    """It makes the reader the observer of the item that it stands under."""
    return content_item(
        "PNAME", codes.DCM.PersonObserverName, "HAS OBS CONTEXT", PersonName=person_name(reader)
    )


@cache
def _status_item(standing: str) -> bytes:
    return code_item(STATUS, own_code(standing.replace(" ", "_"), standing), "HAS CONCEPT MOD")


def _provenance(answer: Answer) -> Iterator[bytes]:
    yield _status_item(answer.standing)
    if decision := answer.decision:
        yield code_item(codes.DCM.ObserverType, codes.DCM.Person, "HAS OBS CONTEXT")
        yield reader_item(decision.reader)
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
