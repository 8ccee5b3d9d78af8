"""The small print under the impression."""

from collections.abc import Iterator, Sequence

from vst_annotator.reports import wording
from vst_annotator.reports.caveats import doubts
from vst_annotator.reports.document.drafting import Entry
from vst_annotator.reports.phrasing import phrase_book, phraser_for
from vst_annotator.reports.report import Passage, Report, Status
from vst_annotator.reports.standing import is_doubtful, standing_answers
from vst_annotator.reports.wording import UNCONFIRMED, lesion_numbers, some_lesions
from vst_annotator.words import listed

LEGEND = f"{UNCONFIRMED} An automatic proposal that no reader has confirmed, or a sentence that rests on one."
_MOST_DOUBTS_SPELLED_OUT = 5


def checks(report: Report, entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.rewording and entry.out_of_date:
            written = f"“{entry.rewording.text}”" if entry.rewording.text else "the removal of a passage"
            yield f"Left out, as the findings have changed since {entry.rewording.reader} wrote it: {written}"
    doubtful = [(number, doubts(lesion)) for number, lesion in enumerate(report.lesions, 1) if doubts(lesion)]
    for number, flags in doubtful[:_MOST_DOUBTS_SPELLED_OUT]:
        yield f"Check the outline of lesion {number}. {' '.join(flags)}"
    if others := [number for number, _ in doubtful[_MOST_DOUBTS_SPELLED_OUT:]]:
        yield f"Check {lesion_numbers(others)} too; the lesion table gives the reasons."
    yield _unsure(report)


def small_print(report: Report, passages: Sequence[Passage]) -> Iterator[str]:
    undecided = [(name, answer) for name, answer in wording.all_answers(report) if not answer.decision]
    has_proposals = any(answer.values for _, answer in undecided)  # Else an asterisk is the reader's: "T2*".
    if report.readers and has_proposals and any(UNCONFIRMED in passage.text for passage in passages):
        yield LEGEND
    if report.signature and not report.signature.text:
        yield "The findings were signed in an earlier wording. The signer has not seen this impression."
    yield from _outline_notes(report)
    yield from report.notes
    yield from phraser_for(report, {}).notes()
    yield from wording.model_notes(undecided, report)
    yield from report.pack.limits
    yield f"VSTAnnotator {report.software}, pack {report.pack.name} {report.pack.version}."


def _unsure(report: Report) -> str:
    """The close calls that no reader has decided or overruled."""
    numbers: dict[str, list[int]] = {}
    for number, lesion in enumerate(report.lesions, 1):
        for name, answer in standing_answers(lesion.answers, report.terms).items():
            if not lesion.dismissed and answer.status is Status.PROPOSED and is_doubtful(answer.proposal):
                numbers.setdefault(name, []).append(number)
    unspoken = phrase_book(report).unspoken
    doubted = [term for name, term in report.terms.items() if name in numbers and name not in unspoken]
    is_several = len(report.kept_lesions) > 1
    parts = [term.label + f" ({some_lesions(numbers[term.name])})" * is_several for term in doubted]
    return f"Uncertain proposals: {'; '.join(parts)}." if parts else ""


def _outline_notes(report: Report) -> Iterator[str]:
    numbered = list(enumerate(report.lesions, 1))
    if automatic := [number for number, lesion in numbered if lesion.automatic and not lesion.dismissed]:
        yield f"Outlined automatically from a reader’s mark: {lesion_numbers(automatic)}."
    if dismissed := [str(number) for number, lesion in numbered if lesion.dismissed]:
        outlines = "outline" if len(dismissed) == 1 else "outlines"
        yield f"Left out: {outlines} {listed(dismissed)}, which a reader judged to be no lesion."
