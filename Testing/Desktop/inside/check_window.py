"""The whole window, on the phantom, in both of Slicer's themes."""

import pytest
import qt
import slicer


@pytest.fixture(params=["Light", "Dark"])
def theme(request):
    before = slicer.app.style().objectName
    qt.QApplication.setStyle(f"{request.param} Slicer")
    slicer.app.setPalette(slicer.app.style().standardPalette())
    yield request.param
    qt.QApplication.setStyle(before)
    slicer.app.setPalette(slicer.app.style().standardPalette())


def test_the_evidence_accept_and_sign_are_in_sight_for_every_term(theme, reader):
    slicer.util.getModuleLogic("VSTAnnotator").loadDemo(slicer.mrmlScene)
    reader.annotate()
    reader.select("terms", reader.report.terms["density"].label)
    reader.photograph("window" if theme == "Light" else "window-dark")
    assert reader.window.height == 728
    for row in ("1", ""):
        reader.select("lesions", row)
        for term in reader.items("terms"):
            if not term.childCount():
                reader["terms"].setCurrentItem(term)
                reader.pause(20)
                hidden = [
                    name for name in ("why", "accept", "acceptAll", "sign") if not reader.in_sight(name)
                ]
                assert not hidden, term.text(0)
    reader.photograph(f"whole-case-{theme}")


def test_outlines_are_reviewed_and_compared(theme, reader, load_liver):
    _volume, outlines = load_liver("lits_004")
    reader.annotate()
    reader.open_tab("Outline")
    reader.press("N")
    reader.click("refine")
    reader.wait()
    reader.photograph(f"outline-{theme}")
    assert reader.in_sight("acceptSuggestion")
    other = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Second opinion")
    other.GetSegmentation().DeepCopy(outlines.GetSegmentation())
    reader.click("acceptSuggestion")
    reader.wait()
    reader.open_tab("Compare")
    reader["otherSegmentation"].setCurrentNode(other)
    reader.click("compare")
    reader.wait()
    reader.photograph(f"compare-{theme}")
    assert sorted(row[2] == "1.00" for row in reader.rows("comparison")) == [False, True, True, True, True]
    assert not other.GetDisplayNode().GetVisibility2DFill()
    reader.open_tab("Terms")
