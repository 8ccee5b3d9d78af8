"""The liver's figures in a report: a diagram of its segments, and a lesion in each phase."""

from collections.abc import Sequence

import numpy as np

from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Grid
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.anatomy.phases import phase_offsets
from vst_annotator.organs.liver.anatomy.registration import in_view, resampled
from vst_annotator.reports.document.figures import AlignedSlice, Figure, Illustrator
from vst_annotator.reports.document.lesions import Numbered
from vst_annotator.reports.wording import MARK, with_marks

# A liver seen from the front and spread out, in a square of 200. The caudate lobe, which lies behind, is
# drawn apart. Each segment has its outline, and the point at which its name stands.
_SEGMENTS = {
    "VII": ("M50 20C22 24 4 46 3 88H50Z", (29, 46)),
    "VIII": ("M50 20Q74 16 98 22V88H50Z", (74, 38)),
    "IV": ("M98 22Q120 27 142 33V136Q122 143 98 146Z", (120, 56)),
    "II": ("M142 33Q172 38 198 44Q199 62 193 82H142Z", (168, 52)),
    "III": ("M142 82H193Q192 130 142 136Z", (163, 94)),
    "V": ("M50 88H98V146Q76 154 50 168Z", (74, 104)),
    "VI": ("M3 88H50V168Q26 184 14 178C4 160 2 120 3 88Z", (27, 104)),
    "I": ("M116 171a38 25 0 1 0 76 0a38 25 0 1 0-76 0Z", (154, 165)),
}
# How many lesions' numbers fit into a segment. More are counted instead.
_ROOM = dict.fromkeys(_SEGMENTS, 4) | {"I": 2, "II": 2, "III": 2}
_INVOLVED, _REACHED, _FREE = "#f6c667", "#fbe8bf", "#f1f3f5"


def segment_diagram(lesions: Sequence[Numbered]) -> Figure | None:
    """Each lesion's number in its main segment. A segment that a lesion only extends into is paler."""
    placed = [(one.number, one.standing["segment"]) for one in lesions if "segment" in one.standing]
    placed = [(number, answer) for number, answer in placed if answer.value in _SEGMENTS]
    if not placed:
        return None
    extents = [one.standing["segments_reached"] for one in lesions if "segments_reached" in one.standing]
    reached = {segment for answer in extents for segment in answer.values}
    shapes, labels = [], []
    for segment, (outline, (x, y)) in _SEGMENTS.items():
        numbers = [number for number, answer in placed if answer.value == segment]
        fill = _INVOLVED if numbers else _REACHED if segment in reached else _FREE
        shapes.append(f'<path d="{outline}" fill="{fill}" stroke="#56606d" stroke-linejoin="round"/>')
        labels += [
            _text("I, behind" if segment == "I" else segment, x, y, 13, "#56606d"),
            *_lesion_marks(numbers, _ROOM[segment], x, y + 13),
        ]
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 200" text-anchor="middle" '
        f'font-family="Libertinus Serif, serif">{"".join(shapes + labels)}</svg>'
    )
    is_open = not all(answer.decision for answer in (*extents, *(answer for _, answer in placed)))
    is_extended = bool(reached - {answer.value for _, answer in placed})
    words = f"Lesions by segment{MARK * is_open}" + "; pale where one only extends into it" * is_extended
    caption = with_marks(words, bool(lesions[0].report.readers))
    return Figure(svg.encode(), "image/svg+xml", caption)


def slice_in_phases(case: Case, lesion: Lesion, plane: Grid) -> dict[Phase, AlignedSlice]:
    """What a phase does not cover is black."""
    points_mm = plane.to_world(np.moveaxis(np.indices(plane.shape), 0, -1))
    planes = {}
    for phase, offset_mm in phase_offsets(Patch(case, lesion)).items():
        image = case.other_phases[phase]
        values = resampled(image, plane, offset_mm)
        covered = in_view(image, points_mm + offset_mm)
        planes[phase] = AlignedSlice(np.where(covered, values, -1000.0)[0], offset_mm)
    return planes


def _lesion_marks(numbers: Sequence[int], room: int, x: int, y: int) -> list[str]:
    if len(numbers) > room:
        return [_text(str(len(numbers)), x, y + 3, 15, "black"), _text("lesions", x, y + 13, 11, "black")]
    marks = []
    for position, number in enumerate(numbers):
        row, column = divmod(position, 2)
        in_row = min(2, len(numbers) - 2 * row)
        left, top = x + 18 * column - 9 * (in_row - 1), y + 18 * row
        marks += [
            f'<circle cx="{left}" cy="{top}" r="8.5" fill="#1f4e79"/>',
            _text(str(number), left, top + 4, 13, "white"),
        ]
    return marks


def _text(words: str, x: int, y: int, size: int, colour: str) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" fill="{colour}">{words}</text>'


ILLUSTRATOR = Illustrator(segment_diagram, slice_in_phases)
