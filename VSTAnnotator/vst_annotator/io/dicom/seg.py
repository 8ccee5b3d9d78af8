"""Reading a DICOM SEG: binary, fractional or label map, with its frames in any order."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.labels import label_regions
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.case.slice_masks import Planes
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import SAME_STEP_MM, Frame, frames_of, origins_of
from vst_annotator.io.dicom.pixels import stored_frames
from vst_annotator.version import PRODUCT


def seg_segments(path: Path, header: Dataset, image: Image) -> list[Segment]:
    frames = frames_of(path, header)
    is_fractional = header.SegmentationType == "FRACTIONAL"
    parts = _parts(frames, header.MaximumFractionalValue / 2 if is_fractional else 1)
    if is_fractional and not any(region.count for each in parts.values() for _, region in each):
        parts = _parts(frames, _only_value(path))
    planes = planes_of(frames, image)
    segments = []
    for item in header.SegmentSequence:
        if number := int(item.SegmentNumber):  # A label map may describe its background, as 0.
            region, grid = planes.joined(parts[number], (header.Rows, header.Columns))
            name, identifier = str(item.get("SegmentLabel") or ""), str(item.get("TrackingID") or number)
            terminology = terminology_of(item, "SegmentedPropertyTypeCodeSequence")
            segment = Segment(region, grid, name, identifier, number, terminology, str(path))
            segments.append(replace(segment, automatic=item.get("SegmentAlgorithmName") == PRODUCT))
    return segments


def terminology_of(item: Dataset, type_keyword: str) -> Terminology:
    category = _first(item, "SegmentedPropertyCategoryCodeSequence")
    kind = _first(item, type_keyword)
    modifier = _first(kind, "SegmentedPropertyTypeModifierCodeSequence")
    meaning = f"{modifier.get('CodeMeaning') or ''} {kind.get('CodeMeaning') or ''}".strip()
    site = _first(item, "AnatomicRegionSequence").get("CodeMeaning") or ""
    return Terminology(
        str(category.get("CodeValue") or ""), str(kind.get("CodeValue") or ""), meaning, str(site)
    )


def _first(item: Dataset, keyword: str) -> Dataset:
    return next(iter(item.get(keyword) or ()), Dataset())


def _parts(frames: list[Frame], threshold: float) -> dict[float, list[tuple[int, Region]]]:
    """For each segment's number, its pixels in each frame."""
    parts = defaultdict(list)
    for frame, pixels in zip(frames, stored_frames(frames[0].path), strict=True):
        if frame.header.SegmentationType == "LABELMAP":
            regions = label_regions(pixels[None])
        else:
            number = int(frame.get("SegmentIdentificationSequence", "ReferencedSegmentNumber"))
            regions = {number: Region.of(pixels[None] >= threshold)}
        for label, region in regions.items():
            parts[label].append((frame.index, region))
    return parts


def _only_value(path: Path) -> int:
    """Some writers call a mask of 0 and 1 fractional, and state a maximum of 255."""
    values = {int(value) for pixels in stored_frames(path) for value in np.unique(pixels)} - {0}
    if len(values) > 1:
        raise InputError(
            f"No pixel of the fractional SEG {path} reaches half of its maximum. Threshold it first."
        )
    return max(values, default=1)


def planes_of(frames: list[Frame], image: Image) -> Planes:
    """Where the frames of a mask lie. Those of a picture have no position, and lie on it pixel for pixel."""
    first = frames[0]
    has_image_size = (first.header.Rows, first.header.Columns) == image.grid.shape[1:]
    if image.picture and first.origin_mm is None and has_image_size:
        return Planes(np.zeros((len(frames), 3)), np.array(image.grid.steps_mm[1:]), None, image, first.path)
    are_placed = all(frame.origin_mm is not None for frame in frames)
    steps_mm = [frame.pixel_steps_mm for frame in frames]
    if not (are_placed and np.allclose(steps_mm, first.pixel_steps_mm, atol=SAME_STEP_MM)):
        raise InputError(f"The frames of {first.path} have no position in the patient, or are not parallel.")
    spacing_mm = abs(float(first.get("PixelMeasuresSequence", "SpacingBetweenSlices") or 0))
    return Planes(origins_of(frames), first.pixel_steps_mm, spacing_mm, image, first.path)
