"""How far a read has come, and where the reader should look twice."""

from collections.abc import Mapping
from dataclasses import dataclass

from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.standing import is_doubtful, standing_answers
from vst_annotator.review.decisions import WHOLE_CASE, answers_of, finding_of


@dataclass(frozen=True)
class Progress:
    """A term that was not assessed is counted only once a reader has answered it.

    Nor is a proposal counted that a decision has overruled.
    """

    decided: int
    total: int
    doubtful: int  # Of the open terms.
    out_of_date: int  # Decisions that wait to be confirmed.
    pending: bool  # The proposals are still to be computed.
    dismissed: bool  # Not a lesion.

    @property
    def done(self) -> bool:
        return self.dismissed or (not self.pending and self.decided == self.total)


def progress(report: Report, lesion_id: str) -> Progress:
    answers = answers_of(report, lesion_id)
    asked = [answer for answer in answers.values() if answer.decision or answer.proposal.values]
    if len({answer.decision is None for answer in asked}) == 2:  # Only then can a proposal be overruled.
        standing = standing_answers(answers, report.terms)
        asked = [
            one
            for name, one in answers.items()
            if name in standing or one.decision or (one.out_of_date and one.values)
        ]
    return Progress(
        decided=sum(bool(answer.decision and not answer.decision.out_of_date) for answer in asked),
        total=len(asked),
        doubtful=sum(answer.status is Status.PROPOSED and is_doubtful(answer.proposal) for answer in asked),
        out_of_date=sum(bool(answer.decision and answer.decision.out_of_date) for answer in asked),
        pending=is_pending(answers),
        dismissed=lesion_id != WHOLE_CASE and finding_of(report, lesion_id).dismissed,
    )


def next_open(report: Report, after: str | None = None) -> str | None:
    """The next lesion, or WHOLE_CASE, that is not done, going round from `after`; None if all are."""
    order = [*(finding.id for finding in report.lesions), WHOLE_CASE]
    start = order.index(after) + 1 if after in order else 0
    return next((each for each in order[start:] + order[:start] if not progress(report, each).done), None)


def is_pending(answers: Mapping[str, Answer]) -> bool:
    return any(answer.out_of_date for answer in answers.values())


def has_decisions(finding: Finding) -> bool:
    return any(answer.decision for answer in finding.answers.values())
