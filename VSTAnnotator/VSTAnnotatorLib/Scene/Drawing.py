"""Putting the engine's regions into the scene as segments, and a whole Case as nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import slicer
import vtk

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region, as_vector
from vst_annotator.case.islands import islands
from vst_annotator.case.organ_type import LESION
from vst_annotator.case.segments import AUTOMATIC_TAG, ROLE_TAG, WHOLE_TAG, segments_of_labels
from vst_annotator.organs.liver.roles import COUINAUD_ROLES, Role
from vst_annotator.reports.report import Report
from VSTAnnotatorLib.Scene import Geometry, Hierarchy, Segments, Volumes
from VSTAnnotatorLib.Scene.Inputs import PHASE, Inputs

COLOURS: dict[str, tuple[float, ...]] = {
    LESION: (1.0, 0.8, 0.2),
    Role.LIVER: (0.87, 0.51, 0.4),
    Role.GALLBLADDER: (0.55, 0.75, 0.4),
}
# Told apart by colour-blind readers too.
SEGMENT_COLOURS = ("e69f00", "56b4e9", "009e73", "f0e442", "0072b2", "d55e00", "cc79a7", "999999")
for _role, _colour in zip(COUINAUD_ROLES, SEGMENT_COLOURS, strict=True):
    COLOURS[_role] = as_vector(np.frombuffer(bytes.fromhex(_colour), np.uint8) / 255)
OTHER_COLOUR = (0.35, 0.6, 0.9)


@dataclass(frozen=True, eq=False)
class Shape:
    """A segment that is yet to be drawn."""

    name: str
    region: Region
    role: str | None = LESION
    whole: bool = False  # One lesion, however many islands it has.
    automatic: bool = False  # A network drew it.


def addSegment(node: slicer.vtkMRMLSegmentationNode, shape: Shape, grid: Grid) -> str:
    """A segment on a layer of its own, so that it changes no other. Returns its ID."""
    segmentation = node.GetSegmentation()
    segment = slicer.vtkSegment()
    segment.SetName(shape.name)
    segment.SetColor(COLOURS.get(shape.role or LESION, OTHER_COLOUR))
    if shape.role:
        segment.SetTag(ROLE_TAG, str(shape.role))
    if shape.whole:
        segment.SetTag(WHOLE_TAG, "1")
    if shape.automatic:
        segment.SetTag(AUTOMATIC_TAG, "1")
    segment.AddRepresentation(Segments.LABELMAP, labelmapOf(node, shape.region, grid))
    segmentation.AddSegment(segment)
    return segmentation.GetSegmentIdBySegment(segment)


def labelmapOf(
    node: slicer.vtkMRMLSegmentationNode, region: Region, grid: Grid
) -> slicer.vtkOrientedImageData:
    """A region of a grid in world space, in the coordinates of the node."""
    labelmap = slicer.vtkOrientedImageData()
    Geometry.fill(labelmap, region.voxels.view(np.uint8), region.start)
    labelmap.SetImageToWorldMatrix(Geometry.ijkToRasOf(grid))
    if region.count and (parent := node.GetParentTransformNode()):
        fromWorld = vtk.vtkGeneralTransform()
        parent.GetTransformFromWorld(fromWorld)
        slicer.vtkOrientedImageDataResample.TransformOrientedImage(labelmap, fromWorld)
    return labelmap


def addSegmentation(
    volume: slicer.vtkMRMLVolumeNode, name: str, shapes: Iterable[Shape] = (), grid: Grid = Segments.NOWHERE
) -> slicer.vtkMRMLSegmentationNode:
    scene = volume.GetScene()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", scene.GenerateUniqueName(name))
    if not Geometry.isWarped(volume):  # So that it moves with the image. A warp would resample it.
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    Hierarchy.placeBeside(node, volume)
    node.CreateDefaultDisplayNodes()
    wasModifying = node.StartModify()  # Otherwise each segment has the views go through all earlier ones.
    try:
        for shape in shapes:
            addSegment(node, shape, grid)
    finally:
        node.EndModify(wasModifying)
    return node


def shapesOf(case: Case, lesions: Sequence[Lesion]) -> list[Shape]:
    """Shapes that read back as the case's anatomy and exactly these lesions."""
    anatomy = [anatomyShape(case, role) for role in case.anatomy]
    return anatomy + [
        oneLesion(lesion.name or f"Lesion {number}", lesion.region, lesion.automatic)
        for number, lesion in enumerate(lesions, 1)
    ]


def anatomyShape(case: Case, role: str) -> Shape:
    automatic = case.automatic_organ and role == case.organ_type.name
    name = role.replace("_", " ").capitalize() + " (automatic)" * automatic
    return Shape(name, case.anatomy[role], role, automatic=automatic)


def oneLesion(name: str, region: Region, automatic: bool = False) -> Shape:
    return Shape(name, region, whole=bool(region.count) and len(islands(region)) > 1, automatic=automatic)


def remove(node: slicer.vtkMRMLStorableNode | None) -> None:
    """Take a node of ours out of the scene, with what displays and stores it."""
    if node and (scene := node.GetScene()):
        helpers = [node.GetNodeReference(role) for role in ("display", "storage")]
        scene.RemoveNode(node)
        for helper in helpers:
            if helper and helper.GetScene():
                scene.RemoveNode(helper)


def addPassingNode(
    scene: slicer.vtkMRMLScene, node: slicer.vtkMRMLDisplayableNode, name: str
) -> slicer.vtkMRMLDisplayableNode:
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    scene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSaveWithScene(False)
    return node


def lesionsOf(report: Report) -> list[Lesion]:
    return [
        Lesion(each.id, each.outline.region(), each.name, automatic=each.automatic) for each in report.lesions
    ]


def addCase(scene: slicer.vtkMRMLScene, case: Case, name: str, lesions: Sequence[Lesion]) -> Inputs:
    """Nodes that read back as the case with these lesions."""
    volume = Volumes.addVolume(
        scene, replace(case.image, notes=case.notes, patient_key=case.patient_key), name
    )
    volume.SetAttribute(PHASE, str(case.phase or "-"))
    shapes = shapesOf(case, lesions)
    whole = [lesion.region.count for lesion in lesions] == [case.image.voxels.size]
    outlines = None if whole else addSegmentation(volume, f"{name} outlines", shapes, case.image.grid)
    others = {
        phase: Volumes.addVolume(scene, image, f"{name} {phase}")
        for phase, image in case.other_phases.items()
    }
    return Inputs(
        volume, outlines, phase=case.phase, otherPhases=others, studyDate=case.image.origin.study_date
    )


def segmentationFrom(mask: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSegmentationNode:
    """A mask that was loaded as a volume. Slicer's own import would turn a value such as 0.00392 into 0."""
    image = Volumes.snapshot(mask)()
    segments = segments_of_labels(image.voxels, image.grid, f'"{mask.GetName()}"')
    shapes = [Shape(f"Label {segment.id}", segment.region, None) for segment in segments]
    return addSegmentation(mask, f"{mask.GetName()} segments", shapes, image.grid)
