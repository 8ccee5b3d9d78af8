"""Every use of the application, its views and its other modules. The rest needs only the scene and Qt."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import slicer

from VSTAnnotatorLib.Scene.Borrowed import Borrowed

MODULE = "VSTAnnotator"
ROOMY_WINDOW_PIXELS = 1000


def scene() -> slicer.vtkMRMLScene:
    return slicer.mrmlScene


def showVolume(volume: slicer.vtkMRMLVolumeNode) -> None:
    slicer.util.setSliceViewerLayers(background=volume, fit=True)


def showPanel() -> Any:
    """Switch to our module. Returns its panel, or None while packages are missing or there is no window."""
    if not slicer.util.mainWindow():
        return None
    slicer.util.selectModule(MODULE)
    return slicer.util.getModuleWidget(MODULE).panel


def makeRoom(borrowed: Borrowed) -> None:
    """In a low window, fold the Data Probe and hide the help, which take a third of the panel's height."""
    window = slicer.util.mainWindow()
    if window and window.height < ROOMY_WINDOW_PIXELS:
        for name, setting, value in (
            ("DataProbeCollapsibleWidget", "collapsed", True),
            ("ModulePanel", "helpAndAcknowledgmentVisible", False),
        ):
            if widget := next(iter(slicer.util.findChildren(window, name)), None):
                write = partial(setattr, widget, setting)
                borrowed.rememberWith(setting, partial(getattr, widget, setting), write)
                write(value)


def afterLoading(action: Callable[[], None]) -> None:
    """Once Slicer has loaded the rest of what the user chose, and closed its progress dialog."""
    import qt

    def attempt() -> None:
        if qt.QApplication.activeModalWidget() or qt.QApplication.overrideCursor():
            afterLoading(action)
        else:
            action()

    qt.QTimer.singleShot(100, attempt)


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


def instanceUids(volume: slicer.vtkMRMLVolumeNode) -> list[str]:
    return (volume.GetAttribute("DICOM.instanceUIDs") or "").split()


def dicomFiles(volume: slicer.vtkMRMLVolumeNode) -> tuple[Path, ...]:
    """The files of a volume that came from the DICOM database; none if any has left it."""
    uids = instanceUids(volume)
    database = getattr(slicer, "dicomDatabase", None)
    if not uids or not database or not database.isOpen:
        return ()
    files = dict.fromkeys(database.fileForInstance(uid) for uid in uids)
    return tuple(map(Path, files)) if all(files) else ()


def addToDicomDatabase(files: Iterable[Path]) -> bool:
    """Copy the files into the database. Returns whether it now holds them all."""
    import ctk
    import pydicom

    names = [str(file) for file in files]
    indexer = ctk.ctkDICOMIndexer()
    indexer.addListOfFiles(slicer.dicomDatabase, names, True)
    indexer.waitForImportFinished()
    uids = (pydicom.dcmread(name, specific_tags=["SOPInstanceUID"]).SOPInstanceUID for name in names)
    return all(map(slicer.dicomDatabase.fileForInstance, map(str, uids)))


def errorsShown(message: str) -> AbstractContextManager[None]:
    return slicer.util.tryWithErrorDisplay(message)


def waitCursor() -> AbstractContextManager[None]:
    return slicer.util.WaitCursor()


def copyText(text: str) -> None:
    slicer.app.clipboard().setText(text)


def pythonExecutable() -> str:
    return shutil.which("PythonSlicer") or sys.executable


def isSaving() -> bool:
    """Whether the Save dialog is open. The scene's own event for saving is never sent."""
    import qt

    dialog = qt.QApplication.activeModalWidget()
    return bool(dialog and dialog.objectName == "qSlicerSaveDataDialog")


def isTesting() -> bool:
    return slicer.app.testingEnabled()


def application() -> Any:
    return slicer.app
