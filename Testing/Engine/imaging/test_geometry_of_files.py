from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support.image_files import GRID, ORDERS, abdomen, save, stored_as, summary
from support.phantoms import ellipsoid
from vst_annotator.case.assembly import build_case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.orientation import grid_from_affine
from vst_annotator.case.segments import segments_of_labels
from vst_annotator.case.stacking import image_from_array
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.cases import read_case, read_image, read_labels
from vst_annotator.io.volumes.writing import write_image, write_labelmap

CT, LABELS = abdomen()
ROLES = ["liver=1", "lesion=2"]
CLEAN = build_case(image_from_array(CT, GRID), segments_of_labels(LABELS, GRID), roles=ROLES)


def read(folder, image=(CT, GRID), mask=(LABELS, GRID), suffix=".nrrd"):
    return read_case(save(folder / f"ct{suffix}", *image), [save(folder / f"m{suffix}", *mask)], roles=ROLES)


def moved(grid, shift_mm):
    return replace(grid, origin_mm=tuple(np.add(grid.origin_mm, shift_mm)))


def turned(grid, degrees):
    steps = Rotation.from_euler("xyz", degrees, degrees=True).apply(np.array(grid.steps_mm))
    return replace(grid, steps_mm=tuple(map(tuple, steps)))


def test_the_clean_case_has_two_lesions_largest_first_inside_its_liver():
    large, small = CLEAN.lesions
    assert large.region.count > small.region.count
    assert large.region.count + small.region.count == (LABELS == 2).sum()
    assert CLEAN.organ.count == (LABELS > 0).sum()
    assert CLEAN.notes == ()


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
def test_all_48_storage_orders_of_image_and_mask_give_the_same_case(tmp_path, suffix):
    for index, order in enumerate(ORDERS):
        image, mask = stored_as(CT, GRID, order), stored_as(LABELS, GRID, ORDERS[index * 7 % 48])
        assert summary(read(tmp_path, image, mask, suffix)) == summary(CLEAN), order


@given(st.tuples(*[st.sampled_from([0, 10, 30, 45, -45, 80])] * 3), st.sampled_from(ORDERS))
def test_an_oblique_volume_is_upright_the_same_way_in_any_storage_order(degrees, order):
    grid = turned(GRID, degrees)
    first, second = image_from_array(CT, grid), image_from_array(*stored_as(CT, grid, order))
    assert np.array_equal(first.voxels, second.voxels)
    assert first.grid == second.grid


def test_a_mask_in_ras_lies_on_an_image_in_lps(tmp_path):
    header = (
        "NRRD0004\ntype: uchar\ndimension: 3\nspace: right-anterior-superior\nsizes: 40 36 16\n"
        "space directions: (-0.7,0,0) (0,-0.7,0) (0,0,2)\nencoding: raw\n"
        "space origin: (101.3,-20.7,1300.1)\n\n"
    )
    (tmp_path / "m.nrrd").write_bytes(header.encode() + LABELS.tobytes())
    assert summary(read_case(save(tmp_path / "ct.nrrd", CT), tmp_path / "m.nrrd", roles=ROLES)) == summary(
        CLEAN
    )


def test_the_matrix_of_a_scene_gives_the_grid_of_the_file():
    matrix = [[-0.7, 0, 0, 101.3], [0, -0.7, 0, -20.7], [0, 0, 2, 1300.1], [0, 0, 0, 1]]
    assert image_from_array(CT, grid_from_affine(CT.shape, np.float32(matrix), ras=True)).grid == GRID


@pytest.mark.parametrize(
    ("spacing", "normal"), [((0.7, 4, 0.7), 1), ((0.7, 0.7, 4), 0), ((0.5, 0.8, 0.8), 2), ((1, 1, 1), 2)]
)
def test_slices_lie_in_the_plane_that_the_spacing_shows(spacing, normal):
    steps = np.array(image_from_array(CT, Grid.axial(CT.shape, spacing)).grid.steps_mm)
    assert steps[0].argmax() == normal
    assert steps.min() == 0


