"""What happens around an open report. Testing/Desktop runs this file in the real application too."""

from dataclasses import replace

import psutil
import pytest
import slicer
import vtk

from support.desktop.cases import MISSED, liver_case
from vst_annotator import VSTError, annotate, read_report, write_report
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from VSTAnnotatorLib import ReportFiles
from VSTAnnotatorLib.Scene import Drawing, Geometry, ReportNodes, Views, Volumes


@pytest.fixture
def logic():
    import VSTAnnotator

    return VSTAnnotator.VSTAnnotatorLogic()


def transform(*nodes, degrees=100, scale=1):
    moving = vtk.vtkTransform()
    moving.Translate(30, -12, 7)
    moving.RotateWXYZ(degrees, 1, 2, 3)
    moving.Scale(scale, scale, scale)
    parent = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(moving.GetMatrix())
    for node in nodes:
        node.SetAndObserveTransformNodeID(parent.GetID())
    return moving


def test_nothing_is_decided_while_another_image_is_shown(reader, phantom):
    other = Volumes.addVolume(slicer.mrmlScene, liver_case(1).image, "Another patient")
    slicer.util.setSliceViewerLayers(background=other, fit=True)
    reader.press("YA1XD")
    assert (reader.report.readers, "not in view" in reader.notice) == ((), True)
    reader.wait()
    assert (set(Views.shownVolumes(slicer.mrmlScene)), reader["sign"].enabled) == ({other}, False)
    assert not Views.nodesOf(slicer.mrmlScene, "vtkMRMLMarkupsNode")
    reader.click("showImage")
    reader.press("Y")
    assert (set(Views.shownVolumes(slicer.mrmlScene)), reader.report.readers) == (
        {phantom.volume},
        ("Reader A",),
    )


@pytest.mark.parametrize(("opacity", "decided"), [(0.4, True), (0.6, False)])
def test_an_image_that_is_mostly_covered_by_another_is_not_in_view(reader, phantom, opacity, decided):
    other = Volumes.addVolume(slicer.mrmlScene, liver_case(1).image, "Another patient")
    for layers in map(Views.layersOf, Views.sliceViews(slicer.mrmlScene)):
        layers.SetForegroundVolumeID(other.GetID())
        layers.SetForegroundOpacity(opacity)
    reader.press("Y")
    assert bool(reader.report.readers) == decided
    assert set(Views.backgrounds(slicer.mrmlScene)) == {phantom.volume}


@pytest.mark.parametrize(("names", "decided"), [(["Red"], True), (["Red", "Green"], False)])
def test_another_image_may_fill_up_to_half_of_the_views(reader, phantom, names, decided):
    other = Volumes.addVolume(slicer.mrmlScene, liver_case(1).image, "Another study")
    for name in names:
        slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode").SetBackgroundVolumeID(
            other.GetID()
        )
    reader.press("Y")
    assert bool(reader.report.readers) == decided


def test_a_view_outside_the_layout_does_not_count(reader, phantom):
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    layout.SetViewArrangement(layout.SlicerLayoutOneUp3DView)
    reader.press("A")
    layout.SetViewArrangement(layout.SlicerLayoutFourUpView)
    assert not reader.report.readers


@pytest.mark.parametrize("name", ["phase", "pack", "roles"])
def test_keys_belong_to_the_widget_that_has_the_focus(reader, phantom, name):
    reader["caseBox"].collapsed = False
    reader[name].setFocus()
    reader.press("AD")
    assert not reader.report.readers
    assert name != "phase" or reader["phase"].currentText in ("Arterial", "Delayed")


def test_the_panel_takes_up_a_scripts_result_and_never_writes_over_it(reader, phantom, logic):
    reader.press("A")
    scripted = logic.annotate(phantom.volume, phantom.segmentation, phase="arterial")
    reader.press("A")
    reader.wait()
    assert logic.report(phantom.volume, phantom.segmentation) == scripted == reader.report
    reader.press("A")
    assert (reader.report.phase, reader["phase"].currentText) == (Phase.ARTERIAL, "Arterial")
    assert reader.report.lesions[1].verdict


def test_the_panel_opens_a_report_that_a_script_makes_of_the_chosen_nodes(reader, logic):
    case = liver_case()
    inputs = Drawing.addCase(slicer.mrmlScene, case, "Phantom", case.lesions)
    for new in (False, True):
        reader.wait()
        scripted = logic.annotate(inputs.volume, inputs.segmentation, new=new)
        reader.wait()
        assert reader.report == scripted
    assert len(ReportNodes.reportNodes(slicer.mrmlScene)) == 2


