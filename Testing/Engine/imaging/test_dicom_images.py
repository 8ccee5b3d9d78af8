import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid

from support.dicom_files import item, save_dicom, save_enhanced, save_series, tool
from support.image_files import GRID, abdomen, save, stored_as
from vst_annotator.case.geometry import Grid
from vst_annotator.case.patients import patient_key
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case, read_image

CT, LABELS = abdomen()
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])


def series(folder, voxels=CT, origins=ORIGINS, **attributes):
    return save_series(folder, voxels, origins, (0.7, 0.7), **attributes)


def assert_is_the_ct(image, offset=0):
    assert np.array_equal(image.voxels, CT + offset)
    assert (image.grid, image.voxels.dtype, image.modality, image.notes) == (GRID, np.int16, "CT", ())


def test_shuffled_files_among_scouts_copies_and_other_files_give_the_volume(tmp_path):
    files = series(tmp_path / "Läsion 肝")
    shutil.copy(files[3], tmp_path / "copy.dcm")
    series(
        tmp_path,
        CT[:1],
        ORIGINS[:1],
        cosines=(1, 0, 0, 0, 0, -1),
        ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"],
    )
    save_dicom(tmp_path / "dose.dcm", uid.SecondaryCaptureImageStorage, np.zeros((8, 8), np.uint8))
    (tmp_path / "LICENSE").write_text("not DICOM")
    assert_is_the_ct(read_image(tmp_path))


def test_the_patient_is_known_by_a_pseudonym_alone(tmp_path):
    series(tmp_path)
    case = read_case(tmp_path)
    assert case.patient_key == patient_key("MRN-4711")
    assert not any(secret in f"{case.id}{case.notes}{case.patient_key}" for secret in ("MRN", "Müller"))


def test_coronal_slices_with_oblong_pixels_lie_where_they_should(tmp_path):
    voxels, grid = stored_as(CT, GRID, ((1, 0, 2), (True, False, False)))
    origins = grid.to_world([(k, 0, 0) for k in range(len(voxels))])
    save_series(tmp_path, voxels, origins, (2, 0.7), (1, 0, 0, 0, 0, -1))
    assert_is_the_ct(read_image(tmp_path))


def test_two_series_need_a_choice_from_a_list(tmp_path):
    series(tmp_path, SeriesNumber=2, SeriesDescription="arterial")
    series(tmp_path, CT + 5, SeriesNumber=3, SeriesDescription="portal", SeriesInstanceUID="1.2.3")
    with pytest.raises(
        InputError, match=r"""(?s)`series='2'`  CT, "arterial", 16 × 36 × 40.*`series='3'` """
    ):
        read_image(tmp_path)
    for choice in ("3", "portal", "1.2.3"):
        assert_is_the_ct(read_image(tmp_path, series=choice), 5)
    with pytest.raises(InputError, match='no series "9"'):
        read_image(tmp_path, series="9")


@pytest.mark.parametrize(
    ("keyword", "values", "shift"),
    [
        ("AcquisitionNumber", (1, 2), 0),
        ("AcquisitionNumber", (1, 2), 0.7),
        ("AcquisitionTime", ("1010", "1011"), 0),
    ],
)
def test_two_phases_in_one_series_need_a_choice(tmp_path, keyword, values, shift):
    one = {"SeriesNumber": 4, "SeriesInstanceUID": "1.2.3"}
    series(tmp_path, CT, ORIGINS + np.array([0, 0, shift]), **one, **{keyword: values[0]})
    series(tmp_path, CT + 5, **one, **{keyword: values[1]})
    with pytest.raises(InputError, match=r"(?s)`series='4\.1'`.*`series='4\.2'`"):
        read_image(tmp_path)
    assert_is_the_ct(read_image(tmp_path, series="4.2"), 5)


def test_the_steps_of_a_sequential_scan_are_one_volume(tmp_path):
    for step in range(4):
        part = slice(4 * step, 4 * step + 4)
        series(tmp_path, CT[part], ORIGINS[part], SeriesInstanceUID="1.2.3", AcquisitionNumber=step)
    assert_is_the_ct(read_image(tmp_path))


