"""What the panel knows of the patient and the study, and when it names them."""

import numpy as np
import pydicom
import slicer

from support.dicom_files import save_series
from support.phantoms import ellipsoid
from vst_annotator import annotate, read_case
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_image
from vst_annotator.reports.study import study_of
from VSTAnnotatorLib.Scene import Drawing, Geometry, Volumes

LESION = ellipsoid((15, 40, 40), (2, 1, 1), 7)


def load_from_database(reader, folder):
    origins = [(0, 0, 2 * k) for k in range(15)]
    files = save_series(folder, 100 - 60 * LESION, origins, StudyDate="20190331", SeriesNumber=4)
    by_uid = {pydicom.dcmread(path).SOPInstanceUID: str(path) for path in files}
    slicer.dicomDatabase.files.update(by_uid)
    image = read_image(folder)
    volume = reader.scene.add_volume(image.voxels)
    volume.SetIJKToRASMatrix(Geometry.ijkToRasOf(image.grid))
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(by_uid))
    Drawing.addSegmentation(volume, "outlines", [Drawing.Shape("Lesion", Region.of(LESION))], image.grid)
    return volume, tuple(files)


def test_the_panel_knows_what_the_command_does_and_names_the_patient_only_if_asked(reader, tmp_path):
    load_from_database(reader, tmp_path / "ct")
    reader.annotate()
    expected = annotate(read_case(tmp_path / "ct", LESION.astype(np.uint8)))
    assert (reader.report.study, reader.report.patient_key) == (expected.study, expected.patient_key)
    assert reader.report.lesions[0].image_number == expected.lesions[0].image_number is not None
    reader.with_file(tmp_path / "plain.json", lambda: reader.click("export.json"))
    reader.click("exportIdentified")
    reader.with_file(tmp_path / "named.json", lambda: reader.click("export.json"))
    for fact in (b"MRN-4711", b"2019-03-31"):
        assert fact in (tmp_path / "named.json").read_bytes()
        assert fact not in (tmp_path / "plain.json").read_bytes()


def test_a_volume_that_was_moved_from_its_files_has_no_image_numbers(reader, tmp_path):
    volume, files = load_from_database(reader, tmp_path)
    assert Volumes.snapshot(volume, files)().origin.slices
    volume.SetOrigin(0, 0, 4)
    assert Volumes.snapshot(volume, files)().origin.slices is None


def test_without_the_database_the_scene_still_knows_its_study(reader, tmp_path):
    volume, files = load_from_database(reader, tmp_path)
    header, hierarchy = pydicom.dcmread(files[0]), volume.GetScene().GetSubjectHierarchyNode()
    study = hierarchy.CreateStudyItem(hierarchy.GetSceneItemID(), "study")
    series = hierarchy.CreateItem(study, volume)
    for keyword in ("PatientID", "PatientBirthDate", "StudyDate", "StudyInstanceUID"):
        hierarchy.SetItemAttribute(study, f"DICOM.{keyword}", header.get(keyword))
    hierarchy.SetItemAttribute(series, "DICOM.Modality", "CT")
    hierarchy.SetItemAttribute(series, "DICOM.SeriesNumber", "4")
    hierarchy.SetItemUID(series, "DICOM", header.SeriesInstanceUID)
    slicer.dicomDatabase.files.clear()
    reader.annotate()
    assert reader.report.study == study_of(read_case(tmp_path))


def test_the_sr_the_seg_and_the_pdf_go_into_the_database_once(reader, tmp_path):
    load_from_database(reader, tmp_path)
    before = set(slicer.dicomDatabase.files)
    reader.annotate()
    for item in ("exportToDatabase", "exportPdfToDatabase") * 2:
        reader.click(item)
        reader.wait()
        assert "is in the DICOM database" in reader.notice
    assert len(set(slicer.dicomDatabase.files) - before) == 3
