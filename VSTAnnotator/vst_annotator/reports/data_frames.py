"""Reports as pandas DataFrames: a row for each lesion, or for each answer."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vst_annotator.io.tables.data_frames import data_frame
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports import lesion_table
from vst_annotator.reports.report import Report

if TYPE_CHECKING:
    import pandas

_PROPOSAL = ("probability", "score", "source", "simulated", "model_labelled", "evidence", "reason")
ANSWER_COLUMNS = ("case_id", "lesion_id", "term", "value", "status", "reader", "proposed", *_PROPOSAL)


def lesion_frame(reports: Sequence[Report]) -> "pandas.DataFrame":
    terms = {name: term for report in reports for name, term in report.terms.items()}
    rows = [row for one in reports for row in lesion_table.with_follow_up(one, lesion_table.rows(one))]
    frame = data_frame(lesion_table.header(terms, rows), rows)
    # A report holds a quantity as text.
    quantities = [name for name, term in terms.items() if term.scale is Scale.NUMBER]
    return frame.astype({name: float for name in quantities if f"{name}_status" in frame})


def answer_frame(reports: Sequence[Report]) -> "pandas.DataFrame":
    return data_frame(ANSWER_COLUMNS, (row for report in reports for row in _answer_rows(report)))


def _answer_rows(report: Report) -> Iterator[dict[str, object]]:
    subjects = [("", report.answers), *((lesion.id, lesion.answers) for lesion in report.kept_lesions)]
    for lesion_id, answers in subjects:
        for term, answer in answers.items():
            yield {
                "case_id": report.case_id,
                "lesion_id": lesion_id,
                "term": term,
                "value": answer.value,
                "status": answer.standing,
                "reader": answer.decision and answer.decision.reader,
                "proposed": answer.proposal.value,
                **{name: getattr(answer.proposal, name) for name in _PROPOSAL},
            }
