"""The views while a case is read. Testing/Desktop runs this file in the real application too."""

import numpy as np
import pytest
import slicer

from support.desktop.cases import LIVER, SMALL, liver_case
from support.scenes import erase
from vst_annotator.case.case import Phase
from VSTAnnotatorLib.Scene import Display, Drawing, Geometry, Surfaces, Views, Volumes


def view(name="Red"):
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def ours():
    """What we draw in the views only."""
    nodes = Views.nodesOf(
        slicer.mrmlScene, "vtkMRMLModelNode", "vtkMRMLMarkupsNode", "vtkMRMLSegmentationNode"
    )
    drawn = (*Surfaces.LOOKS, "long axis", "short axis", "Suggested outline")
    return {node.GetName(): node for node in nodes if node.GetName() in drawn}


def looks(inputs):
    image, outlines = inputs.volume.GetDisplayNode(), inputs.segmentation.GetDisplayNode()
    return image.GetWindow(), image.GetLevel(), bool(outlines.GetVisibility2DFill())


def place(name="Red"):
    return [*view(name).GetSliceToRAS().GetData(), view(name).GetFieldOfView()[1]]


@pytest.fixture
def loaded(reader):
    """As Slicer shows a user's files: with a wide window, and filled."""
    case = liver_case()
    inputs = Drawing.addCase(slicer.mrmlScene, case, "Phantom", case.lesions)
    inputs.volume.GetDisplayNode().AutoWindowLevelOff()
    inputs.volume.GetDisplayNode().SetWindowLevel(2046, -1)
    slicer.util.setSliceViewerLayers(background=inputs.volume, fit=True)
    return inputs


def test_a_lesion_is_read_as_an_outline_in_the_packs_window_and_the_display_is_given_back(reader, loaded):
    before = place()
    reader.annotate()
    assert looks(loaded) == (300, 70, False)
    assert min(view().GetFieldOfView()[:2]) == pytest.approx(120)
    assert set(ours()) == {*Surfaces.LOOKS, "long axis", "short axis"}
    reader.go_to("Data")
    assert (looks(loaded), ours()) == ((2046, -1, True), {})
    assert place() == pytest.approx(before)
    reader.go_to("VSTAnnotator")
    assert (looks(loaded), len(ours())) == ((300, 70, False), 5)


def test_a_scene_that_is_saved_while_reading_holds_none_of_our_drawings(reader, phantom, tmp_path):
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    reader.go_to("Data")
    slicer.mrmlScene.Clear(False)
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert not ours()


def test_one_key_hides_every_overlay_and_shows_them_again(reader, phantom):
    ruler = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsLineNode")
    ruler.CreateDefaultDisplayNodes()

    def shown():
        nodes = (phantom.segmentation, ruler, ours()["long axis"])
        return [bool(node.GetDisplayNode().GetVisibility2D()) for node in nodes]

    reader.press("HN")
    assert (shown(), reader["overlays"].checked) == ([False] * 3, True)
    reader.press("H")
    assert shown() == [True] * 3


def test_the_3d_view_has_the_organ_translucent_and_the_current_lesion_apart(reader, phantom):
    reader.press("NN")
    organ, current = ours()[Surfaces.ORGAN], ours()[Surfaces.CURRENT]
    assert organ.GetDisplayNode().GetOpacity() < 0.5
    for model, mask in ((organ, LIVER), (current, SMALL)):
        ras = Geometry.flipped(reader.report.grid.to_world(np.argwhere(mask)))
        expected = np.column_stack([ras.min(axis=0), ras.max(axis=0)]).ravel()
        assert model.GetPolyData().GetBounds() == pytest.approx(expected, abs=3.5)


def test_a_click_on_a_lesion_selects_it_and_a_drag_or_a_miss_does_not(reader, phantom):
    first, second, _third = reader.report.lesions
    inside = reader.report.grid.to_world(second.outline.region().centroid)
    Views.centre(slicer.mrmlScene, inside)
    reader.mouse_on_slice("Red", inside + np.array([0, 20, 0]))
    reader.mouse_on_slice("Red", inside, inside + np.array([5, 0, 0]))
    assert reader.controller.lesionId == first.id
    reader.mouse_on_slice("Red", inside)
    assert reader.controller.lesionId == second.id


