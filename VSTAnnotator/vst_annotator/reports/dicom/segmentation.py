"""The SEG: one binary segment per lesion, on the source's own frames."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import highdicom as hd
import numpy as np
from pydicom.sr.codedict import codes

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.limits import check_size
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.placement import place
from vst_annotator.case.rectify import even_grid, normal_of
from vst_annotator.io.dicom.files import Frame, origins_of
from vst_annotator.reports.dicom import instance
from vst_annotator.reports.dicom.identifiers import derived_uid, instance_uids, site_code, tracking_uid
from vst_annotator.reports.dicom.items import encoded, set_sequence
from vst_annotator.reports.dicom.source import headers_of
from vst_annotator.reports.dicom.strings import short_text
from vst_annotator.reports.hashes import content_hash
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.tracks import track_of
from vst_annotator.reports.wording import is_whole_image
from vst_annotator.version import PRODUCT


class PlacedLesion(NamedTuple):
    finding: Finding
    pixels: Mapping[int, Region]  # By the position of their frame in the stack.


def placed_lesions(report: Report, frames: list[Frame]) -> list[PlacedLesion]:
    """The lesions that have a pixel on any frame."""
    lesions = [finding for finding in report.kept_lesions if not is_whole_image(report, finding)]
    placed = [PlacedLesion(one, _on_frames(one.outline.region(), report.grid, frames)) for one in lesions]
    return [lesion for lesion in placed if lesion.pixels]


def _on_frames(region: Region, grid: Grid, frames: list[Frame]) -> dict[int, Region]:
    first = frames[0]
    if first.origin_mm is None or not region.count:
        return {0: region} if region.count else {}
    origins_mm, normal = origins_of(frames), normal_of(first.pixel_steps_mm)
    # Only the frames that cut the region's bounding box are worth resampling onto.
    middle_mm = grid.to_world(np.add(region.start, region.stop) / 2 - 0.5)
    depth_mm = np.abs(np.array(grid.steps_mm) @ normal) @ region.voxels.shape
    distances_mm = np.abs((origins_mm - middle_mm) @ normal)
    cutting = np.flatnonzero(distances_mm <= depth_mm / 2 + 0.01).tolist()
    shape, steps_mm = (1, first.header.Rows, first.header.Columns), np.vstack([normal, first.pixel_steps_mm])
    placed = {index: place(region, grid, grid_of(shape, origins_mm[index], steps_mm)) for index in cutting}
    return {index: part for index, part in placed.items() if part.count}


def segmentation(report: Report, lesions: Sequence[PlacedLesion], frames: list[Frame]) -> hd.seg.Segmentation:
    """Segments are numbered from 1, in the order of `lesions`."""
    header, findings = frames[0].header, [lesion.finding for lesion in lesions]
    used, sources = _source_frames(lesions, frames)
    planes = {frames.index(frame): plane for plane, frame in enumerate(used)}
    uids = instance_uids("SEG", _content_hash(report, findings), header)
    seg = hd.seg.Segmentation(
        pixel_array=_pixels(lesions, planes, (header.Rows, header.Columns)),
        segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
        segment_descriptions=[_description(report, number, one) for number, one in enumerate(findings, 1)],
        content_label="LESIONS",
        content_description="Lesions of the structured report",
        pixel_measures=None if frames[0].origin_mm is None else _pixel_measures(frames),
        **sources,
        **instance.instance_arguments(report, "SEG", "lesions", uids),
    )
    if frames[0].origin_mm is None:
        seg.PatientOrientation = header.get("PatientOrientation")
    instance.set_times(seg, report.created)
    instance.convert_to_utf8(seg)
    for item in (*seg.DimensionOrganizationSequence, *seg.DimensionIndexSequence):
        item.DimensionOrganizationUID = derived_uid(f"dimensions:{uids.instance}")
    set_sequence(seg, "PerFrameFunctionalGroupsSequence", encoded(*seg.PerFrameFunctionalGroupsSequence))
    return seg


def _content_hash(report: Report, findings: list[Finding]) -> str:
    """Of all that the SEG holds. Decisions play no part, so a draft's SEG serves the signed report too."""
    segments = [(one.id, one.name, one.mask_hash, one.automatic, track_of(report, one)) for one in findings]
    return content_hash([report.id, report.version, report.created, site_code(report), segments])