def test_deleting_the_reports_node_closes_it(reader, phantom):
    slicer.mrmlScene.RemoveNode(*ReportNodes.reportNodes(slicer.mrmlScene))
    assert (reader.controller.hasReport, ReportNodes.reportNodes(slicer.mrmlScene)) == (False, [])


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("hardened", [False, True])
def test_the_report_follows_a_rigid_transform(reader, phantom, signed, hardened):
    reader.press("A")
    if signed:
        reader.sign()
    reader.settle()
    before = reader.report
    moving = transform(phantom.volume, phantom.segmentation)
    for node in phantom.nodes if hardened else ():
        node.HardenTransform()
    reader.wait()
    assert (reader.report, reader.controller.isCurrent) == (before, True)
    axis = slicer.mrmlScene.GetFirstNodeByName("long axis")
    end = Geometry.flipped(before.lesions[1].measurements.long_axis[0])
    assert axis.GetNthControlPointPositionWorld(0) == pytest.approx(moving.TransformPoint(end), abs=0.01)


def test_a_lesion_that_is_added_under_a_transform_lies_on_its_voxels(reader, phantom):
    transform(phantom.volume, phantom.segmentation)
    reader.wait()
    reader.controller.act(
        lambda: reader.controller.exchange([], [Drawing.oneLesion("New", Region.of(MISSED))])
    )
    reader.wait()
    assert Region.of(MISSED).digest in {each.mask_hash for each in reader.report.lesions}


@pytest.mark.parametrize("hardened", [False, True])
def test_an_image_that_is_moved_without_its_outlines_costs_no_decision(reader, phantom, hardened):
    reader.press("A")
    reader.settle()
    before = reader.report
    for node in (phantom.volume, phantom.segmentation):
        transform(node, degrees=5)
        if hardened:
            node.HardenTransform()
        reader.wait()
        assert (reader.controller.isCurrent, reader.report) == (node is phantom.segmentation, before)
        assert reader.controller.isCurrent or "same transform" in reader.notice


def test_an_image_that_has_become_another_can_get_a_new_report_beside_the_old(reader, phantom):
    reader.press("A")
    reader.settle()
    before = reader.report
    transform(phantom.volume, phantom.segmentation, scale=1.2)
    reader.wait()
    reader.answer("new report")
    reader.wait()
    stored = list(map(ReportNodes.reportOf, ReportNodes.reportNodes(slicer.mrmlScene)))
    assert stored == [before, reader.report]
    volumes = [report.lesions[0].measurements.volume_ml for report in stored]
    assert volumes[1] / volumes[0] == pytest.approx(1.2**3, rel=0.01)


def test_adding_a_lesion_can_still_be_undone_after_the_scene_is_saved(reader, phantom, tmp_path):
    before = [each.mask_hash for each in reader.report.lesions]
    reader.controller.act(
        lambda: reader.controller.exchange([], [Drawing.oneLesion("New", Region.of(MISSED))])
    )
    reader.wait()
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    reader.wait()
    reader.click("undo")
    reader.wait()
    assert [each.mask_hash for each in reader.report.lesions] == before


def test_a_report_lies_in_the_study_of_its_image(reader):
    case, tree = liver_case(), slicer.mrmlScene.GetSubjectHierarchyNode()
    inputs = Drawing.addCase(slicer.mrmlScene, case, "Phantom", case.lesions)
    study = tree.CreateStudyItem(tree.CreateSubjectItem(tree.GetSceneItemID(), "Patient"), "Study")
    tree.SetItemParent(tree.GetItemByDataNode(inputs.volume) or tree.CreateItem(study, inputs.volume), study)
    reader.annotate()
    assert tree.GetItemParent(tree.GetItemByDataNode(*ReportNodes.reportNodes(slicer.mrmlScene))) == study


@pytest.mark.parametrize("present", ["image and outlines", "image", "nothing"])
def test_a_drafts_file_opens_with_all_its_terms_whatever_the_scene_holds(reader, phantom, tmp_path, present):
    reader.press("A")
    reader.with_file(tmp_path / "draft.ttl", lambda: reader.click("export.ttl"))
    slicer.mrmlScene.Clear(False)
    for case in (liver_case(1), *[liver_case()] * (present != "nothing")):
        inputs = Drawing.addCase(slicer.mrmlScene, case, "CT", case.lesions)
    if present == "image":
        Drawing.remove(inputs.segmentation)
    ReportFiles.load(tmp_path / "draft.ttl")
    if present == "nothing":
        reader.wait(lambda: reader["waitingText"].visible)
        assert "hypodense" in reader["waitingText"].plainText
        Volumes.addVolume(slicer.mrmlScene, liver_case().image, "Its image")
    reader.pause(200)
    reader.wait()
    written = read_report(tmp_path / "draft.ttl")
    assert [each.answers for each in reader.report.lesions] == [each.answers for each in written.lesions]
    assert (reader.report.answers, reader["acceptAll"].enabled) == (written.answers, True)
    assert (reader.controller.inputs.segmentation is inputs.segmentation) == (present == "image and outlines")


