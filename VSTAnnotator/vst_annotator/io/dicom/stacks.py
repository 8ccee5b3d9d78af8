"""Sorting DICOM frames into the volumes that a user can choose from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydicom.uid import UID

from vst_annotator.case.rectify import normal_of
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import Frame, frames_of, is_dicom, origins_of, read_header, refusing_damage
from vst_annotator.io.frames import frame_index

MOST_FILES = 50_000
_SAME_PLACE_MM = 0.005
# What tells apart the phases, times or echoes that one series may hold.
_PASS_KEYS = (
    ("FrameContentSequence", "TemporalPositionIndex"),
    ("", "TemporalPositionIdentifier"),
    ("", "EchoNumbers"),
    ("FrameContentSequence", "StackID"),
    ("FrameContentSequence", "FrameAcquisitionNumber"),
    ("", "AcquisitionNumber"),
)


def files_in(folder: Path) -> list[Path]:
    files = []
    for count, path in enumerate(folder.rglob("*")):
        if count == MOST_FILES:
            raise InputError(f"{folder} holds over {MOST_FILES:,} files. Give the folder of one study.")
        if not path.name.startswith(".") and path.is_file():
            files.append(path)
    return sorted(filter(is_dicom, files))


def find_stacks(files: Iterable[Path]) -> list[list[Frame]]:
    """Each volume's frames, in order along its normal. A file without positions is a stack of its own."""
    groups: dict[Hashable, list[list[Frame]]] = defaultdict(list)
    seen = set()
    for path in files:
        header = read_header(path)
        with refusing_damage(path):
            is_image = "Image Storage" in header.get("SOPClassUID", UID("")).name or "Rows" in header
            if not is_image or header.get("Modality") in ("SEG", "RTDOSE"):
                continue
            for frame in frames_of(path, header):
                # A file may have been copied twice; an anonymiser may have given all files one UID.
                identity = (header.get("SOPInstanceUID"), header.get("SeriesInstanceUID"), frame.index)
                if (copy := (*identity, str(frame.origin_mm))) not in seen:
                    seen.add(copy)
                    key = path if frame.origin_mm is None else (identity[1], header.Rows, header.Columns)
                    _add(frame, groups[key])
    stacks = [part for group in groups.values() for frames in group for part in _passes(frames)]
    # Scouts and dose screens lie beside most series.
    volumes = [frames for frames in stacks if frames[0].origin_mm is not None and not _is_scout(frames[0])]
    return volumes if any(len(frames) > 1 for frames in volumes) else stacks


def choose_stack(stacks: list[list[Frame]], series: str | None, frame: int | None, path: Path) -> list[Frame]:
    """By its number in the list that a refusal shows, its description or its UID."""
    named = _named(stacks)
    fitting = [
        frames for name, frames in named.items() if series is None or series in _aliases(name, frames[0])
    ]
    if series in named:
        return named[series]
    if len(fitting) == 1:
        return fitting[0]
    if frame and len({frames[0].header.get("SeriesInstanceUID") for frames in fitting}) == 1:
        return fitting[frame_index(len(fitting), frame, path)]
    problem = f"holds {len(stacks)} series or phases" if fitting else f'has no series "{series}"'
    lines = [f"  `series={name!r}`  {_summary(frames)}" for name, frames in list(named.items())[:50]]
    raise InputError("\n".join([f"{path} {problem}. Choose one:", *lines]))


def _add(frame: Frame, parallel: list[list[Frame]]) -> None:
    for frames in parallel:
        if np.abs(frames[0].pixel_steps_mm - frame.pixel_steps_mm).max() < 2e-3:
            frames.append(frame)
            return
    parallel.append([frame])


def _is_scout(frame: Frame) -> bool:
    return "LOCALIZER" in (frame.header.get("ImageType") or ())


def _passes(frames: list[Frame]) -> list[list[Frame]]:
    """One stack, or one for each time that the scanner passed over the same anatomy."""
    if frames[0].origin_mm is None:
        return [frames]
    heights = dict(zip(frames, origins_of(frames) @ normal_of(frames[0].pixel_steps_mm), strict=True))
    frames = sorted(frames, key=heights.__getitem__)
    for key in _PASS_KEYS:
        parts = _grouped(frames, lambda frame, key=key: str(frame.get(*key)).zfill(12))  # type: ignore[misc]
        spans = sorted((heights[part[0]], heights[part[-1]]) for part in parts)
        overlap = any(later[0] < earlier[1] + _SAME_PLACE_MM for earlier, later in pairwise(spans))
        # Step-and-shoot scans number each step, or each slice; those are no phases.
        if overlap and len(parts) <= len(frames) / len(parts) + 2:
            return [stack for part in parts for stack in _passes(part)]
    places = np.cumsum(np.diff([heights[frame] for frame in frames], prepend=-np.inf) > _SAME_PLACE_MM)
    visits: Counter[int] = Counter()
    visit = {}
    for frame, place in sorted(zip(frames, places, strict=True), key=lambda pair: _order_taken(pair[0])):
        visits[place] += 1
        visit[frame] = f"{visits[place]:06}"
    return _grouped(frames, visit.__getitem__)


def _order_taken(frame: Frame) -> tuple[str, str, int]:
    header = frame.header
    return str(header.get("AcquisitionTime") or ""), str(header.get("InstanceNumber")).zfill(12), frame.index


def _grouped(frames: list[Frame], key: Callable[[Frame], str]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return [groups[name] for name in sorted(groups)]


def _named(stacks: list[list[Frame]]) -> dict[str, list[Frame]]:
    """By series number; several with one number are told apart as 2.1 and 2.2."""
    by_number = defaultdict(list)
    for frames in stacks:
        by_number[str(frames[0].header.get("SeriesNumber") or 0).strip()].append(frames)
    return {
        number if len(group) == 1 else f"{number}.{index}": frames
        for number, group in sorted(by_number.items(), key=lambda item: item[0].zfill(12))
        for index, frames in enumerate(group, 1)
    }


def _aliases(name: str, frame: Frame) -> tuple[str, ...]:
    header = frame.header
    return name.partition(".")[0], header.get("SeriesInstanceUID"), header.get("SeriesDescription")


def _summary(frames: list[Frame]) -> str:
    header = frames[0].header
    time = str(header.get("AcquisitionTime") or "")
    parts = (
        header.get("Modality"),
        f'"{header.SeriesDescription}"' if header.get("SeriesDescription") else "",
        f"{len(frames)} × {header.Rows} × {header.Columns}",
        f"acquired at {time[:2]}:{time[2:4]}:{time[4:6]}" if len(time) >= 6 else "",
        f"UID {header.get('SeriesInstanceUID')}",
    )
    return ", ".join(filter(None, parts))
