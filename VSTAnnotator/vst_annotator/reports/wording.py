"""The words that the text, the page and the terminal share."""

import math
from collections.abc import Iterable

from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.words import listed

UNCONFIRMED = "*"
_UNITS = {"": "", "%": "%", "deg": "°"}


def lowered(text: str) -> str:
    """For the middle of a sentence. "CT" and "VII" stay as they are."""
    return text[0].lower() + text[1:] if text[1:2].islower() else text


def value_words(term: Term, values: Iterable[str]) -> str:
    return ", ".join(values) + _UNITS.get(term.unit, f" {term.unit}")


def length_unit(report: Report) -> str:
    return "mm" if report.calibrated else "pixels"


def length_words(length: float) -> str:
    return f"{length:.0f}" if length >= 1 else f"{length:.2g}"


def size_words(report: Report, lesion: Finding, marks: bool) -> str:
    """`marks` says that the report has readers, so that a length which none has confirmed is marked."""
    sizes = [
        length_words(axis.length) + UNCONFIRMED * (marks and axis.open)
        for axis in stated_axes(report, lesion)
        if axis.length is not None
    ]
    return f"{' × '.join(sizes)} {'mm' if report.calibrated else 'pixel'}" if sizes else ""


def hu_words(hu: float) -> str:
    return f"{round(hu)} HU".replace("-", "−")


def is_whole_image(report: Report, lesion: Finding) -> bool:
    return lesion.measurements.voxel_count == math.prod(report.grid.shape)


def origin_words(answer: Answer) -> str:
    """Where the proposal came from. A simulation's probability is not shown: it would read as confidence."""
    proposal = answer.proposal
    if proposal.simulated:
        return "from simulation"
    chance = "" if proposal.probability is None else f", {min(proposal.probability, 0.99):.0%}"
    return f"{proposal.source or ''}{chance}"


def standing_words(report: Report) -> str:
    """The report's first line: whose words these are."""
    if signature := report.signature:
        return f"Signed by {signature.reader} on {signature.time:%Y-%m-%d %H:%M %Z}".strip() + "."
    if report.readers:
        return f"DRAFT in review by {listed(report.readers)}: proposals and decisions, not signed."
    return "DRAFT of automatic proposals: no reader has reviewed or signed it."


def case_words(report: Report) -> str:
    parts = [report.case_id if report.case_id.lower().startswith("case") else f"Case {report.case_id}"]
    parts += [f"{report.phase} phase"] if report.phase else []
    parts += [f"version {report.version} of the report"] if report.version > 1 else []
    return ", ".join(parts) + "."


def all_answers(report: Report) -> list[tuple[str, Answer]]:
    return [*report.answers.items(), *(item for one in report.kept_lesions for item in one.answers.items())]


def simulation_words(report: Report) -> str:
    """Empty unless a value in the report is the proposal of a model that learned from simulation."""
    simulated = {
        name for name, answer in all_answers(report) if answer.proposal.simulated and answer.proposal.values
    }
    labels = [lowered(term.label) for name, term in report.terms.items() if name in simulated]
    return f"Proposed by models that learned from simulation: {listed(labels)}." if labels else ""
