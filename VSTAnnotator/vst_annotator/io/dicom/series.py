"""An Image from a DICOM file or folder."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from vst_annotator.case.image import Image
from vst_annotator.case.limits import check_size
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.patients import patient_key
from vst_annotator.case.rectify import normal_of
from vst_annotator.case.stacking import image_from_array, image_from_picture, image_from_slices
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import Frame, origins_of, refusing_damage
from vst_annotator.io.dicom.pixels import real_values, stored_frames
from vst_annotator.io.dicom.stacks import choose_stack, files_in, find_stacks
from vst_annotator.io.frames import frame_index


def read_dicom_image(
    path: Path, series: str | None, frame: int | None, pixel_mm: tuple[float, float] | None
) -> Image:
    with refusing_damage(path):
        stacks = find_stacks(files_in(path) if path.is_dir() else [path])
        if not stacks:
            raise InputError(
                f"{path} holds no DICOM image. A segmentation or a structure set is given as a mask."
            )
        frames = choose_stack(stacks, series, frame, path)
    first = frames[0]
    with refusing_damage(first.path):
        modality, patient_id = (str(first.header.get(key) or "") for key in ("Modality", "PatientID"))
        if first.origin_mm is None:
            frames = [frames[frame_index(len(frames), frame, path)]]
            pixel_mm = _pixel_size(first) or pixel_mm
        thickness_mm = abs(float(first.get("PixelMeasuresSequence", "SliceThickness") or 0)) or 1
    voxels = frame_values(frames)
    if first.origin_mm is None:
        image = image_from_picture(voxels[0], pixel_mm)
    elif len(frames) == 1:
        steps = np.vstack([normal_of(first.pixel_steps_mm) * thickness_mm, first.pixel_steps_mm])
        image = image_from_array(voxels, grid_of(voxels.shape[:3], first.origin_mm, steps))
    else:
        image = image_from_slices(voxels, origins_of(frames), first.pixel_steps_mm)
    files = tuple(dict.fromkeys(each.path.absolute() for each in frames))
    return replace(image, modality=modality, dicom_files=files, patient_key=patient_key(patient_id))


def _pixel_size(frame: Frame) -> tuple[float, float] | None:
    spacing = frame.get("PixelMeasuresSequence", "PixelSpacing") or frame.get("", "ImagerPixelSpacing")
    return (float(spacing[0]), float(spacing[1])) if spacing and min(spacing) > 0 else None


def frame_values(frames: list[Frame]) -> np.ndarray:
    """Real values, in 16 bits if all fit."""
    header = frames[0].header
    check_size((header.Columns, header.Rows, len(frames)), 2, str(frames[0].path.parent))
    wanted: dict[Path, dict[int, int]] = defaultdict(dict)
    for position, frame in enumerate(frames):
        wanted[frame.path][frame.index] = position
    voxels = None
    for path, positions in wanted.items():
        with refusing_damage(path):
            for index, pixels in enumerate(stored_frames(path)):
                if index in positions:
                    position = positions.pop(index)
                    values = real_values(frames[position], pixels)
                    voxels = (
                        np.zeros((len(frames), *values.shape), values.dtype) if voxels is None else voxels
                    )
                    voxels = voxels.astype(np.promote_types(voxels.dtype, values.dtype), copy=False)
                    voxels[position] = values
            if positions:
                raise ValueError("frames are missing")
    return np.asarray(voxels)
