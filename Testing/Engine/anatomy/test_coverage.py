import numpy as np
import pytest

from support.liver_scenes import real_case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.anatomy.coverage import cut_off_share, require_whole_liver


@pytest.fixture(scope="module")
def mask(data):
    return Region.of(read_image(data / "couinaud" / "lits_001_couinaud.nrrd").voxels).voxels


def scanned(mask):
    return Region.of(mask), Grid.axial(mask.shape, (2, 2, 2))


def cut(mask, axis, end, share):
    turned = np.moveaxis(mask, axis, 0)[::end]
    kept = turned[np.searchsorted(np.cumsum(turned.sum(axis=(1, 2))), share * mask.sum()) :]
    return np.moveaxis(kept[::end], 0, axis)


def test_a_liver_cropped_to_its_extent_is_whole(mask):
    assert cut_off_share(*scanned(mask)) < 0.01


def test_a_real_liver_that_lacks_a_sliver_passes(data):
    case = real_case(data, "lits_117")
    assert 0.01 < cut_off_share(case.organ, case.image.grid) < 0.04


@pytest.mark.parametrize(
    ("axis", "end", "side"),
    [(0, 1, "bottom"), (0, -1, "top"), (1, 1, "front"), (1, -1, "back"), (2, 1, "right"), (2, -1, "left")],
)
def test_a_tenth_cut_off_is_refused_with_its_side_and_a_hundredth_is_not(mask, axis, end, side):
    require_whole_liver(*scanned(cut(mask, axis, end, 0.01)))
    with pytest.raises(NotAssessable, match=f"The scan misses .* at the {side}"):
        require_whole_liver(*scanned(cut(mask, axis, end, 0.1)))


def test_a_flat_face_inside_the_scan_counts_only_when_asked(mask):
    liver, grid = scanned(np.pad(cut(mask, 0, -1, 0.2), 3))
    assert cut_off_share(liver, grid) == 0
    with pytest.raises(NotAssessable, match="ends in a flat face"):
        require_whole_liver(liver, grid, at_border_only=False)


@pytest.mark.parametrize(("slices", "reason"), [(1, "fewer than three slices"), (4, "a large part")])
def test_a_few_slices_are_no_whole_liver(mask, slices, reason):
    with pytest.raises(NotAssessable, match=reason):
        require_whole_liver(*scanned(mask[50 : 50 + slices]))
