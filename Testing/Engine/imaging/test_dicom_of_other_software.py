"""Series and outlines as scanners, archives, anonymisers and planning systems leave them."""

import gc
import shutil

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file

import vst_annotator as vst
from support.command import vst as command
from support.dicom_files import save_dicom, save_enhanced, save_series, save_structure_set
from support.dicom_segs import EMPTY, save_seg
from support.image_files import GRID, abdomen, save
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.patients import are_different_patients, is_same_patient, patient_key
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case, read_image

CT, LABELS = abdomen()
LESIONS = LABELS == 2
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])
ONE_SERIES = {"SeriesNumber": 4, "SeriesInstanceUID": "1.2.3"}


def series(folder, voxels=CT, origins=ORIGINS, **attributes):
    return save_series(folder, voxels, origins, (0.7, 0.7), **EMPTY | attributes)


def edit(path, **attributes):
    dataset = pydicom.dcmread(path)
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    dataset.save_as(path)
    return path


def assert_has_the_lesions(case):
    assert np.array_equal(case.image.voxels, CT)
    assert Region.union(*(each.region for each in case.lesions)).digest == Region.of(LESIONS).digest


def square(k):
    """A contour around 5 × 5 pixels."""
    return GRID.to_world([(k, 9.5, 9.5), (k, 9.5, 14.5), (k, 14.5, 14.5), (k, 14.5, 9.5)])


def gtv_slices(folder, contours, others=None):
    """For each lesion, how many slices' worth of squares it holds."""
    mask = save_structure_set(folder / "rs.dcm", {("GTV", ""): contours} | (others or {}))
    return [lesion.region.count / 25 for lesion in read_case(save(folder / "ct.nrrd", CT), mask).lesions]


def test_series_whose_uids_were_blanked_are_read_and_kept_apart(tmp_path):
    for number, voxels in ((1, CT), (2, CT + 5)):
        for path in series(tmp_path, voxels, SeriesNumber=number):
            edit(path, SOPClassUID="", SOPInstanceUID="", StudyInstanceUID="", SeriesInstanceUID="")
    assert np.array_equal(read_image(tmp_path, series="2").voxels, CT + 5)


def test_files_without_a_preamble_are_read(tmp_path):
    for path in series(tmp_path):
        dataset = pydicom.dcmread(path)
        dataset.preamble, dataset.file_meta = None, pydicom.FileMetaDataset()
        dataset.save_as(path, implicit_vr=True, little_endian=True)
    assert np.array_equal(read_image(tmp_path).voxels, CT)


def test_jpeg_2000_that_misstates_its_sign_is_read():
    image = read_image(get_testdata_file("J2K_pixelrep_mismatch.dcm", download=False))
    assert (image.voxels.min(), is_hounsfield(image)) == (-2000, True)


def test_a_damaged_file_is_passed_over_only_outside_the_folder_of_the_series(tmp_path):
    series(tmp_path / "ct")
    (tmp_path / "stray.dcm").touch()
    assert "1 damaged DICOM file" in read_image(tmp_path).notes[0]
    (tmp_path / "ct" / "lost.dcm").touch()
    with pytest.raises(InputError, match=r"lost\.dcm"):
        read_image(tmp_path)


@pytest.mark.parametrize("second_acquisition", [1, 2])
def test_acquisitions_that_overlap_by_a_few_slices_are_one_volume(tmp_path, second_acquisition):
    def read(repeated):
        folder, tall = tmp_path / str(repeated), np.concatenate([CT, CT])
        origins = GRID.to_world([(k, 0, 0) for k in range(32)])
        series(folder, tall[:16], origins[:16], AcquisitionNumber=1, AcquisitionTime="1010", **ONE_SERIES)
        later = {"AcquisitionNumber": second_acquisition, "AcquisitionTime": "1011"}
        series(folder, tall[16 - repeated :], origins[16 - repeated :], **later, **ONE_SERIES)
        return np.array_equal(read_image(folder).voxels, tall)

    assert read(3)
    with pytest.raises(InputError, match="2 series or phases"):
        read(4)


def test_a_dose_page_with_a_position_is_passed_over(tmp_path):
    series(tmp_path)
    place = {
        "ImagePositionPatient": [0] * 3,
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [1, 1],
    }
    save_dicom(tmp_path / "dose.dcm", uid.SecondaryCaptureImageStorage, np.zeros((8, 8), np.uint8), **place)
    assert np.array_equal(read_image(tmp_path).voxels, CT)


def test_a_dicomdir_stands_for_its_folder(tmp_path):
    series(tmp_path / "IMAGES")
    save_dicom(tmp_path / "DICOMDIR", uid.MediaStorageDirectoryStorage)
    assert np.array_equal(read_image(tmp_path / "DICOMDIR").voxels, CT)


