import numpy as np
import pytest
import SimpleITK as sitk

from support.command import vst
from support.phantoms import ball_case, case_of, ellipsoid
from support.rough_outlines import liver_trials
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice, jaccard
from vst_annotator.errors import InputError
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.outlines.forces import Force, edges, signed_distance, towards
from vst_annotator.outlines.refining import refine_labels, refine_outline
from vst_annotator.outlines.snake import Snake
from vst_annotator.outlines.view import View

PICTURE, UNIT = (1, 100, 100), (1, 1, 1)


def disc(radius, offset=(0, 0, 0)):
    return ellipsoid(PICTURE, UNIT, radius, offset)


def picture(mask):
    return case_of((100 + 60 * mask + np.random.default_rng(0).normal(0, 5, mask.shape)).astype(np.uint8))


def rough_in(case, radius_mm, shift_mm=3, flat=True):
    grid = case.image.grid
    radii = (0.1 if flat else radius_mm, radius_mm, radius_mm)
    return Region.of(ellipsoid(grid.shape, grid.spacing_mm, radii, (0, shift_mm, 0)))


@pytest.mark.parametrize("radius_mm", [8, 16])
@pytest.mark.parametrize("lesion_hu", [40, 180])
def test_a_tight_or_loose_outline_on_one_slice_becomes_the_whole_lesion(radius_mm, lesion_hu):
    case = ball_case(12, lesion_hu, spacing=(2.5, 0.8, 0.8))
    assert dice(refine_outline(case, rough_in(case, radius_mm)), case.lesions[0].region) > 0.9


def test_it_stays_on_its_slice_when_asked_and_refines_a_rough_volume_as_one():
    case = ball_case(12, spacing=(2, 1, 1))
    assert len(refine_outline(case, rough_in(case, 16), follow=False).voxels) == 1
    assert dice(refine_outline(case, rough_in(case, 16, flat=False)), case.lesions[0].region) > 0.93


def test_a_slightly_loose_outline_of_a_crisp_lesion_is_still_refined():
    truth = disc(20)
    assert jaccard(refine_outline(picture(truth), Region.of(disc(22))), Region.of(truth)) > 0.93


def test_the_right_outlines_of_the_phantom_stay_right_even_with_a_bright_rim():
    case = demo_case()
    for lesion in case.lesions:
        assert jaccard(refine_outline(case, lesion.region), lesion.region) > 0.85, lesion.name


def test_real_liver_lesions_are_refined_and_right_outlines_stay(data):
    trials = liver_trials(data)
    for start, least in (("rough", 0.78), ("truth", 0.9)):
        refined = [refine_outline(one.case, getattr(one, start), follow=False) for one in trials]
        assert (
            np.mean([jaccard(region, one.truth) for region, one in zip(refined, trials, strict=True)])
            >= least
        )


def test_the_plain_snake_settles_on_a_near_edge_unless_the_pull_holds_it():
    truth, rough = Region.of(disc(20)), Region.of(disc(22, (0, 1, 0)))
    view = View.around(picture(disc(20)).image, rough)
    free, held = (view.region(Snake(pull=pull).level(view, [Force(edges)])) for pull in (0.1, 10))
    assert jaccard(free, truth) > 0.95
    assert jaccard(held, rough) > 0.95


def test_tension_shrinks_a_contour_and_rigidity_rounds_its_corners():
    square = np.zeros(PICTURE, bool)
    square[0, 30:70, 30:70] = True
    view = View.around(picture(square).image, Region.of(square))
    limp, tense, rigid = (
        view.region(Snake(tension, rigidity, 0.05).level(view, []))
        for tension, rigidity in ((0, 0), (1, 0), (0, 1))
    )
    assert tense.count < 0.8 * limp.count
    corner = (slice(0, 1), slice(30, 33), slice(30, 33))
    assert rigid.within(corner).sum() < limp.within(corner).sum()


def test_a_users_own_force_draws_the_outline():
    wanted = Region.of(disc(14, (0, 4, 0)))
    mine = Force(lambda view: towards(signed_distance(view.mask(wanted) - 0.5)).field(view), weight=5)
    assert jaccard(refine_outline(picture(disc(20)), Region.of(disc(20)), forces=[mine]), wanted) > 0.85


@pytest.mark.parametrize("fill", [0, np.nan])
def test_with_nothing_to_see_the_outline_stays_as_drawn(fill):
    rough = Region.of(disc(20))
    assert jaccard(refine_outline(case_of(np.full(PICTURE, fill, np.float32)), rough), rough) > 0.95


def test_specks_lines_corners_and_the_whole_picture_give_an_outline():
    masks = np.zeros((4, *PICTURE), bool)
    masks[0, 0, 5, 5], masks[1, 0, 50], masks[2, 0, :9, :9], masks[3] = True, True, True, True
    for mask in masks:
        for method in ("default", "plain"):
            assert refine_outline(picture(disc(20)), Region.of(mask), method=method).count


def test_two_labels_never_share_a_pixel_and_neither_is_lost():
    rough = {3: Region.of(disc(14, (0, 0, -8))), 7: Region.of(disc(6, (0, 0, 13)))}
    refined = refine_labels(picture(disc(20)), rough)
    assert refined[3].count > 0 == refined[3].overlap(refined[7])
    assert refined[7].count


def test_what_cannot_be_refined_says_why():
    case, rough = picture(disc(20)), Region.of(disc(25))
    for region, method, reason in (
        (Region.union(), "default", "empty"),
        (rough, "paper", "needs a pack"),
        (rough, "x", "not a method"),
    ):
        with pytest.raises(InputError, match=reason):
            refine_outline(case, region, method=method)


def test_the_command_keeps_the_label_and_the_grid_of_a_flipped_file(tmp_path):
    case = ball_case(12, spacing=(2, 1, 1))
    whole = tuple(map(slice, (0, 0, 0), case.image.grid.shape))
    for name, voxels in (
        ("ct", case.image.voxels),
        ("rough", 5 * rough_in(case, 16).within(whole).astype(np.uint8)),
    ):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing((1, 1, 2))
        image.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
        sitk.WriteImage(image, tmp_path / f"{name}.nrrd")
    vst("refine", "ct.nrrd", "rough.nrrd", "-o", "out.nrrd", cwd=tmp_path)
    written = sitk.ReadImage(tmp_path / "out.nrrd")
    assert written.GetDirection() == image.GetDirection()
    assert dice(Region.of(sitk.GetArrayFromImage(written) == 5), case.lesions[0].region) > 0.9
    assert (
        "one of the inputs"
        in vst("refine", "ct.nrrd", "rough.nrrd", "-o", "rough.nrrd", cwd=tmp_path, ok=False).stderr
    )
