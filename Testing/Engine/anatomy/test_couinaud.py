"""The shipped model has seen these livers: the tests guard its machinery, and measure no accuracy."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from support.command import vst
from support.liver_scenes import real_case
from support.phantoms import case_of, ellipsoid
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.couinaud import couinaud_card, estimate_segments, liver_segments
from vst_annotator.organs.liver.roles import COUINAUD_ROLES


@pytest.fixture(scope="module")
def path(data):
    return data / "couinaud" / "lits_001_couinaud.nrrd"


@pytest.fixture(scope="module")
def labels(path):
    return read_image(path).voxels


def estimate(labels, spacing=(2, 2, 2)):
    return estimate_segments(Region.of(labels), Grid.axial(labels.shape, spacing))


def agreement(labels, spacing=(2, 2, 2)):
    regions = estimate(labels, spacing).regions()
    assert sum(region.count for region in regions.values()) == np.count_nonzero(labels)
    return sum(region.overlap(Region.of(labels == n)) for n, region in regions.items()) / np.count_nonzero(
        labels
    )


def test_segments_fill_the_liver_and_agree_with_the_published_ones(labels):
    assert agreement(labels) > 0.83


@pytest.mark.parametrize("axes", [(0, 1), (0, 2), (1, 2)])
def test_a_patient_who_lies_askew_keeps_the_segments(labels, axes):
    assert agreement(ndimage.rotate(labels, 15, axes, order=0)) > agreement(labels) - 0.06


def test_thick_slices_fine_pixels_and_a_small_patient_change_little(labels):
    upright = agreement(labels)
    assert agreement(labels[::3].repeat(2, 1).repeat(2, 2), (6, 1, 1)) == pytest.approx(upright, abs=0.03)
    assert agreement(labels, (1.4, 1.4, 1.4)) == pytest.approx(upright, abs=0.002)


@pytest.mark.parametrize("removed", [(5, 6, 7, 8), (2, 3, 4), (2, 3), (6, 7)])
def test_a_resected_liver_gets_no_estimate(labels, removed):
    with pytest.raises(NotAssessable, match="resected"):
        estimate(np.where(np.isin(labels, removed), 0, labels))


def test_a_mirrored_a_cut_and_a_tiny_liver_get_no_estimate(labels):
    for mask, spacing, reason in (
        (labels[:, :, ::-1], 2, "mirrored"),
        (labels[:60], 2, "The scan misses"),
        (labels, 0.5, "holds 23 mL"),
    ):
        with pytest.raises(NotAssessable, match=reason):
            estimate(mask, (spacing,) * 3)


def test_a_region_is_sure_of_its_segment_only_away_from_the_borders(labels):
    segments = estimate(labels)
    regions = segments.regions()
    deep = Region.of(ndimage.binary_erosion(regions[7].voxels, iterations=7), regions[7].start)
    assert segments.shares(deep)[6] == 1
    assert segments.shares_and_probabilities(deep)[1][6] > 0.85
    box = regions[7].box
    border = Region.of(regions[7].voxels & ndimage.binary_dilation(regions[8].within(box)), regions[7].start)
    _, probabilities = segments.shares_and_probabilities(border)
    assert 0.25 < probabilities[7] < 0.5
    assert probabilities.sum() == pytest.approx(1)
    assert segments.volumes_ml == pytest.approx([region.count * 0.008 for region in regions.values()])
    with pytest.raises(NotAssessable, match="outside the liver"):
        segments.shares(Region.of(np.ones((1, 1, 1), bool)))


def test_a_liver_that_was_never_trained_on_is_accepted_with_plausible_lobes(data):
    volumes_ml = liver_segments(real_case(data, "crlm_1100")).volumes_ml
    assert 0.55 < volumes_ml[4:].sum() / volumes_ml.sum() < 0.75


def halves(lesion, drawn_around=False, only_one=False):
    liver = np.ones(lesion.shape, bool)
    parts = [liver & ~(lesion & drawn_around) for _ in range(2)]
    parts[0][:, :, 20:], parts[1][:, :, :20] = False, False
    anatomy = {
        COUINAUD_ROLES[n]: Region.of(part) for n, part in zip((7, 3), parts[: 2 - only_one], strict=False)
    }
    return case_of(np.zeros(lesion.shape), lesion, liver=liver, anatomy=anatomy)


@pytest.mark.parametrize("drawn_around", [False, True])
def test_given_segments_are_used_even_if_drawn_around_the_lesion(drawn_around):
    case = halves(ellipsoid((40, 40, 40), (1, 1, 1), 8), drawn_around)
    segments = liver_segments(case)
    assert not segments.estimated
    assert segments.shares(case.lesions[0].region)[[3, 7]] == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_lesion_beyond_the_given_segments_is_not_put_in_the_nearest():
    case = halves(ellipsoid((40, 40, 40), (1, 1, 1), 4, (0, 0, 8)), only_one=True)
    with pytest.raises(NotAssessable, match="none of the given"):
        liver_segments(case).shares(case.lesions[0].region)


def test_the_command_writes_the_same_segments_on_any_storage_order(path, tmp_path):
    written = []
    for order in ("LPS", "IRA"):
        stored = sitk.DICOMOrient(sitk.ReadImage(path), order)
        sitk.WriteImage(stored, tmp_path / "liver.nii.gz")
        assert "VIII" in vst("couinaud", tmp_path / "liver.nii.gz", "-o", tmp_path / "out.nrrd").stdout
        result = sitk.ReadImage(tmp_path / "out.nrrd")
        assert (result.GetSize(), result.GetDirection()) == (stored.GetSize(), stored.GetDirection())
        written.append(sitk.GetArrayFromImage(sitk.DICOMOrient(result, "LPS")))
    assert set(np.unique(written[0])) == set(range(9))
    assert np.mean(written[0] == written[1]) > 0.998


def test_the_command_refuses_an_empty_mask_and_replacing_its_input(tmp_path):
    empty = tmp_path / "empty.nrrd"
    sitk.WriteImage(sitk.Image(8, 8, 8, sitk.sitkUInt8), empty)
    assert "is empty" in vst("couinaud", empty, "-o", tmp_path / "out.nrrd", ok=False).stderr
    assert "one of the inputs" in vst("couinaud", empty, "-o", empty, ok=False).stderr


def test_the_card_credits_the_data_and_names_the_licence():
    assert all(text in couinaud_card() for text in ("Zhang", "LiTS", "CC BY-SA 4.0"))
