"""Awkward files that only our own readers bring into the scene, which they do through a worklist."""

import numpy as np
import pydicom
import pytest
import slicer

from support.dicom_files import save_series
from support.dicom_segs import EMPTY, save_seg, shuffle_frames
from support.image_files import GRID, abdomen, save
from vst_annotator import read_case

CT, LABELS = abdomen()
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])


def opened(reader, folder, image, mask):
    (folder / "cases.csv").write_text(f"case_id,image,mask\none,{image},{mask}\n")
    reader["studyBox"].collapsed = False
    reader["worklistFolder"].text = str(folder / "reports")
    reader.with_file(folder / "cases.csv", lambda: reader.click("openWorklist"))


def test_a_shuffled_seg_on_shuffled_slices_is_voxel_exact(reader, tmp_path):
    files = save_series(tmp_path / "ct", CT, ORIGINS, (0.7, 0.7), **EMPTY)
    shuffle_frames(save_seg(tmp_path / "seg.dcm", files, LABELS))
    opened(reader, tmp_path, "ct", "seg.dcm")
    expected = read_case(save(tmp_path / "ct.nrrd", CT), save(tmp_path / "m.nrrd", LABELS == 2))
    assert [each.mask_hash for each in reader.report.lesions] == [x.region.digest for x in expected.lesions]


def test_uneven_slices_keep_a_lesion_where_it_is(reader, tmp_path):
    save_series(tmp_path / "ct", np.delete(CT, 3, 0), np.delete(ORIGINS, 3, 0), (0.7, 0.7))
    expected = read_case(save(tmp_path / "ct.nrrd", CT), save(tmp_path / "m.nrrd", LABELS == 2))
    opened(reader, tmp_path, "ct", "m.nrrd")
    measured = reader.report.lesions[0].measurements
    assert measured.centroid_mm == pytest.approx(GRID.to_world(expected.lesions[0].region.centroid), abs=0.1)
    assert measured.mean_hu == pytest.approx(40, abs=2)


def test_two_series_in_a_folder_are_listed_for_a_choice(reader, tmp_path):
    for name in ("Arterial", "Venous"):
        save_series(tmp_path / "ct", CT, ORIGINS, (0.7, 0.7), SeriesDescription=name)
    opened(reader, tmp_path, "ct", save(tmp_path / "m.nrrd", LABELS == 2).name)
    assert ("Arterial" in reader.notice, "Venous" in reader.notice) == (True, True)
    assert not reader.controller.hasReport


def test_in_a_folder_of_organs_the_spleen_is_no_lesion(reader, tmp_path):
    spleen = np.zeros(CT.shape, bool)
    spleen[:3, :5, :5] = True
    for name, mask in (("liver", LABELS == 1), ("spleen", spleen), ("liver_tumor", LABELS == 2)):
        save(tmp_path / "organs" / f"{name}.nii.gz", mask)
    opened(reader, tmp_path, save(tmp_path / "ct.nrrd", CT).name, "organs")
    assert sum(each.measurements.voxel_count for each in reader.report.lesions) == (LABELS == 2).sum()
    assert reader.controller.case.organ.count == (LABELS > 0).sum()


def test_a_header_that_claims_too_many_voxels_is_refused_by_name(reader, tmp_path):
    header = (
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 100000 100000 100000\nendian: little\nencoding: raw\n\n"
    )
    (tmp_path / "huge.nrrd").write_text(header + "0" * 100)
    opened(reader, tmp_path, "huge.nrrd", save(tmp_path / "m.nrrd", LABELS == 2).name)
    assert "huge.nrrd has 100,000 × 100,000 × 100,000 voxels" in reader.notice


def test_a_volume_from_the_database_knows_what_its_files_say(reader, tmp_path):
    files = save_series(tmp_path / "ct", CT, ORIGINS, (0.7, 0.7))
    for path in files:
        header = pydicom.dcmread(path)
        header.SliceThickness = 10
        header.save_as(path)
    uids = {pydicom.dcmread(path).SOPInstanceUID: str(path) for path in files}
    slicer.dicomDatabase.files.update(uids)
    volume = reader.scene.load_volume(save(tmp_path / "ct.nrrd", CT))
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(uids))
    reader.scene.load_segmentation(save(tmp_path / "m.nrrd", LABELS == 2))
    reader.annotate()
    assert reader.controller.case.image.slice_thickness_mm == 10
    assert reader.report.patient_key == read_case(tmp_path / "ct", tmp_path / "m.nrrd").patient_key
