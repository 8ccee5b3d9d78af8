"""What a reader can say. Each function gives a new Report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from vst_annotator.errors import InputError, VSTError
from vst_annotator.measure.axes import Line
from vst_annotator.reports.report import (
    Answer,
    Decision,
    Dismissal,
    Finding,
    FormerDecision,
    Judgement,
    Report,
    Status,
    Verdict,
)
from vst_annotator.reports.size import AXIS_TERMS, stated_axes
from vst_annotator.reports.standing import SHAPE, shape_is_overruled, standing_answers
from vst_annotator.review.checking import checked_values

WHOLE_CASE = ""  # In place of a lesion ID: the questions on the organ, its vessels or the whole image.


class SignedError(VSTError):
    """The report is signed, and changes only by being amended."""


def decide(
    report: Report,
    reader: str,
    lesion_id: str,
    term: str,
    values: str | Sequence[str],
    *,
    blind: bool = False,
    calliper: Line | None = None,
) -> Report:
    """Enter the reader's own values. `blind` says that the reader has not seen the proposal."""
    answer = answer_of(report, lesion_id, term)
    values = checked_values(report.terms[term], values)
    decision = replace(_decision(reader, answer, values, blind=blind), calliper=calliper)
    report = _enter(report, lesion_id, {term: decision})
    if lesion_id == WHOLE_CASE or term not in AXIS_TERMS.values():
        return report
    _require_possible_axes(report, finding_of(report, lesion_id))
    return _without_overruled_shape(report, lesion_id)


def accept(report: Report, reader: str, lesion_id: str, term: str) -> Report:
    """Accept what is shown: the proposal or, where a decision is out of date, that decision."""
    answer = answer_of(report, lesion_id, term)
    if answer.decision and answer.decision.out_of_date and not answer.out_of_date:
        return _enter(report, lesion_id, {term: _confirmed(reader, answer, answer.decision)})
    if answer.out_of_date or not answer.proposal.values:
        raise InputError(f"{report.terms[term].label} has no current proposal to accept. Choose a value.")
    return decide(report, reader, lesion_id, term, answer.proposal.values)


def accept_all(report: Report, reader: str, lesion_id: str) -> Report:
    """Accept, in bulk, all that is still open, and with it the lesion's outline."""
    answers = answers_of(report, lesion_id)
    _require_computed(answers)
    entered = {
        term: replace(_confirmed(reader, answer, answer.decision), bulk=True)
        for term, answer in answers.items()
        if answer.decision and answer.decision.out_of_date
    }
    confirmed = answers | {term: replace(answers[term], decision=one) for term, one in entered.items()}
    # A proposal that a decision has overruled is in no sentence, so the reader is not accepting it.
    for term, answer in standing_answers(confirmed, report.terms).items():
        if answer.status is Status.PROPOSED:
            entered[term] = replace(_decision(reader, answer, answer.proposal.values), bulk=True)
    report = _enter(report, lesion_id, entered)
    if lesion_id == WHOLE_CASE or finding_of(report, lesion_id).verdict:
        return report
    verdict = Verdict(reader_name(reader), now(), Judgement.GOOD, bulk=True)
    return with_finding(report, lesion_id, lambda finding: replace(finding, verdict=verdict))


def cannot_assess(report: Report, reader: str, lesion_id: str, term: str) -> Report:
    return _enter(report, lesion_id, {term: _decision(reader, answer_of(report, lesion_id, term), ())})


def comment(report: Report, reader: str, lesion_id: str, term: str, text: str) -> Report:
    """A comment belongs to a decision, so that it always has a name and a time."""
    decision = answer_of(report, lesion_id, term).decision
    if not decision or decision.reader != reader_name(reader):
        raise InputError(f"Decide {report.terms[term].label} first: a comment goes with your own decision.")
    return _enter(report, lesion_id, {term: replace(decision, comment=text.strip())})