def test_a_zipped_series_gives_a_dicom_report_and_leaves_no_files(tmp_path):
    (tmp_path / "masks").mkdir()
    save_seg(tmp_path / "masks" / "seg.dcm", series(tmp_path / "ct"), LABELS)
    case = read_case(
        *(shutil.make_archive(tmp_path / name, "zip", tmp_path / name) for name in ("ct", "masks"))
    )
    vst.write_report(vst.annotate(case, "liver-ct"), tmp_path / "r.dcm", case)
    assert_has_the_lesions(read_case(tmp_path / "ct", tmp_path / "r.seg.dcm"))
    unpacked = case.image.dicom_files[0]
    del case
    gc.collect()
    assert not unpacked.parent.exists()
    (tmp_path / "ct.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"Cannot unpack .*ct\.zip"):
        read_image(tmp_path / "ct.zip")


@pytest.mark.parametrize(
    ("attributes", "is_hu"),
    [
        ({"RescaleType": "MGML"}, False),
        ({"ImageType": ["DERIVED", "SECONDARY", "AXIAL", "MAT_SPECIFIC"]}, False),
        ({"ImageType": ["DERIVED", "SECONDARY", "AXIAL", "IODINE MAP"]}, False),
        ({"ImageType": ["DERIVED", "SECONDARY", "PERFUSION", "RCBF"]}, False),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "PERFUSION"]}, True),
        ({"RescaleType": "HU"}, True),
        ({"RescaleType": "US"}, True),
    ],
)
def test_a_map_that_calls_itself_ct_is_not_in_hu(tmp_path, attributes, is_hu):
    series(tmp_path, **attributes)
    assert is_hounsfield(read_case(tmp_path, modality="CT").image) == is_hu


def test_the_modality_of_the_files_cannot_be_overruled_into_ct(tmp_path):
    series(tmp_path, Modality="MR")
    with pytest.raises(InputError, match="which say MR"):
        read_case(tmp_path, modality="CT")


def test_phases_of_one_series_are_listed_apart_and_each_can_be_named(tmp_path):
    series(tmp_path, CT + 50, AcquisitionNumber=1, **ONE_SERIES)
    series(tmp_path, AcquisitionNumber=2, **ONE_SERIES)
    with pytest.raises(
        InputError, match=r"(?s)phase_images=.*:4\.1.*acquisition 1, mean 1\d\d.*acquisition 2"
    ):
        read_case(tmp_path, series="4.2", phase_images={"arterial": tmp_path})
    case = read_case(tmp_path, series="4.2", phase_images=[f"arterial={tmp_path}:4.1"])
    assert np.array_equal(case.other_phases[Phase.ARTERIAL].voxels, CT + 50)


def test_a_seg_chooses_the_phase_that_it_was_drawn_on(tmp_path):
    series(tmp_path / "ct", CT + 50, AcquisitionNumber=1, **ONE_SERIES)
    mask = save_seg(tmp_path / "seg.dcm", series(tmp_path / "ct", AcquisitionNumber=2, **ONE_SERIES), LABELS)
    case = read_case(tmp_path / "ct", mask)
    assert_has_the_lesions(case)
    assert case.notes == ()
    assert "another series or phase" in read_case(tmp_path / "ct", mask, series="4.1").notes[0]


def test_outlines_that_name_the_images_may_have_a_fresh_frame_of_reference(tmp_path):
    mask = edit(save_seg(tmp_path / "seg.dcm", series(tmp_path / "ct"), LABELS), FrameOfReferenceUID="1.2.9")
    case = read_case(tmp_path / "ct", mask)
    assert_has_the_lesions(case)
    assert "Frame of Reference" in case.notes[0]


def test_a_fractional_seg_may_hold_ones(tmp_path):
    mask = save_seg(tmp_path / "seg.dcm", series(tmp_path / "ct"), LABELS, "FRACTIONAL")
    ones = (pydicom.dcmread(mask).pixel_array > 0).astype(np.uint8)
    assert_has_the_lesions(read_case(tmp_path / "ct", edit(mask, PixelData=ones.tobytes())))
    ones[0] *= 2
    with pytest.raises(InputError, match="half of its maximum"):
        read_case(tmp_path / "ct", edit(mask, PixelData=ones.tobytes()))


@pytest.mark.parametrize("background", [0, -1024])
def test_a_series_of_labels_is_a_mask(tmp_path, background):
    series(tmp_path / "ct")
    series(tmp_path / "livertumor", 255 * LESIONS + background)
    assert_has_the_lesions(read_case(tmp_path / "ct", tmp_path / "livertumor"))


def test_outlines_in_the_folder_of_the_series_are_found_or_named(tmp_path):
    save_seg(tmp_path / "outlines", series(tmp_path), LABELS)
    assert_has_the_lesions(read_case(tmp_path, tmp_path))
    assert f"These hold outlines: {tmp_path / 'outlines'}" in command("annotate", tmp_path, ok=False).stderr


def test_a_contour_that_is_stored_twice_is_no_hole(tmp_path):
    assert gtv_slices(tmp_path, [square(4), square(5), square(5)[::-1], square(6)]) == [3]


