"""The report as a radiologist would dictate it. It describes, and gives no diagnosis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.files import write_bytes
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports import wording
from vst_annotator.reports.history import stamp
from vst_annotator.reports.lines import one_line
from vst_annotator.reports.phrasing import case_lines, lesion_words, phrase_book
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import UNCONFIRMED
from vst_annotator.words import counted

_MOST_DESCRIBED = 8


@dataclass(frozen=True)
class Dictation:
    """The findings, in the order in which they are said."""

    case: list[str]
    count: str
    lesions: list[tuple[Finding, str]]
    others: str
    notes: list[str]


def dictation(report: Report) -> Dictation:
    lesions = sorted(report.kept_lesions, key=lambda lesion: -(stated_axes(report, lesion)[0].length or 0))
    described = lesions
    if len(lesions) > _MOST_DESCRIBED + 1:  # What a reader took the trouble to decide is never summed up.
        described = lesions[:_MOST_DESCRIBED] + [one for one in lesions[_MOST_DESCRIBED:] if _was_read(one)]
    described_ids = {lesion.id for lesion in described}
    others = [lesion for lesion in lesions if lesion.id not in described_ids]
    marks = bool(report.readers)
    sentences = [
        (one, " ".join([lesion_words(report, one, marks), *one.notes, *doubts(one)])) for one in described
    ]
    return Dictation(
        case_lines(report), _count(report), sentences, _summed_up(report, others, marks), _notes(report)
    )


def dictate(report: Report) -> str:
    said = dictation(report)
    bullet = "- " if len(report.kept_lesions) > 1 else ""
    paragraphs = [
        [wording.standing_words(report), wording.case_words(report)],
        said.case,
        [said.count, *(bullet + words for _, words in said.lesions), said.others and bullet + said.others],
        said.notes,
        [bracket_words(said), wording.simulation_words(report), *report.pack.limits, made_by(report)],
        [stamp(report)],
    ]
    blocks = ["\n".join(one_line(line) for line in lines if line) for lines in paragraphs]
    return "\n\n".join(filter(None, blocks)) + "\n"


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, dictate(report).encode())


def made_by(report: Report) -> str:
    return f"VSTAnnotator {report.software}, pack {report.pack.name} {report.pack.version}."


def doubts(lesion: Finding) -> list[str]:
    """The flags on an outline, until a reader has looked at it and given a verdict."""
    is_settled = lesion.verdict and not lesion.verdict.bulk
    return ["Check the outline:", *lesion.flags] if lesion.flags and not is_settled else []


def bracket_words(said: Dictation) -> str:
    quoted = any(" HU)" in words for _, words in said.lesions)
    return "HU in brackets are the mean of the whole outline." if quoted else ""


def _was_read(lesion: Finding) -> bool:
    return any(answer.decision and not answer.decision.bulk for answer in lesion.answers.values())


def _count(report: Report) -> str:
    count = len(report.kept_lesions)
    if count > 1:
        return f"{count} outlined lesions, largest first:"
    return "" if count else "No lesion is outlined."


def _summed_up(report: Report, lesions: Sequence[Finding], marks: bool) -> str:
    if not lesions:
        return ""
    axes = [stated_axes(report, lesion)[0] for lesion in lesions]
    sizes = [axis.length for axis in axes if axis.length is not None]
    span = " to ".join(dict.fromkeys(map(wording.length_words, (min(sizes), max(sizes))))) if sizes else ""
    span += UNCONFIRMED * bool(span and marks and any(axis.open for axis in axes))
    parts = [counted(len(lesions), "further lesion") + (span and f" of {span} {wording.length_unit(report)}")]
    answers = [standing_answers(lesion.answers, report.terms) for lesion in lesions]
    summed_up = phrase_book(report).summed_up
    for name, term in report.terms.items():
        given = [one[name] for one in answers if name in one and one[name].value != term.normal]
        if given and term.scale is not Scale.NUMBER and (term.normal or name in summed_up):
            counts = Counter(value for answer in given for value in answer.values)
            mark = UNCONFIRMED if marks and not all(answer.decision for answer in given) else ""
            values = [f"{value} ({counts[value]})" for value in term.value_names if value in counts]
            parts.append(f"{term.label}{mark}: {', '.join(values)}")
    if doubtful := sum(bool(doubts(lesion)) for lesion in lesions):
        parts.append(f"Outlines to check: {doubtful}")
    return " ".join(f"{part}." for part in parts)


def _notes(report: Report) -> list[str]:
    notes = list(report.notes)
    if rejected := len(report.lesions) - len(report.kept_lesions):
        notes.append(f"Left out: {counted(rejected, 'outline')} that a reader judged to be no lesion.")
    if report.readers and _has_unconfirmed(report):
        notes.append(f"{UNCONFIRMED} An automatic proposal that no reader has confirmed.")
    return notes


def _has_unconfirmed(report: Report) -> bool:
    return any(one.values and not one.decision for _, one in wording.all_answers(report)) or any(
        axis.open and axis.source for lesion in report.kept_lesions for axis in stated_axes(report, lesion)
    )
