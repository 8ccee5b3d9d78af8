"""The lesion of an AIM annotation, on the DICOM images that it refers to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from vst_annotator.case.assembly import build_case
from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.organ_type import LESION, OrganType
from vst_annotator.case.segments import Segment
from vst_annotator.case.slice_masks import fill_polygons
from vst_annotator.cohort.labels.boxes import with_outlined_lesion
from vst_annotator.errors import InputError
from vst_annotator.io.aim import Annotation, Shape
from vst_annotator.io.choice import Choice
from vst_annotator.io.dicom.files import Frame, is_dicom, read_header, refusing_damage
from vst_annotator.io.dicom.masks import read_dicom_segments
from vst_annotator.io.dicom.seg import planes_of
from vst_annotator.io.dicom.series import image_of_frames
from vst_annotator.io.dicom.stacks import find_stacks
from vst_annotator.io.tables.table import Row
from vst_annotator.outlines.prompts import AxisPrompt, PointPrompt, Prompt

_OUTLINES = ("Polyline", "Spline")
_SPLINE_STEPS = 8  # Points of the polygon for each of a spline's.


class DicomIndex:
    """The DICOM files in and below some folders, by their UIDs."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.files: dict[str, Path] = {}
        self.series_uids: dict[str, str] = {}
        self.series: dict[str, list[Path]] = defaultdict(list)
        for folder in dict.fromkeys(folders):
            if not folder.is_dir():
                raise InputError(
                    f"There is no folder {folder}. Give `images`, the folder of the DICOM files."
                )
            for path in sorted(filter(Path.is_file, folder.absolute().rglob("*"))):
                with suppress(InputError):  # A damaged file matters only if an annotation needs it.
                    self._add(path)

    def _add(self, path: Path) -> None:
        if not is_dicom(path):
            return
        header = read_header(path)
        with refusing_damage(path):
            uid = str(header.get("SOPInstanceUID") or "")
            self.series_uids[uid] = str(header.get("SeriesInstanceUID") or uid)
        self.files[uid] = path
        self.series[self.series_uids[uid]].append(path)


@dataclass(frozen=True)
class AimMarks:
    """An outline or a segmentation is taken as it is. A line, circle or point has the lesion outlined."""

    series_uid: str
    files: tuple[Path, ...]  # Of the series. Empty if it was not found.
    image_uid: str
    shapes: tuple[Shape, ...]
    segments: tuple[tuple[Path | None, int], ...]  # None for a SEG that was not found.

    @classmethod
    def of(cls, annotation: Annotation, index: DicomIndex) -> "AimMarks":
        image_uid = next(iter(annotation.image_uids), "")
        series_uid = index.series_uids.get(image_uid, "") if image_uid else ""
        segments = tuple((index.files.get(uid), number) for uid, number in annotation.segments)
        return cls(
            series_uid, tuple(index.series.get(series_uid, ())), image_uid, annotation.shapes, segments
        )

    def read(self, row: Row, roles: Sequence[str], organ: OrganType | None) -> Case:
        if not (self.shapes or self.segments):
            raise InputError("it marks no lesion on an image.")
        stacks = find_stacks(self.files)
        frames = next((each for each in stacks if any(self.image_uid in one.uids for one in each)), None)
        if not frames:
            raise InputError(f"its image {self.image_uid} was not found. Give its folder as `images`.")
        if frames[0].origin_mm is None and self.shapes:
            frames = [_frame_of(self.shapes[0], frames)]
        image = image_of_frames(frames, frames[0].path, Choice(), None)
        outlines = [shape for shape in self.shapes if shape.kind in _OUTLINES and len(shape.points) > 2]
        if not (self.segments or outlines):
            case = build_case(image, case_id=row.case_id, organ=organ)
            return with_outlined_lesion(case, _prompt(self.shapes, frames, image))
        segment = self._segment(image) if self.segments else _filled(outlines, frames, image)
        return build_case(
            image, [replace(segment, role=LESION)], split=False, case_id=row.case_id, organ=organ
        )

    def _segment(self, image: Image) -> Segment:
        (path, number), *others = self.segments
        if others:
            raise InputError("it has several segmentations. An annotation is one lesion.")
        if path is None:
            raise InputError("its DICOM SEG was not found. Put it in the folder of the images.")
        for segment in read_dicom_segments(path, image):
            if segment.label == number:
                return segment
        raise InputError(f"{path} has no segment {number}.")


def _frame_of(shape: Shape, frames: Sequence[Frame]) -> Frame:
    own = [frame for frame in frames if shape.image_uid in frame.uids]
    # ePAD may give an image's place in its series as the frame of a file that has only one.
    found = own if len(own) == 1 else [frame for frame in own if frame.index == shape.frame - 1]
    if not found:
        raise InputError(f"a shape lies on the image {shape.image_uid}, which is not in its series.")
    return found[0]


def _filled(shapes: Sequence[Shape], frames: Sequence[Frame], image: Image) -> Segment:
    drawn: dict[Frame, list[Shape]] = defaultdict(list)
    for shape in shapes:
        drawn[_frame_of(shape, frames)].append(shape)
    size = frames[0].header.Rows, frames[0].header.Columns
    whole_frame = slice(0, 1), slice(0, size[0]), slice(0, size[1])
    parts = []
    for plane, on_frame in enumerate(drawn.values()):
        mask = np.zeros((1, *size), bool)
        for shape in sorted(on_frame, key=lambda shape: not shape.included):  # Holes come last.
            mask[fill_polygons([_corners(shape)], "An outline").within(whole_frame)] = shape.included
        parts.append((plane, Region.of(mask)))
    return Segment(*planes_of(list(drawn), image).joined(parts, size), name="lesion")


def _corners(shape: Shape) -> np.ndarray:
    points = np.array(shape.points)
    if shape.kind != "Spline":
        return points
    from scipy.interpolate import CubicSpline

    closed = points if shape.points[0] == shape.points[-1] else np.vstack([points, points[:1]])
    curve = CubicSpline(np.arange(len(closed)), closed, bc_type="periodic")
    return curve(np.arange(0, len(closed) - 1, 1 / _SPLINE_STEPS))


def _prompt(shapes: Sequence[Shape], frames: Sequence[Frame], image: Image) -> Prompt:
    """The longest line or diameter, or else a point."""
    marks = [_positions_mm(shape, _frame_of(shape, frames), image) for shape in shapes]
    lines = [ends for positions in marks for ends in combinations(positions[:4], 2)]
    if not lines:
        return PointPrompt(marks[0])
    return AxisPrompt(max(lines, key=lambda ends: float(np.linalg.norm(ends[1] - ends[0]))))


def _positions_mm(shape: Shape, frame: Frame, image: Image) -> np.ndarray:
    points = np.array(shape.points)
    if shape.kind == "Circle" and len(points) == 2:  # Its centre, and a point on it.
        points[0] = 2 * points[0] - points[1]
    if frame.origin_mm is None:
        return image.grid.to_world(np.insert(points, 0, 0, axis=1))
    return frame.origin_mm + points @ frame.pixel_steps_mm
