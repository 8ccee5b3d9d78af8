"""Choosing inputs, and what happens in mid-run."""

import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import qt

from support.desktop.cases import LARGE, LIVER, SMALL, liver_case
from support.phantoms import case_of
from vst_annotator import load_pack, read_case
from vst_annotator.case.case import Phase
from vst_annotator.review import computing
from vst_annotator.review.progress import is_pending
from VSTAnnotatorLib.Scene import ReportNodes, Volumes

NAME = 'a/"b" <i> & c'


@pytest.fixture
def gate(monkeypatch):
    """Holds the thread after its first result until it is set, so that no test depends on timing."""
    opened, compute = threading.Event(), computing.compute_proposals

    def held(*arguments):
        for result in compute(*arguments):
            yield result
            opened.wait(60)

    monkeypatch.setattr(computing, "compute_proposals", held)
    yield opened
    opened.set()


def computed(reader):
    return (
        sum(not is_pending(each.answers) for each in reader.report.lesions)
        if reader.controller.hasReport
        else 0
    )


def start(reader, case):
    inputs = reader.scene.add_case(case)
    reader.wait()
    reader.click("annotate")
    reader.wait(lambda: computed(reader))
    return inputs


def test_the_first_of_70_real_lesions_is_read_while_the_rest_wait(reader, data, gate):
    files = [data / "liver-ct" / f"lits_117_{kind}.nrrd" for kind in ("ct", "seg")]
    start(reader, read_case(files[0], files[1], roles=["liver=1", "lesion=2"]))
    assert (len(reader.report.lesions), computed(reader), reader["progress"].visible) == (70, 1, True)
    reader.press("A")
    assert [row[4] for row in reader.rows("lesions")[:2]] == ["✓ done", "waiting"]


def test_cancel_after_the_first_of_30_lesions_keeps_it_and_update_does_the_rest(reader, gate):
    labels = np.zeros((12, 50, 60), int)
    for number, (row, column) in enumerate(np.ndindex(5, 6), 1):
        labels[4:8, 4 + 9 * row : 8 + 9 * row, 4 + 9 * column : 8 + 9 * column] = number
    inputs = start(
        reader, case_of(np.where(labels, 40, 110).astype(np.int16), *(labels == n for n in range(1, 31)))
    )
    reader.click("cancel")
    gate.set()
    qt.QTest.qWait(200)
    assert (computed(reader), reader["progress"].visible, qt.QApplication.overrideCursor()) == (
        1,
        False,
        None,
    )
    assert (
        ReportNodes.reportOf(ReportNodes.latestReportNode(inputs.volume, inputs.segmentation))
        == reader.report
    )
    reader.click("annotate")
    reader.wait()
    assert computed(reader) == 30


@pytest.mark.parametrize("what", ["volume", "segmentation", "scene"])
def test_losing_a_node_or_the_scene_in_mid_run_closes_the_report(reader, gate, what):
    other = reader.scene.add_case(liver_case(1), "other")
    reader.wait()
    inputs = start(reader, liver_case())
    reader.press("A")
    reader.scene.mrml.Clear(False) if what == "scene" else reader.scene.mrml.RemoveNode(getattr(inputs, what))
    gate.set()
    qt.QTest.qWait(200)
    reader.wait()
    assert (reader.controller.hasReport, reader["progress"].visible) == (False, False)
    assert not {reader["volume"].currentNode(), reader["segmentation"].currentNode()} & set(other.nodes)
    assert len(ReportNodes.reportNodes(reader.scene.mrml)) == (what != "scene")
    reader.annotate(liver_case())
    assert "saved automatically" in reader.notice


def test_a_mask_loaded_as_a_volume_needs_its_roles_and_then_works(reader):
    case = liver_case()
    place = np.diag([1.5, 1.5, 2.5, 1])
    reader.scene.add_volume(case.image.voxels, place)
    reader.wait()
    reader["segmentation"].setCurrentNode(
        reader.scene.add_volume(LIVER.astype(np.uint8) + LARGE, place, "mask")
    )
    assert reader.rows("roles") == [["Label 1", "Choose a role"], ["Label 2", "Choose a role"]]
    reader.annotate()
    assert "Give each a role" in reader.notice
    for label, role in (("Label 1", "Liver"), ("Label 2", "Lesion")):
        reader.select("roles", label)
        reader.choose("role", role)
    reader.annotate()
    assert [each.measurements.voxel_count for each in reader.report.lesions] == [LARGE.sum()]


