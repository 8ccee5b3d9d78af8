"""The segments of a DICOM SEG or RT Structure Set."""

from pathlib import Path

from vst_annotator.case.image import Image
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import read_header, refusing_damage
from vst_annotator.io.dicom.seg import seg_segments
from vst_annotator.io.dicom.structure_set import structure_segments


def read_dicom_segments(path: Path, image: Image) -> list[Segment]:
    header = read_header(path)
    with refusing_damage(path):
        read = {"SEG": seg_segments, "RTSTRUCT": structure_segments}.get(header.get("Modality"))
        if not read:
            raise InputError(f"The mask {path} is DICOM, but neither a SEG nor an RT Structure Set.")
        spaces = {
            item.get("FrameOfReferenceUID") for item in header.get("ReferencedFrameOfReferenceSequence", [])
        }
        spaces = (spaces | {header.get("FrameOfReferenceUID")}) - {None, ""}
        own = image.dicom_files and read_header(image.dicom_files[0]).get("FrameOfReferenceUID")
        if own and spaces and own not in spaces:
            raise InputError(
                f"{path} was drawn on another scan: its Frame of Reference UID is not the image's. "
                "Give the series that it belongs to."
            )
        return read(path, header, image)
