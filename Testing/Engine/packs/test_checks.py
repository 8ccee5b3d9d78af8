from dataclasses import replace

import pytest

from support.nodules import SPACING, nodule, nodule_case
from support.phantoms import case_of
from vst_annotator.case.case import Phase
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.packs.image_kind import ImageKind, checks_for
from vst_annotator.packs.rules import checks
from vst_annotator.packs.subject import Subject

CASE = nodule_case()
VOXELS, MASK = nodule()


def reason(check, case, **settings):
    try:
        check(Subject(case, None).of(case.lesions[0]), **settings)
    except NotAssessable as error:
        return str(error)
    return ""


def with_image(**changes):
    return replace(CASE, image=replace(CASE.image, **changes))


def test_a_lesion_must_be_long_enough_for_its_slices():
    assert not reason(checks.characterisable, CASE)
    assert "under 10 mm" in reason(checks.characterisable, nodule_case(radius_mm=4))
    assert "2 times the 8 mm slices" in reason(
        checks.characterisable, case_of(VOXELS, MASK, spacing=(8, 0.7, 0.7))
    )


def test_a_crop_that_ends_at_the_lesion_is_a_cut_unless_the_pack_reads_only_in_plane():
    ended, halved = (
        case_of(VOXELS[box], MASK[box], spacing=SPACING) for box in (slice(2, 9), (..., slice(36)))
    )
    assert not reason(checks.uncut, CASE)
    assert "cut by the edge" in reason(checks.uncut, ended)
    assert not reason(checks.uncut, ended, in_plane_only=True)
    assert "cut by the edge" in reason(checks.uncut, halved, in_plane_only=True)


def test_enhancement_needs_a_stated_phase_with_contrast():
    assert "not stated" in reason(checks.enhanced, CASE)
    assert "unenhanced" in reason(checks.enhanced, replace(CASE, phase=Phase.UNENHANCED))
    assert not reason(checks.enhanced, replace(CASE, phase=Phase.PORTAL))


def test_a_pack_asks_of_an_image_what_all_of_its_own_had():
    settings = checks_for([ImageKind(False, True, modality="MR")] * 3)["image"].settings
    assert not reason(checks.like_training, CASE, **settings)
    assert "learned from MR; this is CT" in reason(
        checks.like_training, with_image(modality="CT"), **settings
    )
    assert "pixel size in mm" in reason(checks.like_training, with_image(calibrated=False), **settings)
    assert "in colour" in reason(checks.like_training, with_image(colour=VOXELS[..., None]), **settings)


def test_pixels_and_millimetres_are_not_mixed_in_training():
    with pytest.raises(InputError, match="pixel_mm"):
        checks_for([ImageKind(False, True), ImageKind(False, False)])