def test_an_origin_that_is_off_by_a_ten_thousandth_changes_nothing(tmp_path):
    assert summary(read(tmp_path, mask=(LABELS, moved(GRID, 1e-4)))) == summary(CLEAN)


def test_a_mask_that_lies_elsewhere_is_refused_with_both_extents(tmp_path):
    with pytest.raises(InputError, match=r"m\.nrrd.*S 1499\.1 to 1531\.1 mm.*S 1299\.1 to 1331\.1 mm"):
        read(tmp_path, mask=(LABELS, moved(GRID, (0, 0, 200))))


def test_a_partial_overlap_reports_the_share_that_is_lost(tmp_path):
    case = read(tmp_path, mask=(LABELS, moved(GRID, (0, 0, 14))))
    lost = (LABELS[9:] == 2).sum()
    assert f"{100 * lost / (LABELS == 2).sum():.3g}% of label 2" in " ".join(case.notes)
    assert sorted(lesion.lost_share for lesion in case.lesions) == pytest.approx(
        [0, lost / CLEAN.lesions[0].region.count]
    )


@pytest.mark.parametrize("suffix", [".nrrd", ".nii", ".mha"])
def test_direction_cosines_rounded_to_three_decimals_are_read_without_resampling(tmp_path, suffix):
    exact = turned(GRID, (11, 7, 23))
    spacing = np.array(GRID.spacing_mm)[:, None]
    rounded = replace(exact, steps_mm=tuple(map(tuple, (exact.steps_mm / spacing).round(3) * spacing)))
    case = read(tmp_path, (CT, rounded), (LABELS, exact), suffix)
    assert summary(case)[2:] == summary(CLEAN)[2:]


def test_a_mask_cropped_to_its_extent_is_placed_in_the_full_image(tmp_path):
    box = Region.of(LABELS).box
    assert summary(read(tmp_path, mask=(LABELS[box], GRID.cropped(box)))) == summary(CLEAN)


@pytest.mark.parametrize("offset", [-0.25, 0])
def test_a_mask_at_twice_the_resolution_is_placed_by_geometry(tmp_path, offset):
    fine = LABELS.repeat(2, 0).repeat(2, 1).repeat(2, 2)
    grid = Grid.axial(fine.shape, np.divide(GRID.spacing_mm, 2), GRID.to_world([offset] * 3))
    assert summary(read(tmp_path, mask=(fine, grid))) == summary(CLEAN)


def test_a_mask_on_a_rotated_grid_keeps_its_volume_and_centre(tmp_path):
    grid = turned(Grid.axial((41, 41, 41), (0.5, 0.5, 0.5)), (20, 35, 10))
    centre = GRID.to_world((8, 18, 20))
    grid = moved(grid, centre - grid.to_world((20, 20, 20)))
    (lesion,) = read_case(
        save(tmp_path / "ct.nrrd", CT),
        save(tmp_path / "m.nrrd", ellipsoid(grid.shape, grid.spacing_mm, 9), grid),
    ).lesions
    assert lesion.region.count * GRID.voxel_volume_mm3 == pytest.approx(4 / 3 * np.pi * 9**3, rel=0.02)
    assert GRID.to_world(lesion.region.centroid) == pytest.approx(centre, abs=0.1)


