import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from support.image_files import GRID, abdomen, save, save_segmentation
from vst_annotator.case.assembly import whole_image
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.islands import islands
from vst_annotator.case.labels import regions_by_label
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case

CT, LABELS = abdomen()
LESIONS = LABELS == 2
SMALL_ARRAYS = array_shapes(min_dims=3, max_dims=3, max_side=9)


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", CT)


def counts(case):
    return [lesion.region.count for lesion in case.lesions]


@given(SMALL_ARRAYS, st.floats(0.02, 0.3), st.integers(0, 99))
def test_islands_are_the_26_connected_components(shape, density, seed):
    mask = np.random.default_rng(seed).random(shape) < density
    labels, count = ndimage.label(mask, np.ones((3, 3, 3)))
    found = islands(Region.of(mask))
    assert sorted(r.digest for r in found) == sorted(Region.of(labels == n + 1).digest for n in range(count))
    assert [r.count for r in found] == sorted((r.count for r in found), reverse=True)


@given(arrays(st.sampled_from([np.uint8, np.int32, np.float32]), SMALL_ARRAYS, elements=st.integers(0, 4)))
def test_each_label_gets_exactly_its_voxels(labels):
    found = {label: region.digest for label, region in regions_by_label(labels).items()}
    assert found == {label: Region.of(labels == label).digest for label in np.unique(labels) if label}


def test_no_split_keeps_a_segment_whole(tmp_path, ct):
    assert counts(read_case(ct, [save(tmp_path / "m.nrrd", LESIONS)], split=False)) == [LESIONS.sum()]


@pytest.mark.parametrize("value", [np.uint8(255), np.float32(0.00392), np.int16(-1), np.float64(1)])
def test_the_single_value_of_a_mask_is_the_lesion(tmp_path, ct, value):
    assert sum(counts(read_case(ct, [save(tmp_path / "m.nrrd", LESIONS * value)]))) == LESIONS.sum()


def test_a_background_that_is_not_a_number_is_background(tmp_path, ct):
    mask = save(tmp_path / "m.nrrd", np.where(LESIONS, 1, np.nan))
    assert sum(counts(read_case(ct, [mask]))) == LESIONS.sum()


SMOOTH = ndimage.gaussian_filter(LESIONS.astype(np.float32), 1.5)


@pytest.mark.parametrize("values", [SMOOTH, (255 * SMOOTH).astype(np.uint8), CT])
def test_a_continuous_map_is_refused_with_advice(tmp_path, ct, values):
    with pytest.raises(InputError, match=r"m\.nrrd holds continuous values.*Threshold"):
        read_case(ct, [save(tmp_path / "m.nrrd", values)], roles=["lesion=*"])


def test_seventy_labels_are_no_continuous_map_and_erasing_one_keeps_the_other_ids(tmp_path, ct):
    labels = np.zeros_like(LABELS)
    labels[2:12:2, 2:9:3, 2:30:6].flat[:70] = np.arange(1, 71)
    before = read_case(ct, [save(tmp_path / "m.nrrd", labels)], roles=["lesion=*"]).lesions
    after = read_case(ct, [save(tmp_path / "m.nrrd", (labels > 0) & (labels != 9))]).lesions
    assert len({lesion.id for lesion in before}) == 70
    assert [lesion.id for lesion in after] == [lesion.id for lesion in before if lesion.segment_id != "9"]


def test_two_layers_with_the_same_label_are_both_whole(tmp_path, ct):
    segments = [{"Name": "liver"}, {"Name": "lesion", "Layer": 1, "LabelValue": 1}]
    case = read_case(ct, [save_segmentation(tmp_path / "s.seg.nrrd", [LABELS > 0, LESIONS], segments)])
    assert (case.organ.count, sum(counts(case))) == ((LABELS > 0).sum(), LESIONS.sum())


def test_segments_that_share_a_layer_and_a_name_are_told_apart(tmp_path):
    labels = np.zeros_like(LABELS)
    labels[4:8, 5:15, 5:10], labels[4:8, 5:15, 10:14] = 1, 2
    name = 'a/"b" <i> Läsion 肝'
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [labels], [{"Name": name}, {"Name": name}])
    case = read_case(save(tmp_path / "CT [HU].nrrd", np.choose(labels, np.int16([0, 20, 80]))), [mask])
    assert [case.image.voxels[lesion.region.box].mean() for lesion in case.lesions] == [20, 80]
    assert [(one.name, one.segment_id) for one in case.lesions] == [(name, "Segment_1"), (name, "Segment_2")]


def test_a_renamed_segment_keeps_its_lesion_ids(tmp_path, ct):
    def ids(name):
        mask = save_segmentation(tmp_path / "s.seg.nrrd", [LESIONS], [{"Name": name}])
        return [lesion.id for lesion in read_case(ct, [mask]).lesions]

    assert ids("Segment_1") == ids("the one to watch")


def test_identical_masks_are_two_lesions_with_ids_of_their_own(tmp_path, ct):
    masks = [save(tmp_path / name, LESIONS) for name in ("a.nrrd", "b.nrrd")]
    assert len({lesion.id for lesion in read_case(ct, masks).lesions}) == 4


def test_segments_of_zero_one_and_two_voxels_are_lesions_beside_a_normal_one(tmp_path, ct):
    labels = np.zeros_like(LABELS)
    labels[1, 1, 1], labels[3, 1, 1:3], labels[6:9, 5:9, 5:9] = 2, 3, 4
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [labels], [{"Name": f"lesion {n}"} for n in range(4)])
    assert counts(read_case(ct, [mask])) == [48, 2, 1, 0]


def test_two_lesions_drawn_on_one_slice_each_are_two_flat_lesions(tmp_path, ct):
    mask = np.zeros_like(LESIONS)
    mask[4, 5:15, 5:15] = mask[6, 5:15, 5:12] = True
    lesions = read_case(ct, [save(tmp_path / "m.nrrd", mask)]).lesions
    assert [lesion.region.voxels.shape for lesion in lesions] == [(1, 10, 10), (1, 10, 7)]


def test_a_case_without_masks_has_no_lesion_unless_the_whole_image_is_asked_for(ct):
    case = read_case(ct)
    assert (counts(case), counts(whole_image(case))) == ([], [CT.size])


def test_no_file_name_reaches_the_case(tmp_path):
    folder = tmp_path / "Jane Roe"
    shifted = Grid.axial(GRID.shape, GRID.spacing_mm, np.add(GRID.origin_mm, (0, 0, 14)))
    masks = [save(folder / "Roe_tumor.nrrd", LESIONS, shifted), save(folder / "Roe.nrrd", LABELS)]
    case = read_case(
        save(folder / "Roe_ct.nrrd", CT), masks, roles=["liver=Roe.nrrd:1", "gallbladder=Roe.nrrd:*"]
    )
    assert case.notes
    assert "Roe" not in repr([case.id, case.notes, [(x.id, x.name, x.segment_id) for x in case.lesions]])


def test_a_mask_of_specks_is_refused_past_the_limit(tmp_path):
    specks = np.zeros((1, 220, 220), np.uint8)
    specks[:, ::2, ::2] = 1
    grid = Grid.axial(specks.shape, (1, 1, 1))
    with pytest.raises(InputError, match="over 10,000 islands"):
        read_case(save(tmp_path / "ct.nrrd", specks, grid), [save(tmp_path / "m.nrrd", specks, grid)])