def mark_rest_normal(
    report: Report, reader: str, lesion_id: str = WHOLE_CASE, *, blind: bool = False
) -> Report:
    """Enter, in bulk, the normal value of each open term that has one.

    An abnormal proposal on show stays open, so that one action never overrules a measurement unread.
    """
    answers, entered = answers_of(report, lesion_id), {}
    if not blind:
        _require_computed(answers)
    for term, answer in answers.items():
        normal = (report.terms[term].normal,)
        if all(normal) and not answer.decision and (blind or answer.proposal.values in ((), normal)):
            entered[term] = replace(_decision(reader, answer, normal, blind=blind), bulk=True)
    return _enter(report, lesion_id, entered)


def judge(report: Report, reader: str, lesion_id: str, judgement: Judgement) -> Report:
    """Give an outline its verdict."""
    if judgement not in list(Judgement):
        raise InputError(f"{judgement!r} is not a verdict. Choose from: {', '.join(Judgement)}.")
    verdict = Verdict(reader_name(reader), now(), Judgement(judgement))
    return with_finding(report, lesion_id, lambda finding: replace(finding, verdict=verdict))


def dismiss_candidate(report: Report, reader: str, candidate_id: str) -> Report:
    """Say that an open candidate is no lesion."""
    require_unsigned(report)
    if candidate_id not in {candidate.id for candidate in report.open_candidates}:
        raise InputError(f"The report has no open candidate {candidate_id!r}.")
    dismissal = Dismissal(reader_name(reader), now())
    candidates = (
        replace(candidate, dismissal=dismissal) if candidate.id == candidate_id else candidate
        for candidate in report.candidates
    )
    return replace(report, candidates=tuple(candidates))


def reopen_remeasured(report: Report, lesion_id: str, terms: Iterable[str]) -> Report:
    """Open again those of `terms` whose accepted measurement has since been replaced by another.

    Confirming the old decision would state the size or count of outlines that are no longer there.
    """
    answers = answers_of(report, lesion_id)
    lapsed = {
        term: decision
        for term in terms
        if (decision := answers[term].decision)
        and decision.status is Status.ACCEPTED
        and not decision.calliper
        and decision.values != answers[term].proposal.values
    }
    return _withdrawn(report, lesion_id, lapsed, "It was measured again.") if lapsed else report


def accept_counts(report: Report, reader: str, terms: Sequence[str]) -> Report:
    """Accept, in bulk, the open `terms` of the lesions that were read before the count changed.

    Each lesion carries the number of lesions, but it is one fact, to be confirmed once.
    """
    for finding in report.kept_lesions:
        answers = {term: finding.answers[term] for term in terms if term in finding.answers}
        entered = {
            term: replace(_decision(reader, answer, answer.proposal.values), bulk=True)
            for term, answer in answers.items()
            if answer.status is Status.PROPOSED
        }
        if entered and finding.verdict:
            report = _enter(report, finding.id, entered)
    return report


def finding_of(report: Report, lesion_id: str) -> Finding:
    for finding in report.lesions:
        if finding.id == lesion_id:
            return finding
    raise InputError(f"The report has no lesion {lesion_id!r}.")


def answers_of(report: Report, lesion_id: str) -> dict[str, Answer]:
    return report.answers if lesion_id == WHOLE_CASE else finding_of(report, lesion_id).answers


def answer_of(report: Report, lesion_id: str, term: str) -> Answer:
    answers = answers_of(report, lesion_id)
    if term not in answers:
        raise InputError(f"{term!r} is not asked here. Choose from: {', '.join(answers)}.")
    return answers[term]


def with_finding(report: Report, lesion_id: str, change: Callable[[Finding], Finding]) -> Report:
    require_unsigned(report)
    old = finding_of(report, lesion_id)
    return replace(report, lesions=tuple(change(old) if each is old else each for each in report.lesions))


