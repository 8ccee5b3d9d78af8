"""The size that a report states for a lesion, and whose word it is."""

from dataclasses import dataclass, replace

from vst_annotator.measure.axes import Line
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports.report import Answer, Finding, Report, Status

AXIS_TERMS = {"long": "size", "short": "short_axis"}


@dataclass(frozen=True)
class Axis:
    length: float | None  # In mm; in pixels if the report is not calibrated.
    ends: Line | None = None  # None if a reader typed the length, as no line then stands for it.
    reader: str | None = None  # Who gave this length. None if it was computed from the outline.
    open: bool = False  # The pack asks for it, and no reader has given or accepted it.

    @property
    def source(self) -> str | None:
        return None if self.length is None else "reader" if self.reader else "outline"


def stated_axes(report: Report, lesion: Finding) -> tuple[Axis, Axis]:
    """The long and the short axis: the outline's, unless a reader has measured them again."""
    measured = lesion.measurements
    long = _stated(report, lesion, "long", Axis(measured.long_axis_mm, measured.long_axis))
    short = _stated(report, lesion, "short", Axis(measured.short_axis_mm, measured.short_axis))
    # A reader may measure a round lesion as less than its outline's width, and "19 × 20 mm" is no size.
    if long.reader and not short.reader and long.length and short.length and short.length > long.length:
        short = replace(short, length=long.length, ends=None)
    return long, short


def asks_for_axis(report: Report, lesion: Finding, axis: str) -> bool:
    """Whether the pack has a term for this axis. A user's term of that name may be a grade, or in cm."""
    name = AXIS_TERMS[axis]
    term = report.terms.get(name)
    units = ("", "mm") if report.calibrated else ("", "pixel", "pixels")
    return bool(name in lesion.answers and term and term.scale is Scale.NUMBER and term.unit in units)


def is_readers_length(answer: Answer) -> bool:
    """Whether a reader typed or measured it, and did not merely accept the outline's."""
    if answer.status is Status.ACCEPTED:
        return bool(answer.decision and answer.decision.calliper)
    return answer.status in (Status.CHANGED, Status.ANSWERED)


def _stated(report: Report, lesion: Finding, axis: str, of_outline: Axis) -> Axis:
    if not asks_for_axis(report, lesion, axis):
        return of_outline
    answer = lesion.answers[AXIS_TERMS[axis]]
    if answer.decision and is_readers_length(answer):
        return Axis(float(answer.value), answer.decision.calliper, answer.decision.reader)
    return replace(of_outline, open=answer.status is not Status.ACCEPTED)