def save_sheared_nifti(path, voxels, grid):
    """As dcm2niix stores gantry tilt: the sform is sheared, and the qform cannot be."""
    content = bytearray(save(path, voxels, Grid.axial(grid.shape, grid.spacing_mm)).read_bytes())
    rows = np.column_stack([*grid.steps_mm[::-1], grid.origin_mm]) * [[-1], [-1], [1]]
    content[280:328] = rows.astype("<f4").tobytes()
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("writer", "suffix"), [(save, ".nrrd"), (save_sheared_nifti, ".nii")])
def test_a_sphere_on_a_sheared_grid_is_still_a_sphere(tmp_path, writer, suffix):
    cosine, sine = np.cos(np.radians(20)), np.sin(np.radians(20))
    grid = Grid((30, 50, 40), (0, 0, 0), ((0, 0, 1.5), (0, cosine, -sine), (1, 0, 0)))
    centre = grid.to_world((15, 25, 20))
    ball = np.linalg.norm(grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1)) - centre, axis=-1) < 14
    image = writer(tmp_path / f"ct{suffix}", np.where(ball, 40, 100).astype(np.int16), grid)
    case = read_case(image, writer(tmp_path / f"m{suffix}", ball, grid))
    region = case.lesions[0].region
    points = case.image.grid.to_world(region.indices())
    assert np.sqrt(5 * np.linalg.eigvalsh(np.cov(points.T))) == pytest.approx([14] * 3, rel=0.02)
    assert points.mean(axis=0) == pytest.approx(centre, abs=0.2)
    assert case.image.voxels[region.box][region.voxels].mean() < 42
    assert "tilted by 20.0°" in case.notes[0]
    write_labelmap(tmp_path / "back.nrrd", case.image, {1: region})
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "back.nrrd")), ball)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
@pytest.mark.parametrize("order", ORDERS[::11])
def test_a_label_map_is_written_on_the_grid_of_the_input(tmp_path, suffix, order):
    image = read_image(save(tmp_path / "ct.nrrd", *stored_as(CT, GRID, order)))
    path = tmp_path / f"Läsion 肝{suffix}"
    write_labelmap(path, image, {1: CLEAN.organ, 300: Region.of(LABELS == 2)})
    written, given = sitk.ReadImage(path), sitk.ReadImage(tmp_path / "ct.nrrd")
    expected, _ = stored_as(np.choose(LABELS, [0, 1, 300]), GRID, order)
    assert np.array_equal(sitk.GetArrayFromImage(written), expected)
    assert written.GetOrigin() == pytest.approx(given.GetOrigin(), abs=1e-3)
    assert written.GetDirection() == pytest.approx(given.GetDirection(), abs=1e-6)
    assert read_labels(path, image)[300].digest == Region.of(LABELS == 2).digest


def test_an_image_reads_back_as_it_was_written(tmp_path):
    write_image(tmp_path / "ct.nrrd", CLEAN.image)
    image = read_image(tmp_path / "ct.nrrd")
    assert image.grid == GRID
    assert np.array_equal(image.voxels, CT)


def test_a_volume_is_not_written_as_a_picture(tmp_path):
    with pytest.raises(OutputError, match=r"must end in \.nrrd"):
        write_labelmap(tmp_path / "m.png", CLEAN.image, {1: CLEAN.organ})


@pytest.mark.parametrize(
    ("name", "count"), [("lits_000", 11), ("lits_056", 2), ("lits_117", 70), ("crlm_1100", 1)]
)
def test_the_real_cases_have_their_lesions_and_their_whole_liver(data, name, count):
    mask = data / "liver-ct" / f"{name}_seg.nrrd"
    case = read_case(data / "liver-ct" / f"{name}_ct.nrrd", [mask], roles=ROLES)
    assert len({lesion.id for lesion in case.lesions}) == count
    assert case.organ.count == np.count_nonzero(sitk.GetArrayFromImage(sitk.ReadImage(mask)))


@pytest.mark.parametrize("has_qform", [True, False])
@pytest.mark.parametrize("skew", [0, 5e-6, 5e-5, 2e-4, 3e-3, 0.3])
def test_a_nifti_is_read_in_silence_however_slight_its_shear(tmp_path, capfd, skew, has_qform):
    grid = Grid(CT.shape, (5, 6, 7), ((0, 2 * skew, 2), (0, 1, 0), (1, 0, 0)))
    path = save_sheared_nifti(tmp_path / "ct.nii", CT, grid)
    content = bytearray(path.read_bytes())
    content[252] = has_qform
    path.write_bytes(content)
    stored = read_image(path).stored_grid
    assert stored.origin_mm == pytest.approx(grid.origin_mm)
    assert np.allclose(stored.steps_mm, grid.steps_mm, atol=1e-4)
    assert capfd.readouterr() == ("", "")
