"""Sorting DICOM frames into the volumes that a user can choose from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import UID, SecondaryCaptureImageStorage

from vst_annotator.case.limits import MOST_FILES
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import (
    SAME_STEP_MM,
    Frame,
    frames_of,
    is_dicom,
    read_header,
    refusing_damage,
)
from vst_annotator.io.dicom.passes import split_passes

_ACCESSORY_TYPES = {"LOCALIZER", "DOSE_INFO", "SCREEN SAVE", "CT_SOM5 PROT"}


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
    by_series: dict[Hashable, list[list[Frame]]] = defaultdict(list)  # Each as groups of parallel frames.
    seen = set()
    for path in files:
        try:
            with refusing_damage(path):
                for frame in _image_frames(path):
                    series, identity = _series_of(frame), _identity(frame)
                    if (series, identity) not in seen:  # A file may have been copied twice.
                        seen.add((series, identity))
                        _add_to_parallel(frame, by_series[path if frame.origin_mm is None else series])
        except InputError as error:
            if damaged is None:
                raise
            damaged[path] = error
    parallel_groups = chain.from_iterable(by_series.values())
    stacks = [stack for frames in parallel_groups for stack in split_passes(frames)]
    volumes = [frames for frames in stacks if frames[0].origin_mm is not None and not _is_accessory(frames)]
    # Scouts and pictures are offered only where there is no volume.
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


def _add_to_parallel(frame: Frame, groups: list[list[Frame]]) -> None:
    """Put the frame with those of its orientation and pixel size, or into a group of its own."""
    for frames in groups:
        if np.abs(frames[0].pixel_steps_mm - frame.pixel_steps_mm).max() < SAME_STEP_MM:
            frames.append(frame)
            return
    groups.append([frame])


def _is_accessory(frames: list[Frame]) -> bool:
    """Scouts, dose pages and screenshots lie beside most series."""
    header = frames[0].header
    is_screenshot = len(frames) == 1 and header.get("SOPClassUID") == SecondaryCaptureImageStorage
    return is_screenshot or not _ACCESSORY_TYPES.isdisjoint(image_type(header))
