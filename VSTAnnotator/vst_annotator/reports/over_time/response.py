"""The RECIST 1.1 response of the lesions of one organ, which is never the overall response of a patient."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from vst_annotator.reports.over_time import recist
from vst_annotator.reports.over_time.recist import Response, tenths
from vst_annotator.reports.over_time.targets import chosen_targets
from vst_annotator.reports.over_time.timeline import centres_mm, covers, timeline, unseen_lesions
from vst_annotator.reports.report import Mark, Observation, Report, Targets, TimePoint
from vst_annotator.words import counted, raised


class Role(StrEnum):
    """In the order of precedence: a lesion that has merged from several takes the first of their roles."""

    TARGET = "target"
    NON_TARGET = "non-target"
    NEW = "new"  # Since the baseline.
    BENIGN = "benign"


@dataclass(frozen=True)
class Assessment:
    """One study of a course that begins at the baseline."""

    point: TimePoint
    roles: dict[str, Role]  # By lesion ID.
    sum_mm: float | None  # Of the targets' long axes. None without targets, or if one was not measured.
    baseline_mm: float | None
    nadir_mm: float | None = None  # The smallest sum before this study, the baseline's included.
    response: Response | None = None  # None at the baseline.
    target_response: Response | None = None
    non_target_response: Response | None = None
    reason: str = ""  # Whole sentences.

    @property
    def targets(self) -> tuple[Observation, ...]:
        return tuple(lesion for lesion in self.point.lesions if self.roles[lesion.id] is Role.TARGET)


def assessments(report: Report) -> tuple[Assessment, ...]:
    """From the baseline to the report's own study. Empty until a reader has chosen the targets."""
    return assess(timeline(report))


def assess(points: Sequence[TimePoint]) -> tuple[Assessment, ...]:
    if not (choice := chosen_targets(points)):
        return ()
    start = [point.report_id for point in points].index(choice.baseline_report)
    baseline = points[start]
    lineage = _Lineage.at_baseline(baseline, choice)
    baseline_mm = _sum_mm(baseline.named(choice.lesions), at_baseline=True) if choice.lesions else None
    results = [Assessment(baseline, lineage.roles(baseline), baseline_mm, baseline_mm)]
    for end in range(start + 1, len(points)):
        lineage = lineage.carried(points[end - 1], points[end])
        results.append(_assessment(points[start : end + 1], lineage, results))
    return tuple(results)


@dataclass(frozen=True)
class _Lineage:
    """What each lesion of a study is by descent from the baseline, and which ones a reader called benign."""

    descent: dict[str, Role]  # By lesion ID.
    benign: frozenset[str]
    unseen: dict[str, Role] = field(default_factory=dict)  # By track, of lesions that the study lacks.

    @classmethod
    def at_baseline(cls, baseline: TimePoint, choice: Targets) -> "_Lineage":
        descent = {
            lesion.id: Role.TARGET if lesion.id in choice.lesions else Role.NON_TARGET
            for lesion in baseline.lesions
        }
        return cls(descent, frozenset(lesion.id for lesion in baseline.lesions if lesion.mark is Mark.BENIGN))

    def roles(self, point: TimePoint) -> dict[str, Role]:
        return {lesion.id: self._role(lesion.id) for lesion in point.lesions}

    def carried(self, earlier: TimePoint, later: TimePoint) -> "_Lineage":
        descent, benign, unseen = {}, set(), dict(self.unseen)
        for pair in later.pairs:
            if not pair.current:
                unseen |= {lesion.track: self._role(lesion.id) for lesion in earlier.named(pair.earlier)}
            sources = [self.descent[name] for name in pair.earlier]
            was_benign = bool(pair.earlier) and self.benign.issuperset(pair.earlier)
            if pair.returns:
                former = unseen.pop(pair.returns, Role.NEW)  # New, if it went before the baseline.
                was_benign = former is Role.BENIGN
                sources = [Role.NON_TARGET if was_benign else former]
            for lesion in later.named(pair.current):
                descent[lesion.id] = min(sources, key=list(Role).index, default=Role.NEW)
                if lesion.mark is Mark.BENIGN or (was_benign and not lesion.mark):
                    benign.add(lesion.id)
        return _Lineage(descent, frozenset(benign), unseen)

    def _role(self, lesion_id: str) -> Role:
        """A target stays one, whatever it is called later: the sum must be of the baseline's lesions."""
        role = self.descent[lesion_id]
        return Role.BENIGN if lesion_id in self.benign and role is not Role.TARGET else role


