"""Telling a later state of a report from a copy that went its own way.

A report lists a hash of each earlier state of its readers' work, as a commit does its ancestors.
If a file's state is in that list, whatever the report lacks of the file was changed or undone on purpose.
"""

import hashlib
from dataclasses import replace

import msgspec

from vst_annotator.files import GIVEN_AXES
from vst_annotator.reports.report import UNNAMED_READER, Decision, Report
from vst_annotator.reports.seal import seal_of

_DIGITS = 12


def recorded_work(report: Report) -> set[bytes]:
    """Each thing that a reader said, with what it is about, whether or not it still stands."""
    lesions = (*report.lesions, *report.former_lesions)
    answers = [("", report.answers), *((lesion.id, lesion.answers) for lesion in lesions)]
    decisions = [
        (lesion_id, term, answer.decision)
        for lesion_id, own in answers
        for term, answer in own.items()
        if answer.decision
    ]
    decisions += [(former.lesion_id, former.term, former.decision) for former in report.former_decisions]
    work: list[object] = [
        (lesion_id, term, said.reader, said.time, said.status, said.values, said.comment)
        for lesion_id, term, said in decisions
    ]
    for lesion in lesions:
        if verdict := lesion.verdict:
            work.append((lesion.id, verdict.reader, verdict.time, verdict.judgement))
    work += [(candidate.id, candidate.dismissal) for candidate in report.candidates if candidate.dismissal]
    if pairing := report.pairing:
        work.append((pairing.reader, pairing.time, pairing.earlier_report, pairing.pairs))
    if report.targets:
        work.append(report.targets)
    work += report.marks.items()
    work += report.rewordings
    return set(map(msgspec.json.encode, work))


def work_hash(report: Report) -> str:
    """Of the readers' work in this version of this report. Proposals and the signature play no part."""
    lines = [msgspec.json.encode((report.id, report.version)), *sorted(recorded_work(report))]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:_DIGITS]


def following(earlier: Report, later: Report) -> Report:
    """`later`, with the history that shows it to be a reader's next step from `earlier`."""
    state = work_hash(earlier)
    is_same_work = state == work_hash(later)
    return replace(later, history=earlier.history if is_same_work else (*earlier.history, state))


def lineage(report: Report) -> tuple[str, ...]:
    """The hash of each state that led to the report, and then its own."""
    return (*report.history, work_hash(report))


def descends(later: tuple[str, ...], earlier: tuple[str, ...]) -> bool:
    """Whether the lineage `later` goes on from `earlier`."""
    return len(later) > len(earlier) and later[: len(earlier)] == earlier


def holds_only_given_axes(report: Report) -> bool:
    """Whether its only decisions are axes that came with the prompts, and so are input rather than work."""
    return report.readers == (UNNAMED_READER,) and all(
        isinstance(act, Decision) and act.calliper and not act.comment for act in report.acts
    )


def stamp(report: Report) -> str:
    """What an export that cannot be read back says of its state. Empty if no reader has worked on it."""
    if report.signature:
        return f"vst-signed-{seal_of(report)[:_DIGITS]}"
    if holds_only_given_axes(report):
        return GIVEN_AXES
    return f"vst-draft-{work_hash(report)}" if report.readers else ""


def continues(report: Report, earlier: Report) -> bool:
    """Whether `report` holds all the work in `earlier`, but for what its readers changed or undid."""
    if earlier.id != report.id or earlier.version > report.version:
        return False
    return work_hash(earlier) in report.history or recorded_work(earlier) <= recorded_work(report)


def replaceable_stamps(report: Report) -> set[str]:
    """Its own stamp, and those of its earlier drafts."""
    return {stamp(report), *(f"vst-draft-{state}" for state in lineage(report))}
