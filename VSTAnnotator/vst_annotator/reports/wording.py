"""The words that the document, the panel and the terminal share."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from vst_annotator.case.case import Phase
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.words import listed, raised

UNCONFIRMED = "*"
# Follows the words of a proposal while a sentence is built. `with_marks` shows or removes it.
MARK = "\x1a"
PHASE_WORDS = {phase: str(phase) for phase in Phase} | {Phase.PORTAL: "portal venous"}
BREAK = "\x1e"  # Begins a new line of a drafted passage, which a line break in a user's text must not.
_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOST_NAMED = 5
_UNITS = {"": "", "%": "%", "deg": "°"}


def marked(words: str, *answers: Answer) -> str:
    """The words, with a mark unless a reader has decided all the answers that they rest on."""
    is_open = not all(answer.decision for answer in answers)
    return words + MARK if words and is_open and not words.endswith(MARK) else words


def with_marks(text: str, shown: bool) -> str:
    """Marks are shown once a reader has begun. Until then, the report's first line says enough."""
    return text.replace(MARK, UNCONFIRMED if shown else "")


def sentences(parts: Iterable[str]) -> str:
    return " ".join(f"{raised(part)}." for part in parts if part)


def spelled(count: int) -> str:
    """A small count as a word, so that it is not taken for a lesion's number or size."""
    return _NUMBER_WORDS[count] if count < len(_NUMBER_WORDS) else str(count)


def lesion_numbers(numbers: Iterable[int]) -> str:
    """Such as "lesion 3" or "lesions 2, 4 and 7 to 12"."""
    ordered = sorted(numbers)
    return f"{'lesion' if len(ordered) == 1 else 'lesions'} {runs(ordered)}"


def some_lesions(numbers: Sequence[int]) -> str:
    """A few by their numbers, and more by their count."""
    return lesion_numbers(numbers) if len(numbers) <= _MOST_NAMED else f"{spelled(len(numbers))} lesions"


def runs(numbers: Sequence[int], name: Callable[[int], str] = str) -> str:
    """Rising numbers as "2, 4 and 7 to 12"."""
    parts = []
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        names = [name(number) for _, number in run]
        parts += names if len(names) < 3 else [f"{names[0]} to {names[-1]}"]
    return listed(parts)


def lowered(text: str) -> str:
    """For the middle of a sentence. "CT" and "VII" stay as they are."""
    return text[0].lower() + text[1:] if text[1:2].islower() else text


def value_words(term: Term, values: Iterable[str]) -> str:
    words = ", ".join(values) + _UNITS.get(term.unit, f" {term.unit}")
    return words.replace("-", "−", 1) if term.scale is Scale.NUMBER and words.startswith("-") else words


def length_unit(report: Report) -> str:
    return "mm" if report.calibrated else "pixels"


def length_words(length: float) -> str:
    return f"{length:.0f}" if length >= 1 else f"{length:.2g}"


def size_words(report: Report, lesion: Finding) -> str:
    """Such as "24 × 20 mm", with a mark on a length that no reader has confirmed."""
    axes = stated_axes(report, lesion)
    sizes = [length_words(axis.length) + MARK * axis.open for axis in axes if axis.length is not None]
    return f"{' × '.join(sizes)} {'mm' if report.calibrated else 'pixel'}" if sizes else ""


def image_words(series: int | None, image: int | None) -> str:
    if image is None:
        return ""
    return f"image {image}" if series is None else f"series {series}, image {image}"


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
    return f"{'model-labelled' if proposal.model_labelled else proposal.source or ''}{chance}"


def standing_words(report: Report) -> str:
    """The report's first line: whose words these are."""
    if signature := report.signature:
        return f"Signed by {signature.reader} on {signature.time:%Y-%m-%d %H:%M %Z}".strip() + "."
    if report.readers:
        return f"DRAFT in review by {listed(report.readers)}: proposals and decisions, not signed."
    return "DRAFT of automatic proposals: no reader has reviewed or signed it."


def all_answers(report: Report) -> list[tuple[str, Answer]]:
    return [*report.answers.items(), *(item for one in report.kept_lesions for item in one.answers.items())]


def model_notes(answers: Iterable[tuple[str, Answer]], report: Report) -> Iterator[str]:
    """Which of these proposals come from models that no radiologist taught."""
    proposals = [(name, answer.proposal) for name, answer in answers if answer.proposal.values]
    teachers = {
        "simulation": {name for name, proposal in proposals if proposal.simulated},
        "model-labelled lesions, not from radiologists": {
            name for name, proposal in proposals if proposal.model_labelled
        },
    }
    for teacher, names in teachers.items():
        if labels := [lowered(term.label) for name, term in report.terms.items() if name in names]:
            yield f"Proposed by models that learned from {teacher}: {listed(labels)}."
