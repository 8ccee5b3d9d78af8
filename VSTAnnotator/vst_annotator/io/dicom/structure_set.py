"""Reading an RT Structure Set: its closed contours, filled on the image's own pixels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from vst_annotator.case.geometry import Region, as_index, box_between
from vst_annotator.case.image import Image, Stack
from vst_annotator.case.limits import check_size
from vst_annotator.case.names import ANATOMY
from vst_annotator.case.rectify import normal_of
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.case.slice_masks import Planes
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.seg import terminology_of

_FLAT_MM = 0.2
_WIDEST_SPACING_MM = 10


def structure_segments(path: Path, header: Dataset, image: Image) -> list[Segment]:
    contours = {int(roi.ReferencedROINumber): _closed_contours(roi) for roi in header.ROIContourSequence}
    stack = image.stack or Stack(
        image.grid.shape[1:], np.array([image.grid.origin_mm]), np.array(image.grid.steps_mm[1:])
    )
    normal = normal_of(stack.pixel_steps_mm)
    everything = [points for outlines in contours.values() for points in outlines]
    if not everything:
        return []
    if any(np.ptp(points @ normal) > _FLAT_MM for points in everything):
        raise InputError(f"The contours of {path} do not lie in the planes of the image's slices.")
    heights = np.array(sorted({_height(points, normal) for points in everything}))
    # Each plane has the pixels of the slice that is nearest to it.
    nearest = stack.origins_mm[np.abs(heights[:, None] - stack.origins_mm @ normal).argmin(axis=1)]
    origins = nearest + (heights - nearest @ normal)[:, None] * normal
    planes = Planes(origins, stack.pixel_steps_mm, _spacing_mm(heights), image, path)
    to_pixels = np.linalg.pinv(stack.pixel_steps_mm)
    observations = {int(o.ReferencedROINumber): o for o in header.get("RTROIObservationsSequence", [])}
    segments = []
    for roi in header.StructureSetROISequence:
        number = int(roi.ROINumber)
        by_plane: dict[int, list[np.ndarray]] = {}
        for points in contours.get(number, []):
            plane = int(np.searchsorted(heights, _height(points, normal)))
            by_plane.setdefault(plane, []).append((points - origins[plane]) @ to_pixels)
        if by_plane:  # Points of interest and empty structures outline nothing.
            parts = [(plane, _filled(polygons, path)) for plane, polygons in by_plane.items()]
            region, grid = planes.joined(parts, stack.size)
            terminology = _terminology(observations.get(number, Dataset()))
            name = str(roi.get("ROIName") or "")
            segments.append(Segment(region, grid, name, str(number), number, terminology, str(path)))
    return segments


def _closed_contours(roi: Dataset) -> list[np.ndarray]:
    closed = [c for c in roi.get("ContourSequence", []) if c.ContourGeometricType.startswith("CLOSED")]
    return [np.array(contour.ContourData, float).reshape(-1, 3) for contour in closed]


def _height(points: np.ndarray, normal: np.ndarray) -> float:
    return round(float(np.mean(points @ normal)), 2)


def _spacing_mm(heights: np.ndarray) -> float | None:
    """The contours' own spacing, where there are enough of them to tell it from a gap between structures."""
    gaps = np.diff(heights)
    gaps = gaps[gaps > _FLAT_MM]
    regular = gaps.size and gaps.min() <= _WIDEST_SPACING_MM and np.sum(gaps < gaps.min() + 0.05) > 2
    return float(gaps.min()) if regular else None


def _filled(polygons: list[np.ndarray], path: Path) -> Region:
    """The pixels whose centres lie inside an odd number of polygons, so that an inner contour is a hole."""
    from skimage.measure import grid_points_in_poly

    start = np.floor(np.vstack(polygons).min(axis=0))
    size = np.ceil(np.vstack(polygons).max(axis=0)) - start + 1
    check_size(size.tolist(), 16, f"A contour of {path}")
    mask = np.zeros((1, *size.astype(int)), bool)
    for polygon in polygons:
        low = np.floor(polygon.min(axis=0))
        box = box_between((0, *(low - start)), (1, *(np.ceil(polygon.max(axis=0)) - start + 1)))
        mask[box] ^= grid_points_in_poly(mask[box].shape[1:], (polygon - low).round(3))
    return Region.of(mask, as_index((0, *start)))


def _terminology(observation: Dataset) -> Terminology:
    terminology = terminology_of(observation, "RTROIIdentificationCodeSequence")
    kind = str(observation.get("RTROIInterpretedType") or "")
    if kind in ("GTV", "CTV", "PTV", "EXTERNAL"):
        return replace(terminology, meaning=kind)
    # Whatever else has a type is an organ, a device or a planning aid, unless its name says more.
    return replace(terminology, category=terminology.category or (ANATOMY if kind else ""))
