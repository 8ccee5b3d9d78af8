"""The module as Slicer loads it: the first run, Sample Data and the self-test."""

import os
import subprocess
import sys
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest
import slicer
from packaging.requirements import Requirement

import VSTAnnotator
from support.desktop.application import calls
from support.desktop.cases import liver_case
from vst_annotator.extras import import_extra
from vst_annotator.review import computing
from VSTAnnotatorLib import Installation
from VSTAnnotatorLib.Desktop import Registration


@pytest.fixture
def lacking(monkeypatch):
    absent = [Requirement("rdflib>=999")]
    monkeypatch.setattr(Installation, "requirements", lambda extra="": absent)
    return absent


def test_the_self_test_passes(reader):
    VSTAnnotator.VSTAnnotatorTest().runTest()
    assert calls[-1] == ("delayDisplay", "Test passed")


def test_the_phantom_loads_from_sample_data_ready_to_annotate(reader, monkeypatch):
    monkeypatch.setattr(Registration, "addPlugins", lambda: None)  # They need the application.
    VSTAnnotator.VSTAnnotator(SimpleNamespace(path=VSTAnnotator.__file__)).setup()
    dict(calls)["registerCustomSampleDataSource"]("source")
    reader.wait()
    assert (reader["phase"].currentText, reader["annotate"].enabled) == ("Portal", True)
    assert [role for _name, role in reader.rows("roles")].count("Lesion") == 7


def test_declining_the_install_leaves_a_usable_message_and_pins_what_slicer_has(readers, lacking):
    reader = readers()
    assert not calls
    reader.click("install")
    assert "Nothing was installed. VSTAnnotator needs rdflib" in reader.module.firstRun.message.text
    pins = dict(calls)["pip_ensure"].lower().split()
    assert f"numpy=={metadata.version('numpy')}" in pins
    assert not any(pin.startswith("rdflib==") for pin in pins)


def test_the_panel_appears_once_the_packages_are_installed(readers, lacking, monkeypatch):
    reader = readers()
    monkeypatch.setattr(slicer.packaging, "pip_ensure", lambda *arguments, **options: lacking.clear())
    reader.click("install")
    assert (reader["install"].visible, reader["annotate"].isHidden()) == (False, False)


def test_an_engine_that_pip_installed_is_noticed(readers, monkeypatch, tmp_path):
    spec = ModuleSpec("vst_annotator", None, origin=str(tmp_path / "vst_annotator" / "__init__.py"))
    monkeypatch.setattr(sys.modules["vst_annotator"], "__spec__", spec)
    reader = readers()
    assert reader.panel is None
    assert f"{tmp_path / 'vst_annotator'}, hides" in reader.module.firstRun.message.text
    with pytest.raises(Installation.InstallationError, match="pip_uninstall"):
        Installation.ensure()


def test_the_module_loads_and_opens_without_importing_the_engine_while_packages_are_missing():
    script = """
import sys
from types import SimpleNamespace
from support import desktop
desktop.install()
import qt, slicer, VSTAnnotator
slicer.packaging.pip_check = lambda requirement: False
VSTAnnotator.VSTAnnotator(SimpleNamespace(path=VSTAnnotator.__file__))
class Page(qt.QWidget):
    isEntered = True
parent = Page()
qt.QVBoxLayout(parent)
widget = VSTAnnotator.VSTAnnotatorWidget(parent)
widget.setup()
assert widget.firstRun
print("vst_annotator" in sys.modules)
"""
    paths = os.pathsep.join(map(str, (Installation.MODULE_FOLDER, Path(__file__).parents[1])))
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | {"PYTHONPATH": paths}
    )
    assert done.stdout.strip() == "False", done.stderr


def test_an_extra_is_offered_when_it_is_first_needed(reader, lacking, monkeypatch):
    monkeypatch.setattr(
        computing, "compute_proposals", lambda *inputs: map(import_extra, ["transformers"], ["deep"])
    )
    reader.annotate(liver_case())
    assert reader.notice == "This needs the optional package transformers."
    reader.answer("Install")
    assert reader.notice.startswith("Nothing was installed.")
