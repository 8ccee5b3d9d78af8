"""The main job on real patients: read, corrected, signed, exported, and opened again."""

import zipfile
from functools import partial

import numpy as np
import slicer
from DICOMLib import DICOMUtils

ESSENTIALS = ("sentence", "why", "accept", "acceptAll", "sign")
# A small hypodense lesion of the public series, in RAS.
LESION_CENTRE, LESION_BOX_MM = (63.9, -55.7, -198.9), (22, 22, 15)


def load_in_browser(reader, database, *modalities):
    """Select the series of these modalities in the DICOM browser, and load them."""
    reader.go_to("DICOM")
    module = slicer.util.getModuleWidget("DICOM")
    module.onOpenBrowserWidget()
    (study,) = database.studiesForPatient(*database.patients())
    chosen = [
        each
        for each in database.seriesForStudy(study)
        if database.fieldForSeries("Modality", each) in modalities
    ]
    browser = module.browserWidget
    tables = browser.dicomBrowser.dicomTableManager()
    tables.setCurrentPatientsSelection(database.patients())
    tables.setCurrentStudiesSelection([study])
    tables.setCurrentSeriesSelection(chosen)
    reader.pause(200)
    reader.photograph("browser")
    browser.loadButton.click()
    reader.pause(300)


def read_correct_and_sign(reader):
    assert [name for name in ESSENTIALS if not reader.in_sight(name)] == []
    reader.select("terms", reader.report.terms["shape"].label)
    reader.press("3")
    while "Everything is read" not in reader.notice:
        reader.press("A")
        assert "Everything is read" in reader.notice or not reader.notice
    reader.sign()
    assert reader.report.lesions[0].answers["shape"].value == "irregular"
    return reader.report


def export_and_open_again(reader, database, folder, signed):
    reader.with_file(folder / "report.ttl", lambda: reader.click("export.ttl"))
    reader.click("exportToDatabase")
    reader.wait()
    assert "in the DICOM database" in reader.notice, reader["exportFailure"].text

    for modalities in (["SR"], ["CT", "SEG", "SR"]):
        slicer.mrmlScene.Clear()
        load_in_browser(reader, database, *modalities)
        reader.until(lambda: slicer.util.selectedModule() == "VSTAnnotator")
        reader.wait()
        assert reader.report == signed
        assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) == 1
        assert not slicer.util.getNodesByClass("vtkMRMLTableNode")
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    study = tree.GetItemParent(tree.GetItemByDataNode(reader.controller.session.node))
    assert [tree.GetItemLevel(item) for item in (study, tree.GetItemParent(study))] == ["Study", "Patient"]

    slicer.mrmlScene.Clear()
    load_in_browser(reader, database, "CT")
    assert reader.drop(folder / "report.ttl") == ["VST Annotator report"]
    reader.until(lambda: slicer.util.selectedModule() == "VSTAnnotator")
    reader.wait()
    assert reader.report == signed


def test_a_series_from_the_dicom_browser(reader, data, database, tmp_path):
    zipfile.ZipFile(data / "dicom" / "crlm_1006_ct.zip").extractall(tmp_path / "ct")
    DICOMUtils.importDicom(str(tmp_path / "ct" / "CRLM-CT-1006"), database)
    load_in_browser(reader, database, "CT")
    reader.go_to("VSTAnnotator")
    reader.choose("phase", "Portal")
    reader.annotate()
    reader.open_tab("Outline")
    reader.click("drawBox")
    box = reader["markup"].currentNode()
    box.SetCenter(LESION_CENTRE)
    box.SetSize(LESION_BOX_MM)
    reader.wait()
    reader.click("useMarkup")
    reader.wait()
    reader.open_tab("Terms")
    reader.photograph("dicom-read")
    assert reader.report.lesions[0].answers["density"].value == "hypodense"
    assert (reader.report.automatic_organ, reader.report.lesions[0].answers["segment"].value) == (True, "VII")
    export_and_open_again(reader, database, tmp_path, read_correct_and_sign(reader))
    reader.photograph("dicom-reopened")


