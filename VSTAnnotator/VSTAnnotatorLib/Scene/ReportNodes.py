"""How a report and its inputs are kept in the scene: as a text node, which is lossless."""

import json

import numpy as np
import slicer
import vtk

from vst_annotator.case.case import Phase
from vst_annotator.reports import json_format
from vst_annotator.reports.report import Report
from VSTAnnotatorLib import REPORT_KEY
from VSTAnnotatorLib.Scene import Hierarchy
from VSTAnnotatorLib.Scene.Inputs import DEFAULT_PACK, PHASE, Inputs, statedPhase

PACK, SPLIT, CASE_ID = "VSTAnnotator.Pack", "VSTAnnotator.Split", "VSTAnnotator.CaseID"
OUTLINED, LESIONS_ONLY, ANCHOR = "VSTAnnotator.Outlined", "VSTAnnotator.LesionsOnly", "VSTAnnotator.Anchor"
SIGNED = "VSTAnnotator.Signed"
VOLUME, SEGMENTATION = "VSTAnnotatorVolume", "VSTAnnotatorSegmentation"


def add(scene: slicer.vtkMRMLScene, report: Report) -> slicer.vtkMRMLTextNode:
    """A node that is not tied to an image yet."""
    name = "VST report" + f" version {report.version}" * (report.version > 1)
    node = slicer.vtkMRMLTextNode()
    node.SetName(scene.GenerateUniqueName(name))
    node.SetAttribute(REPORT_KEY, _key(report))  # Before it is added, as the subject hierarchy looks then.
    scene.AddNode(node)
    node.SetForceCreateStorageNode(slicer.vtkMRMLTextNode.CreateStorageNodeAlways)
    _setText(node, report)
    return node


def store(
    report: Report, inputs: Inputs, anchor: np.ndarray, node: slicer.vtkMRMLTextNode | None = None
) -> slicer.vtkMRMLTextNode:
    """Write the report into `node`, if that holds this version of it. Each version has a node of its own."""
    if not node or node.GetAttribute(REPORT_KEY) != _key(report):
        scene = inputs.volume.GetScene()
        own = [each for each in reportNodesOf(inputs.volume) if each.GetAttribute(REPORT_KEY) == _key(report)]
        node = own[-1] if own else add(scene, report)
    if node.GetNodeReference(VOLUME) is not inputs.volume:
        Hierarchy.placeBeside(node, inputs.volume)
    _setText(node, report)
    for name, value in {
        OUTLINED: str(bool(inputs.segmentation)),
        PACK: inputs.pack,
        PHASE: str(inputs.phase or "-"),
        SPLIT: str(inputs.split),
        CASE_ID: inputs.caseId or "-",
        LESIONS_ONLY: str(inputs.lesionsOnly),
        ANCHOR: json.dumps(anchor.tolist()),
    }.items():
        node.SetAttribute(name, value)
    references = {VOLUME: inputs.volume, SEGMENTATION: inputs.segmentation}
    references |= {VOLUME + phase: inputs.otherPhases.get(phase) for phase in Phase}
    for role, target in references.items():
        node.SetNodeReferenceID(role, target.GetID() if target else None)
    return node


def reportNodes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLTextNode]:
    """Oldest first."""
    return [node for node in scene.GetNodes() if node.GetAttribute(REPORT_KEY)]


def reportNodesOf(volume: slicer.vtkMRMLVolumeNode) -> list[slicer.vtkMRMLTextNode]:
    return [node for node in reportNodes(volume.GetScene()) if node.GetNodeReference(VOLUME) is volume]


def versionsOf(scene: slicer.vtkMRMLScene, report: Report) -> list[slicer.vtkMRMLTextNode]:
    return [node for node in reportNodes(scene) if _reportId(node) == report.id]


def laterState(scene: slicer.vtkMRMLScene, report: Report) -> slicer.vtkMRMLTextNode | None:
    """The node of a later version of the report, or of this version once it was signed."""
    latest = max(versionsOf(scene, report), key=_stage, default=None)
    return latest if latest and _stage(latest) > (report.version, bool(report.signature)) else None


def latestReportNode(
    volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode | None
) -> slicer.vtkMRMLTextNode | None:
    """The latest state of the report that was added last."""
    tied = filter(inputsOf, reversed(reportNodesOf(volume)))
    nodes = [node for node in tied if node.GetNodeReference(SEGMENTATION) is segmentation]
    return max((node for node in nodes if _reportId(node) == _reportId(nodes[0])), key=_stage, default=None)


def reportOf(node: slicer.vtkMRMLTextNode) -> Report:
    return json_format.decode(node.GetText() or "", f'"{node.GetName()}"')


def inputsOf(node: slicer.vtkMRMLTextNode) -> Inputs | None:
    """None if the report's image or segmentation is not in the scene."""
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
        lesionsOnly=node.GetAttribute(LESIONS_ONLY) == "True",
    )


def anchorOf(node: slicer.vtkMRMLTextNode) -> np.ndarray | None:
    """Where the image's corners lay when the report was made; see `Motion`."""
    text = node.GetAttribute(ANCHOR)
    return np.array(json.loads(text)) if text and inputsOf(node) else None


def holds(scene: slicer.vtkMRMLScene, report: Report) -> bool:
    """Whether the scene has this very report, or a later state of it, tied to an image."""
    later = laterState(scene, report)
    tied = filter(inputsOf, versionsOf(scene, report))
    return any(node is later or reportOf(node) == report for node in tied)


def _reportId(node: slicer.vtkMRMLTextNode) -> str:
    return node.GetAttribute(REPORT_KEY).rpartition(" ")[0]


def _stage(node: slicer.vtkMRMLTextNode) -> tuple[int, bool]:
    """Its version, and whether that is signed."""
    return int(node.GetAttribute(REPORT_KEY).rpartition(" ")[2]), node.GetAttribute(SIGNED) == "True"


def _key(report: Report) -> str:
    return f"{report.id} {report.version}"


def _setText(node: slicer.vtkMRMLTextNode, report: Report) -> None:
    node.SetAttribute(SIGNED, str(bool(report.signature)))
    node.SetText(json_format.encode(report).decode(), vtk.VTK_ENCODING_UTF_8)