def test_uneven_slices_are_put_at_their_true_positions(tmp_path):
    heights = np.array([0, 2, 4, 8, 10])
    series(tmp_path, 10 * heights[:, None, None] + np.zeros((1, 6, 6)), [(0, 0, z) for z in heights])
    image = read_image(tmp_path)
    assert image.grid == Grid.axial((6, 6, 6), (2, 0.7, 0.7))
    assert image.voxels[:, 3, 3].tolist() == [0, 20, 40, 60, 80, 100]
    assert "2 to 4 mm apart" in image.notes[0]


def test_a_wide_gap_is_refused(tmp_path):
    series(tmp_path, np.delete(CT, range(4, 11), 0), np.delete(ORIGINS, range(4, 11), 0))
    with pytest.raises(InputError, match="gap of 16 mm"):
        read_image(tmp_path)


@pytest.mark.parametrize("mask_grid", ["upright", "as ITK stacks the files"])
@pytest.mark.parametrize("heights", [np.arange(0, 45, 1.5), np.delete(np.arange(0, 45, 1.5), [3, 12, 14])])
def test_a_sphere_scanned_with_gantry_tilt_is_still_a_sphere(tmp_path, mask_grid, heights):
    down = np.array([0, np.cos(np.radians(20)), -np.sin(np.radians(20))])
    origins = heights[:, None] * (0, 0, 1)
    rows, columns = np.indices((50, 40))[..., None]
    centre = np.array([20, 23.5, 14])
    ball = np.linalg.norm(origins[:, None, None] + rows * down + columns * (1, 0, 0) - centre, axis=-1) < 14
    files = save_series(tmp_path / "ct", np.where(ball, 100, 40), origins, cosines=(1, 0, 0, *down))
    if mask_grid == "upright":
        grid = Grid.axial((61, 61, 61), (0.5, 0.5, 0.5), centre - 15)
        save(tmp_path / "m.nrrd", np.linalg.norm(np.indices(grid.shape) - 30, axis=0) < 28, grid)
    else:
        mask = sitk.GetImageFromArray(ball.astype(np.uint8))
        mask.CopyInformation(sitk.ReadImage(files))
        sitk.WriteImage(mask, tmp_path / "m.nrrd")
    case = read_case(tmp_path / "ct", tmp_path / "m.nrrd")
    region = case.lesions[0].region
    for indices in (region.indices(), np.argwhere(case.image.voxels > 70)):
        points = case.image.grid.to_world(indices)
        assert np.sqrt(5 * np.linalg.eigvalsh(np.cov(points.T))) == pytest.approx([14] * 3, rel=0.03)
        assert points.mean(axis=0) == pytest.approx(centre, abs=0.3)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_compressed_slices_are_read_exactly(tmp_path, syntax):
    for path in series(tmp_path):
        dataset = pydicom.dcmread(path)
        dataset.compress(syntax)
        dataset.save_as(path)
    assert_is_the_ct(read_image(tmp_path))


@pytest.mark.parametrize("compressor", [None, "dcmcjpeg", "dcmcjpls"])
def test_an_enhanced_multi_frame_ct_is_read_exactly(tmp_path, compressor):
    path = save_enhanced(tmp_path / "ct.dcm", CT, ORIGINS, (0.7, 0.7))
    assert not compressor or tool(compressor, path, path).returncode == 0
    assert_is_the_ct(read_image(path))


@pytest.mark.parametrize("writer", ["JPEG", "JPEG2000"])
def test_signed_slices_in_lossless_jpeg_are_read_exactly(tmp_path, writer):
    for path, pixels in zip(series(tmp_path), CT, strict=True):
        signed = sitk.GetImageFromArray(pixels)
        sitk.WriteImage(signed, tmp_path / "x.dcm", useCompression=True, compressor=writer)
        dataset, compressed = pydicom.dcmread(path), pydicom.dcmread(tmp_path / "x.dcm")
        assert compressed.file_meta.TransferSyntaxUID.is_compressed
        dataset.file_meta.TransferSyntaxUID = compressed.file_meta.TransferSyntaxUID
        dataset["PixelData"], dataset.PixelRepresentation = compressed["PixelData"], 1
        dataset.RescaleIntercept = 0
        dataset.save_as(path)
    (tmp_path / "x.dcm").unlink()
    assert_is_the_ct(read_image(tmp_path))


