"""The lesion table: one row per lesion, with its measurements and terms."""

from collections.abc import Mapping
from pathlib import Path

from vst_annotator.features.measurements import Measurements
from vst_annotator.imaging.case import Case
from vst_annotator.imaging.csv_files import write_csv
from vst_annotator.packs.vocabulary import Scale, Scope, Term
from vst_annotator.reports.report import Answer, Report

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
_TRAILING = ("length_unit",)


def columns(terms: Mapping[str, Term]) -> list[str]:
    """The header. It depends on the pack alone, so the rows of many cases fit under it."""
    names = [*_LEADING]
    for term in terms.values():
        name = f"term_{term.name}" if term.name in (*_LEADING, *_TRAILING) else term.name
        names += [name, f"{name}_probability", f"{name}_status"]
        names += [f"{name}_score"] if term.scale is Scale.ORDINAL else []
    return [*names, *_TRAILING]


def rows(report: Report) -> list[list[Cell]]:
    """Each row repeats the answers on the whole case. A pack that asks nothing of lesions gives one row."""
    subjects = [(lesion.id, lesion.measurements, lesion.answers) for lesion in report.kept_lesions]
    if not subjects and all(term.scope is Scope.CASE for term in report.terms.values()):
        subjects = [("", Measurements(0), {})]
    table = []
    for lesion_id, measured, own in subjects:
        answers = report.answers | own
        row: list[Cell] = [report.case_id, lesion_id, *_measurements(measured, report.calibrated)]
        for name, term in report.terms.items():
            row += _answer(answers.get(name))[: 4 if term.scale is Scale.ORDINAL else 3]
        table.append([*row, "mm" if report.calibrated else "pixel"])
    return table


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_csv(path, columns(report.terms), rows(report))


def _measurements(measured: Measurements, calibrated: bool) -> list[Cell]:
    centroid = measured.centroid_mm or (None, None, None)
    volume_ml = measured.volume_ml if calibrated else None
    return [*centroid, volume_ml, measured.long_axis_mm, measured.short_axis_mm, measured.mean_hu]


def _answer(answer: Answer | None) -> list[Cell]:
    if answer is None:
        return [None] * 4
    proposal = answer.proposal
    if answer.values != proposal.values:  # The model's figures belong to its own value.
        return [answer.value, None, answer.standing, None]
    return [answer.value, proposal.probability, answer.standing, proposal.score]
