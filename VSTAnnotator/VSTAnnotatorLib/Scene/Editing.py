"""Changing the user's segmentation on the reader's word, in a way that can be taken back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import slicer

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import islands
from vst_annotator.case.organ_type import OrganType
from vst_annotator.case.placement import place
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError
from VSTAnnotatorLib.Scene import Drawing, Segments


@dataclass
class SegmentChange:
    added: list[str] = field(default_factory=list)
    # By ID: the segment, its place in the list, and the label map that it had.
    altered: dict[str, tuple[slicer.vtkSegment, int, slicer.vtkOrientedImageData]] = field(
        default_factory=dict
    )


def exchange(
    node: slicer.vtkMRMLSegmentationNode,
    old: Sequence[Lesion],
    new: Sequence[Drawing.Shape],
    grid: Grid,
    organ: OrganType | None,
    dropped: Collection[str] = (),
) -> SegmentChange:
    """Take lesions out of their segments, and add a segment for each shape. Both lie on `grid`.

    The segments whose IDs are in `dropped` are removed whole.
    """
    segmentation = node.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != Segments.LABELMAP:
        raise InputError(
            f'"{node.GetName()}" is stored as contours or surfaces. Open it in Segment Editor to convert it.'
        )
    Segments.keepRoles(node, organ)
    change = SegmentChange()
    for segment in Segments.segmentsOf(node, organ) if old or dropped else ():
        if segment.id in dropped:
            _keepOnly(node, segment, Region.union(), change)
        elif leaving := [lesion.region for lesion in old if lesion.segment_id == segment.id]:
            _keepOnly(node, segment, _rest(segment, Region.union(*leaving), grid), change)
    change.added = [Drawing.addSegment(node, shape, grid) for shape in new]
    return change


def revert(node: slicer.vtkMRMLSegmentationNode, change: SegmentChange) -> None:
    segmentation = node.GetSegmentation()
    for segmentId in change.added:
        segmentation.RemoveSegment(segmentId)
    for segmentId, (segment, index, labelmap) in reversed(change.altered.items()):
        if segmentation.GetSegment(segmentId):
            _replace(node, segmentId, labelmap)
        else:
            segmentation.AddSegment(
                segment,
                segmentId,
                segmentation.GetNthSegmentID(index) if index < segmentation.GetNumberOfSegments() else "",
            )


def _rest(segment: Segment, leaving: Region, grid: Grid) -> Region:
    """The islands that stay, on the segment's own grid, where no rim of a finer mask is left behind."""
    parts = islands(segment.region) if segment.region.count else []
    return Region.union(*(part for part in parts if not place(part, segment.grid, grid).overlap(leaving)))


def _keepOnly(
    node: slicer.vtkMRMLSegmentationNode, segment: Segment, rest: Region, change: SegmentChange
) -> None:
    segmentation = node.GetSegmentation()
    segmentation.SeparateSegmentLabelmap(segment.id)
    before = slicer.vtkOrientedImageData()
    node.GetBinaryLabelmapRepresentation(segment.id, before)
    change.altered[segment.id] = (
        segmentation.GetSegment(segment.id),
        segmentation.GetSegmentIndex(segment.id),
        before,
    )
    if rest.count:
        _replace(node, segment.id, Drawing.labelmapOf(node, rest, segment.grid))
    else:
        segmentation.RemoveSegment(segment.id)


def _replace(
    node: slicer.vtkMRMLSegmentationNode, segmentId: str, labelmap: slicer.vtkOrientedImageData
) -> None:
    # Saving the scene may have put it back on a shared layer, whose other segments must not move.
    node.GetSegmentation().SeparateSegmentLabelmap(segmentId)
    slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(labelmap, node, segmentId)
