"""An Image from a DICOM file or folder."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from vst_annotator.case.image import Image
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.patients import are_different_patients
from vst_annotator.case.rectify import normal_of
from vst_annotator.case.stacking import image_from_array, image_from_picture, image_from_slices
from vst_annotator.errors import InputError
from vst_annotator.io.archives import is_archive
from vst_annotator.io.choice import Choice, frame_index
from vst_annotator.io.dicom.choosing import choose_stack
from vst_annotator.io.dicom.files import (
    Frame,
    frame_attribute,
    frames_of,
    origins_of,
    patient_of,
    read_header,
    refusing_damage,
)
from vst_annotator.io.dicom.origin import origin_of, source_slices
from vst_annotator.io.dicom.pixels import frame_values
from vst_annotator.io.dicom.stacks import files_in, find_stacks, image_type
from vst_annotator.io.volumes.files import is_listed_volume
from vst_annotator.words import counted

# Words of Image Type that mark a map of spectral CT or of perfusion, a projection, or a difference of scans.
_MAP = re.compile(
    r"\b(MAT_(SPECIFIC|FRACTIONAL|VALUE_BASED)|EFF_ATOMIC_NUM|ELECTRON_DENSITY|IOD(INE)?"
    r"|R?CB[FV]|R?MTT|TTP|MIP|MINIP|SUBTRACTION)\b"
)
_UNSPECIFIED_UNITS = ("", "US", "UNSPECIFIED", "NORMALIZED")


def read_dicom_image(path: Path, choice: Choice, pixel_mm: tuple[float, float] | None) -> Image:
    frames, notes = _chosen_frames(path, choice)
    image = image_of_frames(frames, path, choice, pixel_mm)
    return replace(image, notes=(*image.notes, *notes))


def image_of_frames(
    frames: list[Frame], path: Path, choice: Choice, pixel_mm: tuple[float, float] | None
) -> Image:
    """The Image of one stack. `path` names it in a refusal."""
    first = frames[0]
    with refusing_damage(first.path):
        _require_one_patient(frames, path)
        description = described_by(frames)
        if first.origin_mm is None:
            frames = [frames[frame_index(len(frames), choice.frame, path)]]
            pixel_mm = _pixel_size(first) or pixel_mm
        uids = frozenset().union(*(frame.uids for frame in frames))
    voxels = frame_values(frames)
    if first.origin_mm is None:
        image = image_from_picture(voxels[0], pixel_mm)
    elif len(frames) == 1:
        slice_step = normal_of(first.pixel_steps_mm) * (description["stated_thickness_mm"] or 1)
        steps = np.vstack([slice_step, first.pixel_steps_mm])
        image = image_from_array(voxels, grid_of(voxels.shape[:3], first.origin_mm, steps))
    else:
        image = image_from_slices(voxels, origins_of(frames), first.pixel_steps_mm)
    files = tuple(dict.fromkeys(each.path.absolute() for each in frames))
    return replace(image, dicom_files=files, dicom_uids=uids, **description)


def described_by(frames: list[Frame]) -> dict[str, Any]:
    """The fields of an Image that the headers of its frames give."""
    header = frames[0].header
    thickness_mm = frame_attribute(header, 0, "PixelMeasuresSequence", "SliceThickness")
    return {
        "modality": str(header.get("Modality") or ""),
        "patient_key": patient_of(header),
        "origin": origin_of(header.get, source_slices(frames)),
        "quantity": _other_quantity(header),
        "stated_thickness_mm": abs(float(thickness_mm or 0)),
    }


def with_headers(image: Image, files: tuple[Path, ...]) -> Image:
    """The image that another program read from `files`, with all that their headers say of it."""
    frames = [frame for path in files for frame in frames_of(path, read_header(path))]
    with refusing_damage(files[0]):
        image = replace(image, dicom_files=files, **described_by(frames))
    if image.origin.slices and not image.origin.slices.lie_on(image.grid):
        return replace(image, origin=replace(image.origin, slices=None))
    return image


def _chosen_frames(path: Path, choice: Choice) -> tuple[list[Frame], list[str]]:
    """The frames of one volume, and a note on damaged files that are no part of it."""
    damaged: dict[Path, InputError] = {}
    with refusing_damage(path):
        stacks = find_stacks(files_in(path) if path.is_dir() else [path], damaged)
        if not stacks:
            raise next(iter(damaged.values()), _no_image(path))
        frames = choose_stack(stacks, choice, path)
    folders = {frame.path.parent for frame in frames}
    for file, error in damaged.items():
        if len(folders) > 1 or file.parent in folders:  # It may be one of the slices.
            raise error
    note = f"Passed over {counted(len(damaged), 'damaged DICOM file')} outside the series' folder."
    return frames, [note] if damaged else []


def _no_image(path: Path) -> InputError:
    files = sorted(path.iterdir()) if path.is_dir() else []
    if other := next((file for file in files if is_archive(file) or is_listed_volume(file)), None):
        return InputError(
            f"{path} holds no DICOM image. Give one of its files by itself, such as {other.name}."
        )
    return InputError(f"{path} holds no DICOM image. A segmentation or a structure set is given as a mask.")


def _require_one_patient(frames: list[Frame], path: Path) -> None:
    by_identity = {
        (str(frame.header.get("PatientID")), str(frame.header.get("IssuerOfPatientID"))): frame
        for frame in frames
    }
    for one, other in combinations(by_identity.values(), 2):
        if are_different_patients(patient_of(one.header), patient_of(other.header)):
            raise InputError(
                f"The series in {path} mixes two patients: {one.path.name} and {other.path.name} differ in "
                "their Patient ID or its issuer. Export the series again."
            )


def _other_quantity(header: Dataset) -> str:
    """What the file says that its values are, unless that is HU. Scanners spell HU in several ways."""
    unit = str(frame_attribute(header, 0, "PixelValueTransformationSequence", "RescaleType") or "").strip()
    if unit.upper() not in _UNSPECIFIED_UNITS and not unit.upper().startswith(("HU", "H.U", "HOUN")):
        return f"its Rescale Type is {unit}"
    maps = sorted(filter(_MAP.search, image_type(header)))
    return f"its Image Type is {maps[0]}" if maps else ""


def _pixel_size(frame: Frame) -> tuple[float, float] | None:
    spacing = frame.get("PixelMeasuresSequence", "PixelSpacing") or frame.get("", "ImagerPixelSpacing")
    return (float(spacing[0]), float(spacing[1])) if spacing and min(spacing) > 0 else None
