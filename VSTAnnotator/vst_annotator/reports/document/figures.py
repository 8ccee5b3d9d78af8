"""The key images, and what an organ adds to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Grid, box_between
from vst_annotator.registry import ILLUSTRATORS
from vst_annotator.reports import wording
from vst_annotator.reports.document import candidates
from vst_annotator.reports.document.lesions import Numbered, over_time
from vst_annotator.reports.key_image import KeyImage
from vst_annotator.reports.over_time.comparison import Course
from vst_annotator.reports.phrasing import phraser_name
from vst_annotator.reports.report import Candidate, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.wording import PHASE_WORDS

MOST_SHOWN = 3  # Lesions, side by side.
MOST_SHOWN_IN_PHASES = 2  # Each has a row.


@dataclass(frozen=True)
class Figure:
    content: bytes
    media_type: str
    caption: str


@dataclass(frozen=True)
class AlignedSlice:
    """A further phase, on a slice of the outlined scan."""

    values: np.ndarray
    offset_mm: np.ndarray  # From the lesion in the outlined scan to the lesion in this phase.


@dataclass(frozen=True)
class Illustrator:
    """An organ's own figures."""

    diagram: Callable[[Sequence[Numbered]], Figure | None]  # Of where the lesions lie.
    phases: Callable[[Case, Lesion, Grid], dict[Phase, AlignedSlice]]  # Those that can be aligned.


def figure_rows(report: Report, lesions: Sequence[Numbered], case: Case | None) -> list[list[Figure]]:
    """The lesions that matter most, in the order of their numbers. With several phases, each has a row.

    Open candidates fill what is left of a single row.
    """
    illustrator = ILLUSTRATORS.get(phraser_name(report))
    diagram = illustrator.diagram(lesions) if illustrator else None
    rows: list[list[Figure]] = []
    if case:
        count = MOST_SHOWN_IN_PHASES if illustrator and case.other_phases else MOST_SHOWN
        visible = [lesion for lesion in lesions if lesion.finding.measurements.voxel_count]
        largest = sorted(visible, key=_priority)[:count]
        rows = [key_images(lesion, case, illustrator) for lesion in visible if lesion in largest]
        if all(len(row) == 1 for row in rows):
            shown = [row[0] for row in rows]
            unreviewed = candidates.largest_first(report)[: MOST_SHOWN - len(shown)]
            rows = [shown + [_candidate_image(report, candidate, case) for candidate in unreviewed]]
    first, *others = rows or [[]]
    return [row for row in ([*first, diagram] if diagram else first, *others) if row]


def _priority(lesion: Numbered) -> tuple[bool, bool, float]:
    """The first lesion, then those that are new or have grown, then the largest."""
    is_worse = bool(lesion.change and lesion.change.course in (Course.NEW, Course.RETURNED, Course.GROWN))
    return lesion.number > 1, not is_worse, -lesion.length


def response_figure(report: Report) -> Figure | None:
    _, course = over_time(report)
    if len(course) < 2:
        return None
    from vst_annotator.reports.over_time.plot import response_plot  # Matplotlib is slow to import.

    plot = response_plot(course)
    return (
        Figure(
            plot,
            "image/png",
            "The RECIST targets. CR, PR: complete, partial response. SD, PD: stable, progressive disease.",
        )
        if plot
        else None
    )


def key_images(lesion: Numbered, case: Case, illustrator: Illustrator | None = None) -> list[Figure]:
    """One for each phase, in the order in which they were scanned."""
    report, finding = lesion.report, lesion.finding
    axes = [axis.ends for axis in stated_axes(report, finding)]
    key = KeyImage(case.image, finding, axes, report.pack.window)
    name = "" if wording.is_whole_image(report, finding) else f"Lesion {lesion.number}"
    others = _other_phases(lesion, case, illustrator, key.index) if illustrator and case.other_phases else {}
    phase = PHASE_WORDS[case.phase] if case.phase and case.other_phases else ""
    figures = {case.phase: _jpeg(key.outlined(), name, phase, lesion.image_words)}
    for other, aligned in others.items():
        origin, ends = case.other_phases[other].origin, axes[0] or finding.measurements.long_axis
        number = origin.slices.number_at(ends[0] + aligned.offset_mm) if origin.slices and ends else None
        place = wording.image_words(origin.series_number, number)
        figures[other] = _jpeg(key.bare(aligned.values), name, PHASE_WORDS[other], place)
    return [figures[phase] for phase in (None, *Phase) if phase in figures]


def _candidate_image(report: Report, candidate: Candidate, case: Case) -> Figure:
    key = KeyImage(case.image, candidate, (), report.pack.window)
    return _jpeg(key.outlined(), "Possible lesion", candidates.size_and_place(report, candidate))


def _other_phases(
    lesion: Numbered, case: Case, illustrator: Illustrator, index: int
) -> dict[Phase, AlignedSlice]:
    outlined = next((one for one in case.lesions if one.region.digest == lesion.finding.mask_hash), None)
    grid = case.image.grid
    plane = grid.cropped(box_between((index, 0, 0), (index + 1, *grid.shape[1:])))
    return illustrator.phases(case, outlined or Lesion.of(lesion.finding.outline.region()), plane)


def _jpeg(content: bytes, *caption: str) -> Figure:
    return Figure(content, "image/jpeg", ", ".join(filter(None, caption)))
