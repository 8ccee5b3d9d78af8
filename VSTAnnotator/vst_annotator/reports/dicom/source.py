"""The DICOM images that a report refers to."""

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DA, TM

from vst_annotator.case.case import Case
from vst_annotator.case.image import Image
from vst_annotator.errors import OutputError
from vst_annotator.io.dicom.files import Frame, origins_of, refusing_damage
from vst_annotator.io.dicom.pixels import frame_values
from vst_annotator.io.dicom.stacks import find_stacks
from vst_annotator.memo import memoised
from vst_annotator.reports.dicom.strings import CHARACTER_SET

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
    if image.stack:
        ours, theirs = (np.sort(origins, axis=0) for origins in (image.stack.origins_mm, origins_of(frames)))
        if ours.shape != theirs.shape or np.abs(ours - theirs).max() > 0.05:
            return False
    middle = image.grid.to_world((np.array(image.grid.shape) - 1) / 2)
    normal = np.cross(*frames[0].pixel_steps_mm)
    frame = frames[int(np.abs((origins_of(frames) - middle) @ normal).argmin())]
    pixels = np.argwhere(np.ones((frame.header.Rows, frame.header.Columns)))[::7]
    places = image.grid.to_index(frame.origin_mm + pixels @ frame.pixel_steps_mm)
    inside = ((places > -0.5) & (places < np.array(image.grid.shape) - 0.5)).all(axis=1)
    nearest = np.rint(places[inside]).astype(int)
    if image.stack or not inside.any():  # Resampling changed the values.
        return bool(inside.any())
    held = image.voxels if image.colour is None else image.colour
    stored = frame_values([frame])[0][tuple(pixels[inside].T)].reshape(len(nearest), -1)
    return np.abs(places[inside] - nearest).max() < 0.1 and np.allclose(
        stored, held[tuple(nearest.T)].reshape(len(nearest), -1), atol=0.51, equal_nan=True
    )


def _complete(frame: Frame) -> None:
    header = frame.header
    for keyword in (*_REQUIRED, *(["FrameOfReferenceUID"] if frame.origin_mm is not None else [])):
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
        if keyword.endswith(("Date", "Time")):
            (DA if keyword.endswith("Date") else TM)(value)
    except ValueError:
        return False
    return value in ("M", "F", "O") if keyword == "PatientSex" else value is not None
