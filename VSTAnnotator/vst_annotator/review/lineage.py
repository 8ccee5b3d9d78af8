"""Which lesion of a report is which of an edited case, and the questions that splits and merges raise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vst_annotator.case.case import Lesion
from vst_annotator.case.matching import match_lesions
from vst_annotator.errors import InputError
from vst_annotator.reports.report import Finding, Report
from vst_annotator.review.progress import has_decisions

Predecessors = dict[int, Finding]  # By a lesion's position in the case, the finding that it continues.


@dataclass(frozen=True)
class Option:
    label: str
    predecessors: Predecessors


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: tuple[Option, ...]


def trace_lesions(report: Report, lesions: Sequence[Lesion]) -> tuple[Predecessors, tuple[Question, ...]]:
    """The unambiguous pairs, and a question wherever decisions could go more than one way."""
    findings = {finding.id: finding for finding in report.lesions}
    predecessors = _revived(report, lesions)
    before = {key: finding.outline.region() for key, finding in findings.items()}
    after = {
        str(position): lesion.region
        for position, lesion in enumerate(lesions)
        if position not in predecessors
    }
    questions = []
    for match in match_lesions(before, after):
        sources = [findings[key] for key in match.before]
        parts = {int(key): lesions[int(key)] for key in match.after}
        if not sources or not parts:
            continue
        if not match.is_pair and any(map(has_decisions, sources)):
            questions.append(_question(sources, parts, report.lesions))
        else:
            predecessors[_main_part(sources[0], parts)] = sources[0]
    return predecessors, tuple(questions)


def chosen_predecessors(questions: Sequence[Question], choices: Mapping[str, int]) -> Predecessors:
    predecessors: Predecessors = {}
    for question in questions:
        if choices.get(question.key) not in range(len(question.options)):
            raise InputError(f"The reader must answer first: {question.text}")
        predecessors |= question.options[choices[question.key]].predecessors
    return predecessors


def _revived(report: Report, lesions: Sequence[Lesion]) -> Predecessors:
    """An outline that comes back voxel for voxel, as after an undo, gets its decisions back."""
    present = {finding.mask_hash for finding in report.lesions}
    former = {each.mask_hash: each for each in report.former_lesions if each.mask_hash not in present}
    digests = enumerate(lesion.region.digest for lesion in lesions)
    return {position: former.pop(digest) for position, digest in digests if digest in former}


def _question(sources: list[Finding], parts: dict[int, Lesion], findings: Sequence[Finding]) -> Question:
    numbers = {finding.id: number for number, finding in enumerate(findings, 1)}
    options = []
    if len(sources) == 1:
        (source,) = sources
        text = f"Lesion {numbers[source.id]} is now in {len(parts)} parts. Where do its decisions belong?"
        options.append(Option("With the main part", {_main_part(source, parts): source}))
        options.append(Option("With every part", dict.fromkeys(parts, source)))
    else:
        listed = ", ".join(str(numbers[source.id]) for source in sources)
        text = f"Lesions {listed} have been merged or redrawn together. Whose decisions should stay?"
        for source in filter(has_decisions, sources):
            options.append(
                Option(f"Those of lesion {numbers[source.id]}", {_main_part(source, parts): source})
            )
    options.append(Option("None: read afresh", {}))
    return Question("+".join(source.id for source in sources), text, tuple(options))


def _main_part(finding: Finding, parts: dict[int, Lesion]) -> int:
    region = finding.outline.region()
    return max(parts, key=lambda position: region.overlap(parts[position].region))