def test_the_phases_of_an_enhanced_file_are_its_frames(tmp_path):
    voxels, origins = np.concatenate([CT, CT + 5]), np.concatenate([ORIGINS] * 2)
    path = save_enhanced(tmp_path / "ct.dcm", voxels, origins, (0.7, 0.7), [1] * 16 + [2] * 16)
    with pytest.raises(InputError, match="2 series or phases"):
        read_image(path)
    assert_is_the_ct(read_image(path, frame=2), 5)


def test_a_twelve_bit_inverted_radiograph_has_bright_bone_and_its_pixel_size(tmp_path):
    pixels = np.arange(0, 4096, 64, np.uint16).reshape(8, 8)
    twelve = {"BitsStored": 12, "HighBit": 11, "PhotometricInterpretation": "MONOCHROME1", "Modality": "CR"}
    path = save_dicom(tmp_path / "x", uid.ComputedRadiographyImageStorage, pixels, **twelve)
    image = read_image(path)
    assert np.array_equal(image.voxels[0], 4095 - pixels)
    assert (image.picture, image.calibrated) == (True, False)
    save_dicom(path, uid.ComputedRadiographyImageStorage, pixels, ImagerPixelSpacing=[0.2, 0.1], **twelve)
    assert read_image(path).grid.spacing_mm[1:] == (0.2, 0.1)


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(
    "window",
    [
        {"WindowCenter": [2000.5, 9], "WindowWidth": [2001, 9]},
        {
            "VOILUTSequence": [
                item(
                    LUTDescriptor=[2001, 1000, 12],
                    LUTData=np.linspace(0, 4095, 2001).round().astype("<u2").tobytes(),
                )
            ]
        },
    ],
)
def test_a_radiograph_is_seen_through_its_stored_window(tmp_path, photometric, window):
    pixels = np.uint16([[0, 1000, 1500, 3000, 4095]])
    twelve = {"BitsStored": 12, "HighBit": 11, "PhotometricInterpretation": photometric, "Modality": "DX"}
    image = read_image(
        save_dicom(tmp_path / "x", uid.ComputedRadiographyImageStorage, pixels, **twelve, **window)
    )
    shown = np.array([0, 0, 1024, 4095, 4095])
    assert image.voxels.ravel().tolist() == (4095 - shown if photometric == "MONOCHROME1" else shown).tolist()


def test_a_slice_cut_short_anywhere_is_refused_by_name_and_never_skipped(tmp_path):
    path = series(tmp_path, CT[:3], ORIGINS[:3])[2]
    content = path.read_bytes()
    for length in [*range(132, 1000, 23), len(content) - 10]:
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=path.name):
            read_image(tmp_path)


def test_a_damaged_header_gives_an_image_or_our_own_error(tmp_path):
    path = series(tmp_path, CT[:3], ORIGINS[:3])[2]
    content, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(content)
        damaged[random.integers(132, len(content) - CT[0].nbytes)] = random.choice(list(b"\0\xff9\\-eS"))
        path.write_bytes(damaged)
        try:
            read_image(tmp_path)
        except InputError:
            refused += 1
    assert 0 < refused < 150


def test_the_real_series_is_what_itk_reads(data, tmp_path):
    shutil.unpack_archive(data / "dicom" / "crlm_1006_ct.zip", tmp_path)
    reference = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "CRLM-CT-1006")))
    image = read_image(tmp_path)
    assert np.array_equal(image.voxels, sitk.GetArrayViewFromImage(reference))
    assert image.grid.origin_mm == pytest.approx(reference.GetOrigin(), abs=1e-3)
    assert image.grid.spacing_mm[::-1] == pytest.approx(reference.GetSpacing(), rel=1e-5)
