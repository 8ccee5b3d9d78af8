"""Slicer starts without the module, which is then added as the Extension Wizard does."""

import sys
from pathlib import Path

import qt
import slicer

MODULE = Path(__file__).parents[3] / "VSTAnnotator" / "VSTAnnotator.py"


def test_a_module_that_is_loaded_late_has_its_phantom_in_sample_data_and_its_plugins():
    slicer.util.selectModule("SampleData")
    factory = slicer.app.moduleManager().factoryManager()
    factory.registerModule(qt.QFileInfo(str(MODULE)))
    assert factory.loadModules(["VSTAnnotator"])
    buttons = slicer.util.findChildren(slicer.util.getModuleGui("SampleData").parent, text="Liver phantom")
    assert len(buttons) == 1
    assert "VSTAnnotatorPlugin" in slicer.modules.dicomPlugins
    assert slicer.qSlicerSubjectHierarchyPluginHandler.instance().pluginByName("VSTAnnotator")
    assert "vst_annotator" not in sys.modules
    buttons[0].click()
    assert slicer.util.getNode("Liver phantom")
