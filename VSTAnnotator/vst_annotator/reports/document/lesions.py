"""The lesions as the document numbers, places and groups them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vst_annotator.measure.axes import Line
from vst_annotator.reports import wording
from vst_annotator.reports.caveats import why_undescribed
from vst_annotator.reports.hanging import position_words
from vst_annotator.reports.over_time.comparison import Change, Comparison, comparison
from vst_annotator.reports.over_time.response import Assessment, Role, assessments
from vst_annotator.reports.phrasing import Answers, Phraser, is_readers_own, phraser_for
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import Axis, stated_axes
from vst_annotator.reports.standing import standing_answers

MOST_PARAGRAPHS = 6  # With more kinds of lesion than this, the smaller ones are grouped more loosely.
DESCRIBED_AMONG_MANY = 4


@dataclass(frozen=True, eq=False)
class Numbered:
    """A lesion with the number that it has everywhere: its position in the report, from 1.

    An outline that is judged to be no lesion keeps its number, so that the others keep theirs.
    """

    report: Report
    finding: Finding
    number: int
    change: Change | None = None  # Since the study before, if a reader has confirmed a comparison.
    role: Role | None = None  # In RECIST, once a reader has chosen the targets.

    @cached_property
    def standing(self) -> Answers:
        return standing_answers(self.finding.answers, self.report.terms)

    @cached_property
    def long_axis(self) -> Axis:
        return stated_axes(self.report, self.finding)[0]

    @property
    def length(self) -> float:
        return self.long_axis.length or 0.0

    @property
    def length_words(self) -> str:
        length = wording.length_words(self.length) + wording.MARK * self.long_axis.open
        return f"{length} {wording.length_unit(self.report)}"

    @property
    def image_words(self) -> str:
        return where_shown(
            self.report, self.finding.image_number, self.long_axis.ends or self.finding.measurements.long_axis
        )

    def phraser(self) -> Phraser:
        return phraser_for(self.report, self.standing, self.length)

    @cached_property
    def is_singled_out(self) -> bool:
        """What a reader took the trouble to correct is never lost in a group, nor is a target or category."""
        corrections = (one.decision for one in self.standing.values() if is_readers_own(one))
        is_corrected = any(decision and not decision.bulk for decision in corrections)
        return is_corrected or self.role is Role.TARGET or bool(self.phraser().categories())


def where_shown(report: Report, image_number: int | None, long_axis: Line | None) -> str:
    """Where a viewer shows a long axis. Only DICOM numbers its images."""
    series = report.study.series[0].number if report.study and report.study.series else None
    position = position_words(report.grid, long_axis[0]) if long_axis and report.grid.shape[0] > 1 else ""
    return wording.image_words(series, image_number) or position


def numbered_lesions(report: Report) -> list[Numbered]:
    compared, course = over_time(report)
    roles = course[-1].roles if course else {}
    return [
        Numbered(
            report, finding, number, compared.of(finding.id) if compared else None, roles.get(finding.id)
        )
        for number, finding in enumerate(report.lesions, 1)
        if not finding.dismissed
    ]


def over_time(report: Report) -> tuple[Comparison | None, tuple[Assessment, ...]]:
    """The comparison with the study before, and the RECIST assessments from the baseline on."""
    if not (report.pairing or report.targets):
        return None, ()
    return comparison(report), assessments(report)


def largest_of(lesions: Sequence[Numbered]) -> Numbered:
    return max(lesions, key=lambda lesion: lesion.length)


def grouped(lesions: Sequence[Numbered]) -> list[list[Numbered]]:
    """Like lesions together, in the order of their numbers. The largest stands alone, as any that must."""
    by_size = sorted(lesions, key=lambda lesion: -lesion.length)
    largest = (*by_size[:1], *lesions[:1])  # By long axis, and by volume.
    single = [lesion for lesion in lesions if lesion in largest or lesion.is_singled_out]
    others = [lesion for lesion in by_size if lesion not in single]
    groups = _by_key(others, _appearance)
    if len(single) + len(groups) > MOST_PARAGRAPHS:
        single += [lesion for lesion in by_size[:DESCRIBED_AMONG_MANY] if lesion not in single]
        groups = _by_key([lesion for lesion in others if lesion not in single], _kind)
    groups += [[lesion] for lesion in single]
    in_order = [sorted(group, key=lambda lesion: lesion.number) for group in groups]
    return sorted(in_order, key=lambda group: group[0].number)


def shared_answers(lesions: Sequence[Numbered]) -> Answers:
    """Those on which all agree. Each is a proposal, unless a reader decided it for every lesion."""
    shared = {}
    for name, first in lesions[0].standing.items():
        answers = [lesion.standing.get(name) for lesion in lesions]
        if all(answer and answer.values == first.values for answer in answers):
            shared[name] = next((answer for answer in answers if answer and not answer.decision), first)
    return shared


def _by_key(lesions: Sequence[Numbered], key: Callable[[Numbered], Hashable]) -> list[list[Numbered]]:
    groups: dict[Hashable, list[Numbered]] = {}
    for lesion in lesions:
        groups.setdefault(key(lesion), []).append(lesion)
    return list(groups.values())


def _kind(lesion: Numbered) -> Hashable:
    """The noun with the words before it, or else why the lesion could not be characterised."""
    phraser = lesion.phraser()
    before, _ = phraser.adjectives()
    return why_undescribed(lesion.finding) or _unmarked(*before.values(), phraser.noun(plural=True))


def _appearance(lesion: Numbered) -> Hashable:
    """All that is said of a lesion but its size, its HU and where it lies."""
    phraser = lesion.phraser()
    phraser.exact_place()
    before, after = phraser.adjectives()
    features = *before.values(), *after, *phraser.margin(), *phraser.parts(), *phraser.relations()
    return _kind(lesion), _unmarked(*features, *phraser.further("it"), *phraser.rest())


def _unmarked(*words: str) -> tuple[str, ...]:
    return tuple(wording.with_marks(each, False) for each in words)
