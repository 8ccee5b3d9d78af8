"""What a reader says over time: which lesions are the same, which are targets, and how RECIST counts one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from vst_annotator.case.patients import are_different_patients
from vst_annotator.errors import InputError
from vst_annotator.reports.over_time.targets import why_no_targets
from vst_annotator.reports.over_time.timeline import (
    largest_first,
    time_point,
    timeline,
    unseen_lesions,
    why_out_of_date,
)
from vst_annotator.reports.report import Mark, Marking, Pair, Pairing, Report, Targets
from vst_annotator.reports.study import days_between
from vst_annotator.review.decisions import finding_of, now, reader_name, require_unsigned
from vst_annotator.words import counted


def confirm_pairs(report: Report, reader: str, earlier: Report, pairs: Sequence[Pair]) -> Report:
    """Confirm which lesions of an earlier study these are. The report takes over that study's timeline."""
    require_unsigned(report)
    if skips_a_study(earlier, report):
        raise InputError(
            "This report is compared with a more recent study, and that comparison would be lost. "
            "Choose the study just before this one."
        )
    if reason := why_out_of_date(earlier):
        raise InputError(f"The earlier report's own comparison is out of date, and would be lost. {reason}")
    return paired(report, reader_name(reader), with_history(earlier, [report]), pairs)


def withdraw_comparison(report: Report) -> Report:
    """The report without its earlier studies, and without targets that were chosen in one of them."""
    require_unsigned(report)
    is_own = report.targets and report.targets.baseline_report == report.id
    return replace(report, pairing=None, targets=report.targets if is_own else None)


def with_history(report: Report, later: Sequence[Report]) -> Report:
    """The report with the studies before it, where only a later report stores them, as after a signature."""
    for pairing in (one.pairing for one in later if one.pairing):
        for count, point in enumerate(pairing.earlier):
            if point.report_id == report.id and count >= len(timeline(report)):
                before = pairing.earlier[:count]
                own = Pairing(point.paired_by, pairing.time, before[-1].report_id, point.pairs, before)
                report = replace(report, pairing=own)
    return report


def skips_a_study(earlier: Report, current: Report) -> bool:
    """Whether `current` knows of a study between the two."""
    known = current.pairing.earlier if current.pairing else ()
    return earlier.id in (point.report_id for point in known[:-1])


def paired(report: Report, reader: str, earlier: Report, pairs: Sequence[Pair]) -> Report:
    """The report with these pairs, signed or not. Without a reader they are a proposal, never to be saved."""
    require_comparable(earlier, report)
    points, current = timeline(earlier), time_point(report)
    pairs = [largest_first(pair, points[-1], current) for pair in checked_pairs(earlier, report, pairs)]
    return replace(report, pairing=Pairing(reader, now(), earlier.id, tuple(pairs), points))


def require_comparable(earlier: Report, current: Report) -> None:
    """Both must be of one patient, and of two studies in this order."""
    if are_different_patients(earlier.patient_key, current.patient_key):
        raise InputError("The two reports are of different patients. Choose this patient's earlier report.")
    if not (earlier.calibrated and current.calibrated):
        raise InputError("A picture without a pixel size cannot be followed up. Give `pixel_mm`.")
    sites = earlier.pack.site, current.pack.site
    if sites[0] and sites[1] and sites[0].value != sites[1].value:
        raise InputError(f"The reports are of different organs: {sites[0].meaning} and {sites[1].meaning}.")
    keys = {report.study.key if report.study else "" for report in (earlier, current)}
    if earlier.id == current.id or (len(keys) == 1 and "" not in keys):
        raise InputError("Two of the reports are of the same study. Choose one report of each study.")
    for point in reversed(timeline(earlier)):
        days = days_between(point.study, current.study) or 0
        if days < 0 or point.report_id == current.id:
            by = f", by {counted(-days, 'day')}" if days < 0 else ""
            raise InputError(f"The other study is the later one{by}. Compare from its report instead.")


def checked_pairs(earlier: Report, current: Report, pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    """Each lesion of both reports must be in exactly one pair."""
    for side, report in (("earlier", earlier), ("current", current)):
        listed = Counter(name for pair in pairs for name in getattr(pair, side))
        known = [finding.id for finding in report.kept_lesions]
        if unknown := listed.keys() - known:
            raise InputError(f"The {side} report has no lesion {min(unknown)!r}.")
        for name in known:
            if listed[name] != 1:
                raise InputError(f"The {side} lesion {name} must be listed once, not {listed[name]} times.")
    unseen = unseen_lesions(timeline(earlier))
    for pair in pairs:
        if pair.returns and (pair.earlier or not pair.current or not unseen.pop(pair.returns, None)):
            raise InputError(
                f"{pair.returns!r} cannot be marked as seen again. "
                "It must be absent from the previous study, and listed once."
            )
    return tuple(pair for pair in pairs if pair.earlier or pair.current)


def choose_targets(
    report: Report, reader: str, lesion_ids: Sequence[str] | None, baseline_id: str = ""
) -> Report:
    """Name the RECIST targets among the lesions of the baseline, which is the report with `baseline_id`.

    By default that is this report. It may be an earlier study of its confirmed comparison.
    None takes back the choice that was made in this report.
    """
    require_unsigned(report)
    if lesion_ids is None:
        return replace(report, targets=None)
    points = {point.report_id: point for point in timeline(report)}
    baseline = points.get(baseline_id or report.id)
    if not baseline:
        raise InputError("The baseline is not among this report's earlier studies. Confirm the pairs first.")
    chosen = tuple(dict.fromkeys([lesion_ids] if isinstance(lesion_ids, str) else lesion_ids))
    if reason := why_no_targets(baseline, chosen):
        raise InputError(reason)
    return replace(report, targets=Targets(reader_name(reader), now(), baseline.report_id, chosen))


def mark_lesion(report: Report, reader: str, lesion_id: str, mark: Mark | str | None) -> Report:
    """Say how RECIST is to count a lesion, or with None take that back."""
    require_unsigned(report)
    finding_of(report, lesion_id)
    marks = {name: marking for name, marking in report.marks.items() if name != lesion_id}
    if mark is not None:
        if mark not in list(Mark):
            raise InputError(f"{mark!r} is not a mark. Choose from: {', '.join(Mark)}.")
        marks[lesion_id] = Marking(reader_name(reader), now(), Mark(mark))
    return replace(report, marks=marks)
