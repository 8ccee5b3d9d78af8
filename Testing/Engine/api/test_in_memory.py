"""Images and masks in memory give the Case that their files give."""

import numpy as np
import pytest
import SimpleITK as sitk

import vst_annotator as vst
from support.image_files import GRID, ORDERS, SPACING, abdomen, save, save_segmentation, stored_as, summary
from vst_annotator.case.geometry import Grid
from vst_annotator.io.volumes.memory import ASSUMED_AXIAL

CT, LABELS = abdomen()
ROLES = {"liver": 1, "lesion": 2}


@pytest.mark.parametrize("order", ORDERS[::7])
def test_paths_itk_images_and_array_masks_mix_in_any_storage_order(tmp_path, order):
    labels, grid = stored_as(LABELS, GRID, order)
    ct, mask = (
        save(tmp_path / "ct.nrrd", *stored_as(CT, GRID, order)),
        save(tmp_path / "m.nrrd", labels, grid),
    )
    expected = summary(vst.read_case(ct, [mask], roles=["liver=1", "lesion=2"]))
    for image in (ct, sitk.ReadImage(ct)):
        for masks in (mask, sitk.ReadImage(mask), labels, [labels]):
            assert summary(vst.read_case(image, masks, roles=ROLES)) == expected


@pytest.mark.parametrize("dtype", ["i2", ">i2", "i8", "f2", "f8"])
def test_an_array_gives_the_answers_of_its_file_and_a_note(tmp_path, dtype):
    grid = Grid.axial(CT.shape, SPACING)
    stored = vst.read_case(save(tmp_path / "ct.nrrd", CT, grid), LABELS, roles=ROLES)
    case = vst.read_case(np.asfortranarray(CT, dtype), LABELS.astype(dtype), roles=ROLES, spacing_mm=SPACING)
    assert summary(case)[3:5] == summary(stored)[3:5]
    assert (case.id, case.image.grid, case.notes) == (stored.id, grid, (ASSUMED_AXIAL,))
    said, expected = (vst.answer_table(vst.annotate(each))["value"] for each in (case, stored))
    assert said.equals(expected)


def test_editing_the_arrays_afterwards_changes_no_case():
    ct, mask = CT.copy(), LABELS == 2
    case = vst.read_case(ct, mask, spacing_mm=SPACING)
    ct[:], mask[:] = 0, False
    assert np.array_equal(case.image.voxels, CT)
    assert all(lesion.region.voxels.any() for lesion in case.lesions)


def test_several_masks_get_their_roles_by_place_or_by_key():
    masks = [LABELS == 1, LABELS == 2]
    one, by_place, by_key = (
        summary(vst.read_case(CT, spacing_mm=SPACING, **given))
        for given in (
            {"masks": LABELS, "roles": ROLES},
            {"masks": masks, "roles": {"liver": "mask1:1", "lesion": "mask2"}},
            {"role_masks": dict(zip(ROLES, masks, strict=True))},
        )
    )
    assert one == by_place == by_key


def test_a_slicer_segmentation_keeps_its_names_in_memory(tmp_path):
    path = save_segmentation(tmp_path / "a.seg.nrrd", [LABELS], [{"Name": "Liver"}, {"Name": "Tumor"}])
    case = vst.read_case(save(tmp_path / "ct.nrrd", CT), sitk.ReadImage(path))
    assert ([lesion.name for lesion in case.lesions], list(case.anatomy)) == (["Tumor"] * 2, ["liver"])


@pytest.mark.parametrize("colour", [False, True])
def test_a_picture_is_in_pixels_until_it_has_a_size(colour):
    pixels = np.random.default_rng(0).integers(0, 255, (36, 40, 3) if colour else (36, 40), np.uint8)
    plain, sized = (vst.read_case(pixels, LABELS[9] == 2, pixel_mm=size).image for size in (None, 0.5))
    assert (plain.calibrated, sized.calibrated, sized.grid.spacing_mm[1:]) == (False, True, (0.5, 0.5))
    assert (plain.colour is not None) == colour


def test_another_phase_may_be_an_array():
    case = vst.read_case(CT, spacing_mm=SPACING, phase="portal", phase_images={"arterial": CT + 9})
    assert np.array_equal(case.other_phases["arterial"].voxels, CT + 9)


def test_an_empty_array_is_read_as_an_empty_file_is(tmp_path):
    ct, empty = save(tmp_path / "ct.nrrd", CT), LABELS * 0
    assert summary(vst.read_case(ct, empty)) == summary(vst.read_case(ct, save(tmp_path / "m.nrrd", empty)))
