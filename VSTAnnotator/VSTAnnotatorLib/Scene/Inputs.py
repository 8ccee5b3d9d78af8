"""What a reading is made from, and how a report and its inputs are kept in the scene."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import slicer
import vtk

from vst_annotator.case.case import Phase
from vst_annotator.reports import json_format
from vst_annotator.reports.report import Report

DEFAULT_PACK = "liver-ct"
KEY, PACK, PHASE, SPLIT, CASE_ID = (
    f"VSTAnnotator.{name}" for name in ("Report", "Pack", "Phase", "Split", "CaseID")
)
OUTLINED = "VSTAnnotator.Outlined"
VOLUME, SEGMENTATION = "VSTAnnotatorVolume", "VSTAnnotatorSegmentation"


@dataclass(frozen=True)
class Inputs:
    """Without a segmentation, the whole image is described."""

    volume: slicer.vtkMRMLVolumeNode
    segmentation: slicer.vtkMRMLSegmentationNode | None = None
    pack: str = DEFAULT_PACK  # A built-in name or a path.
    phase: Phase | None = None
    otherPhases: Mapping[Phase, slicer.vtkMRMLVolumeNode] = field(default_factory=dict)
    split: bool = True  # Each island of a segment is a lesion.
    caseId: str | None = None  # By default, a hash of the image.
    dicomFiles: tuple[Path, ...] = ()

    @property
    def nodes(self) -> list[slicer.vtkMRMLNode]:
        return [node for node in (self.volume, self.segmentation, *self.otherPhases.values()) if node]


def statedPhase(node: slicer.vtkMRMLNode | None) -> Phase | None:
    """The phase that a report, or a volume of our own making, carries."""
    return next((phase for phase in Phase if node and phase == node.GetAttribute(PHASE)), None)


def store(report: Report, inputs: Inputs) -> slicer.vtkMRMLTextNode:
    """Keep the report as a text node, which is lossless. Each version has its own."""
    scene, key = inputs.volume.GetScene(), f"{report.id} {report.version}"
    node = next((node for node in reportNodes(scene) if node.GetAttribute(KEY) == key), None)
    if not node:
        name = "VST report" + f" version {report.version}" * (report.version > 1)
        node = scene.AddNewNodeByClass("vtkMRMLTextNode", scene.GenerateUniqueName(name))
        node.SetForceCreateStorageNode(slicer.vtkMRMLTextNode.CreateStorageNodeAlways)
    node.SetText(json_format.encode(report).decode(), vtk.VTK_ENCODING_UTF_8)
    for name, value in {
        OUTLINED: str(bool(inputs.segmentation)),
        KEY: key,
        PACK: inputs.pack,
        PHASE: str(inputs.phase or "-"),
        SPLIT: str(inputs.split),
        CASE_ID: inputs.caseId or "-",
    }.items():
        node.SetAttribute(name, value)
    references = {VOLUME: inputs.volume, SEGMENTATION: inputs.segmentation}
    for role, target in (
        references | {VOLUME + phase: inputs.otherPhases.get(phase) for phase in Phase}
    ).items():
        node.SetNodeReferenceID(role, target.GetID() if target else None)
    return node


def reportNodes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLTextNode]:
    """Oldest first."""
    count = scene.GetNumberOfNodesByClass("vtkMRMLTextNode")
    nodes = (scene.GetNthNodeByClass(index, "vtkMRMLTextNode") for index in range(count))
    return [node for node in nodes if node.GetAttribute(KEY)]


def reportNodesOf(volume: slicer.vtkMRMLVolumeNode) -> list[slicer.vtkMRMLTextNode]:
    return [node for node in reportNodes(volume.GetScene()) if node.GetNodeReference(VOLUME) is volume]


def latestReportNode(
    volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode | None
) -> slicer.vtkMRMLTextNode | None:
    nodes = filter(inputsOf, reversed(reportNodesOf(volume)))
    return next((node for node in nodes if node.GetNodeReference(SEGMENTATION) is segmentation), None)


def reportOf(node: slicer.vtkMRMLTextNode) -> Report:
    return json_format.decode(node.GetText() or "", f'"{node.GetName()}"')


def inputsOf(node: slicer.vtkMRMLTextNode) -> Inputs | None:
    """None if the report's image or segmentation has left the scene."""
    volume, segmentation = node.GetNodeReference(VOLUME), node.GetNodeReference(SEGMENTATION)
    if not volume or (not segmentation and node.GetAttribute(OUTLINED) == "True"):
        return None
    caseId = node.GetAttribute(CASE_ID)
    return Inputs(
        volume,
        segmentation,
        node.GetAttribute(PACK) or DEFAULT_PACK,
        statedPhase(node),
        {phase: other for phase in Phase if (other := node.GetNodeReference(VOLUME + phase))},
        node.GetAttribute(SPLIT) != "False",
        None if caseId == "-" else caseId,
    )


def holds(scene: slicer.vtkMRMLScene, report: Report) -> bool:
    """Whether the scene has this very report, or a later version, tied to an image."""
    tied = [
        node for node in reportNodes(scene) if node.GetAttribute(KEY).startswith(report.id) and inputsOf(node)
    ]
    return any(stored == report or stored.version > report.version for stored in map(reportOf, tied))