@pytest.mark.parametrize("count", [1, 2, 3])
def test_further_phases_lie_side_by_side_and_linked_until_the_reader_leaves(reader, phantom, count):
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    before = layout.GetViewArrangement()
    reader["caseBox"].collapsed = False
    reader.click("morePhases")
    volumes = {Phase.PORTAL: phantom.volume}
    for seed, phase in enumerate([Phase.ARTERIAL, Phase.DELAYED, Phase.UNENHANCED][:count], 1):
        volumes[phase] = Volumes.addVolume(slicer.mrmlScene, liver_case(seed).image, phase)
        reader[f"{phase}Volume"].setCurrentNode(volumes[phase])
    reader.annotate()
    shown = [each for each in Views.sliceViews(slicer.mrmlScene) if each.IsViewVisibleInLayout()]
    assert {each.GetLayoutLabel(): Views.layersOf(each).GetBackgroundVolumeID() for each in shown} == {
        Display.PHASE_LABELS[phase]: volume.GetID() for phase, volume in volumes.items()
    }
    assert all(each.GetOrientation() == "Axial" and Views.layersOf(each).GetLinkedControl() for each in shown)
    assert {volume.GetDisplayNode().GetWindow() for volume in volumes.values()} == {300}
    reader.go_to("Data")
    assert (layout.GetViewArrangement(), view("Yellow").GetOrientation()) == (before, "Sagittal")
    assert (view().GetLayoutLabel(), Views.layersOf(view()).GetLinkedControl()) == ("R", 0)


def test_another_patients_outlines_are_hidden_while_this_one_is_read(reader):
    cases = (liver_case(1), liver_case(2))
    other, read = (Drawing.addCase(slicer.mrmlScene, case, "CT", case.lesions) for case in cases)
    reader.annotate()
    assert reader.controller.inputs.volume is read.volume
    assert not other.segmentation.GetDisplayVisibility()
    reader.go_to("Data")
    assert other.segmentation.GetDisplayVisibility()


def test_a_lesion_opens_on_the_terms_of_its_sentence(reader, phantom):
    tree, report = reader["terms"], reader.report
    tops = [tree.topLevelItem(index) for index in range(tree.topLevelItemCount)]
    listed = [item.text(0) for item in tops if not item.childCount()]
    assert {report.terms[name].label for name in ("size", "density", "shape")} <= set(listed)
    assert report.terms["calcification"].label not in listed
    assert len(listed) <= 10 < len(report.lesions[0].answers)
    assert [(item.text(0)[:4], item.isExpanded()) for item in tops[len(listed) :]] == [
        ("More", False),
        ("Not ", False),
    ]


def test_a_box_around_a_known_lesion_adds_none_and_leaves_the_views(reader, phantom):
    reader.open_tab("Outline")
    reader.click("drawBox")
    box = reader["markup"].currentNode()
    box.SetCenter(Geometry.flipped(reader.report.lesions[0].measurements.centroid_mm))
    box.SetSize(40, 40, 40)
    reader.wait()
    reader.click("useMarkup")
    reader.wait()
    assert ("outlined already" in reader.notice, len(reader.report.lesions), box.GetScene()) == (
        True,
        3,
        None,
    )


def test_a_suggested_outline_leaves_the_views_with_the_reader(reader, phantom):
    reader.open_tab("Outline")
    reader.click("refine")
    reader.wait()
    assert "Suggested outline" in ours()
    reader.go_to("Data")
    assert not ours()
    reader.go_to("VSTAnnotator")
    assert "Suggested outline" in ours()
    reader.click("dismissSuggestion")
    assert "Suggested outline" not in ours()


def test_segment_editor_keeps_the_display_and_spares_other_segments_until_it_is_left(reader, loaded):
    reader.annotate()
    reader.press("E")
    settings = slicer.util.getModuleWidget("SegmentEditor").editor.mrmlSegmentEditorNode()
    assert (settings.GetOverwriteMode(), looks(loaded)) == (settings.OverwriteNone, (300, 70, False))
    reader.go_to("Data")
    assert (settings.GetOverwriteMode(), looks(loaded)) == (settings.OverwriteAllSegments, (2046, -1, True))


def test_terms_that_wait_to_be_confirmed_after_an_edit_are_not_folded_away(reader, phantom):
    reader.press("AP")
    erase(phantom.segmentation, reader.report.lesions[0].segment_id, lambda k, j, i: i < 3)
    reader.wait()
    stale = [item for item in reader.items("terms") if item.text(2) == "out of date"]
    assert (len(stale) > 10, [item.text(0) for item in stale if item.parent()]) == (True, [])


def test_a_segmentation_that_is_loaded_while_reading_is_not_filled(reader, phantom):
    later = Drawing.addSegmentation(phantom.volume, "Second opinion")
    reader.wait()
    assert not later.GetDisplayNode().GetVisibility2DFill()
    reader.go_to("Data")
    assert later.GetDisplayNode().GetVisibility2DFill()