def _source_frames(
    lesions: Sequence[PlacedLesion], frames: list[Frame]
) -> tuple[list[Frame], dict[str, Any]]:
    """The frames that become the SEG's planes, and the arguments that tell highdicom of them."""
    header = frames[0].header
    is_whole_file = len(headers_of(frames)) == 1 and len(frames) == int(header.get("NumberOfFrames") or 1)
    if is_whole_file:  # Frame for frame, so that each is referred to.
        return sorted(frames, key=lambda frame: frame.index), {"source_images": [header]}
    used = [frames[index] for index in sorted({index for lesion in lesions for index in lesion.pixels})]
    if "PerFrameFunctionalGroupsSequence" not in header:
        return used, {"source_images": headers_of(used)}
    # highdicom cannot refer to a part of a multi-frame file, so the planes go by their positions.
    positions = [hd.PlanePositionSequence("PATIENT", origin_mm.tolist()) for origin_mm in origins_of(used)]
    return used, {"source_images": [used[0].header], "plane_positions": positions}


def _pixels(lesions: Sequence[PlacedLesion], planes: dict[int, int], size: tuple[int, int]) -> np.ndarray:
    """A label map, unless lesions overlap: then an array each, which takes far more memory."""
    parts = [
        (layer, planes[index], part)
        for layer, lesion in enumerate(lesions)
        for index, part in lesion.pixels.items()
    ]
    labels = np.zeros((len(planes), *size), np.min_scalar_type(len(lesions)))
    for layer, plane, part in parts:
        labels[plane : plane + 1][part.box][part.voxels] = layer + 1
    if np.count_nonzero(labels) == sum(part.count for _, _, part in parts):
        return labels
    check_size((*labels.shape, len(lesions)), 1, "The SEG of these overlapping lesions")
    layers = np.zeros((len(lesions), *labels.shape), np.uint8)
    for layer, plane, part in parts:
        layers[layer, plane : plane + 1][part.box] = part.voxels
    return np.moveaxis(layers, 0, -1)


def _pixel_measures(frames: list[Frame]) -> hd.PixelMeasuresSequence:
    """With the source's true spacing, which readers need to put back the frames that are omitted."""
    first = frames[0]
    pixel_mm = [float(size) for size in first.get("PixelMeasuresSequence", "PixelSpacing")]
    thickness_mm = float(first.get("PixelMeasuresSequence", "SliceThickness") or 1)
    if len(frames) == 1:
        return hd.PixelMeasuresSequence(pixel_mm, thickness_mm, thickness_mm)
    if grid := even_grid((len(frames), 1, 1), origins_of(frames), first.pixel_steps_mm):
        spacing_mm = round(abs(float(normal_of(first.pixel_steps_mm) @ grid.steps_mm[0])), 6)
        return hd.PixelMeasuresSequence(pixel_mm, spacing_mm, spacing_mm)
    return hd.PixelMeasuresSequence(pixel_mm, thickness_mm)  # Uneven slices have no one spacing.


def _outliner(report: Report) -> hd.AlgorithmIdentificationSequence:
    return hd.AlgorithmIdentificationSequence(
        PRODUCT, codes.DCM.ArtificialIntelligence, short_text(report.software)
    )


def _description(report: Report, number: int, finding: Finding) -> hd.seg.SegmentDescription:
    site = site_code(report)
    return hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=short_text(f"{finding.id} {finding.name}"),
        segmented_property_category=codes.SCT.MorphologicallyAbnormalStructure,
        segmented_property_type=codes.SCT.Lesion,
        # We draw an outline from a reader's prompt. DICOM has no value for one of unknown origin.
        algorithm_type="SEMIAUTOMATIC" if finding.automatic else "MANUAL",
        algorithm_identification=_outliner(report) if finding.automatic else None,
        tracking_id=short_text(finding.id),
        tracking_uid=tracking_uid(report, finding),
        anatomic_regions=[site] if site else None,
        display_color=hd.color.CIELabColor.from_rgb(241, 194, 50),
    )
