"""Which image and which segmentation of a scene belong together."""

from collections.abc import Sequence

import slicer

from VSTAnnotatorLib.Scene import ReportNodes
from VSTAnnotatorLib.Scene.Inputs import IMAGES, SEGMENTATIONS, Inputs

Pair = tuple[slicer.vtkMRMLVolumeNode, slicer.vtkMRMLSegmentationNode]  # Either may be None.


def pairOf(node: slicer.vtkMRMLNode) -> Pair:
    """An image with its segmentation, or a segmentation with its image."""
    scene = node.GetScene()
    for inputs in map(ReportNodes.inputsOf, reversed(ReportNodes.reportNodes(scene))):
        if inputs and node in (inputs.volume, inputs.segmentation):
            return inputs.volume, inputs.segmentation
    nodes = [each for each in scene.GetNodes() if not each.GetHideFromEditors()]
    if node.GetClassName() in SEGMENTATIONS:
        return _imageOf(node, nodes), node
    own = (each for each in reversed(_ofKind(nodes, SEGMENTATIONS)) if _imageOf(each, nodes) is node)
    return node, next(own, None)


def pairAmong(fresh: Sequence[slicer.vtkMRMLNode], chosen: Inputs) -> Pair:
    """What to choose now that the `fresh` nodes were loaded."""
    if outlines := _ofKind(fresh, SEGMENTATIONS):
        return _imageOf(outlines[-1], fresh) or chosen.volume, outlines[-1]
    # Beside a chosen image, a further one is more likely another phase than another case.
    return chosen.volume or next(iter(_ofKind(fresh, IMAGES)), None), chosen.segmentation


def sourceOf(segmentation: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLVolumeNode | None:
    """The image on which it was drawn. One that was loaded from a file does not know."""
    return segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())


def _imageOf(
    segmentation: slicer.vtkMRMLSegmentationNode, nodes: Sequence[slicer.vtkMRMLNode]
) -> slicer.vtkMRMLVolumeNode | None:
    """Its source, or else the image that was loaded just before it, or else just after."""
    position = nodes.index(segmentation)
    before, after = _ofKind(nodes[:position], IMAGES), _ofKind(nodes[position:], IMAGES)
    source = sourceOf(segmentation)
    known = [source] if source and source.GetClassName() in IMAGES else []
    return next(iter([*known, *reversed(before), *after]), None)


def _ofKind(nodes: Sequence[slicer.vtkMRMLNode], kinds: Sequence[str]) -> list[slicer.vtkMRMLNode]:
    return [node for node in nodes if node.GetClassName() in kinds]
