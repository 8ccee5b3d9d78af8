"""Sorting DICOM frames into the volumes that a user can choose from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import UID, SecondaryCaptureImageStorage

from vst_annotator.case.limits import MOST_FILES
from vst_annotator.case.rectify import normal_of
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import Frame, frames_of, is_dicom, origins_of, read_header, refusing_damage

_ACCESSORY_TYPES = {"LOCALIZER", "DOSE_INFO", "SCREEN SAVE", "CT_SOM5 PROT"}
_MOST_SEAM_SLICES = 3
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


def find_stacks(files: Iterable[Path], damaged: dict[Path, InputError] | None = None) -> list[list[Frame]]:
    """Each volume's frames, in order along its normal. A file without positions is a stack of its own.

    A damaged file is refused, or else entered in `damaged`.
    """
    groups: dict[Hashable, list[list[Frame]]] = defaultdict(list)
    seen = set()
    for path in files:
        try:
            with refusing_damage(path):
                for frame in _image_frames(path):
                    series, identity = _series_of(frame), _identity(frame)
                    if (series, identity) not in seen:  # A file may have been copied twice.
                        seen.add((series, identity))
                        _add(frame, groups[path if frame.origin_mm is None else series])
        except InputError as error:
            if damaged is None:
                raise
            damaged[path] = error
    stacks = [part for group in groups.values() for frames in group for part in _passes(frames)]
    volumes = [frames for frames in stacks if frames[0].origin_mm is not None and not _is_accessory(frames)]
    return volumes if any(len(frames) > 1 for frames in volumes) else stacks


def image_type(header: Dataset) -> set[str]:
    return {str(value).strip().upper() for value in np.ravel(header.get("ImageType") or [])}


def _image_frames(path: Path) -> list[Frame]:
    header = read_header(path)
    # A file that is cut short may have lost its Rows, and an anonymised one its class.
    is_image = "Image Storage" in UID(header.get("SOPClassUID") or "").name or "Rows" in header
    return frames_of(path, header) if is_image and header.get("Modality") not in ("SEG", "RTDOSE") else []


def _series_of(frame: Frame) -> Hashable:
    header = frame.header
    series = header.get("SeriesInstanceUID") or header.get("SeriesNumber")
    return str(series), header.Rows, header.Columns


def _identity(frame: Frame) -> Hashable:
    """What two copies of a frame share. An anonymiser may have given all files one UID, or none."""
    keywords = ("SOPInstanceUID", "AcquisitionNumber", "AcquisitionTime", "InstanceNumber")
    return *(str(frame.header.get(keyword)) for keyword in keywords), frame.index, str(frame.origin_mm)


def _add(frame: Frame, parallel: list[list[Frame]]) -> None:
    for frames in parallel:
        if np.abs(frames[0].pixel_steps_mm - frame.pixel_steps_mm).max() < 2e-3:
            frames.append(frame)
            return
    parallel.append([frame])


def _is_accessory(frames: list[Frame]) -> bool:
    """Scouts, dose pages and screenshots lie beside most series."""
    header = frames[0].header
    is_screenshot = len(frames) == 1 and header.get("SOPClassUID") == SecondaryCaptureImageStorage
    return is_screenshot or not _ACCESSORY_TYPES.isdisjoint(image_type(header))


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
            if joined := _joined_at_seams(parts, heights):
                return _passes(joined)
            return [stack for part in parts for stack in _passes(part)]
    places = np.cumsum(np.diff([heights[frame] for frame in frames], prepend=-np.inf) > _SAME_PLACE_MM)
    visits: Counter[int] = Counter()
    visit = {}
    for frame, place in sorted(zip(frames, places, strict=True), key=lambda pair: _order_taken(pair[0])):
        visits[place] += 1
        visit[frame] = f"{visits[place]:06}"
    first, *later = _grouped(frames, visit.__getitem__)
    return [first, *(part for part in later if not _is_seam(len(part), len(first)))]


def _joined_at_seams(parts: list[list[Frame]], heights: dict[Frame, float]) -> list[Frame] | None:
    """Acquisitions that follow one another as one, without the slices that they repeat where they meet."""
    ordered = sorted(parts, key=lambda part: heights[part[0]])
    joined = list(ordered[0])
    for earlier, part in pairwise(ordered):
        beyond = [frame for frame in part if heights[frame] > heights[earlier[-1]] + _SAME_PLACE_MM]
        if not _is_seam(len(part) - len(beyond), min(len(earlier), len(part))):
            return None
        joined += beyond
    return joined


def _is_seam(repeated_slices: int, slices: int) -> bool:
    return repeated_slices <= min(_MOST_SEAM_SLICES, slices / 4)


def _order_taken(frame: Frame) -> tuple[str, str, int]:
    header = frame.header
    return str(header.get("AcquisitionTime") or ""), str(header.get("InstanceNumber")).zfill(12), frame.index


def _grouped(frames: list[Frame], key: Callable[[Frame], str]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return [groups[name] for name in sorted(groups)]
