"""The terms of a lesion as a reader may see them."""

from dataclasses import dataclass

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.report import Answer, Decision, Status
from vst_annotator.reports.standing import is_doubtful


@dataclass(frozen=True)
class TermRow:
    """A term as the reader may see it. While it is hidden, `proposal` and `status` are None."""

    term: Term
    values: tuple[str, ...]
    status: Status | None
    proposal: Proposal | None
    decision: Decision | None
    doubtful: bool


def row_of(term: Term, answer: Answer, blind: bool) -> TermRow:
    if blind and not answer.decision:
        return TermRow(term, (), None, None, None, False)
    doubtful = answer.status is Status.PROPOSED and is_doubtful(answer.proposal)
    return TermRow(term, answer.values, answer.status, answer.proposal, answer.decision, doubtful)
