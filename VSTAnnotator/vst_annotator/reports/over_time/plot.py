"""The sum of the targets over time, against RECIST's limits."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vst_annotator.reports.over_time import recist
from vst_annotator.reports.over_time.recist import Response
from vst_annotator.reports.over_time.response import Assessment
from vst_annotator.reports.study import days_between

SIZE_INCHES = (5.2, 2.2)
_DOTS_PER_INCH = 200
_BLUE, _GREEN, _RED = "#1f5fa8", "#2e7d32", "#b3261e"
_SHORT_NAMES = {
    None: "baseline",
    Response.COMPLETE: "CR",
    Response.PARTIAL: "PR",
    Response.STABLE: "SD",
    Response.PROGRESSIVE: "PD",
    Response.NOT_EVALUABLE: "NE",
}


def response_plot(course: Sequence[Assessment]) -> bytes | None:
    """A PNG. None without targets, or with the baseline alone. It shows intervals, and no date."""
    if len(course) < 2 or not course[0].sum_mm:
        return None
    figure = Figure(SIZE_INCHES, layout="constrained")
    axes = figure.subplots()
    times = _time_axis(axes, course)
    _draw_limits(axes, times, course)
    measured = [(time, one.sum_mm) for time, one in zip(times, course, strict=True) if one.sum_mm is not None]
    axes.plot(*zip(*measured, strict=True), "o-", color=_BLUE, markersize=4, clip_on=False, zorder=3)
    for time, one in zip(times, course, strict=True):
        label = _SHORT_NAMES[one.response] + ("" if one.sum_mm is None else f"\n{one.sum_mm:g}")
        # In a row above the lines, which would otherwise cross them.
        axes.text(time, 1, label, transform=axes.get_xaxis_transform(), ha="center", va="top", fontsize=7)
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.margins(x=0.07)
    axes.set_ylabel("Sum of the targets (mm)", fontsize=8)
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, fontsize=7, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    return picture.getvalue()


def _time_axis(axes: Axes, course: Sequence[Assessment]) -> list[float]:
    """Weeks since the baseline, or the studies' numbers unless each has a date of its own."""
    days = [days_between(course[0].point.study, one.point.study) for one in course]
    weeks = [day / 7 for day in days if day is not None]
    if len(set(weeks)) == len(course):
        axes.set_xlabel("Weeks since the baseline", fontsize=8)
        return weeks
    numbers = list(map(float, range(1, len(course) + 1)))
    axes.set_xlabel("Study", fontsize=8)
    axes.set_xticks(numbers)
    return numbers


def _draw_limits(axes: Axes, times: Sequence[float], course: Sequence[Assessment]) -> None:
    response_mm = (course[0].sum_mm or 0) * (1 - recist.RESPONSE_PERCENT / 100)
    axes.plot([times[0], times[-1]], [response_mm] * 2, "--", color=_GREEN, lw=0.8, label="Partial response")
    nadirs = [one.nadir_mm or 0 for one in course[1:]]
    limits = [mm + max(recist.PROGRESSION_MM, mm * recist.PROGRESSION_PERCENT / 100) for mm in nadirs]
    axes.step(times, [limits[0], *limits], ":", where="pre", color=_RED, lw=1, label="Progression")
