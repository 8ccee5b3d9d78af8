"""Every use of the application, its views and its other modules. The rest needs only the scene and Qt."""

import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

import slicer


def scene() -> slicer.vtkMRMLScene:
    return slicer.mrmlScene


def showVolume(volume: slicer.vtkMRMLVolumeNode) -> None:
    slicer.util.setSliceViewerLayers(background=volume, fit=True)


def keepInView(volume: slicer.vtkMRMLVolumeNode, *alike: slicer.vtkMRMLVolumeNode) -> None:
    """Terms must not be read against another patient's image, which Slicer shows as soon as it is loaded."""
    shown = {
        node.GetBackgroundVolumeID() for node in scene().GetNodes() if node.IsA("vtkMRMLSliceCompositeNode")
    }
    if not shown & {node.GetID() for node in (volume, *alike)}:
        showVolume(volume)


def centreViews(lps: Iterable[float]) -> None:
    left, posterior, superior = lps
    ras = -left, -posterior, superior
    slicer.vtkMRMLSliceNode.JumpAllSlices(scene(), *ras, slicer.vtkMRMLSliceNode.CenteredJumpSlice)


def openSegmentEditor(
    volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode, segmentId: str
) -> None:
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    if segmentId:
        editor.setCurrentSegmentID(segmentId)


def startPlacing(markup: slicer.vtkMRMLMarkupsNode) -> None:
    """The next clicks in a view draw `markup`."""
    selection = scene().GetNodeByID("vtkMRMLSelectionNodeSingleton")
    selection.SetReferenceActivePlaceNodeClassName(markup.GetClassName())
    selection.SetReferenceActivePlaceNodeID(markup.GetID())
    interaction = scene().GetNodeByID("vtkMRMLInteractionNodeSingleton")
    interaction.SetPlaceModePersistence(not markup.GetRequiredNumberOfControlPoints())
    interaction.SetCurrentInteractionMode(slicer.vtkMRMLInteractionNode.Place)


def stopPlacing() -> None:
    scene().GetNodeByID("vtkMRMLInteractionNodeSingleton").SwitchToViewTransformMode()


def dicomFiles(volume: slicer.vtkMRMLVolumeNode) -> tuple[Path, ...]:
    """The files of a volume that came from the DICOM database; none if any has left it."""
    uids = (volume.GetAttribute("DICOM.instanceUIDs") or "").split()
    database = getattr(slicer, "dicomDatabase", None)
    if not uids or not database or not database.isOpen:
        return ()
    files = dict.fromkeys(database.fileForInstance(uid) for uid in uids)
    return tuple(map(Path, files)) if all(files) else ()


def errorsShown(message: str) -> AbstractContextManager[None]:
    return slicer.util.tryWithErrorDisplay(message)


def copyText(text: str) -> None:
    slicer.app.clipboard().setText(text)


def pythonExecutable() -> str:
    return shutil.which("PythonSlicer") or sys.executable


def afterStartup(action: Callable[[], None]) -> None:
    slicer.app.connect("startupCompleted()", action)


def addSampleData(name: str, thumbnail: str, load: Callable[[], object]) -> None:
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="VSTAnnotator",
        sampleName=name,
        uris=[],
        fileNames=[],
        nodeNames=[],
        customDownloader=lambda source: load(),
        thumbnailFileName=thumbnail,
    )
