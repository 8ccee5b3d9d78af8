"""The lesion table: one row per lesion, with its measurements and terms."""

from collections.abc import Mapping
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.history import stamp
from vst_annotator.reports.over_time.comparison import comparison
from vst_annotator.reports.over_time.response import assessments
from vst_annotator.reports.report import Answer, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.tracks import track_of

Cell = str | float | None

_LEADING = (
    "case_id",
    "lesion_id",
    "centroid_l_mm",
    "centroid_p_mm",
    "centroid_s_mm",
    "volume_ml",
    "long_axis_mm",
    "short_axis_mm",
    "mean_hu",
)
_TRAILING = ("length_unit", "long_axis_source", "short_axis_source", "organ_source", "outline_flags")
_FOLLOW_UP = (
    *("follow_up_course", "follow_up_days", "follow_up_earlier_mm", "follow_up_track"),
    *("recist_role", "recist_sum_mm", "recist_organ_response"),
)


def columns(terms: Mapping[str, Term]) -> list[str]:
    """The header. It depends on the pack alone, so the rows of many cases fit under it."""
    names = [*_LEADING]
    for term in terms.values():
        own = [term.name, f"{term.name}_probability", f"{term.name}_status"]
        own += [f"{term.name}_score"] if term.scale is Scale.ORDINAL else []
        while not {*names, *_TRAILING, *_FOLLOW_UP}.isdisjoint(
            own
        ):  # As with the terms "margin" and "margin_status".
            own = [f"term_{name}" for name in own]
        names += own
    return [*names, *_TRAILING]


def rows(report: Report) -> list[dict[str, Cell]]:
    """Each row repeats the answers on the whole case."""
    header, table = columns(report.terms), []
    for lesion in report.kept_lesions:
        answers = report.answers | lesion.answers
        measured, (long, short) = lesion.measurements, stated_axes(report, lesion)
        row: list[Cell] = [report.case_id, lesion.id, *(measured.centroid_mm or (None, None, None))]
        row += [measured.volume_ml, long.length, short.length, measured.mean_hu]
        for name, term in report.terms.items():
            row += _answer(answers.get(name))[: 4 if term.scale is Scale.ORDINAL else 3]
        row += ["mm" if report.calibrated else "pixel", long.source, short.source]
        row.append("automatic" if report.automatic_organ else None)
        row.append(" ".join(lesion.flags) or None)
        table.append(dict(zip(header, row, strict=True)))
    return table


def write(report: Report, path: Path, case: Case | None = None) -> None:
    state = {"report_state": stamp(report)} if stamp(report) else {}
    repeated = _identity(report) | state
    table = with_follow_up(report, rows(report))
    write_csv(path, [*header(report.terms, table), *repeated], [row | repeated for row in table])


def header(terms: Mapping[str, Term], table: list[dict[str, Cell]]) -> list[str]:
    """The `columns`, and those of the follow-up that some row has."""
    return [*columns(terms), *(name for name in _FOLLOW_UP if any(name in row for row in table))]


def with_follow_up(report: Report, table: list[dict[str, Cell]]) -> list[dict[str, Cell]]:
    """The report's rows, with further columns if it has a confirmed comparison or RECIST targets."""
    compared, course = comparison(report), assessments(report)
    for row, lesion in zip(table, report.kept_lesions, strict=True):
        if compared:
            change = compared.of(lesion.id)
            row["follow_up_course"], row["follow_up_days"] = str(change.course), compared.days
            row["follow_up_earlier_mm"], row["follow_up_track"] = change.earlier_mm, track_of(report, lesion)
        if course:
            row["recist_role"], row["recist_sum_mm"] = str(course[-1].roles[lesion.id]), course[-1].sum_mm
            row["recist_organ_response"] = str(course[-1].response or "baseline")
    return table


def _identity(report: Report) -> dict[str, Cell]:
    """The further columns of an identified export."""
    if not (identity := report.identity):
        return {}
    study_date = identity.study_date.isoformat() if identity.study_date else None
    return {
        "patient_id": identity.patient_id,
        "patient_name": identity.patient_name,
        "study_date": study_date,
    }


def _answer(answer: Answer | None) -> list[Cell]:
    if answer is None:
        return [None] * 4
    proposal = answer.proposal
    if answer.values != proposal.values:  # The model's figures belong to its own value.
        return [answer.value, None, answer.standing, None]
    return [answer.value, proposal.probability, answer.standing, proposal.score]
