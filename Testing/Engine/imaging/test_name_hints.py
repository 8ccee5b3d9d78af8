"""A guess from a name never costs a case its lesion, and never makes a lesion of an organ."""

import numpy as np
import pytest

from support.image_files import GRID, abdomen, save, save_segmentation
from vst_annotator.case.geometry import Grid
from vst_annotator.case.names import is_plain_anatomy, role_of_name
from vst_annotator.case.organ_type import IGNORE, LESION
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.roles import LIVER

CT, LABELS = abdomen()
LESIONS, ORGAN = LABELS == 2, LABELS > 0


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", CT)


def voxels(case):
    return sum(lesion.region.count for lesion in case.lesions)


@pytest.mark.parametrize(
    "name", ["lung1_label", "LUNG1-001_mask", "brain2", "Breast_MRI_017", "kidney_07_seg", "liver_001_seg"]
)
def test_a_mask_named_after_its_case_is_the_lesion(tmp_path, ct, name):
    mask = save(tmp_path / "masks" / f"{name}.nii.gz", LESIONS)
    assert voxels(read_case(ct, mask)) == voxels(read_case(ct, mask.parent)) == LESIONS.sum()
    beside_the_liver = read_case(ct, [mask, save(tmp_path / "liver.nrrd", ORGAN)])
    assert (voxels(beside_the_liver), beside_the_liver.organ.count) == (LESIONS.sum(), ORGAN.sum())


def test_a_segment_named_after_its_case_is_the_lesion(tmp_path, ct):
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [LESIONS], [{"Name": "lung1_label"}])
    assert voxels(read_case(ct, mask)) == LESIONS.sum()


@pytest.mark.parametrize(
    "names", [["breast_roi"], ["liver_mask"], ["hepaticvessel_001"], ["lung1_label", "lung2_label"]]
)
def test_a_name_that_leaves_doubt_is_asked_about(tmp_path, ct, names):
    masks = [save(tmp_path / f"{name}.nrrd", LESIONS) for name in names]
    with pytest.raises(InputError, match="may be the name of anatomy, or of a case"):
        read_case(ct, masks)
    assert voxels(read_case(ct, masks, roles=["lesion=*"])) == len(masks) * LESIONS.sum()


@pytest.mark.parametrize(("side_mm", "may_be_the_organ"), [(77, False), (78, True)])
def test_a_mask_of_an_organs_size_is_not_taken_for_a_lesion(tmp_path, side_mm, may_be_the_organ):
    grid, block = Grid.axial((3, 80, 80), (1, 1, 1)), np.zeros((3, 80, 80), bool)
    block[:, :side_mm, :side_mm] = True
    ct = save(tmp_path / "ct.nrrd", np.zeros(grid.shape, np.int16), grid)
    numbered, named = (save(tmp_path / name, block, grid) for name in ("liver_07.nrrd", "p07_liver.nrrd"))
    with pytest.raises(InputError, match="Cannot tell"):
        read_case(ct, numbered if may_be_the_organ else named)
    dashed = save_segmentation(tmp_path / "s.seg.nrrd", [block], [{"Name": "Liver-Tumor"}], grid)
    if may_be_the_organ:
        with pytest.raises(InputError, match="may be the organ without its lesion"):
            read_case(ct, dashed)
        assert read_case(ct, named).organ.count == block.sum()
    else:
        assert voxels(read_case(ct, numbered)) == voxels(read_case(ct, dashed)) == block.sum()


def test_beside_a_lesion_the_names_of_organs_hold_and_what_is_left_out_is_noted(tmp_path, ct):
    masks = {"liver_001": ORGAN, "tumor_001": LESIONS, "spleen_001": ~ORGAN}
    case = read_case(ct, [save(tmp_path / f"{name}.nrrd", mask) for name, mask in masks.items()])
    assert (voxels(case), case.organ.count) == (LESIONS.sum(), ORGAN.sum())
    volume_ml = (~ORGAN).sum() * GRID.voxel_volume_mm3 / 1000
    assert case.notes == (f"Left out, as the name suggests other anatomy: a mask of {volume_ml:.3g} ml.",)


@pytest.mark.parametrize("name", ["rib_left_12", "vertebrae_L1", "lung_upper_lobe_left", "liver_segment_4"])
def test_numbered_anatomy_is_no_case_name(name):
    assert is_plain_anatomy(name, LIVER)
    assert not is_plain_anatomy(f"{name}_reader2", LIVER)


def test_a_name_that_contradicts_its_code_is_asked_about(tmp_path, ct):
    artery = "TerminologyEntry:List~SCT^85756007^Tissue~SCT^51114001^Artery~^^~Codes~^^~^^|"
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [LESIONS], [{"Name": "Tumor", "Tags": artery}])
    with pytest.raises(InputError, match='"Tumor" is coded as "Artery"'):
        read_case(ct, mask)
    assert voxels(read_case(ct, mask, roles=["lesion=Tumor"])) == LESIONS.sum()


def test_a_remnant_that_is_coded_as_the_liver_is_no_contradiction(tmp_path, ct):
    liver = "TerminologyEntry:List~SCT^85756007^Tissue~SCT^10200004^Liver~^^~Codes~^^~^^|"
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [ORGAN], [{"Name": "Liver Remnant", "Tags": liver}])
    assert read_case(ct, mask).organ.count == ORGAN.sum()


@pytest.mark.parametrize(
    ("role", "names"),
    {
        LIVER.name: ["Liver-GTV", "liver - GTVp", "Liver_sub_GTV", "Liver minus GTV", "liver w/o GTV"],
        IGNORE: ["Lungs-GTV", "Brain-GTV", "Kidney_L-IGTV", "Liver-PTV", "GTV+5", "GTV_5mm", "zRing_GTV"],
        LESION: ["GTV-liver", "Liver_GTV", "liver-tumor", "IGTV", "lesion 12mm", "GTV_expert"],
    }.items(),
)
def test_an_organ_minus_its_target_is_no_lesion(role, names):
    assert {name: role_of_name(name, LIVER) for name in names} == dict.fromkeys(names, role)
