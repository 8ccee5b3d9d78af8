"""Where on the source's images a measurement lies, as the SCOORD by which viewers draw it."""

import numpy as np
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.case.geometry import Grid
from vst_annotator.case.rectify import normal_of
from vst_annotator.io.dicom.files import Frame, origins_of
from vst_annotator.measure.axes import Line
from vst_annotator.reports.dicom.items import content_item, item

_IN_PLANE_MM = 0.1  # How far the two ends of a line may differ in height, for one image to show it.
_SOURCE = Code("260753009", "SCT", "Source")


class ImageCoordinates:
    def __init__(self, frames: list[Frame], grid: Grid) -> None:
        self._frames = frames
        first = frames[0]
        # A picture has no place in the patient, and lies on its grid pixel for pixel.
        is_picture = first.origin_mm is None
        self._origins_mm = np.array([grid.origin_mm]) if is_picture else origins_of(frames)
        self._pixel_steps_mm = np.array(grid.steps_mm[1:]) if is_picture else first.pixel_steps_mm
        self._normal = normal_of(self._pixel_steps_mm)

    def line(self, ends_mm: Line) -> bytes:
        """The line on its image, or only its middle if it runs across several images."""
        rise_mm = np.subtract(*ends_mm) @ self._normal
        if abs(rise_mm) > _IN_PLANE_MM:
            return self.middle(ends_mm)
        return self._item("POLYLINE", np.array(ends_mm))

    def middle(self, ends_mm: Line) -> bytes:
        return self._item("POINT", np.mean(ends_mm, axis=0, keepdims=True))

    def _item(self, graphic_type: str, points_mm: np.ndarray) -> bytes:
        distances_mm = np.abs((self._origins_mm - points_mm.mean(axis=0)) @ self._normal)
        nearest = int(distances_mm.argmin())
        frame = self._frames[nearest]
        rows_columns = (points_mm - self._origins_mm[nearest]) @ np.linalg.pinv(self._pixel_steps_mm)
        # DICOM gives the column first, and counts from the first pixel's corner and not from its centre.
        columns_rows = np.clip(rows_columns[:, ::-1] + 0.5, 0, (frame.header.Columns, frame.header.Rows))
        return content_item(
            "SCOORD",
            codes.DCM.SourceOfMeasurement,
            "INFERRED FROM",
            _selected_from(frame),
            GraphicType=graphic_type,
            GraphicData=tuple(columns_rows.round(3).ravel().tolist()),
        )


def _selected_from(frame: Frame) -> bytes:
    header = frame.header
    in_file = {"ReferencedFrameNumber": frame.index + 1} if int(header.get("NumberOfFrames") or 1) > 1 else {}
    reference = item(
        ReferencedSOPClassUID=header.SOPClassUID, ReferencedSOPInstanceUID=header.SOPInstanceUID, **in_file
    )
    return content_item("IMAGE", _SOURCE, "SELECTED FROM", ReferencedSOPSequence=reference)
