"""The DICOM images that a report refers to."""

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DA, TM

from vst_annotator.case.case import Case
from vst_annotator.case.image import Image
from vst_annotator.case.rectify import normal_of
from vst_annotator.errors import OutputError
from vst_annotator.io.dicom.files import Frame, origins_of, refusing_damage
from vst_annotator.io.dicom.pixels import frame_values
from vst_annotator.io.dicom.stacks import find_stacks
from vst_annotator.memo import memoised
from vst_annotator.reports.dicom.strings import CHARACTER_SET

_PIXEL_STRIDE = 7  # Every seventh pixel of one frame is enough to tell a moved or filtered image.
_ROUNDING = 0.51  # Another reader may have rounded the rescaled values.
_SAME_PLACE_MM = 0.05
_REQUIRED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "Modality"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)


def check(case: Case) -> None:
    """Refuse a case that no DICOM report can refer to."""
    source_frames(case.image)


@memoised
def source_frames(image: Image) -> list[Frame]:
    """The frames that the image was read from. Their headers are copies, with empty attributes filled in."""
    if not image.dicom_files:
        raise OutputError(
            "A DICOM report must refer to DICOM images, and this image was not read from DICOM. "
            "Give the DICOM series as the image, or choose another format."
        )
    frames = next((stack for stack in find_stacks(image.dicom_files) if _shows(stack, image)), None)
    if frames is None:
        raise OutputError(
            "The image no longer has the position or the values of its DICOM files, so a DICOM report "
            "would point at the wrong place. Load the series again, or choose another format."
        )
    for frame in {frame.path: frame for frame in frames}.values():
        with refusing_damage(frame.path):
            _complete(frame)
    return frames


def headers_of(frames: list[Frame]) -> list[Dataset]:
    return list({frame.path: frame.header for frame in frames}.values())


def _shows(frames: list[Frame], image: Image) -> bool:
    """Whether the image, which may be a crop, has these frames' values in their places."""
    if frames[0].origin_mm is None:
        return len(frames) == 1 and np.array_equal(frame_values(frames).shape[:3], image.grid.shape)
    if image.stack and not _are_same_slices(image.stack.origins_mm, origins_of(frames)):
        return False
    frame = _middle_frame(frames, image)
    pixels = np.argwhere(np.ones((frame.header.Rows, frame.header.Columns)))[::_PIXEL_STRIDE]
    indices = image.grid.to_index(frame.origin_mm + pixels @ frame.pixel_steps_mm)
    inside = ((indices > -0.5) & (indices < np.array(image.grid.shape) - 0.5)).all(axis=1)
    if image.stack or not inside.any():  # Resampling changed the values, so only the place can be checked.
        return bool(inside.any())
    pixels, indices = pixels[inside], indices[inside]
    voxels = np.rint(indices).astype(int)
    are_on_voxels = np.abs(indices - voxels).max() < 0.1
    values = image.voxels if image.colour is None else image.colour
    held = values[tuple(voxels.T)].reshape(len(voxels), -1)
    stored = frame_values([frame])[0][tuple(pixels.T)].reshape(len(voxels), -1)
    return bool(are_on_voxels) and np.allclose(stored, held, atol=_ROUNDING, equal_nan=True)


def _are_same_slices(origins_mm: np.ndarray, other_origins_mm: np.ndarray) -> bool:
    """In whichever order."""
    ours, theirs = np.sort(origins_mm, axis=0), np.sort(other_origins_mm, axis=0)
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= _SAME_PLACE_MM


def _middle_frame(frames: list[Frame], image: Image) -> Frame:
    middle_mm = image.grid.to_world((np.array(image.grid.shape) - 1) / 2)
    distances_mm = np.abs((origins_of(frames) - middle_mm) @ normal_of(frames[0].pixel_steps_mm))
    return frames[int(distances_mm.argmin())]


def _complete(frame: Frame) -> None:
    """Make the frame's header fit to copy from, or refuse it."""
    header = frame.header
    required = _REQUIRED if frame.origin_mm is None else (*_REQUIRED, "FrameOfReferenceUID")
    for keyword in required:
        if not header.get(keyword):
            raise OutputError(
                f"{frame.path} has no {keyword}, which a DICOM report needs and must not invent."
            )
    for keyword in _MAY_BE_EMPTY:
        if not _is_valid(keyword, header.get(keyword)):
            setattr(header, keyword, "")
    # highdicom refuses many valid character sets. pydicom goes on decoding by the one that it read.
    header.SpecificCharacterSet = CHARACTER_SET
    if "PerFrameFunctionalGroupsSequence" in header:
        _share_geometry(frame)


def _share_geometry(frame: Frame) -> None:
    """Siemens and Philips repeat these groups in each frame, and highdicom looks only among the shared."""
    header = frame.header
    own = header.PerFrameFunctionalGroupsSequence[frame.index]
    header.SharedFunctionalGroupsSequence = header.get("SharedFunctionalGroupsSequence") or [Dataset()]
    for group in ("PlaneOrientationSequence", "PixelMeasuresSequence"):
        if group in own:
            header.SharedFunctionalGroupsSequence[0].add(own[group])


def _is_valid(keyword: str, value: str | None) -> bool:
    """Anonymisers leave dates such as 00000000."""
    try:
        if keyword.endswith("Date"):
            DA(value)
        elif keyword.endswith("Time"):
            TM(value)
    except ValueError:
        return False
    return value in ("M", "F", "O") if keyword == "PatientSex" else value is not None
