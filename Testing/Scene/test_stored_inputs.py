"""Awkward inputs that reach the scene from files or leave it as files, and a scene of the first release."""

import csv

import numpy as np
import pydicom
import pytest

from support.damage import SAMPLES
from support.dicom_files import save_series
from support.image_files import GRID, ORDERS, abdomen, save, save_segmentation, stored_as
from vst_annotator import read_case, read_report
from vst_annotator.errors import VSTError
from vst_annotator.reports.formats import FORMATS, check_outputs
from VSTAnnotatorLib.Scene import Drawing, ReportNodes
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Session, annotate

CT, LABELS = abdomen()
LESIONS = LABELS == 2
NAME = 'a/"b" <i>'


def loaded(scene, folder, ct=CT):
    """The mask has two layers, both of label 1, and runs the other way along each axis."""
    (liver, grid), (lesions, _) = (stored_as(mask, GRID, ORDERS[7]) for mask in (LABELS > 0, LESIONS))
    segments = [{"Name": "liver"}, {"Name": f"lesion {NAME}", "Layer": 1, "LabelValue": 1}]
    layers = [liver.astype(np.uint8), lesions.astype(np.uint8)]
    files = (
        save(folder / "CT [HU].nrrd", ct),
        save_segmentation(folder / "s.seg.nrrd", layers, segments, grid),
    )
    return files, Inputs(scene.load_volume(files[0]), scene.load_segmentation(files[1]))


def test_a_flipped_file_of_two_layers_gives_the_masks_that_the_command_reads(scene, tmp_path):
    files, inputs = loaded(scene, tmp_path)
    report, case = annotate(inputs.volume, inputs.segmentation), read_case(*files)
    assert [each.id for each in report.lesions] == [lesion.id for lesion in case.lesions]
    assert sum(each.measurements.voxel_count for each in report.lesions) == LESIONS.sum()
    assert (report.mask_hashes["liver"], case.organ.count) == (case.organ.digest, (LABELS > 0).sum())


def test_a_mask_in_ras_lies_on_an_image_in_lps(scene, tmp_path):
    files = save(tmp_path / "ct.nrrd", CT), save(tmp_path / "m.nii.gz", *stored_as(LESIONS, GRID, ORDERS[3]))
    volume, mask = map(scene.load_volume, files)
    report = annotate(volume, Drawing.segmentationFrom(mask))
    assert [each.id for each in report.lesions] == [lesion.id for lesion in read_case(*files).lesions]
    assert report.lesions[0].measurements.mean_hu == pytest.approx(40, abs=2)


def test_a_constant_lesion_beside_padding_leaves_a_report_that_reads_back(scene, tmp_path):
    _, inputs = loaded(scene, tmp_path, np.choose(LABELS, [-3024, 110, 40]).astype(np.int16))
    report = annotate(inputs.volume, inputs.segmentation)
    assert ReportNodes.reportOf(ReportNodes.latestReportNode(inputs.volume, inputs.segmentation)) == report
    assert report.lesions[0].measurements.mean_hu == 40


@pytest.mark.parametrize("case_id", ["=1+1", "../x"])
def test_odd_names_stay_text_in_every_export(scene, tmp_path, case_id):
    (folder := tmp_path / "Läsion 肝").mkdir()
    _, inputs = loaded(scene, folder)
    inputs.volume.SetName("CT* [HU]")
    session = Session(Inputs(inputs.volume, inputs.segmentation, caseId=case_id))
    session.finish()
    for extension in FORMATS.keys() - {".dcm", ".pdf.dcm"}:
        session.reading.save(folder / f"r{extension}")
    report = read_report(folder / "r.ttl")
    assert (report.case_id, report.lesions[0].name) == (case_id, f"lesion {NAME}")
    assert NAME not in (folder / "r.html").read_text("utf-8")
    row = next(csv.DictReader((folder / "r.csv").read_text("utf-8").splitlines()))
    assert (row["case_id"], list(tmp_path.iterdir())) == (case_id.replace("=", "'="), [folder])


def test_an_sr_needs_dicom_and_fills_what_its_source_lacks(scene, tmp_path):
    _, inputs = loaded(scene, tmp_path)
    plain = Session(inputs)
    plain.finish()
    with pytest.raises(VSTError, match="DICOM"):
        check_outputs([tmp_path / "r.dcm"], case=plain.reading.case)
    origins = GRID.to_world([(k, 0, 0) for k in range(len(CT))])
    files = save_series(tmp_path, CT, origins, GRID.spacing_mm[1:], AccessionNumber=None, StudyID=None)
    session = Session(Inputs(inputs.volume, inputs.segmentation, dicomFiles=tuple(files)))
    session.finish()
    session.reading.save(tmp_path / "r.dcm")
    assert ["StudyID" in pydicom.dcmread(path) for path in (tmp_path / "r.dcm", files[0])] == [True, False]


def test_a_scene_of_the_first_release_opens_with_its_decision_on_its_outlines(scene):
    assert scene.mrml.ReadFromMRB(str(SAMPLES / "scene.mrb"))
    (node,) = ReportNodes.reportNodes(scene.mrml)
    stored = ReportNodes.reportOf(node)
    report = Session(ReportNodes.inputsOf(node), stored).finish()
    assert [each.mask_hash for each in report.lesions] == [each.mask_hash for each in stored.lesions]
    decision = report.lesions[0].answers["shape"].decision
    assert (decision.reader, decision.values, decision.out_of_date) == ("Reader A", ("ovoid",), False)
