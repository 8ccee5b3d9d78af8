import numpy as np
import pytest

from support.phantoms import case_of
from support.reads import LEFT, RIGHT, SHAPE, ball, outlined, started
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.packs.flags import flags
from vst_annotator.reports.report import Judgement
from vst_annotator.review.comparison import compare
from vst_annotator.review.editing import corrected_labels, merge_lesions, split_lesion

GRID = Grid.axial(SHAPE, (1, 1, 1))
INTO_FAT = LEFT.copy()
INTO_FAT[5:25, 1:4, 15:35] = INTO_FAT[15, 1:30, 24] = True


@pytest.mark.parametrize(
    ("mask", "kind"),
    [
        (ball(-25, 1), "speck"),
        (LEFT | ball(-10, 8), "leak"),
        (INTO_FAT, "leak"),
        (ball(-25, 13), "off the edge"),
        (ball(-25, 5), "off the edge"),
        (ball(-19, 9), "off the edge"),
        (ball(0, 7, 15), "off the edge"),
    ],
    ids=["speck", "into liver", "into fat", "too large", "too small", "shifted", "on plain liver"],
)
def test_a_doubtful_outline_is_flagged(mask, kind):
    case = outlined(mask, RIGHT)
    assert kind in [flag.kind for flag in flags(case, case.lesions[0])]
    assert flags(case, case.lesions[1]) == ()


def test_an_outline_beside_the_liver_is_flagged():
    case = case_of(np.zeros(SHAPE), LEFT, liver=RIGHT)
    assert [flag.kind for flag in flags(case, case.lesions[0])] == ["outside the liver"]


def test_no_outline_of_the_demo_phantom_is_flagged_not_even_that_with_a_bright_rim():
    case = demo_case()
    assert {lesion.name: flags(case, lesion) for lesion in case.lesions if flags(case, lesion)} == {}


def test_few_real_outlines_are_flagged(data):
    folder = data / "liver-ct"
    case = read_case(
        folder / "lits_117_ct.nrrd", [folder / "lits_117_seg.nrrd"], roles=["liver=1", "lesion=2"]
    )
    assert 0 < sum(bool(flags(case, lesion)) for lesion in case.lesions) <= 10


@pytest.mark.parametrize("slices", [slice(None), slice(15, 16)], ids=["3D", "one slice"])
def test_two_touching_balls_are_split_at_their_neck_and_merge_back(slices):
    large, small = ball(-9, 10)[slices], ball(7, 8)[slices]
    whole = Region.of(large | small)
    parts = split_lesion(whole, GRID)
    assert [part.count for part in parts] == pytest.approx([large.sum(), small.sum()], rel=0.08)
    assert merge_lesions(parts).digest == whole.digest


def test_a_ball_is_split_only_between_points():
    with pytest.raises(InputError, match="no neck"):
        split_lesion(Region.of(LEFT), GRID)
    with pytest.raises(InputError, match="Point 2 lies outside"):
        split_lesion(Region.of(LEFT), GRID, [(20, 30, 15), (90, 30, 15)])
    parts = split_lesion(Region.of(LEFT), GRID, [(20, 30, 15), (29, 30, 15)])
    assert [part.count for part in parts] == pytest.approx([LEFT.sum() / 2] * 2, rel=0.15)


def test_two_segmentations_compare_lesion_by_lesion():
    ours, theirs = outlined(LEFT, RIGHT).lesions, outlined(ball(-25, 8), ball(0, 4)).lesions
    result = compare(ours, theirs)
    inner = ball(-25, 8).sum()
    assert result.pairs == ((ours[0], theirs[0], 2 * inner / (inner + LEFT.sum())),)
    assert (result.missed, result.extra) == ((ours[1],), (theirs[1],))


def test_the_corrected_mask_leaves_out_what_is_no_lesion():
    reading, left, _ = started()
    reading.judge(left, Judgement.NOT_A_LESION)
    assert {label: region.count for label, region in corrected_labels(reading.report).items()} == {
        2: RIGHT.sum()
    }
