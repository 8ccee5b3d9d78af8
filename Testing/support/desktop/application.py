"""Stand-ins for the application. They record what they were asked in `calls`, for tests to look at."""

import unittest
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import qt
from packaging.requirements import Requirement

calls = []


class Application:
    def connect(self, signature, slot):
        assert signature == "startupCompleted()"
        slot()

    def clipboard(self):
        return qt.QApplication.clipboard()


class DicomDatabase:
    def __init__(self):
        self.isOpen = True
        self.files = {}

    def fileForInstance(self, sopInstanceUID):
        return self.files.get(sopInstanceUID, "")


class qMRMLSegmentEditorWidget:
    def setSegmentationNode(self, node):
        calls.append(("setSegmentationNode", node))

    def setSourceVolumeNode(self, node):
        calls.append(("setSourceVolumeNode", node))

    def setCurrentSegmentID(self, segmentID):
        calls.append(("setCurrentSegmentID", segmentID))


def selectModule(module):
    calls.append(("selectModule", module))


def getModuleWidget(module):
    assert module == "SegmentEditor"
    return SimpleNamespace(editor=qMRMLSegmentEditorWidget())


def setSliceViewerLayers(background="keep-current", fit=False):
    calls.append(("setSliceViewerLayers", background))


@contextmanager
def tryWithErrorDisplay(message):
    yield


def load_requirements(path):
    lines = map(str.strip, Path(path).read_text().splitlines())
    return [Requirement(line) for line in lines if line and not line.startswith(("#", "-"))]


def pip_check(req):
    try:
        return metadata.version(req.name) in req.specifier
    except metadata.PackageNotFoundError:
        return False


def pip_ensure(requirements, constraints=None, requester=None):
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


app = Application()
UTIL = named(selectModule, getModuleWidget, setSliceViewerLayers, tryWithErrorDisplay)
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
