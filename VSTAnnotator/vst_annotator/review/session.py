"""One reader at one report: the object that a user interface holds."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial, reduce
from itertools import chain
from pathlib import Path

from numpy.typing import ArrayLike

from vst_annotator.arguments import checked
from vst_annotator.case.assembly import for_organ
from vst_annotator.case.case import Case
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.packs.organ_checks import Flag
from vst_annotator.packs.organ_finding import with_found_organ
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.prompting import PromptedOutline
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import empty_report
from vst_annotator.reports.document.drafting import entries
from vst_annotator.reports.formats import is_readable
from vst_annotator.reports.history import following
from vst_annotator.reports.report import Judgement, Pair, Report
from vst_annotator.reports.size import AXIS_TERMS
from vst_annotator.reports.study import with_image_numbers, with_study_date
from vst_annotator.review import computing, decisions, over_time, rewording, signing, updating
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.callipers import measure_axis, measure_prompt
from vst_annotator.review.conclusions import concluded
from vst_annotator.review.decisions import WHOLE_CASE
from vst_annotator.review.exporting import Export, export, missing_results
from vst_annotator.review.lineage import Question
from vst_annotator.review.progress import is_pending
from vst_annotator.review.recounting import Recount, needs_recount, without_counts
from vst_annotator.review.rows import TermRow, row_of

UNDO_STEPS = 200


class Reading:
    """One reader at one report. Every edit replaces `report`, can be undone, and is autosaved.

    Use it from one thread.

    Example:
        >>> reading = vst.Reading(report, "Dr A")
        >>> lesion = report.lesions[0]
        >>> reading.decide(lesion.id, "margin_definition", "poorly defined")
        >>> reading.report.lesions[0].answers["margin_definition"].decision.reader
        'Dr A'
    """

    def __init__(
        self, report: Report, reader: str = "", *, blind: bool = False, autosave: Autosave | None = None
    ) -> None:
        self.report, self.reader, self.blind, self.autosave = report, reader, blind, autosave
        self.case: Case | None = None  # Its lesions have the IDs and the order of the report's.
        self.pack: Pack | None = None
        self.flags: dict[str, tuple[Flag, ...]] = {}  # Doubts on each outline, as `work` finds them.
        self._undo_stack: deque[Report] = deque(maxlen=UNDO_STEPS)
        self._recount = Recount()
        self._seen: set[tuple[str, str]] = set()

    def __repr__(self) -> str:
        return f"<Reading by {self.reader!r} of {self.report!r}>"

    @classmethod
    @checked
    def start(
        cls,
        case: Case,
        pack: Pack | PathLike,
        reader: str = "",
        *,
        blind: bool = False,
        autosave: Autosave | None = None,
    ) -> Reading:
        """A new report that lists and measures every lesion; `work` then brings the proposals."""
        pack = load_pack(pack)
        case = with_found_organ(case, pack)
        reading = cls(empty_report(case, pack), reader, blind=blind, autosave=autosave)
        reading.update(case, pack)
        return reading

    def questions(self, case: Case) -> tuple[Question, ...]:
        """What the reader must say of split and merged lesions before `update`."""
        return updating.questions(self.report, case)

    def update(
        self, case: Case, pack: Pack, choices: Mapping[str, int] | None = None, lesions_only: bool = False
    ) -> None:
        """Tie the report to `case`, and mark what has changed as out of date.

        `lesions_only` is for a case made from a report's own outlines: its lack of anatomy or of further
        phases is then no change.
        """
        case = for_organ(case, pack.organ)
        if self.report.automatic_organ and not lesions_only:
            case = with_found_organ(case, pack)  # No file holds the outline, so it is found again.
        report, self.case = updating.update(
            self.report, case, pack, self.reader, choices or {}, self.case, lesions_only
        )
        self.pack = pack
        self.flags = {
            f.id: self.flags[f.id] for f in report.lesions if f.id in self.flags and not is_pending(f.answers)
        }
        report = report if report.signature else with_image_numbers(report, case.image)
        if report != self.report:
            self._undo_stack.clear()  # Its reports describe other outlines.
            self._set(following(self.report, report))

    def work(self) -> Iterator[computing.Result]:
        """What is left to compute. Iterate in any thread, stop at will, and hand each result to `take`."""
        if not self.case or not self.pack:
            return iter(())
        pending = {finding.id for finding in self.report.lesions if is_pending(finding.answers)}
        flags = computing.compute_flags(self.case, self.pack, pending | set(self.flags))
        if self.report.signature:
            return flags
        inputs = self.report, self.case, self.pack
        proposals, candidates = computing.compute_proposals(*inputs), computing.compute_candidates(*inputs)
        return chain(proposals, candidates, flags, computing.compute_features(*inputs))

    def take(self, *results: computing.Result) -> None:
        """A result that a later `update` or a signature has overtaken is dropped."""
        current = [result for result in results if result.case is self.case and result.pack is self.pack]
        self.flags |= {result.lesion_id: result.flags for result in current if result.flags is not None}
        changes = [result for result in current if result.alters_report]
        if changes and not self.report.signature:
            changed = partial(reduce, computing.take, changes)
            self._undo_stack = deque(map(changed, self._undo_stack), UNDO_STEPS)
            self._set(changed(self.report))

    def finish(self) -> None:
        """Do all the `work` now."""
        for result in self.work():
            self.take(result)

    def rows(self, lesion_id: str) -> list[TermRow]:
        """The terms to show. A proposal that is returned counts as seen from then on."""
        answers = decisions.answers_of(self.report, lesion_id)
        rows = [row_of(self.report.terms[name], answer, self.blind) for name, answer in answers.items()]
        self._seen |= {(lesion_id, row.term.name) for row in rows if row.proposal and row.proposal.values}
        return rows

    @checked
    def decide(self, lesion_id: str, term: str, values: str | Sequence[str]) -> None:
        """Give a term a value, or several. The lesion ID "" stands for the whole case."""
        blind = self.blind and (lesion_id, term) not in self._seen
        self._edit(decisions.decide(self.report, self.reader, lesion_id, term, values, blind=blind))

    def measure(self, lesion_id: str, axis: str, ends_mm: ArrayLike) -> None:
        """Give the "long" or "short" axis as a calliper's two ends, in LPS. The report states that length."""
        blind = self.blind and (lesion_id, AXIS_TERMS.get(axis)) not in self._seen
        self._edit(measure_axis(self.report, self.reader, lesion_id, axis, ends_mm, blind=blind))

    def record_prompt(self, lesion_id: str, outline: PromptedOutline) -> None:
        """For a lesion that was just outlined: keep the doubts about it, and an axis as the calliper.

        This belongs to adding the lesion, so it is no step of its own to undo.
        """
        report = decisions.with_finding(self.report, lesion_id, partial(replace, notes=outline.doubts))
        self._set(following(self.report, measure_prompt(report, self.reader, lesion_id, outline.prompt)))

    def accept(self, lesion_id: str, term: str) -> None:
        """Confirm a term's proposal."""
        if not decisions.answer_of(self.report, lesion_id, term).decision:
            self._require_sight()
        self._edit(decisions.accept(self.report, self.reader, lesion_id, term))

    def accept_all(self, lesion_id: str) -> None:
        """Confirm a lesion's open proposals. This is recorded as bulk, and counts in no accuracy."""
        self._require_sight()
        accepted = decisions.accept_all(self.report, self.reader, lesion_id)
        counts = computing.counting_terms(self.pack) if self.pack else []
        self._edit(decisions.accept_counts(accepted, self.reader, counts))

    def cannot_assess(self, lesion_id: str, term: str) -> None:
        """Say that the image does not show a term."""
        self._edit(decisions.cannot_assess(self.report, self.reader, lesion_id, term))

    def comment(self, lesion_id: str, term: str, text: str) -> None:
        """Add a remark to the decision on a term."""
        self._edit(decisions.comment(self.report, self.reader, lesion_id, term, text))

    def mark_rest_normal(self, lesion_id: str = WHOLE_CASE) -> None:
        """Give each open term that has a normal value that value, in bulk."""
        self._edit(decisions.mark_rest_normal(self.report, self.reader, lesion_id, blind=self.blind))

    def judge(self, lesion_id: str, judgement: Judgement) -> None:
        """Say whether an outline is good, was edited, or is no lesion."""
        judged = decisions.judge(self.report, self.reader, lesion_id, judgement)
        is_count_stale = not self.case and len(judged.kept_lesions) != len(self.report.kept_lesions)
        self._edit(without_counts(judged) if is_count_stale else judged)

    def dismiss_candidate(self, candidate_id: str) -> None:
        """Say that one of `report.open_candidates` is no lesion. To accept one, outline it and `update`."""
        self._edit(decisions.dismiss_candidate(self.report, self.reader, candidate_id))

    def confirm_pairs(self, earlier: Report, pairs: Sequence[Pair]) -> None:
        """Record which lesions of an earlier report these are."""
        self._edit(over_time.confirm_pairs(self.report, self.reader, earlier, pairs))

    def withdraw_comparison(self) -> None:
        """Remove the confirmed pairs, and with them all that the report says of earlier studies."""
        self._edit(over_time.withdraw_comparison(self.report))

    def choose_targets(self, lesion_ids: Sequence[str] | None, baseline_id: str = "") -> None:
        """Name the RECIST targets, in this report or the earlier one with this ID. None takes that back."""
        self._edit(over_time.choose_targets(self.report, self.reader, lesion_ids, baseline_id))

    def mark_lesion(self, lesion_id: str, mark: str | None) -> None:
        """Say how RECIST is to count a lesion, such as "benign" or "equivocal". None takes that back."""
        self._edit(over_time.mark_lesion(self.report, self.reader, lesion_id, mark))

    @checked
    def set_study_date(self, study_date: date | str) -> None:
        """Date a study whose files have no date, as "2024-03-31". The report keeps only the shifted date."""
        self._edit(with_study_date(self.report, study_date))

    def passages(self) -> dict[str, str]:
        """The document's passages as they read now, by the keys that `reword` takes."""
        return {entry.draft.key: entry.text for entry in entries(self.report)}

    @checked
    def reword(self, key: str, text: str) -> None:
        """Replace a passage with the reader's words, or add free text under a key such as "impression.free".

        If the facts under it change, the drafted words return until the reader writes it again.
        """
        self._edit(rewording.reword(self.report, self.reader, key, text))

    def restore(self, key: str) -> None:
        """Discard the reader's words for a passage."""
        self._edit(rewording.restore(self.report, key))

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to take back."""
        return bool(self._undo_stack)

    def undo(self) -> None:
        """Take back the last edit."""
        if self._undo_stack:
            self._set(following(self.report, self._undo_stack.pop()))

    def sign(self) -> None:
        """Sign the report in the reader's name, after which it cannot be edited."""
        self.take(*missing_results(self.report, self.case, self.pack))
        signed = signing.sign(self.report, self.reader)
        self._undo_stack.clear()
        self._set(signed)

    def amend(self) -> None:
        """Open the next version of a signed report."""
        self._set(following(self.report, signing.amend(self.report)))

    @checked
    def save(self, path: PathLike, *, identified: bool = False) -> None:
        """Export as `write_report` does. A file that can be reopened replaces the autosave."""
        self.saved(self.saving(path, identified=identified)())

    def saving(self, path: PathLike, *, identified: bool = False) -> Callable[[], Export]:
        """The slow part of `save`, for the report as it is now. Call it in any thread, and then `saved`."""
        return partial(export, self.report, self.case, self.pack, Path(path), identified)

    def saved(self, done: Export) -> None:
        """The autosave stays if it holds an edit that the file lacks."""
        self.take(*done.results)
        if self.autosave and is_readable(done.path) and done.report == self.report:
            self.autosave.discard(self.report, self.reader)

    def _require_sight(self) -> None:
        if self.blind:
            raise InputError("Proposals are hidden in blind mode. Choose a value instead.")

    def _edit(self, report: Report) -> None:
        if report != self.report:
            self._undo_stack.append(self.report)
            self._set(following(self.report, report))

    def _set(self, report: Report) -> None:
        # At once, though a lone lesion's search takes a moment: no export may hold the old count.
        if self.case and self.pack and not report.signature and needs_recount(self.report, report):
            report = self._recount(report, self.case, self.pack)
        if self.case and not report.signature:
            report = with_image_numbers(report, self.case.image)
        self.report = concluded(report)
        if self.autosave:
            self.autosave.save(self.report, self.reader)
