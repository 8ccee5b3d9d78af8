import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from support.image_files import abdomen, save
from vst_annotator.case.geometry import Grid
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case, read_image
from vst_annotator.io.volumes.writing import write_labelmap

GREY = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
MASK = np.zeros_like(GREY)
MASK[5:15, 20:32] = 1


def picture(path, pixels, **options):
    Image.fromarray(np.uint8(pixels)).save(path, **options)
    return path


@pytest.mark.parametrize("channels", [3, 4])
def test_a_grey_picture_stored_as_colour_is_one_grey_slice(tmp_path, channels):
    image = read_image(picture(tmp_path / "a.png", np.dstack([GREY] * channels)))
    assert np.array_equal(image.voxels, GREY[None])
    assert image.colour is None


def test_a_grey_nrrd_stored_as_rgb_has_no_extra_slices(tmp_path):
    voxels = np.dstack([GREY] * 3)[None]
    image = read_image(save(tmp_path / "a.nrrd", voxels, Grid.axial((1, 30, 40), (1, 1, 1))))
    assert np.array_equal(image.voxels, GREY[None])


def test_a_colour_picture_keeps_its_colour_beside_its_grey(tmp_path):
    rgb = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
    image = read_image(picture(tmp_path / "a.png", rgb))
    assert np.array_equal(image.colour, rgb[None])
    assert np.abs(image.voxels[0] - np.array(Image.fromarray(rgb).convert("L"), int)).max() <= 1


def test_a_sixteen_bit_picture_keeps_its_depth(tmp_path):
    Image.fromarray(GREY * np.uint16(200)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").voxels.max() == 255 * 200


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_image(picture(tmp_path / "a.jpg", GREY, exif=exif)).grid.shape == (1, 40, 30)


def test_a_picture_is_measured_in_pixels_and_says_so_until_it_is_calibrated(tmp_path):
    files = picture(tmp_path / "a.png", GREY, dpi=(72, 72)), picture(tmp_path / "m.png", MASK)
    plain, calibrated = read_case(*files), read_case(*files, pixel_mm=0.25)
    assert (plain.image.calibrated, plain.image.grid.spacing_mm[1:]) == (False, (1, 1))
    assert "pixels" in plain.notes[0]
    assert (calibrated.image.calibrated, calibrated.image.grid.spacing_mm[1:]) == (True, (0.25, 0.25))
    assert (calibrated.notes, calibrated.lesions[0].id) == ((), plain.lesions[0].id)
    with pytest.raises(InputError, match="positive"):
        read_case(*files, pixel_mm=0)


@pytest.mark.parametrize(
    ("paint", "sheet"),
    [
        (255, 0),
        ((255, 0, 0), (0, 0, 0)),
        ((255, 0, 0, 255), (0, 0, 0, 255)),
        ((0, 200, 0, 128), (0, 0, 0, 0)),
        ((0, 0, 0, 255), (255, 255, 255, 0)),
        ((255, 255, 255, 255), (255, 255, 255, 0)),
    ],
)
def test_the_paint_of_a_mask_picture_is_the_lesion(tmp_path, paint, sheet):
    mask = picture(tmp_path / "m.png", np.array([sheet, paint])[MASK])
    (lesion,) = read_case(picture(tmp_path / "a.png", GREY), mask).lesions
    assert (lesion.region.start, lesion.region.count) == ((0, 5, 20), 120)


def test_a_palette_mask_is_read_by_its_indices(tmp_path):
    mask = Image.fromarray(MASK * 2)
    mask.putpalette([255, 255, 255, 0, 0, 0, 10, 20, 30])
    mask.save(tmp_path / "m.png")
    case = read_case(picture(tmp_path / "a.png", GREY), tmp_path / "m.png", roles=["lesion=2"])
    assert case.lesions[0].region.count == 120


def test_a_mask_picture_of_another_size_is_refused(tmp_path):
    with pytest.raises(InputError, match="30 × 40 × 1 pixels and the image 40 × 30 × 1"):
        read_case(picture(tmp_path / "a.png", GREY), picture(tmp_path / "m.png", MASK.T))


def test_a_cropped_segmentation_drawn_in_pixels_follows_the_calibration(tmp_path):
    mask = save(
        tmp_path / "m.nrrd", np.ones((1, 10, 12), bool), Grid.axial((1, 10, 12), (1, 1, 1), (20, 5, 0))
    )
    (lesion,) = read_case(picture(tmp_path / "a.png", GREY), mask, pixel_mm=0.3).lesions
    assert (lesion.region.start, lesion.region.count) == ((0, 5, 20), 120)


def test_the_label_map_of_a_picture_may_be_a_picture(tmp_path):
    case = read_case(picture(tmp_path / "a.png", GREY), picture(tmp_path / "m.png", MASK))
    write_labelmap(tmp_path / "out.png", case.image, {3: case.lesions[0].region})
    assert np.array_equal(Image.open(tmp_path / "out.png"), 3 * MASK)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_a_4d_volume_needs_a_frame(tmp_path, suffix):
    ct, _ = abdomen()
    path = tmp_path / f"a{suffix}"
    sitk.WriteImage(sitk.JoinSeries([sitk.GetImageFromArray(ct + n) for n in range(3)]), path)
    with pytest.raises(InputError, match=r"3 frames.*`frame`"):
        read_image(path)
    with pytest.raises(InputError, match="no frame 4"):
        read_image(path, frame=4)
    assert np.array_equal(read_image(path, frame=2).voxels, ct + 1)


def test_the_frames_of_a_slicer_sequence_are_no_colours(tmp_path):
    ct, _ = abdomen()
    path = save(tmp_path / "a.seq.nrrd", np.stack([ct, ct + 1, ct + 2], axis=-1))
    with pytest.raises(InputError, match="3 frames"):
        read_image(path)
    assert np.array_equal(read_image(path, frame=3).voxels, ct + 2)