def with_answers(report: Report, lesion_id: str, changed: Mapping[str, Answer]) -> Report:
    require_unsigned(report)
    answers = {**answers_of(report, lesion_id), **changed}
    if lesion_id == WHOLE_CASE:
        return replace(report, answers=answers)
    return with_finding(report, lesion_id, lambda finding: replace(finding, answers=answers))


def require_unsigned(report: Report) -> None:
    if report.signature:
        raise SignedError(
            f"{report.signature.reader} has signed this report. Amend it to make a new version."
        )


def reader_name(reader: str) -> str:
    if name := " ".join(reader.split()):
        return name
    raise InputError("Enter the reader's name first: each decision carries it.")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _require_possible_axes(report: Report, lesion: Finding) -> None:
    """Whether they were typed or measured with a calliper."""
    long, short = stated_axes(report, lesion)
    if any(axis.reader and axis.length == 0 for axis in (long, short)):
        raise InputError("An axis cannot be 0. If nothing is there, judge the outline to be no lesion.")
    if short.reader and long.length and short.length and short.length > long.length:
        raise InputError(
            f"The short axis ({short.length:.1f}) would be longer than the long one ({long.length:.1f}). "
            "Move the other axis first."
        )


def _without_overruled_shape(report: Report, lesion_id: str) -> Report:
    """A shape was accepted beside the earlier size. One that the reader chose is theirs, and stays."""
    answers = answers_of(report, lesion_id)
    decision = answers[SHAPE].decision if SHAPE in answers else None
    if decision and decision.status is Status.ACCEPTED and shape_is_overruled(answers, report.terms):
        return _withdrawn(report, lesion_id, {SHAPE: decision}, "The axes were measured again.")
    return report


def _withdrawn(report: Report, lesion_id: str, lapsed: Mapping[str, Decision], reason: str) -> Report:
    """These terms open again, and their decisions kept on record."""
    answers = answers_of(report, lesion_id)
    former = (FormerDecision(lesion_id, term, each, reason) for term, each in lapsed.items())
    report = with_answers(report, lesion_id, {term: replace(answers[term], decision=None) for term in lapsed})
    return replace(report, former_decisions=(*report.former_decisions, *former))


def _require_computed(answers: Mapping[str, Answer]) -> None:
    if any(answer.out_of_date for answer in answers.values()):
        raise InputError("These proposals are not computed yet. Update the report first.")


def _decision(reader: str, answer: Answer, values: tuple[str, ...], *, blind: bool = False) -> Decision:
    if not values:
        status = Status.CANNOT_ASSESS
    elif blind or not answer.proposal.values:
        status = Status.ANSWERED
    else:
        status = Status.ACCEPTED if set(values) == set(answer.proposal.values) else Status.CHANGED
    reader, earlier = reader_name(reader), answer.decision
    return Decision(
        reader, now(), status, values, earlier.comment if earlier and earlier.reader == reader else ""
    )


def _confirmed(reader: str, answer: Answer, earlier: Decision) -> Decision:
    return replace(_decision(reader, answer, earlier.values), calliper=earlier.calliper)


def _enter(report: Report, lesion_id: str, entered: Mapping[str, Decision]) -> Report:
    answers = answers_of(report, lesion_id)
    former = [
        FormerDecision(lesion_id, term, earlier, reason)
        for term, decision in entered.items()
        if (earlier := answers[term].decision) and (reason := _why_kept(answers[term], earlier, decision))
    ]
    changed = {term: replace(answers[term], decision=decision) for term, decision in entered.items()}
    report = with_answers(report, lesion_id, changed)
    return replace(report, former_decisions=(*report.former_decisions, *former)) if former else report


def _why_kept(answer: Answer, earlier: Decision, later: Decision) -> str:
    """A reader's slip is simply replaced; a colleague's word and a blind answer stay on record."""
    if earlier.reader != later.reader:
        return f"Replaced by {later.reader}."
    if earlier.status is Status.ANSWERED and later.status is not Status.ANSWERED and answer.proposal.values:
        return "Replaced after the proposal was seen."
    return ""