def test_an_older_file_of_the_open_report_costs_none_of_its_decisions(reader, phantom, tmp_path):
    write_report(reader.report, tmp_path / "older.json")
    reader.press("A")
    newer = reader.report
    ReportFiles.load(tmp_path / "older.json")
    reader.pause(200)
    reader.wait()
    assert newer in map(ReportNodes.reportOf, ReportNodes.reportNodes(slicer.mrmlScene))


@pytest.mark.parametrize("way", ["dropped", "opened"])
def test_an_older_draft_never_replaces_the_signed_report(reader, phantom, tmp_path, way):
    write_report(reader.report, tmp_path / "draft.json")
    reader.press("A")
    reader.sign()
    signed = reader.report
    if way == "dropped":
        ReportFiles.load(tmp_path / "draft.json")
    else:
        reader.with_file(tmp_path / "draft.json", lambda: reader.click("open"))
    reader.pause(200)
    reader.wait()
    assert (
        [reader.report]
        == [signed]
        == list(map(ReportNodes.reportOf, ReportNodes.reportNodes(slicer.mrmlScene)))
    )


def test_another_patients_file_is_refused_and_the_open_report_stays(reader, phantom, tmp_path):
    write_report(annotate(replace(liver_case(1), phase=Phase.ARTERIAL)), tmp_path / "other.json")
    reader.press("A")
    reader.with_file(tmp_path / "other.json", lambda: reader.click("open"))
    assert "another image" in reader.notice
    assert (reader.report.readers, reader["phase"].currentText) == (("Reader A",), "Portal")


def test_annotate_goes_on_with_a_report_that_was_closed(reader, phantom):
    reader.press("A")
    reader.controller.act(reader.controller.close)
    reader.annotate()
    assert (reader.report.readers, len(ReportNodes.reportNodes(slicer.mrmlScene))) == (("Reader A",), 1)


def test_a_script_cannot_change_the_phase_of_a_signed_report(reader, phantom, logic):
    reader.sign()
    assert logic.annotate(phantom.volume, phantom.segmentation, phase="portal") == reader.report
    with pytest.raises(VSTError, match="signed"):
        logic.annotate(phantom.volume, phantom.segmentation, phase="arterial")


def test_each_image_keeps_its_own_outlines(reader, tmp_path):
    """They are loaded one by one, as files are: the outlines do not know their image."""
    pairs = []
    for seed in (1, 2):
        case = liver_case(seed)
        volume = Volumes.addVolume(slicer.mrmlScene, case.image, "CT")
        reader.wait()
        outlines = Drawing.addSegmentation(
            volume, "Mask", Drawing.shapesOf(case, case.lesions), case.image.grid
        )
        outlines.RemoveNodeReferenceIDs(outlines.GetReferenceImageGeometryReferenceRole())
        reader.wait()
        pairs.append([volume, outlines])
        assert reader.controller.inputs.nodes == pairs[-1]
    reader["volume"].setCurrentNode(pairs[0][0])
    assert reader.controller.inputs.nodes == pairs[0]


def test_only_our_own_files_are_taken_for_reports(reader, phantom, tmp_path):
    ours = [tmp_path / f"report{suffix}" for suffix in (".ttl", ".rdf", ".jsonld", ".JSON")]
    for path in ours:
        write_report(reader.report, path)
    others = {"points.mrk.json": '{"markups": []}', "people.ttl": "<a> <b> <c> .", "slice.dcm": "none"}
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    assert set(filter(ReportFiles.isReport, tmp_path.iterdir())) == set(ours)


def test_cancelling_stops_the_training_and_not_only_its_launcher(reader, tmp_path, monkeypatch):
    """The engine is replaced by one that starts a child, which never ends."""
    child = "[sys.executable, '-c', 'import time; time.sleep(60)', 'training']"
    (tmp_path / "vst_annotator.py").write_text(f"import subprocess, sys; subprocess.run({child})")
    monkeypatch.setattr("VSTAnnotatorLib.Installation.MODULE_FOLDER", tmp_path)
    reader["studyBox"].collapsed, reader["studyTabs"].currentIndex = False, 1
    reader["teachReports"].text = reader["teachPacks"].text = str(tmp_path)

    def training():
        return [each for each in psutil.Process().children(recursive=True) if "training" in each.cmdline()]

    reader.click("teach")
    reader.wait(training)
    started = training()
    reader.click("cancelTeach")
    psutil.wait_procs(started, timeout=1)
    reader["studyBox"].collapsed = True
    assert not [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