def test_stating_the_phases_waits_for_update_and_then_gives_enhancement(reader):
    case = replace(liver_case(), phase=None)
    reader.annotate(case)
    assert reader.report.phase is None
    unenhanced = replace(case.image, voxels=np.where(LIVER, case.image.voxels - 50, case.image.voxels))
    other = reader.scene.add_case(replace(case, image=unenhanced), "unenhanced").volume
    reader["caseBox"].collapsed = False
    reader.choose("phase", "Portal")
    reader.click("morePhases")
    reader["unenhancedVolume"].setCurrentNode(other)
    reader.wait()
    assert "Click Update" in reader["acceptAll"].toolTip
    reader.annotate()
    assert reader.report.phase is Phase.PORTAL
    assert reader.report.lesions[0].answers["enhancement_hu"].value == "50"


def test_another_image_does_not_inherit_the_phase(reader):
    reader.annotate(liver_case())
    reader["volume"].setCurrentNode(reader.scene.add_volume(liver_case().image.voxels))
    assert (reader["phase"].currentText, reader.controller.hasReport) == ("Not stated", False)


def test_names_stay_text_and_do_not_widen_the_panel(reader):
    inputs = reader.scene.add_case(liver_case(), "CT* [HU] & " + "long" * 50)
    inputs.segmentation.GetSegmentation().GetNthSegment(1).SetName(NAME + " long" * 50)
    reader.annotate()
    reader.open_tab("Outline")
    assert reader["flags"].text.startswith(NAME)
    assert reader["flags"].textFormat == qt.Qt.PlainText
    assert "&lt;i&gt; &amp;" in reader.items("lesions")[0].toolTip(0)
    assert "[HU] && long" in reader["caseBox"].text
    reader["caseBox"].collapsed = reader["studyBox"].collapsed = False
    assert reader.page.layout().minimumSize().width() <= 430  # Which leaves room for a scroll bar.


@pytest.mark.parametrize("state", ["empty", "annotated", "nameless", "signed"])
def test_every_disabled_control_says_why(reader, state):
    if state != "empty":
        reader.annotate(liver_case(lesions=[LARGE]))
    if state == "nameless":
        reader["reader"].text = ""
    if state == "signed":
        reader.click("sign")
        reader.answer("Sign")
        reader.wait()
    kinds = (qt.QPushButton, qt.QAction, qt.QLineEdit)
    disabled = [
        each for each in reader.descendants(reader.window) if type(each) in kinds and not each.enabled
    ]
    assert len(disabled) > 3
    assert [
        each.objectName for each in disabled if not each.toolTip and not each.objectName.startswith("value")
    ] == []


def test_a_new_segment_without_a_role_opens_the_list_of_roles(reader):
    inputs = reader.annotate(liver_case(lesions=[LARGE]))
    assert reader["caseBox"].collapsed
    reader.scene.add_labels(SMALL, {1: "Segment_3"}, np.diag([-1.5, -1.5, 2.5, 1]), inputs.segmentation)
    reader.wait()
    assert ("Give each a role" in reader.notice, reader["roles"].visible) == (True, True)
    reader.choose("role", "Lesion")
    reader.wait()
    assert (len(reader.report.lesions), reader["caseBox"].collapsed) == (2, True)


def test_a_threshold_that_is_edited_in_the_users_pack_updates_the_report(reader, tmp_path):
    folder = Path(shutil.copytree(load_pack("liver-ct").folder, tmp_path / "own"))
    reader.controller.choose(replace(reader.controller.inputs, pack=str(folder)))
    reader.annotate(liver_case(lesions=[LARGE]))
    reader.press("A")
    manifest = json.loads((folder / "pack.json").read_text("utf-8"))
    manifest["predictors"]["density"]["settings"]["isodense_within_hu"] = 200
    (folder / "pack.json").write_text(json.dumps(manifest), "utf-8")
    reader.wait()
    density = reader.report.lesions[0].answers["density"]
    assert (density.proposal.value, density.status, reader["sign"].enabled) == (
        "isodense",
        "out of date",
        False,
    )


def test_a_further_phase_that_is_replaced_updates_the_report(reader):
    case = liver_case(lesions=[LARGE])
    reader.annotate(case)
    for rise_hu in (50, 30):
        unenhanced = replace(
            case.image, voxels=np.where(LIVER, case.image.voxels - rise_hu, case.image.voxels)
        )
        reader["unenhancedVolume"].setCurrentNode(Volumes.addVolume(reader.scene.mrml, unenhanced, "before"))
        reader.annotate()
        assert reader.report.lesions[0].answers["enhancement_hu"].value == str(rise_hu)
