"""From a real CT with no masks to a signed report, with the mouse."""

import time

import numpy as np
import pytest
import slicer


@pytest.fixture
def volume(data, installed):
    return slicer.util.loadVolume(str(data / "lits" / "whole" / "lits_001_ct.nrrd"))


@pytest.fixture
def lesions(data, installed):
    """The three largest that the data's radiologists outlined, each with its long axis."""
    from vst_annotator import read_case
    from vst_annotator.measure.axes import lesion_axes

    files = [data / "lits" / "whole" / f"lits_001_{name}.nrrd" for name in ("ct", "seg")]
    case = read_case(files[0], [files[1]], roles={"liver": 1, "lesion": 2})
    return [
        (each.region, np.array(lesion_axes(each.region, case.image.grid)[0])) for each in case.lesions[:3]
    ]


def scroll_to(reader, point):
    from VSTAnnotatorLib.Scene import Views

    Views.passThrough(slicer.mrmlScene, point)
    reader.pause(100)


def test_the_first_tutorial_takes_twelve_actions(reader, volume, lesions):
    from vst_annotator.case.matching import dice

    def point_out(*points):
        scroll_to(reader, points[0])
        reader.mouse_on_slice("Red", *points)

    first, second, third = (axis for _region, axis in lesions)
    actions = [
        lambda: reader.enter("reader", "Reader A"),
        lambda: reader.choose("phase", "Portal"),
        lambda: reader.click("annotate"),
        lambda: point_out(first.mean(axis=0)),
        lambda: reader.press("A"),
        lambda: point_out(*second),
        lambda: reader.press("A"),
        lambda: point_out(third.mean(axis=0)),
        lambda: reader.press("A"),
        lambda: reader.press("A"),
        lambda: reader.click("sign"),
        lambda: reader.answer("Sign"),
    ]
    reader.wait()
    for number, action in enumerate(actions, 1):
        start = time.process_time()
        action()
        reader.wait()
        print(f"Action {number}: {time.process_time() - start:.1f} CPU s")
        reader.photograph(f"bare-{number:02}")
    report = reader.report
    assert (len(actions), bool(report.signature), report.automatic_organ) == (12, True, True)
    assert [bool(finding.verdict) for finding in report.lesions] == [True] * 3
    assert all(answer.decision for answer in report.answers.values() if answer.proposal.values)
    reader.pause(100)
    rows = reader["lesions"]
    assert rows.viewport().rect.contains(rows.visualItemRect(rows.currentItem()).bottomLeft())
    for region, _axis in lesions:
        assert max(dice(region, finding.outline.region()) for finding in report.lesions) > 0.6


def test_an_axis_is_dragged_by_its_end_while_lesions_are_being_added(reader, volume, lesions):
    from vst_annotator.reports.size import stated_axes
    from VSTAnnotatorLib.Scene import Views

    reader.annotate()
    Views.zoom(slicer.mrmlScene, 120)
    Views.centre(slicer.mrmlScene, lesions[0][1][0])
    reader.pause(100)
    reader.mouse_on_slice("Red", *lesions[0][1])
    reader.wait()
    before = stated_axes(reader.report, reader.controller.finding)[0]
    start, end = np.array(before.ends)
    reader.mouse_on_slice("Red", end, end + 0.1 * (end - start), end + 0.3 * (end - start))
    reader.wait()
    after = stated_axes(reader.report, reader.controller.finding)[0]
    assert (len(reader.report.lesions), after.length) == (1, pytest.approx(1.3 * before.length, abs=1))


@pytest.mark.parametrize("how", ["click", "drag"])
def test_segment_editor_has_the_outliner_as_an_effect(reader, volume, lesions, how):
    from vst_annotator.case.matching import dice
    from vst_annotator.case.placement import place
    from VSTAnnotatorLib.Scene import Drawing, Segments, Volumes

    node = Drawing.addSegmentation(volume, "Outlines")
    node.GetSegmentation().AddEmptySegment("Lesion", "Lesion")
    reader.go_to("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(node)
    editor.setSourceVolumeNode(volume)
    editor.setActiveEffectByName("Liver lesion")
    region, axis = lesions[0]
    reader.pause(1000)  # The views take their new size.
    scroll_to(reader, axis[0])
    reader.mouse_on_slice("Red", *(axis if how == "drag" else [axis.mean(axis=0)]))
    reader.photograph(f"effect-{how}")
    (segment,) = Segments.segmentsOf(node)
    assert dice(region, place(segment.region, segment.grid, Volumes.snapshot(volume)().grid)) > 0.6
    editor.undo()
    assert not Segments.segmentsOf(node)[0].region.count
    editor.setActiveEffect(None)
