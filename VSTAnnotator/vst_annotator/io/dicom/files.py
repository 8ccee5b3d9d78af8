"""Opening DICOM files, and finding where each of their frames lies."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.errors import BytesLengthException, InvalidDicomError

from vst_annotator.case.limits import check_size, out_of_memory
from vst_annotator.case.patients import patient_key
from vst_annotator.errors import InputError

SAME_STEP_MM = 2e-3  # How far two frames' steps from pixel to pixel may differ by rounding.
# pydicom parses lazily, and has no error of its own for a damaged or missing value.
_DAMAGE = (
    *(InvalidDicomError, BytesLengthException, OSError, EOFError, struct.error, zlib.error, StopIteration),
    *(AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RuntimeError),
)
# Old archives write no preamble, so that the file starts with one of these tags, as (group, element).
_FIRST_TAGS = tuple(
    struct.pack("<2H", *tag) for tag in ((2, 0), (2, 1), (8, 0), (8, 1), (8, 5), (8, 8), (8, 0x12), (8, 0x16))
)


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a file. An ordinary CT file has one."""

    path: Path
    header: Dataset
    index: int
    origin_mm: np.ndarray | None  # None if it has no place in the patient.
    pixel_steps_mm: np.ndarray  # To the next row, and to the next column.

    def get(self, group: str, keyword: str) -> Any:
        return frame_attribute(self.header, self.index, group, keyword)

    @property
    def uids(self) -> set[str]:
        """Those by which other objects refer to it: its file's and its series'."""
        return {str(self.header.get(key) or "") for key in ("SOPInstanceUID", "SeriesInstanceUID")} - {""}


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into a refusal that names it."""
    try:
        with warnings.catch_warnings():
            # Real files break small rules all the time, and the warnings may quote a patient's name.
            warnings.filterwarnings("ignore", module="(pydicom|highdicom).*")
            yield
    except MemoryError as error:
        raise out_of_memory(path) from error
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(".")[:200]
        raise InputError(f"Cannot read {path}: the DICOM file is cut short or damaged ({cause}).") from error


def is_dicom(path: Path) -> bool:
    with refusing_damage(path), path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start.startswith(_FIRST_TAGS) or path.suffix.lower() == ".dcm"


def read_header(path: Path) -> Dataset:
    """The file's data set, whose pixels stay on disk until they are asked for."""
    if not is_dicom(path):
        raise InputError(
            f"Cannot read {path}: it is not NRRD, NIfTI, MetaImage, DICOM, PNG, JPEG, TIFF or BMP. "
            "Unpack it first if it is an archive other than ZIP."
        )
    with refusing_damage(path):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        if not any(keyword in header for keyword in ("SOPInstanceUID", "Rows", "DirectoryRecordSequence")):
            raise ValueError("it has no SOP Instance UID")
    return header


def patient_of(header: Dataset) -> str:
    """The key of the file's patient, if it names one."""
    return patient_key(str(header.get("PatientID") or ""), str(header.get("IssuerOfPatientID") or ""))


def frames_of(path: Path, header: Dataset) -> list[Frame]:
    with refusing_damage(path):
        count = int(header.get("NumberOfFrames") or 1)
        check_size((header.Columns, header.Rows, count), max(1, header.BitsAllocated // 8), str(path))
        if count > path.stat().st_size:
            raise ValueError(f"it claims {count:,} frames")
        return [_frame(path, header, index, count) for index in range(count)]


def frame_attribute(header: Dataset, index: int, group: str, keyword: str) -> Any:
    """An attribute of a frame: from its own functional group, the shared one, or the file. None if empty."""
    per_frame = header.get("PerFrameFunctionalGroupsSequence")
    own = [per_frame[index]] if per_frame else []
    holder = header
    for groups in (*own, *header.get("SharedFunctionalGroupsSequence", [])):
        if (items := groups.get(group)) and keyword in items[0]:
            holder = items[0]
            break
    value = holder.get(keyword)
    return None if value in ("", []) else value


def _frame(path: Path, header: Dataset, index: int, count: int) -> Frame:
    position = frame_attribute(header, index, "PlanePositionSequence", "ImagePositionPatient")
    cosines = frame_attribute(header, index, "PlaneOrientationSequence", "ImageOrientationPatient")
    spacing = frame_attribute(header, index, "PixelMeasuresSequence", "PixelSpacing")
    # A classic multi-frame file, such as a cine loop, states one position for all of its frames.
    has_own_position = count <= 1 or "PerFrameFunctionalGroupsSequence" in header
    if not (position and cosines and spacing and has_own_position):
        return Frame(path, header, index, None, np.zeros((2, 3)))
    origin_mm = np.array(position, float).reshape(3)
    directions = np.array(cosines, float).reshape(2, 3)[::-1]  # DICOM gives that along a row first.
    pixel_steps_mm = directions * np.array(spacing, float).reshape(2, 1)
    pixel_area_mm2 = np.linalg.norm(np.cross(*pixel_steps_mm))
    if not (np.isfinite(origin_mm).all() and pixel_area_mm2 > 0):
        raise ValueError("its position, orientation or pixel spacing is not valid")
    return Frame(path, header, index, origin_mm, pixel_steps_mm)


def origins_of(frames: list[Frame]) -> np.ndarray:
    return np.array([frame.origin_mm for frame in frames])
