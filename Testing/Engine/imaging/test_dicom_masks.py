import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from support.dicom_files import save_series, save_structure_set, tool
from support.dicom_segs import EMPTY, save_seg, shuffle_frames
from support.image_files import GRID, abdomen, save, summary
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case

CT, LABELS = abdomen()
LABELS[7:9][LABELS[7:9] == 2] = 1  # So that the lesion segment omits frames in its midst.
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
@pytest.mark.parametrize("columns", [40, 39])  # With 39, a frame of bits ends inside a byte.
def test_a_seg_with_shuffled_and_omitted_frames_is_voxel_exact_and_has_roles_from_its_codes(
    tmp_path, kind, columns
):
    ct, labels = CT[:, :35, :columns], LABELS[:, :35, :columns].copy()
    files = save_series(tmp_path / "ct", ct, ORIGINS, (0.7, 0.7), **EMPTY)
    expected = read_case(tmp_path / "ct", save(tmp_path / "m.nrrd", labels), roles=["liver=1", "lesion=2"])
    labels[0, :3, :3] = 3
    shuffle_frames(save_seg(tmp_path / "seg.dcm", files, labels, kind))
    assert summary(read_case(tmp_path / "ct", tmp_path / "seg.dcm")) == summary(expected)
    on_nrrd = read_case(save(tmp_path / "ct.nrrd", ct), tmp_path / "seg.dcm")
    assert summary(on_nrrd) == summary(expected)


def test_a_seg_on_uneven_slices_is_one_lesion_across_the_gap(tmp_path):
    heights = [0, 2, 4, 8, 10, 12]
    labels = np.zeros((6, 8, 8), np.uint8)
    labels[1:5, 2:5, 3:7] = 2
    files = save_series(tmp_path / "ct", np.zeros((6, 8, 8)), [(0, 0, z) for z in heights], **EMPTY)
    (lesion,) = read_case(tmp_path / "ct", save_seg(tmp_path / "seg.dcm", files, labels)).lesions
    assert (lesion.region.start, lesion.region.stop, lesion.region.count) == ((1, 2, 3), (6, 5, 7), 60)


def test_a_seg_of_another_scan_is_refused(tmp_path):
    files = save_series(tmp_path / "other", CT, ORIGINS, (0.7, 0.7), FrameOfReferenceUID="1.2.9", **EMPTY)
    save_series(tmp_path / "ct", CT, ORIGINS, (0.7, 0.7))
    with pytest.raises(InputError, match="drawn on another scan"):
        read_case(tmp_path / "ct", save_seg(tmp_path / "seg.dcm", files, LABELS))
    with pytest.raises(InputError, match="neither a SEG"):
        read_case(tmp_path / "ct", files[0])


def test_the_real_seg_loads_where_dcmqi_puts_it(data, tmp_path):
    shutil.unpack_archive(data / "dicom" / "dcmqi_liver_seg.zip", tmp_path)
    case = read_case(tmp_path / "ct-3slice", tmp_path / "liver.dcm")
    tool("segimage2itkimage", "--inputDICOM", tmp_path / "liver.dcm", "--outputDirectory", tmp_path)
    reference = sitk.ReadImage(tmp_path / "1.nrrd")
    assert reference.GetOrigin() == pytest.approx(case.image.grid.origin_mm, abs=0.01)
    assert case.organ.digest == Region.of(sitk.GetArrayFromImage(reference)).digest
    assert 30 < np.median(case.image.voxels[case.organ.box][case.organ.voxels]) < 70


def square(k, low, high):
    """A contour around the pixels from `low` to `high`, both included."""
    a, b = low - 0.5, high + 0.5
    return GRID.to_world([(k, a, a + 2), (k, a, b + 2), (k, b, b + 2), (k, b, a + 2)])


@pytest.mark.parametrize("image", ["ct", "ct.nrrd"])
def test_a_structure_set_is_filled_with_its_holes_and_has_roles_from_its_types(tmp_path, image):
    save_series(tmp_path / "ct", CT, ORIGINS, (0.7, 0.7))
    save(tmp_path / "ct.nrrd", CT)
    structures = {
        ("Liver", "ORGAN"): [square(k, 2, 30) for k in range(2, 12)],
        ("Target", "GTV"): [square(5, 10, 19), square(6, 10, 19), square(6, 13, 14), square(9, 5, 6)],
        ("Tumour + 5 mm", "PTV"): [square(5, 8, 21)],
        ("Chiasm", "ORGAN"): [square(1, 0, 1)],
        ("Iso", "MARKER"): [],
    }
    case = read_case(tmp_path / image, save_structure_set(tmp_path / "rs.dcm", structures))
    assert [(x.name, x.region.start, x.region.count) for x in case.lesions] == [
        ("Target", (5, 10, 12), 196),
        ("Target", (9, 5, 7), 4),
    ]
    assert case.organ.count == 10 * 29 * 29


def test_contours_on_every_other_slice_make_one_solid_lesion(tmp_path):
    structures = {("GTV", ""): [square(k, 10, 14) for k in (4, 6, 8, 10)]}
    (lesion,) = read_case(
        save(tmp_path / "ct.nrrd", CT), save_structure_set(tmp_path / "rs.dcm", structures)
    ).lesions
    assert lesion.region.count == 8 * 25