def _assessment(points: Sequence[TimePoint], lineage: _Lineage, earlier: Sequence[Assessment]) -> Assessment:
    point, baseline = points[-1], earlier[0]
    roles = lineage.roles(point)
    present = {role: [lesion for lesion in point.lesions if roles[lesion.id] is role] for role in Role}
    not_covered = {
        lineage.unseen[track]
        for track, lesion in unseen_lesions(points).items()
        if not covers(point, centres_mm([lesion]))
    }
    result = Assessment(point, roles, None, baseline.baseline_mm)
    if baseline.baseline_mm:
        result = _with_targets(result, present[Role.TARGET], Role.TARGET not in not_covered, earlier)
    if Role.NON_TARGET in baseline.roles.values() or present[Role.NON_TARGET]:
        non_targets = _non_target_response(present[Role.NON_TARGET], Role.NON_TARGET not in not_covered)
        result = replace(result, non_target_response=non_targets)

    new = [lesion for lesion in present[Role.NEW] if lesion.mark is not Mark.EQUIVOCAL]
    evaluable = [one.response for one in earlier if one.response is not Response.NOT_EVALUABLE]
    has_relapsed = evaluable[-1] is Response.COMPLETE and bool(
        present[Role.TARGET] + present[Role.NON_TARGET]
    )
    response = recist.combined_response(
        result.target_response, result.non_target_response, bool(new) or has_relapsed
    )
    of_non_targets = _NON_TARGET_SENTENCES.get(result.non_target_response, "")
    sentences = [result.reason, of_non_targets]
    causes = [of_non_targets] if result.non_target_response is Response.PROGRESSIVE else []
    if has_relapsed:
        causes.append("A lesion is back after a complete response.")
    if new:
        causes.append(f"{counted(len(new), 'new lesion')} since the baseline.")
    # What makes for progression is said first.
    is_by_sum = result.target_response is Response.PROGRESSIVE
    sentences = list(dict.fromkeys(sentences + causes if is_by_sum else causes + sentences))
    if equivocal := len(present[Role.NEW]) - len(new):
        sentences.append(f"{counted(equivocal, 'equivocal new lesion')}, not counted.")
    reason = " ".join(filter(None, sentences)) or "The baseline had no lesion to follow."
    return replace(result, response=response, reason=reason)


def _with_targets(
    result: Assessment, targets: Sequence[Observation], all_covered: bool, earlier: Sequence[Assessment]
) -> Assessment:
    sums = [one.sum_mm for one in earlier if one.sum_mm is not None]
    baseline_mm, nadir_mm, sum_mm = sums[0], min(sums), _sum_mm(targets)
    evaluable = [one.target_response for one in earlier if one.target_response is not Response.NOT_EVALUABLE]
    responding = evaluable[-1] in (Response.PARTIAL, Response.COMPLETE)
    response = recist.target_response(
        sum_mm, baseline_mm, nadir_mm, all_measured=all_covered, responding=responding
    )
    if response is Response.COMPLETE:
        reason = f"The targets are gone ({baseline_mm:g} mm at the baseline)."
    elif response is Response.NOT_EVALUABLE:
        reason = "A target lies beyond this scan."
    else:
        which = "targets" if all_covered else "targets that this scan covers"
        reason = f"sum of the {which} {sum_mm:g} mm: {_against(sum_mm, baseline_mm, 'baseline')}"
        if nadir_mm < min(baseline_mm, sum_mm):
            reason += f", {_against(sum_mm, nadir_mm, 'nadir')}"
        reason = f"{raised(reason)}."
        if response is Response.PARTIAL and not recist.has_responded(sum_mm, baseline_mm):
            reason += " A response continues until there is progression."
    whole_mm = sum_mm if all_covered else None
    return replace(result, sum_mm=whole_mm, nadir_mm=nadir_mm, target_response=response, reason=reason)


_NON_TARGET_SENTENCES: dict[Response | None, str] = {
    Response.COMPLETE: "The non-target lesions are gone.",
    Response.NEITHER: "Non-target lesions remain.",
    Response.PROGRESSIVE: "Unequivocal progression of non-target lesions.",
    Response.NOT_EVALUABLE: "A non-target lesion lies beyond this scan.",
}


def _non_target_response(lesions: Sequence[Observation], all_covered: bool) -> Response:
    """RECIST gives their progression no threshold, so only a reader can state it."""
    if any(lesion.mark is Mark.PROGRESSED for lesion in lesions):
        return Response.PROGRESSIVE
    if not all_covered:
        return Response.NOT_EVALUABLE
    return Response.NEITHER if lesions else Response.COMPLETE


def _sum_mm(targets: Sequence[Observation], at_baseline: bool = False) -> float:
    lengths = (
        recist.TOO_SMALL_MM if lesion.mark is Mark.TOO_SMALL and not at_baseline else lesion.long_axis_mm
        for lesion in targets
    )
    return sum(tenths(length or recist.TOO_SMALL_MM) for length in lengths) / 10


def _against(sum_mm: float, reference_mm: float, name: str) -> str:
    """Such as "25% (20 mm) below the baseline of 80 mm". Rounded down: 29.96% must not read as 30%."""
    difference = tenths(sum_mm) - tenths(reference_mm)
    if not difference:
        return f"as at the {name}"
    amount = f"{abs(difference) / 10:g} mm"
    if reference_mm:
        amount = f"{1000 * abs(difference) // tenths(reference_mm) / 10:g}% ({amount})"
    return f"{amount} {'above' if difference > 0 else 'below'} the {name} of {reference_mm:g} mm"
