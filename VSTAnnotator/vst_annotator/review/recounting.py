"""Keeping the proposals that count lesions true, as lesions are added, erased or judged to be none."""

from collections.abc import Mapping
from dataclasses import replace

from vst_annotator.case.case import Case
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import Subject
from vst_annotator.registry import COUNTING_RULES
from vst_annotator.reports.report import Answer, Report
from vst_annotator.review.computing import counting_terms, renewed
from vst_annotator.review.decisions import WHOLE_CASE, answers_of, reopen_remeasured, with_answers

NOT_RECOUNTED = "Needs a reader, or the image: the number of lesions has changed."


def needs_recount(earlier: Report, report: Report) -> bool:
    """Whether a count may be wrong: it has changed, or the case has what a reader dismissed."""
    if len(report.kept_lesions) != len(report.lesions):
        return True
    if any(candidate.dismissal for candidate in report.candidates):
        return True
    return len(report.kept_lesions) != len(earlier.kept_lesions) or report.candidates != earlier.candidates


def without_counts(report: Report) -> Report:
    """For a reading that has no image to count again with: no count is better than the old one."""
    names = {rule.rpartition(".")[2] for rule in COUNTING_RULES}  # A report knows its terms, not their rules.
    for lesion_id in (WHOLE_CASE, *(finding.id for finding in report.kept_lesions)):
        changed = {
            name: renewed(answer, Proposal.not_assessed(NOT_RECOUNTED))
            for name, answer in answers_of(report, lesion_id).items()
            if name in names and answer.proposal.values
        }
        report = reopen_remeasured(with_answers(report, lesion_id, changed), lesion_id, changed)
    return report


class Recount:
    """It remembers its proposals for as long as the case, the pack and what is counted stay the same."""

    def __init__(self) -> None:
        self._basis: tuple[object, ...] = ()
        self._subjects: dict[str, Subject] = {}

    def __call__(self, report: Report, case: Case, pack: Pack) -> Report:
        """The report with those proposals made from its kept lesions. The case's lesions carry its IDs."""
        kept = {finding.id for finding in report.kept_lesions}
        waiting = len(report.open_candidates) if report.searched else None
        if self._basis != (case, pack, kept, waiting):
            self._basis = case, pack, kept, waiting
            lesions = tuple(lesion for lesion in case.lesions if lesion.id in kept)
            is_whole_case = (lesions, waiting) == (case.lesions, case.open_candidates)
            # The case itself is used if it can be, since it remembers its search.
            counted = case if is_whole_case else replace(case, lesions=lesions, open_candidates=waiting)
            whole = Subject(counted, pack)
            self._subjects = {WHOLE_CASE: whole} | {x.id: whole.of(x) for x in whole.case.lesions}
        terms = counting_terms(pack)
        for lesion_id in self._subjects:
            if changed := self._changed(lesion_id, answers_of(report, lesion_id), terms):
                report = reopen_remeasured(with_answers(report, lesion_id, changed), lesion_id, changed)
        return report

    def _changed(self, lesion_id: str, answers: Mapping[str, Answer], terms: list[str]) -> dict[str, Answer]:
        """What is still to be computed is left until it arrives."""
        current = [term for term in terms if term in answers and not answers[term].out_of_date]
        proposals = {term: self._subjects[lesion_id].proposal(term) for term in current}
        return {
            term: renewed(answers[term], proposal)
            for term, proposal in proposals.items()
            if proposal != answers[term].proposal
        }
