"""Stand-ins for the application. They record what they were asked in `calls`, for tests to look at."""

import shutil
import tempfile
import unittest
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pydicom
import qt
import slicer
from packaging.requirements import Requirement

calls = []


logics = {}  # Of other extensions that a test installs, by name.
widgets = {}  # The modules' widgets, by name.


class Application:
    def __init__(self):
        self._layout = None

    def connect(self, signature, slot):
        return qt.QApplication.instance().connect(signature, slot)

    def disconnect(self, signature, slot):
        return qt.QApplication.instance().disconnect(signature, slot)

    def clipboard(self):
        return qt.QApplication.clipboard()

    def testingEnabled(self):
        return False

    def layoutManager(self):
        return self._layout


class ModuleSelector:
    def __init__(self):
        self.selected, self._slots = "", []

    def connect(self, signature, slot):
        assert signature == "moduleSelected(QString)"
        self._slots.append(slot)

    def disconnect(self, signature, slot):
        self._slots.remove(slot)

    def select(self, name):
        if name != self.selected:
            for module, step in ((self.selected, "exit"), (name, "enter")):
                getattr(widgets.get(module), step, lambda: None)()
            self.selected = name
            for slot in list(self._slots):
                slot(name)


class ctkDICOMIndexer:
    def addListOfFiles(self, database, files, copy):
        assert copy
        for file in files:
            kept = shutil.copy(file, database._folder)
            database.files[pydicom.dcmread(file).SOPInstanceUID] = str(kept)

    def waitForImportFinished(self):
        pass


class DicomDatabase:
    def __init__(self):
        self.isOpen = True
        self.files = {}
        self._scratch = tempfile.TemporaryDirectory()

    @property
    def _folder(self):
        return tempfile.mkdtemp(dir=self._scratch.name)

    def fileForInstance(self, sopInstanceUID):
        return self.files.get(sopInstanceUID, "")


class qMRMLSegmentEditorWidget:
    def setSegmentationNode(self, node):
        calls.append(("setSegmentationNode", node))

    def setSourceVolumeNode(self, node):
        calls.append(("setSourceVolumeNode", node))

    def setCurrentSegmentID(self, segmentID):
        calls.append(("setCurrentSegmentID", segmentID))

    def mrmlSegmentEditorNode(self):
        scene = slicer.mrmlScene
        kind = "vtkMRMLSegmentEditorNode"
        return scene.GetFirstNodeByClass(kind) or scene.AddNode(slicer.vtkMRMLSegmentEditorNode())


def selectModule(module):
    calls.append(("selectModule", module))
    selector.select(module)


def moduleSelector():
    return selector


def mainWindow():
    return widgets["VSTAnnotator"].parent.window()


def findChildren(widget, name):
    return []


def getModuleWidget(module):
    if module == "SegmentEditor" and module not in widgets:
        page = qt.QWidget()
        widgets[module] = SimpleNamespace(
            editor=qMRMLSegmentEditorWidget(), page=page, layout=qt.QVBoxLayout(page)
        )
    return widgets[module]


def setSliceViewerLayers(background="keep-current", fit=False):
    for layers in slicer.mrmlScene.GetNodes():
        if layers.IsA("vtkMRMLSliceCompositeNode"):
            layers.SetBackgroundVolumeID(background.GetID())


@contextmanager
def tryWithErrorDisplay(message):
    yield


@contextmanager
def WaitCursor():
    yield


def moduleNames():
    return list(logics)


def getModuleLogic(module):
    return logics[module]


def load_requirements(path):
    lines = map(str.strip, Path(path).read_text().splitlines())
    return [Requirement(line) for line in lines if line and not line.startswith(("#", "-"))]


def pip_check(req):
    try:
        return metadata.version(req.name) in req.specifier
    except metadata.PackageNotFoundError:
        return False


def pip_ensure(requirements, constraints=None, requester=None, prompt_install=True, skip_in_testing=True):
    """The user declines."""
    if not all(map(pip_check, requirements)):
        calls.append(("pip_ensure", Path(constraints).read_text()))
        raise RuntimeError("User declined package installation")


class SampleDataLogic:
    @staticmethod
    def registerCustomSampleDataSource(
        category, sampleName, uris, fileNames, nodeNames, customDownloader, thumbnailFileName
    ):
        assert len(uris) == len(fileNames) == len(nodeNames)
        assert Path(thumbnailFileName).is_file()
        calls.append(("registerCustomSampleDataSource", customDownloader))


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent

    def resourcePath(self, filename):
        return str(Path(self.parent.path).parent / "Resources" / filename)


class ScriptedLoadableModuleWidget:
    def __init__(self, parent=None):
        self.parent = parent
        self.layout = parent.layout()

    def setup(self):
        pass

    def cleanup(self):
        pass


class ScriptedLoadableModuleLogic:
    def __init__(self, parent=None):
        pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        calls.append(("delayDisplay", message))


def named(*members):
    return {member.__name__: member for member in members}


def tr(text):
    return text


def translate(context, text):
    return text


app, selector = Application(), ModuleSelector()
UTIL = named(
    WaitCursor,
    findChildren,
    getModuleLogic,
    moduleNames,
    mainWindow,
    moduleSelector,
    selectModule,
    getModuleWidget,
    setSliceViewerLayers,
    tryWithErrorDisplay,
)
MODULES = {
    "SampleData": named(SampleDataLogic),
    "slicer.i18n": named(tr, translate),
    "slicer.packaging": named(load_requirements, pip_check, pip_ensure),
    "slicer.ScriptedLoadableModule": named(
        ScriptedLoadableModule,
        ScriptedLoadableModuleWidget,
        ScriptedLoadableModuleLogic,
        ScriptedLoadableModuleTest,
    ),
}
