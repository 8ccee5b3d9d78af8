"""Following one patient's lesions through any number of reports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from vst_annotator.cohort.follow_up import table
from vst_annotator.cohort.follow_up.order import in_order
from vst_annotator.cohort.follow_up.pairing import propose_pairs
from vst_annotator.errors import InputError
from vst_annotator.io.tables.data_frames import data_frame
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.history import following
from vst_annotator.reports.over_time.comparison import Change, Comparison, compare
from vst_annotator.reports.over_time.response import Assessment, assessments
from vst_annotator.reports.over_time.targets import why_targets_lapsed
from vst_annotator.reports.over_time.timeline import timeline, why_out_of_date
from vst_annotator.reports.report import Answer, Pair, Report
from vst_annotator.reports.standing import standing_answers
from vst_annotator.review.decisions import finding_of, reader_name
from vst_annotator.review.over_time import (
    confirm_pairs,
    paired,
    require_comparable,
    skips_a_study,
    with_history,
)

if TYPE_CHECKING:
    import pandas

MOST_STUDIES = 100


@dataclass(frozen=True)
class TermChange:
    term: str
    earlier: Answer
    current: Answer

    def __str__(self) -> str:
        sides = (f"{answer.value} ({answer.standing})" for answer in (self.earlier, self.current))
        return f"{self.term}: {' to '.join(sides)}"


@dataclass(frozen=True, repr=False)
class FollowUp:
    """One patient's studies, earliest first, with each compared to the one before.

    `steps` holds those comparisons. `assessments` holds the RECIST `response` at each study from the
    baseline on, once a reader has chosen the targets.
    """

    reports: tuple[Report, ...]  # As they were given, but in order.
    steps: tuple[Comparison, ...]  # Those that the first report stores come first.
    assessments: tuple[Assessment, ...]
    notes: tuple[str, ...]
    compared: Report  # The last report as if all pairs were confirmed. Never saved.

    @property
    def changes(self) -> tuple[Change, ...]:
        """For each pair of the last step, its `course`, `earlier_mm` and `current_mm`."""
        return self.steps[-1].changes if self.steps else ()

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The pairs of the last step, as `Reading.confirm_pairs` takes them."""
        return tuple(change.pair for change in self.changes)

    @property
    def confirmed(self) -> bool:
        """Whether readers have confirmed the pairs of every step."""
        return all(step.current.paired_by for step in self.steps)

    def __repr__(self) -> str:
        return "\n  ".join(
            [f"<FollowUp of {len(self.steps) + 1} studies>", *table.sentences(self), *self.notes]
        )

    def to_frame(self) -> "pandas.DataFrame":
        """The table of `vst follow-up`, with a row for each pair of each step."""
        return _frame(table.COLUMNS, table.rows(self))

    def response_frame(self) -> "pandas.DataFrame":
        """The table of `vst follow-up --response`, with a row for each study from the baseline on."""
        return _frame(table.RESPONSE_COLUMNS, table.response_rows(self))

    def plot(self) -> bytes:
        """The sum of the targets over time, as a PNG."""
        from vst_annotator.reports.over_time.plot import response_plot  # It loads Matplotlib.

        if not (picture := response_plot(self.assessments)):
            raise InputError("A plot needs a target, and a study after the baseline.")
        return picture

    def confirm(self, reader: str) -> tuple[Report, ...]:
        """The reports, each with its comparison stored as `reader`'s. Write them to keep it.

        A signed report stays as it is: its pairs are then stored in the later ones.
        """
        points = {step.current.report_id: step.current for step in self.steps}
        reports, earlier = [self.reports[0]], with_history(self.reports[0], self.reports[1:])
        for report in self.reports[1:]:
            point = points[report.id]
            if point.paired_by and report.pairing and report.pairing.earlier == timeline(earlier):
                earlier = report
            elif report.signature and report is not self.reports[-1]:
                earlier = paired(report, point.paired_by or reader_name(reader), earlier, point.pairs)
            else:
                earlier = report = following(report, confirm_pairs(report, reader, earlier, point.pairs))
            reports.append(report)
        return tuple(reports)

    def changed_terms(self, step: Comparison, change: Change) -> tuple[TermChange, ...]:
        """The terms that differ, for a lesion that is one in both studies, if both reports were given."""
        reports = {report.id: report for report in self.reports}
        earlier, current = reports.get(step.earlier.report_id), reports.get(step.current.report_id)
        if not (earlier and current and len(change.earlier) == len(change.current) == 1):
            return ()
        before = standing_answers(finding_of(earlier, change.earlier[0].id).answers, earlier.terms)
        after = standing_answers(finding_of(current, change.current[0].id).answers, current.terms)
        return tuple(
            TermChange(name, before[name], now)
            for name, now in after.items()
            if name in before and current.terms[name].scale is not Scale.NUMBER
            if set(before[name].values) != set(now.values)
        )


