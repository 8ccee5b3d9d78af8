import os
import sys
from pathlib import Path

import ctk
import pytest
import qt
import slicer
from desktop_reader import Reader

DATA = Path(os.environ.get("VST_DATA", Path(__file__).parents[4] / "shared" / "data"))
# From the window system, from Qt on a slow synthetic click, and from a VTK with accelerated filters.
NOT_OURS = ("QXcbConnection", "QGestureManager", "vtkmSlice")
LOGGED = "entryAdded(ctkErrorLogLevel::LogLevel)"


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"No public data at {DATA}; set VST_DATA.")
    return DATA


@pytest.fixture(autouse=True)
def clean_log(monkeypatch):
    """An exception in a slot, or a warning or an error in Slicer's log, fails the test."""
    excused = list(NOT_OURS)
    raised, complaints, log = [], [], slicer.app.errorLogModel()
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, traceback: raised.append(error))

    def note(level):
        text = log.logEntryDescription(log.logEntryCount() - 1)
        if level >= ctk.ctkErrorLogLevel.Warning and not any(words in text for words in excused):
            complaints.append(text)

    log.connect(LOGGED, note)
    yield
    slicer.app.processEvents()
    # Slicer's own slice controller causes this one, whenever it closes a scene with two segmentations.
    excused.append("updateAllSegmentsFromMRML")
    slicer.mrmlScene.Clear()
    slicer.app.processEvents()
    log.disconnect(LOGGED, note)
    if raised:
        raise raised[0]
    assert not complaints, "\n".join(complaints)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The module's packages, with autosaves kept away from the user's own."""
    from VSTAnnotatorLib import Installation

    Installation.ensure()
    import platformdirs

    monkeypatch.setattr(platformdirs, "user_state_path", lambda *arguments, **options: tmp_path / "state")
    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)  # So that a test can type into them.


@pytest.fixture
def reader(installed):
    return Reader()


@pytest.fixture
def phantom(reader):
    """A small liver, annotated."""
    from support.desktop.cases import liver_case
    from VSTAnnotatorLib.Scene import Drawing

    case = liver_case()
    inputs = Drawing.addCase(slicer.mrmlScene, case, "Phantom", case.lesions)
    reader.annotate()
    return inputs


@pytest.fixture
def load_liver(data, installed):
    """Loads a real CT and its mask as a user does, and gives the roles."""

    def load(name="lits_002"):
        volume = slicer.util.loadVolume(str(data / "lits" / "livers" / f"{name}_ct.nrrd"))
        outlines = slicer.util.loadSegmentation(str(data / "lits" / "livers" / f"{name}_seg.nrrd"))
        logic = slicer.util.getModuleLogic("VSTAnnotator")
        logic.setRole(outlines, "Segment_1", "liver")
        logic.setRole(outlines, "Segment_2", "lesion")
        return volume, outlines

    return load


@pytest.fixture
def database(tmp_path):
    from DICOMLib import DICOMUtils

    with DICOMUtils.TemporaryDICOMDatabase(str(tmp_path / "database")) as opened:
        yield opened