def test_a_liver_with_its_mask_from_files(reader, load_liver, tmp_path):
    load_liver("lits_006")
    reader.wait()
    reader.choose("phase", "Portal")
    reader.annotate()
    reader.photograph("lits-read")
    first = read_correct_and_sign(reader)
    reader.click("amend")
    reader.wait()
    reader.select("lesions", "2")
    reader.press("D")
    reader.select("lesions", "")  # The count of lesions has changed, and must be confirmed.
    reader.press("A")
    reader.sign()
    signed = reader.report
    assert (signed.version, len(signed.kept_lesions)) == (2, len(first.lesions) - 1)
    reader.with_file(tmp_path / "report.ttl", lambda: reader.click("export.ttl"))
    slicer.mrmlScene.Clear()
    reader.drop(tmp_path / "report.ttl")
    reader.until(lambda: reader["waitingText"].visible)
    reader.photograph("lits-waiting")
    load_liver("lits_006")
    reader.wait()
    assert (reader.report, len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode"))) == (signed, 1)


def test_that_liver_as_a_dicom_series_with_its_mask(reader, data, database, tmp_path):
    """A DICOM report must refer to DICOM images, so the volume is first written as a series."""
    from support.dicom_files import save_as_series
    from vst_annotator.io.cases import read_image

    livers = data / "lits" / "livers"
    DICOMUtils.importDicom(
        str(save_as_series(tmp_path / "ct", read_image(livers / "lits_006_ct.nrrd"))), database
    )
    load_in_browser(reader, database, "CT")
    slicer.util.loadSegmentation(str(livers / "lits_006_seg.nrrd"))
    reader.go_to("VSTAnnotator")
    for segment, role in (("Segment_1", "Liver"), ("Segment_2", "Lesion")):
        reader.select("roles", segment)
        reader.choose("role", role)
    reader.annotate()
    export_and_open_again(reader, database, tmp_path, read_correct_and_sign(reader))


def test_three_real_phases_scroll_together(reader, data):
    from vst_annotator.case.geometry import Region
    from VSTAnnotatorLib.Scene import Drawing

    volumes = {
        phase: slicer.util.loadVolume(str(data / "liver-phases" / f"hcc_007_{phase}.nrrd"))
        for phase in ("portal", "unenhanced", "arterial")
    }
    reader.wait()
    reader.choose("phase", "Portal")
    reader.click("morePhases")
    for phase in ("unenhanced", "arterial"):
        reader[f"{phase}Volume"].setCurrentNode(volumes[phase])
    reader.annotate()
    reader.press("L")
    grid = reader.report.grid  # The series has no mask, so a ball within the tumour stands for one.
    offsets_mm = (np.moveaxis(np.indices(grid.shape), 0, -1) - (34, 90, 73)) * grid.spacing_mm
    ball = Drawing.oneLesion("Tumour", Region.of(np.linalg.norm(offsets_mm, axis=-1) < 40))
    reader.controller.act(lambda: reader.controller.exchange([], [ball]))
    reader.wait()
    reader.photograph("phases")
    views = [slicer.app.layoutManager().sliceWidget(name) for name in ("Red", "Green", "Yellow")]
    assert [view.sliceLogic().GetBackgroundLayer().GetVolumeNode() for view in views] == [
        volumes[phase] for phase in ("unenhanced", "arterial", "portal")
    ]
    before = views[0].sliceLogic().GetSliceOffset()
    reader.mouse(views[0].sliceView(), (5, 5))
    reader.key(views[0].sliceView().VTKWidget(), "F")  # Slicer's key for the next slice.
    (offset,) = {round(view.sliceLogic().GetSliceOffset(), 2) for view in views}
    assert offset > before


def test_a_later_study_is_compared_and_its_report_reworded(reader, load_liver, tmp_path):
    from vst_annotator import write_report

    for name, date in (("lits_006", "2024-01-10"), ("lits_008", "2024-04-03")):
        load_liver(name)
        reader.panel.annotate(slicer.util.getNode(f"{name}_ct"))
        reader.wait()
        reader.controller.act(partial(reader.controller.reading.set_study_date, date))
        write_report(reader.report, tmp_path / f"{name}.json")
    reader.open_tab("Compare")
    reader.choose("compareWith", "An earlier study")
    reader.with_file(tmp_path / "lits_006.json", lambda: reader.click("openEarlier"))
    reader.photograph("follow-up")
    reader.click("confirmPairs")
    reader.photograph("follow-up-confirmed")
    reader.open_tab("Report")
    assert "previously" in reader["document"].toPlainText().lower()
    reader.click_passage(f"lesion.{reader.report.lesions[0].id}")
    reader["passage"].insertPlainText("As discussed. ")
    reader.photograph("report-tab")
    reader.click("closePassage")
    assert "As discussed." in reader["document"].toPlainText()
    reader.with_file(tmp_path / "report.pdf", lambda: reader.click("export.pdf"))
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    reader.click("featureTable")
    reader.wait()
    (table,) = slicer.util.getNodesByClass("vtkMRMLTableNode")
    assert table.GetNumberOfRows() == len(reader.report.lesions)
