"""Reading a DICOM SEG: binary, fractional or label map, with its frames in any order."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from pydicom import Dataset

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.labels import label_regions
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.case.slice_masks import Planes
from vst_annotator.errors import InputError
from vst_annotator.io.dicom.files import Frame, frames_of, origins_of
from vst_annotator.io.dicom.pixels import stored_frames


def seg_segments(path: Path, header: Dataset, image: Image) -> list[Segment]:
    frames = frames_of(path, header)
    parts: dict[float, list[tuple[int, Region]]] = defaultdict(list)
    for frame, pixels in zip(frames, stored_frames(path), strict=True):
        for number, region in _regions(frame, pixels[None]).items():
            parts[number].append((frame.index, region))
    planes = _planes(frames, image)
    segments = []
    for item in header.SegmentSequence:
        if number := int(item.SegmentNumber):  # A label map may describe its background, as 0.
            region, grid = planes.joined(parts[number], (header.Rows, header.Columns))
            name, identifier = str(item.get("SegmentLabel") or ""), str(item.get("TrackingID") or number)
            terminology = terminology_of(item, "SegmentedPropertyTypeCodeSequence")
            segments.append(Segment(region, grid, name, identifier, number, terminology, str(path)))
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


def _regions(frame: Frame, pixels: np.ndarray) -> dict[float, Region]:
    kind = frame.header.SegmentationType
    if kind == "LABELMAP":
        return label_regions(pixels)
    if kind == "FRACTIONAL":
        pixels = pixels >= frame.header.MaximumFractionalValue / 2
    return {int(frame.get("SegmentIdentificationSequence", "ReferencedSegmentNumber")): Region.of(pixels)}


def _planes(frames: list[Frame], image: Image) -> Planes:
    first = frames[0]
    if (
        image.picture
        and first.origin_mm is None
        and (first.header.Rows, first.header.Columns) == image.grid.shape[1:]
    ):
        return Planes(np.zeros((len(frames), 3)), np.array(image.grid.steps_mm[1:]), None, image, first.path)
    if any(
        f.origin_mm is None or not np.allclose(f.pixel_steps_mm, first.pixel_steps_mm, atol=2e-3)
        for f in frames
    ):
        raise InputError(f"The frames of {first.path} have no position in the patient, or are not parallel.")
    spacing_mm = abs(float(first.get("PixelMeasuresSequence", "SpacingBetweenSlices") or 0))
    return Planes(origins_of(frames), first.pixel_steps_mm, spacing_mm, image, first.path)
