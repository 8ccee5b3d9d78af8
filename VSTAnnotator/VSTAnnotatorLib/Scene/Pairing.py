"""Which image and which segmentation of a scene belong together."""

from collections.abc import Iterable, Sequence

import numpy as np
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
    if node.GetClassName() in SEGMENTATIONS:
        return _imageOf(node), node
    own = (each for each in reversed(_ofKind(scene.GetNodes(), SEGMENTATIONS)) if _imageOf(each) is node)
    return node, next(own, None)


def pairAmong(fresh: Sequence[slicer.vtkMRMLNode], chosen: Inputs) -> Pair:
    """What to choose now that the `fresh` nodes were loaded."""
    if outlines := _ofKind(fresh, SEGMENTATIONS):
        # An image that was chosen and still lacks outlines is the first guess.
        lacking = None if chosen.segmentation or _ofKind(fresh, IMAGES) else chosen.volume
        return _imageOf(outlines[-1], lacking), outlines[-1]
    # Beside a chosen image, a further one is more likely another phase than another case.
    return chosen.volume or next(iter(_ofKind(fresh, IMAGES)), None), chosen.segmentation


def sourceOf(segmentation: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLVolumeNode | None:
    """The image on which it was drawn. One that was loaded from a file does not know."""
    return segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())


def _imageOf(
    segmentation: slicer.vtkMRMLSegmentationNode, guess: slicer.vtkMRMLVolumeNode | None = None
) -> slicer.vtkMRMLVolumeNode | None:
    """Its source. Or else the guess or the image loaded nearest before it, but first one on its own grid."""
    if (source := sourceOf(segmentation)) and source.GetClassName() in IMAGES:
        return source
    nodes = list(segmentation.GetScene().GetNodes())
    position = nodes.index(segmentation)
    before, after = _ofKind(nodes[:position], IMAGES), _ofKind(nodes[position:], IMAGES)
    candidates = [*filter(None, [guess]), *reversed(before), *after]
    return min(candidates, key=lambda volume: not _onOneGrid(segmentation, volume), default=None)


def _onOneGrid(segmentation: slicer.vtkMRMLSegmentationNode, volume: slicer.vtkMRMLVolumeNode) -> bool:
    converter, grid = slicer.vtkSegmentationConverter, slicer.vtkOrientedImageData()
    text = segmentation.GetSegmentation().GetConversionParameter(
        converter.GetReferenceImageGeometryParameterName()
    )
    if not (text and converter.DeserializeImageGeometry(text, grid, False)):
        return False
    bounds = [0.0] * 6
    volume.GetBounds(bounds)
    return np.allclose(grid.GetBounds(), bounds, atol=max(volume.GetSpacing()))


def _ofKind(nodes: Iterable[slicer.vtkMRMLNode], kinds: Sequence[str]) -> list[slicer.vtkMRMLNode]:
    return [node for node in nodes if node.GetClassName() in kinds and not node.GetHideFromEditors()]
