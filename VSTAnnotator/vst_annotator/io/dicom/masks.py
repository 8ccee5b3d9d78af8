"""The segments of a DICOM SEG, an RT Structure Set, or a series whose pixels are labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.labels import regions_by_label
from vst_annotator.case.patients import are_different_patients
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import patient_of, read_header, refusing_damage
from vst_annotator.io.dicom.pixels import frame_values
from vst_annotator.io.dicom.references import References, outline_files
from vst_annotator.io.dicom.seg import planes_of, seg_segments
from vst_annotator.io.dicom.stacks import files_in, find_stacks
from vst_annotator.io.dicom.structure_set import structure_segments

_NO_OUTLINES = "is DICOM, but neither a SEG nor an RT Structure Set, nor one series of labels"


def read_dicom_segments(path: Path, image: Image) -> list[Segment]:
    """Of a file, or of a folder. Images that lie beside outlines are passed over."""
    if files := outline_files(path):
        return [segment for file in files for segment in _outlined_segments(file, image)]
    return _label_series_segments(path, image)


def _outlined_segments(path: Path, image: Image) -> list[Segment]:
    header = read_header(path)
    with refusing_damage(path):
        notes = _check_belonging(path, header, image)
        read = seg_segments if header.Modality == "SEG" else structure_segments
        segments = read(path, header, image) or [Segment(Region.union(), image.grid, source=str(path))]
        return [replace(segment, notes=notes) for segment in segments]


def _label_series_segments(path: Path, image: Image) -> list[Segment]:
    with refusing_damage(path):
        stacks = find_stacks(files_in(path) if path.is_dir() else [path])
        if not stacks and path.is_dir():
            raise InputError(f"The folder {path} holds no masks.")
        if len(stacks) != 1:
            raise InputError(f"The mask {path} {_NO_OUTLINES}.")
        (frames,) = stacks
        labels = frame_values(frames)
        if labels.ndim > 3:
            raise InputError(f"The mask {path} {_NO_OUTLINES}.")
        # A mask that was written with its CT's intercept has its background at −1,024.
        labels -= min(labels.min(), 0)
        regions = regions_by_label(labels, f"The mask {path} {_NO_OUTLINES}: it")
        notes = _check_belonging(path, frames[0].header, image)
        planes = planes_of(frames, image)
    segments = []
    for label, region in regions.items():
        first_plane, *corner = region.start
        parts = [
            (plane, Region.of(pixels[np.newaxis], (0, *corner)))
            for plane, pixels in enumerate(region.voxels, first_plane)
        ]
        placed, grid = planes.joined(parts, labels.shape[1:])
        segments.append(Segment(placed, grid, id=f"{label:g}", label=label, source=str(path), notes=notes))
    return segments


def _check_belonging(path: Path, header: Dataset, image: Image) -> tuple[str, ...]:
    """Refuse the outlines of another patient or scan, and give notes on lesser doubts."""
    if are_different_patients(patient_of(header), image.patient_key):
        raise InputError(
            f"{path} is another patient's: its Patient ID, or the issuer of it, is not the image's. "
            "Give the series that it belongs to."
        )
    if not image.dicom_files:
        return ()
    references = References.of(header)
    names_the_image = references.lead_to(image.dicom_uids)
    own = read_header(image.dicom_files[0]).get("FrameOfReferenceUID")
    if own and references.frames_of_reference and own not in references.frames_of_reference:
        if names_the_image:
            return ("The outlines name these images, but another Frame of Reference; the images decide.",)
        raise InputError(
            f"{path} was drawn on another scan: its Frame of Reference UID is not the image's. "
            "Give the series that it belongs to."
        )
    if references.named and image.dicom_uids and not names_the_image:
        return ("The outlines were drawn on another series or phase. Check that they fit this one.",)
    return ()
