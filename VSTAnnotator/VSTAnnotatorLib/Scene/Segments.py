"""A segmentation node's segments as the engine's Segments. Reading them leaves the scene as it was."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import slicer
import vtk

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.labels import regions_by_label
from vst_annotator.case.organ_type import IGNORE, OrganType
from vst_annotator.case.roles import named_organ, suggested_roles
from vst_annotator.case.segments import (
    AUTOMATIC_TAG,
    ROLE_ORGAN_TAG,
    ROLE_TAG,
    WHOLE_TAG,
    Segment,
    Terminology,
)
from vst_annotator.errors import InputError
from VSTAnnotatorLib.Scene import Geometry

LABELMAP = "Binary labelmap"
NOWHERE = Grid.axial((1, 1, 1), (1, 1, 1))


def segmentsOf(node: slicer.vtkMRMLSegmentationNode, organ: OrganType | None = None) -> list[Segment]:
    """Copies of the segments, in world space, each with its role for the pack's `organ`."""
    described = withRoles(node, organ)
    if unknown := [segment.title for segment in described if not segment.role]:
        raise InputError(f"Cannot tell what these segments are: {', '.join(unknown)}. Give each a role.")
    segmentation = withLabelmaps(node)
    layers = defaultdict(list)
    for segment in described:
        if segment.role != IGNORE:
            layers[segmentation.GetSegment(segment.id).GetRepresentation(LABELMAP)].append(segment.id)
    placed: dict[str, dict[str, Any]] = {}
    for layer, ids in layers.items():
        if layer is None or not Geometry.arrayOf(layer).size:
            continue
        labels, grid = Geometry.inWorld(node, layer, interpolate=False)
        regions = regions_by_label(labels, "The segmentation")
        for segmentId in ids:
            if region := regions.get(segmentation.GetSegment(segmentId).GetLabelValue()):
                placed[segmentId] = {"region": region, "grid": grid}
    return [replace(segment, **placed.get(segment.id, {})) for segment in described]


def withRoles(node: slicer.vtkMRMLSegmentationNode, organ: OrganType | None = None) -> list[Segment]:
    """The segments without their voxels. A role is the user's, or else the engine's, or else None."""
    segmentation = node.GetSegmentation()
    segments = [_described(each, segmentation.GetSegment(each)) for each in segmentation.GetSegmentIDs()]
    roles = suggested_roles(segments, organ)
    return [replace(segment, role=role) for segment, role in zip(segments, roles, strict=True)]


def setRole(node: slicer.vtkMRMLSegmentationNode, segmentId: str, role: str) -> None:
    """The user's choice, which holds whatever the pack."""
    segment = node.GetSegmentation().GetSegment(segmentId)
    segment.RemoveTag(ROLE_ORGAN_TAG)
    segment.SetTag(ROLE_TAG, str(role))


def keepRoles(node: slicer.vtkMRMLSegmentationNode, organ: OrganType | None = None) -> None:
    """Write down the recognised roles, so that renaming a segment or adding another does not change them.

    They hold for this organ only: a pack of another recognises the segments afresh.
    """
    segments = withRoles(node, organ)
    organ = organ or named_organ(segments)
    for described in segments:
        if described.role and not described.chosen_role:
            segment = node.GetSegmentation().GetSegment(described.id)
            segment.SetTag(ROLE_ORGAN_TAG, organ.name)
            segment.SetTag(ROLE_TAG, str(described.role))


def withLabelmaps(node: slicer.vtkMRMLSegmentationNode) -> slicer.vtkSegmentation:
    """The node's segmentation or, if it is drawn as contours or surfaces, a converted copy."""
    segmentation = node.GetSegmentation()
    if segmentation.ContainsRepresentation(LABELMAP) or not segmentation.GetNumberOfSegments():
        return segmentation
    converted = slicer.vtkSegmentation()
    converted.DeepCopy(segmentation)
    if not converted.CreateRepresentation(LABELMAP):
        raise InputError(
            f'"{node.GetName()}" cannot be converted to a label map. See the Segmentations module.'
        )
    return converted


def modifiedTime(node: slicer.vtkMRMLSegmentationNode) -> tuple[object, ...]:
    """Changes with the segments' voxels, their place and what decides their roles; not with their display."""
    segmentation = node.GetSegmentation()
    source = segmentation.GetSourceRepresentationName()
    parts = []
    for segmentId in segmentation.GetSegmentIDs():
        stored = segmentation.GetSegment(segmentId)
        segment, data = _described(segmentId, stored), stored.GetRepresentation(source)
        described = segment.id, segment.name, segment.terminology, segment.chosen_role, segment.whole
        parts.append((*described, data and data.GetMTime()))
    return *parts, Geometry.geometryTime(node)


def _described(segmentId: str, segment: slicer.vtkSegment) -> Segment:
    tags = {key: _tag(segment, key) for key in (ROLE_TAG, ROLE_ORGAN_TAG, WHOLE_TAG, AUTOMATIC_TAG)}
    return Segment(
        Region.of(np.zeros((0, 0, 0), bool)),
        NOWHERE,
        segment.GetName() or "",
        segmentId,
        segment.GetLabelValue(),
        Terminology.parse(_tag(segment, "TerminologyEntry")),
    ).with_tags(tags)


def _tag(segment: slicer.vtkSegment, key: str) -> str:
    value = vtk.reference("")
    segment.GetTag(key, value)
    return str(value)
