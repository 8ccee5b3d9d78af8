"""The appendix: every lesion's measurements, and every term with its evidence and whose word it is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from vst_annotator.case.case import Case
from vst_annotator.reports import wording
from vst_annotator.reports.caveats import doubts
from vst_annotator.reports.document import comparison
from vst_annotator.reports.document.drafting import all_drafts
from vst_annotator.reports.document.figures import Figure, key_images
from vst_annotator.reports.document.lesions import Numbered, grouped
from vst_annotator.reports.document.notes import LEGEND
from vst_annotator.reports.phrasing import describe, is_remarkable
from vst_annotator.reports.report import Answer, Report, Status
from vst_annotator.words import counted, raised

_MOST_LISTED_TERMS = 12
MOST_WITH_EVIDENCE_IN_PRINT = 6


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""  # "strong", "struck", "decided" or "proposed".


@dataclass(frozen=True)
class Table:
    widths: dict[str, int]  # By each column's heading, its share of the width.
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Part:
    heading: str
    lines: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figure: Figure | None = None
    folded: bool = False  # It is on the page, but not in print.


def appendix(
    report: Report, lesions: Sequence[Numbered], case: Case | None, in_print: bool
) -> Iterator[Part]:
    """Of many lesions, print has the evidence of those that the findings describe singly."""
    if len(lesions) > 1:
        yield _all_lesions(report, lesions)
    common = _mostly_unassessed(lesions)
    printed = {group[0] for group in grouped(lesions) if len(group) == 1}
    for lesion in lesions:
        folded = len(lesions) > MOST_WITH_EVIDENCE_IN_PRINT and lesion not in printed
        if not (folded and in_print):
            yield _evidence(lesion, common, case if len(lesions) > 1 else None, folded)
    if in_print and len(lesions) > MOST_WITH_EVIDENCE_IN_PRINT and len(printed) < len(lesions):
        yield Part("Grouped lesions", ["The evidence for each of them is in the report’s HTML form."])
    if tables := _unassessed(report, common, {}):
        explanation = "Where a lesion’s entry is silent on a term, this is why, or the term does not apply."
        yield Part("Not assessed in most lesions", [explanation], tables)
    if report.answers:
        yield Part("The whole case", tables=_term_tables(report, report.answers, {}))
    if report.rewordings:
        yield _rewordings(report)
    yield Part(
        "Method",
        [
            report.pack.summary,
            *wording.model_notes(wording.all_answers(report), report),
            *_pairing(report),
            *_window(report),
            f"Report {report.id}, version {report.version}.",
            *_former(report),
        ],
    )


def _all_lesions(report: Report, lesions: Sequence[Numbered]) -> Part:
    marks, rows = bool(report.readers), []
    for lesion in lesions:
        words = describe(report, lesion.finding, lesion.standing, earlier=comparison.earlier_words(lesion))
        texts = str(lesion.number), wording.with_marks(words, marks), lesion.image_words, _volume(lesion)
        rows.append([Cell(text) for text in texts])
    table = Table({"No.": 4, "Description": 70, "Image": 17, "Volume": 9}, rows)
    has_marks = marks and any(wording.UNCONFIRMED in row[1].text for row in rows)
    return Part("All lesions", [LEGEND] if has_marks else [], [table])


def _evidence(lesion: Numbered, common: Mapping[str, Answer], case: Case | None, folded: bool) -> Part:
    report, finding = lesion.report, lesion.finding
    tables = _term_tables(report, finding.answers, common)
    if wording.is_whole_image(report, finding):
        return Part("The image", tables=tables)
    mean_hu, verdict = finding.measurements.mean_hu, finding.verdict
    size = wording.with_marks(wording.size_words(report, finding), bool(report.readers))
    facts = (
        size.replace("pixel", "pixels"),
        _volume(lesion),
        "" if mean_hu is None else f"mean of the whole outline {wording.hu_words(mean_hu)}",
    )
    lines = [
        " · ".join(filter(None, facts)),
        " · ".join(filter(None, (finding.name, finding.id))),
        *finding.notes,
        " ".join(["Check the outline:", *doubts(finding)]) if doubts(finding) else "",
        f"Outline: {verdict.judgement}, by {verdict.reader}{' in bulk' * verdict.bulk}." if verdict else "",
    ]
    figure = key_images(lesion, case)[0] if case and finding.measurements.voxel_count else None
    return Part(f"Lesion {lesion.number}", list(filter(None, lines)), tables, figure, folded)


def _volume(lesion: Numbered) -> str:
    volume_ml = lesion.finding.measurements.volume_ml
    if volume_ml is None:
        return ""
    return f"{volume_ml:.0f} mL" if volume_ml >= 10 else f"{volume_ml:.2g} mL"


def _term_tables(report: Report, answers: Mapping[str, Answer], said: Mapping[str, Answer]) -> list[Table]:
    deciders = {answer.decision.reader for answer in answers.values() if answer.decision}
    rows = [
        _term_row(report, name, answer, len(deciders) > 1)
        for name, answer in answers.items()
        if _has_row(answer)
    ]
    status = f"Status (reader: {deciders.pop()})" if len(deciders) == 1 else "Status"
    table = Table({"Term": 20, "Value": 15, "Evidence": 45, status: 20}, rows)
    return [table] * bool(rows) + _unassessed(report, answers, said)


def _term_row(report: Report, name: str, answer: Answer, names_reader: bool) -> list[Cell]:
    term, decision, proposal = report.terms[name], answer.decision, answer.proposal
    is_stale = answer.status is Status.OUT_OF_DATE
    evidence = [
        f"“{decision.comment}”" if decision and decision.comment else "",
        f"Proposed: {wording.value_words(term, proposal.values)}."
        * (proposal.values not in ((), answer.values)),
        raised(proposal.evidence),
    ]
    value = wording.value_words(term, answer.values) if answer.values else "–"
    origin = decision.reader * names_reader if decision else wording.origin_words(answer)
    return [
        Cell(term.label),
        Cell(value, "struck" if is_stale else "strong" if is_remarkable(report, term, answer) else ""),
        Cell(" ".join(filter(None, evidence))),
        Cell(
            " · ".join(filter(None, (answer.standing, origin))),
            "decided" if decision and not is_stale else "proposed",
        ),
    ]


def _has_row(answer: Answer) -> bool:
    return bool(answer.values or answer.decision)


def _mostly_unassessed(lesions: Sequence[Numbered]) -> dict[str, Answer]:
    """What most of several lesions lack for one reason is said once."""
    answers = (item for lesion in lesions for item in lesion.finding.answers.items())
    counts = Counter(item for item in answers if not _has_row(item[1]))
    return dict(item for item, count in counts.items() if count > max(1, len(lesions) / 2))


def _unassessed(report: Report, answers: Mapping[str, Answer], said: Mapping[str, Answer]) -> list[Table]:
    """The terms without a row, by reason, less what is `said` elsewhere."""
    labels: dict[str, list[str]] = {}
    for name, answer in answers.items():
        applies = not answer.proposal.reason.startswith("Does not apply")
        if applies and not _has_row(answer) and said.get(name) != answer:
            labels.setdefault(answer.proposal.reason, []).append(report.terms[name].label)
    # One reason for most terms, such as a lesion's being too small, needs no list.
    most = max(len(answers) / 2, _MOST_LISTED_TERMS)
    rows = [
        [Cell(f"{len(some)} terms" if len(some) > most else " · ".join(some)), Cell(reason)]
        for reason, some in labels.items()
    ]
    return [Table({"Not assessed": 58, "Reason": 42}, rows)] * bool(rows)


def _rewordings(report: Report) -> Part:
    """The draft stays on record beside the reader's words, as a proposal does beside a decision."""
    drafted = {draft.key: wording.with_marks(draft.words, True) for draft in all_drafts(report)}
    rows = [
        [Cell(drafted.get(one.key) or "–"), Cell(one.text or "Removed"), Cell(one.reader, "decided")]
        for one in report.rewordings
    ]
    return Part("The readers’ own words", tables=[Table({"Drafted": 42, "Written": 42, "By": 16}, rows)])


def _pairing(report: Report) -> Iterator[str]:
    if report.pairing:
        yield f"{report.pairing.reader} confirmed which lesions are those of the previous study."


def _window(report: Report) -> Iterator[str]:
    if window := report.pack.window:
        yield f"Window {window.width:g}, level {wording.hu_words(window.level)} for key images of CT."


def _former(report: Report) -> Iterator[str]:
    if report.former_lesions:
        outlines = counted(len(report.former_lesions), "outline")
        yield f"JSON and RDF also keep what readers said of {outlines} since erased, split or merged."
