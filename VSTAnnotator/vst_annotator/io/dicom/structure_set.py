"""Reading an RT Structure Set: its closed contours, filled on the image's own pixels."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydicom import Dataset

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image, Stack
from vst_annotator.case.names import ANATOMY
from vst_annotator.case.rectify import normal_of
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.case.slice_masks import Planes, fill_polygons
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.seg import terminology_of

# The last is OsiriX's, for the contours that it fills in between those that were drawn.
_CLOSED_TYPES = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR", "INTERPOLATED_PLANAR")
_FLAT_MM = 0.2  # How far one contour's points may differ in height.
_MOST_ROUNDING_MM = 0.5  # How far a contour may miss its slice.
_WIDEST_SPACING_MM = 10  # Contours that lie further apart belong to separate parts.


def structure_segments(path: Path, header: Dataset, image: Image) -> list[Segment]:
    contours = {
        int(roi.ReferencedROINumber): _closed_contours(roi) for roi in header.get("ROIContourSequence", [])
    }
    observations = {int(o.ReferencedROINumber): o for o in header.get("RTROIObservationsSequence", [])}
    segments = []
    for roi in header.get("StructureSetROISequence", []):
        number, name = int(roi.ROINumber), str(roi.get("ROIName") or "")
        if not contours.get(number):  # Points of interest and empty structures outline nothing.
            continue
        terminology = _terminology(observations.get(number, Dataset()))
        segment = Segment(Region.union(), image.grid, name, str(number), number, terminology, str(path))
        try:
            region, grid = _filled(contours[number], image, path)
            segments.append(replace(segment, region=region, grid=grid))
        except InputError as error:  # A couch that was copied from another plan must not cost the tumour.
            segments.append(replace(segment, fault=f"{segment.title}: {error}"))
    return segments


def _closed_contours(roi: Dataset) -> list[np.ndarray]:
    """Each once, as a second copy would be a hole that erases the first."""
    contours = [
        np.array(contour.ContourData, float).reshape(-1, 3)
        for contour in roi.get("ContourSequence", [])
        if contour.get("ContourGeometricType") in _CLOSED_TYPES and contour.get("ContourData")
    ]
    # Known by its set of points, wherever it starts. Adding 0.0 turns −0 into 0.
    by_points = {np.unique(points.round(2) + 0.0, axis=0).tobytes(): points for points in contours}
    return list(by_points.values())


def _filled(contours: list[np.ndarray], image: Image, path: Path) -> tuple[Region, Grid]:
    """One structure, on planes of its own: it may skip slices, or lie between them."""
    stack = image.stack or _slices_of(image.grid)
    normal = normal_of(stack.pixel_steps_mm)
    if any(np.ptp(points @ normal) > _FLAT_MM for points in contours):
        raise InputError(f"The contours of {path} do not lie in the planes of the image's slices.")
    slice_heights = stack.origins_mm @ normal
    drawn_heights = np.array([np.mean(points @ normal) for points in contours]).round(2)
    heights, plane_numbers = np.unique(_snapped(drawn_heights, slice_heights, image), return_inverse=True)
    # Each plane has the pixels of the slice that is nearest to it.
    nearest = _nearest(heights, slice_heights)
    origins = stack.origins_mm[nearest] + (heights - slice_heights[nearest])[:, None] * normal
    to_pixels = np.linalg.pinv(stack.pixel_steps_mm)
    polygons = defaultdict(list)
    for plane, points in zip(plane_numbers.tolist(), contours, strict=True):
        polygons[plane].append((points - origins[plane]) @ to_pixels)
    filled = {plane: fill_polygons(each, f"A contour of {path}") for plane, each in polygons.items()}
    # A slice that was skipped gets a copy of the nearest contour.
    if (skipped := _skipped_slices(heights, slice_heights)).size:
        copies = [filled[plane] for plane in _nearest(slice_heights[skipped], heights)]
        filled |= dict(enumerate(copies, len(heights)))
        origins = np.vstack([origins, stack.origins_mm[skipped]])
        heights = np.concatenate([heights, slice_heights[skipped]])
    planes = Planes(origins, stack.pixel_steps_mm, _spacing_mm(np.sort(heights)), image, path)
    return planes.joined(list(filled.items()), stack.size)


def _slices_of(grid: Grid) -> Stack:
    origins = grid.to_world([(index, 0, 0) for index in range(grid.shape[0])])
    return Stack(grid.shape[1:], origins, np.array(grid.steps_mm[1:]))


def _nearest(heights: np.ndarray, slice_heights: np.ndarray) -> np.ndarray:
    return np.abs(heights[:, None] - slice_heights).argmin(axis=1)


def _snapped(heights: np.ndarray, slice_heights: np.ndarray, image: Image) -> np.ndarray:
    """The heights of the slices, if the contours miss them only by rounding."""
    spacing_mm = image.grid.spacing_mm[0]
    snapped = slice_heights[_nearest(heights, slice_heights)]
    # Beyond the scan, slices are taken to go on at the same spacing.
    beyond = (heights < slice_heights.min()) | (heights > slice_heights.max())
    snapped[beyond] += spacing_mm * np.rint((heights - snapped)[beyond] / spacing_mm)
    is_rounding = np.abs(snapped - heights).max() <= min(_MOST_ROUNDING_MM, spacing_mm / 4)
    return snapped if is_rounding else heights


def _skipped_slices(heights: np.ndarray, slice_heights: np.ndarray) -> np.ndarray:
    """Those between the contours of a structure that was drawn on every few slices, at uneven steps."""
    spans = [(low, high) for low, high in pairwise(heights) if high - low <= _WIDEST_SPACING_MM]
    between = [np.flatnonzero((low < slice_heights) & (slice_heights < high)) for low, high in spans]
    skips = [len(slices) for slices in between]
    is_sparse = np.count_nonzero(skips) >= max(2, len(skips) / 2)
    if is_sparse and len(set(skips)) > 1 and np.isin(heights, slice_heights).all():
        return np.concatenate(between)
    return np.array([], int)


def _spacing_mm(heights: np.ndarray) -> float | None:
    """The contours' own spacing, where there are enough of them to tell it from a gap between two parts."""
    gaps = np.diff(heights)
    gaps = gaps[gaps > _FLAT_MM]
    if not gaps.size or (least_mm := float(gaps.min())) > _WIDEST_SPACING_MM:
        return None
    is_repeated = np.count_nonzero(gaps < least_mm + 0.05) > 1
    return least_mm if is_repeated else None


def _terminology(observation: Dataset) -> Terminology:
    terminology = terminology_of(observation, "RTROIIdentificationCodeSequence")
    kind = str(observation.get("RTROIInterpretedType") or "")
    if kind in ("GTV", "CTV", "PTV", "EXTERNAL"):
        return replace(terminology, meaning=kind)
    # Whatever else has a type is an organ, a device or a planning aid, unless its name says more.
    return replace(terminology, category=terminology.category or (ANATOMY if kind else ""))