def follow_up(reports: Sequence[Report], pairs: Mapping[str, Sequence[Pair]] | None = None) -> FollowUp:
    """`pairs` holds, by a report's ID, its pairs with the study before.

    Other studies are compared by the pairs that a reader confirmed, or else by proposed ones.
    """
    if not 0 < len(reports) <= MOST_STUDIES:
        raise InputError(f"Follow-up takes 1 to {MOST_STUDIES} reports, not {len(reports)}.")
    ordered, notes = in_order(reports)
    for position, later in enumerate(ordered):
        for earlier in ordered[:position]:
            require_comparable(earlier, later)
    compared = with_history(ordered[0], ordered[1:])
    notes.append(why_out_of_date(compared))
    for earlier, current in pairwise(ordered):
        notes += _cautions(earlier, current)
        confirmed, reader = _confirmed_pairs(earlier, current, ordered)
        chosen = (pairs or {}).get(current.id)
        if chosen is None:
            chosen, doubts = _completed(compared, current, confirmed)
            notes += doubts
        is_confirmed = _as_sets(chosen) == _as_sets(confirmed)
        compared = paired(current, reader if is_confirmed else "", compared, chosen)
    steps = tuple(compare(*points) for points in pairwise(timeline(compared)))
    stored = ordered[-1].pairing
    if stored and compared.pairing and compared.pairing.reader and stored.earlier != compared.pairing.earlier:
        notes.append(
            "The last report lacks the earlier studies as they are now. Confirm again to store them."
        )
    notes.append(why_targets_lapsed(timeline(compared)))
    # A study that is left out may hold the nadir.
    is_whole = not any(skips_a_study(earlier, current) for earlier, current in pairwise(ordered))
    if not is_whole:
        notes.append("A study between these is left out, so no response is given.")
    course = assessments(compared) if is_whole else ()
    return FollowUp(tuple(ordered), steps, course, tuple(dict.fromkeys(filter(None, notes))), compared)


def with_pair(pairs: Iterable[Pair], earlier_id: str, current_id: str | None) -> tuple[Pair, ...]:
    """The pairs after a reader says that an earlier lesion is now `current_id` or, with None, is gone."""
    pairs = list(pairs)
    if not any(earlier_id in pair.earlier for pair in pairs):
        raise InputError(f"The earlier report has no lesion {earlier_id!r}.")
    result = []
    for pair in pairs:
        others = tuple(name for name in pair.earlier if name != earlier_id)
        if current_id in pair.current:
            result.append(Pair((*others, earlier_id), pair.current))
        elif others or earlier_id not in pair.earlier:
            result.append(replace(pair, earlier=others))
        else:
            result += [Pair((), (name,)) for name in pair.current]
    return tuple(result) if current_id else (*result, Pair((earlier_id,), ()))


def with_part(pairs: Iterable[Pair], earlier_id: str | None, current_id: str) -> tuple[Pair, ...]:
    """The pairs after a reader says that a lesion has split off an earlier one or, with None, is new."""
    result = [] if earlier_id else [Pair((), (current_id,))]
    for pair in pairs:
        others = tuple(name for name in pair.current if name != current_id)
        if earlier_id in pair.earlier:
            result.append(Pair(pair.earlier, (*others, current_id)))
        elif others or current_id not in pair.current:
            result.append(replace(pair, current=others))
        else:
            result += [Pair((name,), ()) for name in pair.earlier]
    return tuple(result)


def _confirmed_pairs(
    earlier: Report, current: Report, reports: Sequence[Report]
) -> tuple[Sequence[Pair], str]:
    """With their reader. Those of a report that was signed by then are stored only in later ones."""
    if current.pairing and current.pairing.earlier_report == earlier.id:
        return current.pairing.pairs, current.pairing.reader
    for report in reports:
        for first, second in pairwise(report.pairing.earlier if report.pairing else ()):
            if (first.report_id, second.report_id) == (earlier.id, current.id):
                return second.pairs, second.paired_by
    return (), ""


def _completed(
    earlier: Report, current: Report, confirmed: Sequence[Pair]
) -> tuple[Sequence[Pair], list[str]]:
    """The confirmed pairs whose lesions are all still there, and proposals for the other lesions."""
    old, new = ({finding.id for finding in report.kept_lesions} for report in (earlier, current))
    kept = [pair for pair in confirmed if old.issuperset(pair.earlier) and new.issuperset(pair.current)]
    old -= {name for pair in kept for name in pair.earlier}
    new -= {name for pair in kept for name in pair.current}
    if not old and not new:
        return kept, []
    alignment = propose_pairs(earlier, current)
    for pair in alignment.pairs:
        before, after = [name for name in pair.earlier if name in old], [x for x in pair.current if x in new]
        if before and after:
            kept.append(Pair(tuple(before), tuple(after)))
        else:
            kept += [Pair((name,), ()) for name in before]
            kept += [Pair((), (name,), pair.returns) for name in after]
    doubts = []
    if confirmed:
        doubts.append("Lesions were added or removed since the pairs were confirmed. Confirm them again.")
    if not alignment.well_founded:
        doubts.append(
            "Without a mask of the organ in both studies, so few lesions align them poorly. Check each pair."
        )
    return kept, doubts


def _frame(columns: Sequence[str], rows: Sequence[Mapping[str, str]]) -> "pandas.DataFrame":
    numeric = {name: float if name.endswith("_mm") else int for name in columns if name in table.NUMBERS}
    typed = ({name: numeric.get(name, str)(cell) for name, cell in row.items() if cell} for row in rows)
    return data_frame(columns, typed)


def _as_sets(pairs: Iterable[Pair]) -> set[object]:
    return {(frozenset(pair.earlier), frozenset(pair.current), pair.returns) for pair in pairs}


def _cautions(earlier: Report, current: Report) -> list[str]:
    notes = []
    if not (earlier.patient_key and current.patient_key):
        notes.append("A report has no patient key, so nothing checks that all are of one patient.")
    if earlier.phase != current.phase:
        notes.append("The phase differs between the studies, which can change a size or a term by itself.")
    if (earlier.pack.name, earlier.pack.version) != (current.pack.name, current.pack.version):
        notes.append("The pack differs between the reports, which can change a term by itself.")
    return notes
