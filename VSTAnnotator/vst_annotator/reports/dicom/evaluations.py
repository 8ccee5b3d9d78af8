"""Answers as content items, each with its status, so that no proposal passes for a reader's opinion."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from pydicom.sr.codedict import codes

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.dicom.identifiers import site_code
from vst_annotator.reports.dicom.items import code_item, number_item, reader_item, text_item
from vst_annotator.reports.dicom.strings import own_code, own_value, term_code, unit_code, value_code
from vst_annotator.reports.report import Answer, Report, Status

STATUS = own_code("status", "Status of the answer")
PROPOSAL = own_code("proposal", "Proposal of the algorithm")
NOT_ASSESSED = own_code("not_assessed_terms", "Terms that were not assessed")
_AXES = (codes.SCT.LongAxis, codes.SCT.ShortAxis)  # A lesion's own measurements give these, more exactly.


class Evaluations:
    def __init__(self, report: Report) -> None:
        self._terms, self._site = report.terms, site_code(report)
        self._codes = {name: term_code(term, report.terms) for name, term in report.terms.items()}
        # Many readers of SR drop modifiers. What would then mislead is written out in words, not coded.
        self._in_words = {Status.OUT_OF_DATE, *([Status.PROPOSED] if report.signature else [])}

    def numbers(self, answers: dict[str, Answer]) -> bytes:
        """The answers that are numbers."""
        found = (
            self._number(self._terms[name], one)
            for name, one in answers.items()
            if self._is_number(name, one)
        )
        return b"".join(found)

    def words(self, answers: dict[str, Answer]) -> bytes:
        """All other answers, and last the terms that were not assessed."""
        items: list[bytes] = []
        for name, answer in answers.items():
            is_stated = answer.decision or (answer.values and self._codes[name] not in _AXES)
            if is_stated and not self._is_number(name, answer):
                items += self._evaluation(self._terms[name], answer)
        return b"".join(items) + self._not_assessed(answers)

    def _is_number(self, name: str, answer: Answer) -> bool:
        has_value = bool(answer.values) and answer.status is not Status.OUT_OF_DATE
        return has_value and self._terms[name].scale is Scale.NUMBER and self._codes[name] not in _AXES

    def _number(self, term: Term, answer: Answer) -> bytes:
        """A public code such as "diameter" does not say of what, so it serves only where the site does."""
        quantity, children = self._codes[term.name], _provenance(answer)
        if self._site and term.label.casefold().startswith(f"{self._site.meaning.casefold()} "):
            children = code_item(codes.SCT.FindingSite, self._site, "HAS CONCEPT MOD") + children
        elif quantity.meaning.casefold() != term.label.casefold():
            quantity = own_code(term.name, term.label)
        return number_item(quantity, float(answer.value), unit_code(term.unit), children)

    def _evaluation(self, term: Term, answer: Answer) -> Iterator[bytes]:
        concept = self._codes[term.name]
        if answer.values and term.scale is not Scale.NUMBER and answer.status not in self._in_words:
            for value in answer.values:
                yield code_item(concept, value_code(term, value), children=_provenance(answer))
        else:
            yield text_item(concept, _in_words(term, answer))

    def _not_assessed(self, answers: dict[str, Answer]) -> bytes:
        labels_by_reason = defaultdict(list)
        for name, answer in answers.items():
            if not (answer.values or answer.decision):
                labels_by_reason[answer.proposal.reason].append(self._terms[name].label)
        lines = [f"{'; '.join(labels)}: {reason}" for reason, labels in labels_by_reason.items()]
        return text_item(NOT_ASSESSED, " ".join(lines)) if lines else b""


@cache
def _status_item(standing: str) -> bytes:
    return code_item(STATUS, own_value(standing), "HAS CONCEPT MOD")


def _provenance(answer: Answer) -> bytes:
    items = [_status_item(answer.standing)]
    if decision := answer.decision:
        items.append(code_item(codes.DCM.ObserverType, codes.DCM.Person, "HAS OBS CONTEXT"))
        items.append(reader_item(decision.reader))
        if decision.comment:
            items.append(text_item(codes.DCM.Comment, decision.comment, "HAS PROPERTIES"))
    if answer.proposal.values:
        items.append(text_item(PROPOSAL, _proposal_text(answer.proposal), "HAS PROPERTIES"))
    return b"".join(items)


def _in_words(term: Term, answer: Answer) -> str:
    value = f"{', '.join(answer.values)} {term.unit}".strip() if answer.values else ""
    if decision := answer.decision:
        said = f"{answer.standing}; reader: {decision.reader}"
        return f"{f'{value} ({said})' if value else said}. {decision.comment}"
    return f"{value} ({answer.standing}, not reviewed). {answer.proposal.evidence}"


def _proposal_text(proposal: Proposal) -> str:
    source = (
        "model that learned from model-labelled lesions" if proposal.model_labelled else str(proposal.source)
    )
    if proposal.simulated:
        source = "model that learned from simulation"
    elif proposal.probability is not None:
        source += f", probability {proposal.probability:.2f}"
    return f"{', '.join(proposal.values)} ({source}). {proposal.evidence}"
