import numpy as np
import pytest
from scipy import ndimage

from support.lung import GRADED, TERMS
from support.nodules import SPACING, nodule, nodule_case
from support.phantoms import ball_case, case_of
from vst_annotator import annotate, load_pack
from vst_annotator.io.tables.table import read_row, read_table

PACK = load_pack("lung-nodule-ct")


def proposals(case):
    return {term: answer.proposal for term, answer in annotate(case, PACK).lesions[0].answers.items()}


def test_a_smooth_solid_ball_is_described_as_one():
    said = proposals(nodule_case(noise_hu=30))
    assert tuple(said) == TERMS
    assert [said[term].value for term in TERMS] == [
        "Obvious", "Round", "Sharp", "No lobulation", "No spiculation", "Solid", "absent",
    ]  # fmt: skip
    assert all(1 <= said[term].score <= 5 for term in GRADED)


@pytest.mark.parametrize(
    ("term", "look", "direction"),
    [
        ("lobulation", {"lobes": 5}, 1),
        ("sphericity", {"stretch": 2}, -1),
        ("margin", {"fade_mm": 1.8}, -1),
        ("texture", {"hu": -620}, -1),
    ],
)
def test_each_grade_follows_what_was_drawn(term, look, direction):
    plain, drawn = (proposals(nodule_case(noise_hu=30, **each))[term].score for each in ({}, look))
    assert direction * (drawn - plain) > 0.5


def test_spicules_raise_the_grade_and_more_so_once_they_are_outlined():
    voxels, mask = nodule(spicules=11, noise_hu=30)
    # With all of each spike, the outline would be more ragged than any real one, and get no answer.
    roots = (voxels > -520) & ndimage.binary_dilation(mask, np.ones((1, 3, 3)), 5)
    cases = (
        nodule_case(noise_hu=30),
        *(case_of(voxels, m, spacing=SPACING) for m in (mask, mask | roots)),
    )
    plain, beyond, outlined = (proposals(case)["spiculation"].score for case in cases)
    assert plain + 0.1 < beyond < outlined - 0.5


def test_a_liver_lesion_gets_no_lung_terms():
    assert all("No lung" in proposal.reason for proposal in proposals(ball_case()).values())


def test_a_metal_ball_is_unlike_any_nodule():
    assert all("Unlike the cases" in proposal.reason for proposal in proposals(nodule_case(hu=9000)).values())


def test_slices_added_above_and_below_change_no_answer(data):
    for row in read_table(data / "lung-nodules" / "unlabelled" / "cases.csv")[::12]:
        case = read_row(row, split=False)
        voxels, spacing = case.image.voxels, case.image.grid.spacing_mm
        mask = case.lesions[0].region.within(tuple(slice(0, size) for size in voxels.shape))
        more = ((3, 4), (0, 0), (0, 0))
        extended = case_of(np.pad(voxels, more, "wrap"), np.pad(mask, more), spacing=spacing)
        assert proposals(extended) == proposals(case), row.case_id
