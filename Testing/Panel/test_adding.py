"""Adding and measuring lesions with the mouse. These run on the stand-in and in the real application."""

import numpy as np
import pytest
import slicer

from support.desktop.cases import LARGE, MISSED, liver_case
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.reports.size import stated_axes
from VSTAnnotatorLib.Scene import Drawing, Geometry, Views

GRID = liver_case().image.grid


def middle_of(mask):
    return GRID.to_world(np.rint(Region.of(mask).centroid))


def across(mask, length_mm):
    return middle_of(mask) + np.outer((-0.5, 0.5), (length_mm, 0, 0))


def point_out(reader, *points, wait=True):
    Views.centre(slicer.mrmlScene, points[0])
    reader.pause(50)
    reader.mouse_on_slice("Red", *points)
    if wait:
        reader.wait()


def overlaps(reader, mask):
    return max(dice(finding.outline.region(), Region.of(mask)) for finding in reader.report.lesions)


def long_axis(reader):
    return stated_axes(reader.report, reader.controller.finding)[0]


@pytest.fixture
def bare(reader):
    """An image with no segmentation, on which the reader has clicked Annotate."""
    Drawing.remove(Drawing.addCase(slicer.mrmlScene, liver_case(), "Phantom", ()).segmentation)
    reader.annotate()
    return reader.controller.inputs


def test_one_click_on_a_bare_image_outlines_a_lesion_and_shows_its_terms(reader, bare):
    point_out(reader, middle_of(MISSED))
    assert overlaps(reader, MISSED) > 0.7
    assert (reader.controller.finding.automatic, long_axis(reader).source) == (True, "outline")
    assert "hypodense" in reader["sentence"].text


def test_a_drag_outlines_a_lesion_is_its_size_and_is_undone_in_one_step(reader, bare):
    nodes = slicer.mrmlScene.GetNumberOfNodesByClass("vtkMRMLMarkupsLineNode")
    point_out(reader, *across(MISSED, 19))
    assert overlaps(reader, MISSED) > 0.7
    assert (long_axis(reader).length, long_axis(reader).reader) == (pytest.approx(19, abs=1), "Reader A")
    reader.press("U")
    reader.wait()
    assert (reader.report.lesions, slicer.mrmlScene.GetNumberOfNodesByClass("vtkMRMLMarkupsLineNode")) == (
        (),
        nodes,
    )


def test_lesions_that_are_pointed_out_faster_than_they_are_computed_all_arrive(reader, bare):
    point_out(reader, middle_of(MISSED), wait=False)
    point_out(reader, *across(LARGE, 30))
    assert len(reader.report.lesions) == 2


def test_a_drag_across_a_known_lesion_measures_it_and_a_click_selects_it(reader, phantom):
    reader.press("NL")
    point_out(reader, middle_of(LARGE))
    assert dice(reader.controller.lesion.region, Region.of(LARGE)) == 1
    point_out(reader, *across(LARGE, 40))
    assert (len(reader.report.lesions), long_axis(reader).length) == (3, pytest.approx(40, abs=1))


def test_the_views_keep_their_zoom_while_lesions_are_added(reader, bare):
    view = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceNode")
    Views.zoom(slicer.mrmlScene, 77)
    point_out(reader, middle_of(MISSED))
    assert min(view.GetFieldOfView()[:2]) == pytest.approx(77, abs=1)


@pytest.mark.parametrize("how", ["key", "leaving"])
def test_once_the_tool_is_off_a_click_adds_nothing(reader, bare, how):
    if how == "key":
        reader.press("L")
    else:
        reader.go_to("Data")
        reader.go_to("VSTAnnotator")
    point_out(reader, middle_of(MISSED))
    assert (reader["addLesions"].checked, reader.report.lesions) == (False, ())


def drag_end(reader, by_mm):
    """As Slicer's markups widget does it. The real mouse is used in check_real_cases.py."""
    line = slicer.mrmlScene.GetFirstNodeByName("long axis")
    line.InvokeEvent(line.PointStartInteractionEvent)
    line.SetNthControlPointPositionWorld(1, *np.add(line.GetNthControlPointPositionWorld(1), by_mm))
    line.InvokeEvent(line.PointEndInteractionEvent)
    reader.wait()
    return line


def test_a_dragged_axis_is_the_reported_size_until_it_is_undone(reader, phantom):
    before = long_axis(reader)
    line = drag_end(reader, Geometry.flipped(0.2 * np.subtract(*before.ends[::-1])))
    assert long_axis(reader).length == pytest.approx(1.2 * before.length, abs=0.1)
    assert "✎" in reader.rows("lesions")[0][1]
    reader.press("U")
    assert (long_axis(reader), line.GetLineLengthWorld()) == (before, pytest.approx(before.length))


def test_an_axis_that_is_dragged_off_its_slice_springs_back(reader, phantom):
    before = long_axis(reader)
    line = drag_end(reader, (0, 0, 10))
    assert "within one slice" in reader.notice
    assert (long_axis(reader), line.GetLineLengthWorld()) == (before, pytest.approx(before.length))


def test_the_axes_of_a_signed_report_are_locked(reader, phantom):
    assert not slicer.mrmlScene.GetFirstNodeByName("long axis").GetLocked()
    reader.press("AAAAA")
    reader.sign()
    reader.select("lesions", "1")
    assert slicer.mrmlScene.GetFirstNodeByName("long axis").GetLocked()