def test_each_structure_has_its_own_spacing(tmp_path):
    body = {("Body", "EXTERNAL"): [square(k) for k in range(16)]}
    assert gtv_slices(tmp_path, [square(k) for k in (4, 6, 8)], body) == [6]
    assert gtv_slices(tmp_path, [square(k) for k in (4, 6)], body) == [1, 1]


def test_contours_at_uneven_steps_are_one_solid_unless_most_slices_have_one(tmp_path):
    assert gtv_slices(tmp_path, [square(k) for k in (2, 4, 7, 8)]) == [7]
    assert gtv_slices(tmp_path, [square(k) for k in (1, 2, 3, 5, 6, 9, 10)]) == [3, 2, 2]


def test_contours_with_rounded_heights_go_to_the_nearest_slice(tmp_path):
    assert gtv_slices(tmp_path, [square(k) for k in (3.8, 5.2, 6, 6.85)]) == [4]


def test_a_structure_that_cannot_be_placed_matters_only_if_it_is_used(tmp_path):
    askew = [square(4) + np.outer([0, 0, 3, 3], [0, 0, 1])]
    assert gtv_slices(tmp_path, [square(4)], {("Couch", ""): askew}) == [1]
    with pytest.raises(InputError, match=r'"GTV": The contours of .* do not lie in the planes'):
        gtv_slices(tmp_path, askew)


@pytest.mark.filterwarnings("ignore:The value length")
def test_contours_that_osirix_interpolated_count(tmp_path):
    mask = save_structure_set(tmp_path / "rs.dcm", {("GTV", ""): [square(k) for k in (4, 5, 6)]})
    dataset = pydicom.dcmread(mask)
    dataset.ROIContourSequence[0].ContourSequence[1].ContourGeometricType = "INTERPOLATED_PLANAR"
    dataset.save_as(mask)
    (lesion,) = read_case(save(tmp_path / "ct.nrrd", CT), mask).lesions
    assert lesion.region.count == 75


def test_an_enhanced_series_with_its_geometry_in_each_frame_gets_a_dicom_report(tmp_path):
    path = save_enhanced(tmp_path / "ct.dcm", CT, ORIGINS, (0.7, 0.7))
    dataset = pydicom.dcmread(path)
    for frame in dataset.PerFrameFunctionalGroupsSequence:
        frame.update(dataset.SharedFunctionalGroupsSequence[0])
    del dataset.SharedFunctionalGroupsSequence
    dataset.save_as(path)
    case = read_case(path, save(tmp_path / "m.nrrd", LESIONS))
    vst.write_report(vst.annotate(case, "liver-ct"), tmp_path / "r.dcm", case)
    assert_has_the_lesions(read_case(path, tmp_path / "r.seg.dcm"))


@pytest.mark.parametrize("other", [{"PatientID": "MRN-1"}, {"IssuerOfPatientID": "South"}])
def test_two_patients_are_never_one_case(tmp_path, other):
    files = series(tmp_path / "ct", IssuerOfPatientID="North")
    mask = edit(save_seg(tmp_path / "seg.dcm", files, LABELS), **other)
    with pytest.raises(InputError, match=r"seg\.dcm is another patient's"):
        read_case(tmp_path / "ct", mask)
    series(tmp_path / "arterial", **other)
    with pytest.raises(InputError, match="arterial phase is another patient's"):
        read_case(tmp_path / "ct", phase_images={"arterial": tmp_path / "arterial"})
    edit(files[5], **other)
    with pytest.raises(InputError, match="mixes two patients"):
        read_image(tmp_path / "ct")


def test_a_key_that_was_stored_without_the_issuer_still_matches():
    stored, north, south = (patient_key("12345", issuer) for issuer in ("", "North", "South"))
    assert is_same_patient(stored, north)
    assert is_same_patient(south, stored)
    assert are_different_patients(north, south)
    assert are_different_patients(north, patient_key("12346", "North"))


@pytest.mark.parametrize("placeholder", ["ANONYMOUS", "anon", "Anonymized", "UNKNOWN", "000000", "--"])
def test_an_id_that_stands_for_anybody_is_no_patient(placeholder):
    assert patient_key(placeholder) == ""
    assert not is_same_patient(patient_key(placeholder), patient_key(placeholder))
    assert patient_key(f"{placeholder}-17")


@pytest.mark.parametrize(("thickness_mm", "is_too_small"), [(10, True), (2, False)])
def test_overlapping_slices_are_judged_by_their_thickness(tmp_path, thickness_mm, is_too_small):
    series(tmp_path / "ct", SliceThickness=thickness_mm)
    block = np.zeros_like(LESIONS)
    block[5:11, 10:26, 12:28] = True
    case = read_case(tmp_path / "ct", save(tmp_path / "m.nrrd", block))
    assert (case.image.slice_thickness_mm, case.image.grid.spacing_mm[0]) == (thickness_mm, 2)
    reason = vst.annotate(case, "liver-ct").lesions[0].answers["shape"].proposal.reason
    assert ("times the 10 mm slices" in reason) == is_too_small
