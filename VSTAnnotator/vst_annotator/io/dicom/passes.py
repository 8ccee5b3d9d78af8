"""Telling apart the phases, times or echoes that one series may hold."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from vst_annotator.case.rectify import normal_of
from vst_annotator.io.dicom.files import Frame, origins_of

_SAME_PLACE_MM = 0.005
_MOST_SEAM_SLICES = 3  # That two acquisitions may repeat where they meet.
# The attributes that may number the passes, as (functional group, keyword). The most telling come first.
_PASS_NUMBERS = (
    ("FrameContentSequence", "TemporalPositionIndex"),
    ("", "TemporalPositionIdentifier"),
    ("", "EchoNumbers"),
    ("FrameContentSequence", "StackID"),
    ("FrameContentSequence", "FrameAcquisitionNumber"),
    ("", "AcquisitionNumber"),
)

Heights = Mapping[Frame, float]  # In mm along the frames' normal.


def split_passes(frames: list[Frame]) -> list[list[Frame]]:
    """Parallel frames as one ordered stack for each time that the scanner passed over the same anatomy."""
    if frames[0].origin_mm is None:
        return [frames]
    heights = dict(zip(frames, origins_of(frames) @ normal_of(frames[0].pixel_steps_mm), strict=True))
    frames = sorted(frames, key=heights.__getitem__)
    for attribute in _PASS_NUMBERS:
        parts = _grouped(frames, {frame: str(frame.get(*attribute)) for frame in frames})
        # Step-and-shoot scans number each step, or each slice. So many short parts are no phases.
        mean_length = len(frames) / len(parts)
        if len(parts) <= mean_length + 2 and _overlap(parts, heights):
            if joined := _joined_at_seams(parts, heights):
                return split_passes(joined)
            return [stack for part in parts for stack in split_passes(part)]
    return _by_visit(frames, heights)


def _overlap(parts: list[list[Frame]], heights: Heights) -> bool:
    spans = sorted((heights[part[0]], heights[part[-1]]) for part in parts)
    return any(next_start < end + _SAME_PLACE_MM for (_, end), (next_start, _) in pairwise(spans))


def _joined_at_seams(parts: list[list[Frame]], heights: Heights) -> list[Frame] | None:
    """Acquisitions that follow one another as one, without the slices that they repeat where they meet."""
    ordered = sorted(parts, key=lambda part: heights[part[0]])
    joined = list(ordered[0])
    for earlier, part in pairwise(ordered):
        end_mm = heights[earlier[-1]] + _SAME_PLACE_MM
        beyond = [frame for frame in part if heights[frame] > end_mm]
        if not _is_seam(len(part) - len(beyond), min(len(earlier), len(part))):
            return None
        joined += beyond
    return joined


def _by_visit(frames: list[Frame], heights: Heights) -> list[list[Frame]]:
    """Where no attribute numbers the passes: the first frame that was taken at each place, the second, ..."""
    is_new_place = np.diff([heights[frame] for frame in frames], prepend=-np.inf) > _SAME_PLACE_MM
    place_of = dict(zip(frames, np.cumsum(is_new_place), strict=True))
    visits: Counter[int] = Counter()
    visit_of = {}
    for frame in sorted(frames, key=_order_taken):
        visits[place_of[frame]] += 1
        visit_of[frame] = str(visits[place_of[frame]])
    first, *later = _grouped(frames, visit_of)
    return [first, *(part for part in later if not _is_seam(len(part), len(first)))]


def _is_seam(repeated_slices: int, slices: int) -> bool:
    return repeated_slices <= min(_MOST_SEAM_SLICES, slices / 4)


def _order_taken(frame: Frame) -> tuple[str, str, int]:
    header = frame.header
    return str(header.get("AcquisitionTime") or ""), _sortable(str(header.get("InstanceNumber"))), frame.index


def _grouped(frames: list[Frame], numbers: Mapping[Frame, str]) -> list[list[Frame]]:
    """The frames of each number, in the numbers' order."""
    groups = defaultdict(list)
    for frame in frames:
        groups[_sortable(numbers[frame])].append(frame)
    return [groups[number] for number in sorted(groups)]


def _sortable(number: str) -> str:
    """Padded, so that 10 follows 9. The text may be no number at all."""
    return number.zfill(12)
