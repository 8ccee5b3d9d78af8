"""Keeping the proposals that count lesions true, as lesions are added, erased or judged to be none."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from vst_annotator.imaging.case import Case
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import LEAST_VOXELS, Subject
from vst_annotator.reading.computing import Result, renewed
from vst_annotator.reading.decisions import WHOLE_CASE
from vst_annotator.reports.report import Answer, Report

SEARCHING_RULES = ("load.lesion_load", "load.lesion_count")  # Of a lone lesion, they search the liver.
COUNTING_RULES = (*SEARCHING_RULES, "liver_size.tumour_burden")


class Recount:
    """The counting proposals of one case and pack, with the lesions that one report keeps."""

    def __init__(self, report: Report, case: Case, pack: Pack) -> None:
        """The case's lesions carry the report's IDs."""
        self.case, self.pack, self.kept = case, pack, _kept(report)
        lesions = tuple(lesion for lesion in case.lesions if lesion.id in self.kept)
        self._counted = case if len(lesions) == len(case.lesions) else replace(case, lesions=lesions)
        whole = Subject(self._counted, pack)
        self._subjects = {WHOLE_CASE: whole} | {lesion.id: whole.of(lesion) for lesion in lesions}
        rules = {name: step.rule for name, step in pack.manifest.predictors.items() if name in pack.terms}
        lone = sum(lesion.region.count >= LEAST_VOXELS for lesion in lesions) == 1
        self.slow_terms = [name for name, rule in rules.items() if lone and rule in SEARCHING_RULES]
        self._terms = [name for name, rule in rules.items() if rule in COUNTING_RULES]
        self._found: dict[tuple[str, str], Proposal] = {}

    def fits(self, report: Report, case: Case | None, pack: Pack | None) -> bool:
        return (self.case, self.pack, self.kept) == (case, pack, _kept(report))

    def search(self) -> Iterator[Result]:
        """Work out the slow terms, in any thread. The result only tells that they are ready."""
        if self.slow_terms and not self._found:
            whole = Subject(self._counted, self.pack)  # Its own, as a Subject serves one thread.
            subjects = [whole.of(lesion) for lesion in self._counted.lesions]
            self._found = {(one.lesion.id, t): one.proposal(t) for one in subjects for t in self.slow_terms}
            yield Result(self.case, self.pack, WHOLE_CASE)

    def applied(self, report: Report, in_full: bool) -> Report:
        """The report with the slow proposals, or all. Those that wait for the `search` are out of date."""
        terms = self._terms if in_full else self.slow_terms
        lesions = tuple(
            replace(finding, answers=finding.answers | changed)
            if finding.id in self.kept and (changed := self._changed(finding.id, finding.answers, terms))
            else finding
            for finding in report.lesions
        )
        changed = self._changed(WHOLE_CASE, report.answers, terms)
        return replace(
            report, lesions=lesions, answers=report.answers | changed if changed else report.answers
        )

    def _changed(self, lesion_id: str, answers: Mapping[str, Answer], terms: list[str]) -> dict[str, Answer]:
        new = {term: self._answer(lesion_id, term, answers[term]) for term in terms if term in answers}
        return {term: answer for term, answer in new.items() if answer != answers[term]}

    def _answer(self, lesion_id: str, term: str, answer: Answer) -> Answer:
        if term in self.slow_terms:
            found = self._found.get((lesion_id, term))
            return renewed(answer, found) if found else replace(answer, out_of_date=True)
        if answer.out_of_date and lesion_id == WHOLE_CASE:  # It is still to be computed, and is not quick.
            return answer
        return renewed(answer, self._subjects[lesion_id].proposal(term))


def _kept(report: Report) -> set[str]:
    return {finding.id for finding in report.kept_lesions}
