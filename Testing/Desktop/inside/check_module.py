"""Scripts, the self-test, Reload, the Data module and Segment Editor."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import qt
import slicer
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[3]


def widget():
    return slicer.util.getModuleWidget("VSTAnnotator")


def test_the_manuals_script_runs_the_logic_alone(installed, data, tmp_path):
    """It comes first, while no test has entered the module."""
    for name in ("ct", "seg"):
        shutil.copy(data / "lits" / "livers" / f"lits_002_{name}.nrrd", tmp_path / f"{name}.nrrd")
    script = re.search(
        r"## From a script.*?```python(.*?)```", (ROOT / "docs/slicer.md").read_text("utf-8"), re.S
    )
    exec(script[1].replace("/data", tmp_path.as_posix()), {"slicer": slicer})
    red = slicer.util.getNode("vtkMRMLSliceNodeRed")
    offset = red.GetSliceOffset()
    slicer.util.delayDisplay("Waiting for anything that might start", 1000)
    assert (widget().panel, red.GetSliceOffset(), slicer.util.getNodesByClass("vtkMRMLMarkupsNode")) == (
        None,
        offset,
        [],
    )
    assert "hypodense" in (tmp_path / "report.ttl").read_text("utf-8")


def test_the_self_test_passes(installed):
    slicer.selfTests["VSTAnnotator"]()
    assert slicer.util.getNode("VST report")


def test_packages_are_installed_in_testing_mode_too(installed, monkeypatch):
    from VSTAnnotatorLib import Installation

    wanted, asked = [Requirement("rdflib>=999")], []
    monkeypatch.setattr(Installation, "requirements", lambda extra="": wanted)
    monkeypatch.setattr(
        slicer.packaging, "pip_install", lambda names, **options: asked.append(names) or wanted.clear()
    )
    Installation.ensure()
    assert asked == [["rdflib>=999"]]


def choose_in_context_menu(reader, node, text):
    """Returns the other entries of ours that the menu has."""
    reader.go_to("Data")
    tree = slicer.util.findChild(slicer.util.getModuleGui("Data"), "SubjectHierarchyTreeView")
    tree.setCurrentNode(node)
    entries = []

    def choose():
        menu = qt.QApplication.activePopupWidget()
        entries.extend(action for action in menu.actions() if action.visible)
        menu.close()

    qt.QTimer.singleShot(300, choose)
    tree.customContextMenuRequested(tree.visualRect(tree.currentIndex()).center())
    ours = {each.text: each for each in entries if each.text in ("Annotate lesions", "Open report")}
    assert list(ours) == [text]
    ours[text].trigger()
    reader.wait()


@pytest.mark.parametrize("which", [0, 1], ids=["image", "segmentation"])
def test_annotate_and_open_are_in_the_data_modules_menu(reader, load_liver, which):
    reader.go_to("Data")
    first, second = load_liver("lits_002"), load_liver("lits_003")
    choose_in_context_menu(reader, first[which], "Annotate lesions")
    assert (slicer.util.selectedModule(), tuple(reader.controller.inputs.nodes)) == ("VSTAnnotator", first)
    report, node = reader.report, reader.controller.session.node
    choose_in_context_menu(reader, second[which], "Annotate lesions")
    assert tuple(reader.controller.inputs.nodes) == second
    choose_in_context_menu(reader, node, "Open report")
    assert (reader.report, reader["accept"].enabled) == (report, True)


def test_painting_a_lesion_does_not_cut_the_liver_and_there_is_a_way_back(reader, load_liver):
    volume, outlines = load_liver()
    reader.annotate()
    liver = slicer.util.arrayFromSegmentBinaryLabelmap(outlines, "Segment_1", volume)
    before = reader.report.lesions[0].measurements
    reader.press("E")
    reader.pause(200)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setActiveEffectByName("Paint")
    reader.pause(500)  # Its options widen the panel, which moves the views.
    reader.mouse_on_slice("Red", *(np.array(before.long_axis[0]) + step for step in (0, [4, 0, 0])))
    reader.photograph("editor")
    back = slicer.util.findChild(slicer.util.mainWindow(), "backToReport")
    assert back.visible
    back.click()
    reader.wait()
    assert (slicer.util.selectedModule(), back.isHidden()) == ("VSTAnnotator", True)
    assert reader.report.lesions[0].measurements.voxel_count > before.voxel_count
    assert np.array_equal(slicer.util.arrayFromSegmentBinaryLabelmap(outlines, "Segment_1", volume), liver)


def test_a_click_in_the_3d_view_selects_the_lesion_inside_the_liver(reader, load_liver):
    load_liver("lits_004")
    reader.annotate()
    reader.pause(300)
    wanted = reader.report.lesions[1]
    view = slicer.app.layoutManager().threeDWidget(0).threeDView()
    renderer = view.renderWindow().GetRenderers().GetFirstRenderer()
    renderer.SetWorldPoint(*np.multiply(wanted.measurements.centroid_mm, (-1, -1, 1)), 1)
    renderer.WorldToDisplay()
    reader.mouse(view, renderer.GetDisplayPoint()[:2])
    assert reader.controller.lesionId == wanted.id


def test_the_save_dialog_finds_the_users_own_display(reader, phantom):
    reader.press("H")
    display, seen = phantom.segmentation.GetDisplayNode(), []

    def look():
        seen.append((bool(display.GetVisibility2D()), bool(display.GetVisibility2DFill())))
        if dialog := qt.QApplication.activeModalWidget():
            dialog.reject()

    qt.QTimer.singleShot(2000, look)
    slicer.util.openSaveDataDialog()
    reader.wait()
    look()
    assert seen == [(True, True), (True, False)]


def test_outlines_go_with_the_image_on_whose_grid_they_lie(reader, data):
    livers = data / "lits" / "livers"
    volumes = [slicer.util.loadVolume(str(livers / f"lits_00{number}_ct.nrrd")) for number in (2, 3, 5)]
    reader.wait()
    outlines = slicer.util.loadSegmentation(str(livers / "lits_003_seg.nrrd"))
    reader.wait()
    assert reader.controller.inputs.nodes == [volumes[1], outlines]


def test_reload_reads_the_library_again_and_keeps_the_report(reader, phantom):
    reader.press("A")
    before, module = reader.report, sys.modules["VSTAnnotatorLib.Panel.Panel"]
    widget().onReload()
    reader.wait()
    assert sys.modules["VSTAnnotatorLib.Panel.Panel"] is not module
    assert (reader.report.id, reader.report.readers) == (before.id, ("Reader A",))
    reader.press("A")
    assert reader.report.lesions[1].verdict
