"""The size that a report states for a lesion, and whose word it is."""

from dataclasses import dataclass

from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.report import Finding, Report, Status


@dataclass(frozen=True)
class Axis:
    length: float | None  # In mm; in pixels if the report is not calibrated.
    reader: str | None = None  # Who gave this length. None if it was computed from the outline.
    open: bool = False  # The pack asks for it, and no reader has given or accepted it.

    @property
    def source(self) -> str | None:
        return None if self.length is None else "reader" if self.reader else "outline"


def stated_axes(report: Report, lesion: Finding) -> tuple[Axis, Axis]:
    """The long and the short axis: the outline's, unless a reader has measured them again."""
    measured = lesion.measurements
    return (
        _axis(report, lesion, "size", measured.long_axis_mm),
        _axis(report, lesion, "short_axis", measured.short_axis_mm),
    )


def _axis(report: Report, lesion: Finding, name: str, measured: float | None) -> Axis:
    answer, term = lesion.answers.get(name), report.terms.get(name)
    units = ("", "mm") if report.calibrated else ("", "pixel", "pixels")
    # A user's own term of this name may be a grade, or in centimetres.
    if not (answer and term and term.scale is Scale.NUMBER and term.unit in units):
        return Axis(measured)
    if answer.decision and answer.status in (Status.CHANGED, Status.ANSWERED):
        return Axis(float(answer.value), answer.decision.reader)
    return Axis(measured, open=answer.status is not Status.ACCEPTED)
