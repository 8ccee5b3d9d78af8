"""Every action of the panel, in an order in which each is possible, for a clock to time."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import qt
import slicer

from support.dicom_files import save_as_series
from support.scenes import erase
from vst_annotator import read_report, write_report
from vst_annotator.case.islands import islands
from vst_annotator.io.cases import read_image
from vst_annotator.reports.formats import FORMATS
from vst_annotator.review.progress import is_pending
from VSTAnnotatorLib.Scene import Drawing, Segments, Views

CASES = {"crlm_1100": "1 lesion", "lits_117": "70 lesions"}
# They only open a menu or a dialog, answer a question, are one of several alike, or fill in a field.
_NO_ACTION = re.compile(
    r"|export|draw|choice\d|value[2-9]|qt_.*|.*Browse|usePack|totalSegmentator|correctPairs|exportIdentified|showImage"
)


def controls(reader):
    found = (
        each for each in reader.descendants(reader.panel.widget) if type(each) in (qt.QPushButton, qt.QAction)
    )
    return {each.objectName for each in found if not _NO_ACTION.fullmatch(each.objectName)}


def take(clock, data, folder, load):
    """`load` takes a DICOM folder and a mask into the scene, and returns the segmentation."""
    reader, mask = clock.reader, data / f"{clock.case}_seg.nrrd"
    # From DICOM, so that every export is possible.
    outlines = load(save_as_series(folder / "ct", read_image(data / f"{clock.case}_ct.nrrd")), mask)
    for segment in Segments.withRoles(outlines):
        role = "liver" if segment.label == 1 else "lesion"
        slicer.util.getModuleWidget("VSTAnnotator").logic.setRole(outlines, segment.id, role)
    (folder / "cases.csv").write_text(f"case_id,image,mask\na,ct,{mask}\nb,ct,{mask}\n", "utf-8")
    clock.time("Take up a loaded case", reader.panel.look)
    clock.time("Choose the phase", lambda: reader.choose("phase", "Portal"))
    for part in (_annotate, _read, _outline, _reword, _export, _compare, _study):
        part(clock, reader, folder)


def _annotate(clock, reader, folder):
    def first_is_ready():
        return reader.controller.hasReport and not is_pending(reader.report.lesions[0].answers)

    clock.click("annotate", "Annotate, until lesion 1 can be read", until=first_is_ready)
    clock.time("The other lesions and the liver", lambda: None)
    write_report(
        replace(reader.report, id="earlier", case_id="earlier", study=None),
        folder / "reports" / "earlier.json",
    )
    outlines = reader.controller.inputs.segmentation
    segment = next(each for each in Segments.segmentsOf(outlines) if each.role == "lesion")
    voxel = max(islands(segment.region), key=lambda part: part.count).indices()[0]
    erase(outlines, segment.id, lambda k, j, i: (k == voxel[0]) & (j == voxel[1]) & (i == voxel[2]))
    clock.time("Update after editing a contour", lambda: None)


def _read(clock, reader, folder):
    clock.time("Next and previous lesion", lambda: reader.press("NP"))
    for name in ("overlays", "overlays", "accept", "cannotAssess", "undo"):
        clock.click(name, until=lambda: True)
    reader.select("terms", reader.report.terms["density"].label)
    clock.click("value1", "Choose a value", until=lambda: True)
    reader.select("terms", reader.report.terms["density"].label)
    clock.time("Comment", lambda: reader.enter("comment", "Seen before."), lambda: True)
    clock.click("acceptAll", until=lambda: True)
    reader.select("lesions", "")
    clock.click("markNormal")


def _outline(clock, reader, folder):
    def again(name, *before):
        reader.select("lesions", "1", *before)
        clock.click(name)

    def draw(name, *points):
        clock.click(name, f"Draw: {reader[name].text.lower()}")
        node = reader["markup"].currentNode()
        for point in points:
            node.AddControlPointWorld(point)
        return node

    for name in ("skipCandidate", "dismissCandidate", "addCandidate"):
        if reader.report.open_candidates:
            reader.select("lesions", "?")
            clock.click(name)
            if name != "skipCandidate":
                clock.click("undo", f"Undo: {reader[name].text.lower()}")
    reader.open_tab("Outline")
    for name in ("good", "edited", "notALesion"):
        again(name)
    clock.click("undo", "Undo that verdict")
    again("segmentEditor")
    clock.time("Come back from Segment Editor", lambda: slicer.util.selectModule("VSTAnnotator"))
    for name in ("couinaud", "refine"):
        again(name)
    clock.click("dismissSuggestion")
    reader.click("refine")
    clock.click("cancel", until=lambda: True)
    measured = min((f.measurements for f in reader.report.lesions), key=lambda m: abs(m.long_axis_mm - 30))
    ends, across = (np.multiply(line, (-1, -1, 1)) for line in (measured.long_axis, measured.short_axis))
    clock.click("addLesions")
    clock.time("Measure a lesion by a drag", lambda: _stroke(reader, *measured.long_axis))
    for candidate in reader.report.open_candidates[:1]:
        clock.time(
            "Outline a lesion by a click", partial(_stroke, reader, candidate.measurements.centroid_mm)
        )
    reader.click("addLesions")
    box = draw("drawBox")
    box.SetCenter(ends.mean(axis=0))
    box.SetSize(*[1.2 * measured.long_axis_mm] * 3)
    reader.wait()
    clock.click("useMarkup")
    draw("drawCurve", ends[0], across[0], ends[1], across[1])
    reader.wait()
    clock.click("useMarkup")
    again("refine")
    clock.click("acceptSuggestion")
    _settle(clock, reader, "Say who keeps the decisions")
    again("splitLesion")
    _settle(clock, reader, "Say who keeps the decisions")
    inside = reader.report.grid.to_world(reader.report.lesions[0].outline.region().indices()[[0, -1]])
    reader.select("lesions", "1")
    draw("drawPoints", *inside * (-1, -1, 1))
    reader.wait()
    clock.click("useMarkup")
    _settle(clock, reader, "Say who keeps the decisions")
    again("merge", "2")
    _settle(clock, reader, "Say who keeps the decisions")


def _stroke(reader, *points):
    Views.centre(slicer.mrmlScene, points[0])
    reader.mouse_on_slice("Red", *points)


def _settle(clock, reader, title):
    while not reader.controller.isCurrent:
        clock.click("choice0", title)


def _reword(clock, reader, folder):
    def write(key):
        reader.click_passage(key)
        reader["passage"].insertPlainText("Seen before. ")

    clock.time("Show the Report tab", lambda: reader.open_tab("Report"), lambda: True)
    write("impression.free")
    clock.click("closePassage", "Store a reworded passage", until=lambda: True)
    reader.controller.act(
        lambda: reader.controller.reading.cannot_assess(reader.report.lesions[0].id, "density")
    )
    reader.click_passage("impression.free")
    clock.click("keepWords", until=lambda: True)
    reader.click_passage("impression.free")
    clock.click("discardWords", until=lambda: True)


def _export(clock, reader, folder):
    reader.open_tab("Terms")
    reader.select("lesions", "1")
    for _ in range(len(reader.report.lesions) + len(reader.report.candidates) + 1):
        reader.press("A")
        reader.pause(1)  # Or the redrawing of every lesion would count towards signing.
    clock.click("sign", "Ask to sign", until=lambda: True)
    clock.click("choice0", "Sign, straight after accepting all")
    assert reader.report.signature, reader.notice
    clock.click("amend")
    clock.click("copyText")
    for suffix in FORMATS:
        clock.click(f"export{suffix}", f"Export `{suffix}`", folder / f"report{suffix}")
        assert reader.notice.startswith("Wrote"), reader.notice
    for name in ("exportToDatabase", "exportPdfToDatabase", "featureTable"):
        clock.click(name)
    clock.click("exportMask", "Export the corrected mask", folder / "mask.nrrd")
    clock.click("open", "Open a report in Turtle", folder / "report.ttl")
    _settle(clock, reader, "Choose whose outlines to use")
    write_report(read_report(folder / "report.json"), folder / "reports" / "read.json")


def _compare(clock, reader, folder):
    case, volume = reader.controller.case, reader.controller.inputs.volume
    other = Drawing.addSegmentation(volume, "other", Drawing.shapesOf(case, case.lesions), case.image.grid)
    reader.open_tab("Compare")
    reader.choose("compareWith", "Another")
    reader["otherSegmentation"].setCurrentNode(other)
    clock.click("compare", "Compare with another segmentation")
    reader.choose("compareWith", "Cases like")
    reader["precedentFolder"].text = str(folder / "reports")
    reader.select("lesions", "1")
    clock.click("findPrecedents", "Find cases like this one, in two reports")
    reader.choose("compareWith", "An earlier study")
    clock.click("openEarlier", path=folder / "reports" / "earlier.json")
    for name in ("pairGone", "pairSplit", "pairNew", "pairWithLesion"):
        reader.select("pairs", "1")
        reader.select("lesions", "1")
        clock.click(name)
    clock.click("confirmPairs")
    reader["target1"].currentIndex = 1
    clock.time("Choose a target", lambda: reader["target1"].activated(1))
    for name in ("showEarlier", "showPlot", "withdrawPairs"):
        if reader[name].enabled:
            clock.click(name)


def _study(clock, reader, folder):
    reader["studyBox"].collapsed, reader["studyTabs"].currentIndex = False, 0
    reader["worklistFolder"].text, reader["worklistRoles"].text = str(folder / "study"), "liver=1, lesion=2"
    clock.click("openWorklist", "Open a worklist, and annotate its first case", folder / "cases.csv")
    clock.click("nextCase", "Next case, and annotate it")
    clock.click("closeWorklist", "Close the worklist")
    reader["studyTabs"].currentIndex = 1
    reader["teachReports"].text, reader["teachPacks"].text = str(folder / "reports"), str(folder / "packs")
    reader.click("teach")
    clock.click("cancelTeach", "Cancel teaching")
    clock.click("teach", "Teach from this one report", until=lambda: reader["usePack"].visible)
