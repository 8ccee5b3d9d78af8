"""Volumes, pictures and masks as nibabel, TotalSegmentator, Slicer, ImageJ and QuPath write them."""

import gzip
import json
import shutil
import struct

import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from scipy import ndimage

from support.command import vst
from support.image_files import GRID, abdomen, save, save_segmentation, stored_as
from vst_annotator import read_report, run_batch
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case, read_image

CT, LABELS = abdomen()
LESIONS = LABELS == 2
QFORM_OFFSET, SFORM_CODE, VOXEL_OFFSET = 268, 254, 108


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", CT)


def assert_has_the_lesions(case):
    assert Region.union(*(each.region for each in case.lesions)).digest == Region.of(LESIONS).digest


def patched(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


def with_nrrd_fields(path, fields):
    path.write_bytes(path.read_bytes().replace(b"\nspace origin:", f"\n{fields}\nspace origin:".encode(), 1))
    return path


def test_the_sform_outranks_a_stale_qform_and_masks_of_either_reader_fit(tmp_path):
    image = patched(save(tmp_path / "ct.nii", CT), QFORM_OFFSET, "<3f", 95, -15, 1305)
    patched(image, SFORM_CODE, "<h", 2)
    by_nibabel = read_case(image, save(tmp_path / "m.nii", LESIONS))
    assert_has_the_lesions(by_nibabel)
    assert by_nibabel.image.grid == GRID
    assert "sform" in by_nibabel.notes[0]
    by_itk = sitk.GetImageFromArray(LESIONS.astype(np.uint8))
    by_itk.CopyInformation(sitk.ReadImage(image))
    assert by_itk.GetOrigin() == (-95, 15, 1305)
    assert_has_the_lesions(read_case(image, by_itk))


def test_labels_that_were_stored_with_a_scale_are_whole_numbers(tmp_path, ct):
    def read(error):
        return read_case(ct, save(tmp_path / "m.nrrd", LABELS + error), roles=["liver=1", "lesion=2"])

    assert_has_the_lesions(read(0.019))
    with pytest.raises(InputError, match="continuous"):
        read(0.021)


def test_the_label_table_of_a_nifti_names_its_labels(tmp_path, ct):
    names = ((1, "liver"), (2, "liver_tumor"))
    table = "".join(f'<Label Key="{key}" Red="1"><![CDATA[{name}]]></Label>' for key, name in names)
    text = f"<LabelTable>{table}</LabelTable>".encode().ljust(248)
    path = patched(save(tmp_path / "total.nii", LABELS), VOXEL_OFFSET, "<f", 352 + 256)
    content = path.read_bytes()
    path.write_bytes(content[:348] + struct.pack("<3i", 1, 256, 0) + text + content[352:])
    case = read_case(ct, path)
    assert_has_the_lesions(case)
    assert case.organ.count == (LABELS > 0).sum()


@pytest.mark.parametrize("given", ["hdr", "img"])
def test_a_pair_of_header_and_voxels_is_read(tmp_path, given):
    save(tmp_path / "ct.hdr", CT)
    save(tmp_path / "masks" / "m.hdr", LESIONS)
    case = read_case(tmp_path / f"ct.{given}", tmp_path / "masks")
    assert np.array_equal(case.image.voxels, CT)
    assert (len(case.lesions), case.notes) == (2, ())
    assert_has_the_lesions(case)


def test_analyze_is_read_with_a_note_on_its_sides(tmp_path):
    image = read_image(patched(save(tmp_path / "ct.hdr", CT), 344, "<i", 0))
    assert np.array_equal(np.sort(image.voxels, axis=None), np.sort(CT, axis=None))
    assert "patient's left" in image.notes[0]


def test_volumes_are_found_in_the_folders_of_a_zip_file(tmp_path):
    save(tmp_path / "image" / "study" / "ct.nii.gz", CT)
    for name, mask in {"liver": LABELS > 0, "tumor": LESIONS}.items():
        save(tmp_path / "masks" / "study" / f"{name}.nii.gz", mask)
    archives = [shutil.make_archive(tmp_path / name, "zip", tmp_path / name) for name in ("image", "masks")]
    assert_has_the_lesions(read_case(*archives))


def test_nifti_2_is_named_and_not_called_damaged(tmp_path):
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(struct.pack("<i4s", 540, b"n+2").ljust(600, b"\0")))
    with pytest.raises(InputError, match="is NIfTI-2"):
        read_image(tmp_path / "a.nii.gz")


@pytest.mark.parametrize(("unit", "per_mm"), [("microns", 1000), ("µm", 1000), ("cm", 0.1), ("mm", 1)])
def test_the_units_of_an_nrrd_are_converted(tmp_path, unit, per_mm):
    grid = Grid.axial(GRID.shape, np.multiply(GRID.spacing_mm, per_mm), np.multiply(GRID.origin_mm, per_mm))
    path = with_nrrd_fields(save(tmp_path / "ct.nrrd", CT, grid), f'space units: "{unit}" "{unit}" "{unit}"')
    assert read_image(path).grid == GRID


@pytest.mark.parametrize("spacing_mm", [(1, 1, 1), GRID.spacing_mm])
def test_a_mask_that_was_saved_from_a_bare_array_is_refused(tmp_path, spacing_mm):
    around_zero = Grid.axial(GRID.shape, GRID.spacing_mm, (-4, -4, -4))
    mask = save(tmp_path / "m.nrrd", LESIONS, Grid.axial(GRID.shape, spacing_mm))
    with pytest.raises(InputError, match="the image's size, but not its place"):
        read_case(save(tmp_path / "ct.nrrd", CT, around_zero), mask)


def test_a_mask_may_truly_lie_at_the_origin(tmp_path):
    grid = Grid.axial(GRID.shape, (1, 1, 1))
    image = save(tmp_path / "ct.nrrd", *stored_as(CT, grid, ((0, 1, 2), (True, True, False))))
    assert_has_the_lesions(read_case(image, save(tmp_path / "m.nrrd", LESIONS, grid)))


def test_a_fractional_segmentation_is_cut_at_half(tmp_path, ct):
    shares = np.where(LESIONS, 30, np.where(LABELS == 1, -30, -108)).astype(np.int8)
    fields = {"Segment0_ID": "Tumor", "Segmentation_SourceRepresentation": "Fractional labelmap"}
    assert_has_the_lesions(read_case(ct, save(tmp_path / "f.seg.nrrd", shares, **fields)))


def test_a_segmentation_in_the_oldest_layout_must_be_saved_again(tmp_path, ct):
    mask = with_nrrd_fields(save_segmentation(tmp_path / "s.seg.nrrd", [LESIONS], [{}]), "space dimension: 4")
    with pytest.raises(InputError, match="save it again"):
        read_case(ct, mask)


def test_one_frame_is_picked_of_the_image_its_mask_and_a_further_phase(tmp_path):
    for name, frames in (("ct", (CT + 9, CT)), ("m", (0 * LABELS, LESIONS))):
        volumes = [sitk.ReadImage(save(tmp_path / "frame.nrrd", each)) for each in frames]
        sitk.WriteImage(sitk.JoinSeries(volumes), tmp_path / f"{name}.nii")
    image = tmp_path / "ct.nii"
    case = read_case(image, tmp_path / "m.nii", frame=2, phase_images={"arterial": f"{image}:1"})
    assert_has_the_lesions(case)
    assert np.array_equal(case.other_phases[Phase.ARTERIAL].voxels, CT + 9)
    with pytest.raises(InputError, match=r"phase_images=.*ct\.nii:1"):
        read_case(image, frame=2, phase_images={"arterial": image})


def test_one_page_is_picked_of_a_tiff_stack_and_its_mask(tmp_path):
    case = read_case(save(tmp_path / "ct.tif", CT), save(tmp_path / "m.tif", LESIONS), frame=9)
    assert sum(lesion.region.count for lesion in case.lesions) == LESIONS[8].sum() > 0


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_sixteen_bit_colour_keeps_its_depth(tmp_path, suffix):
    pixels = np.random.default_rng(0).integers(0, 4096, (20, 30, 3), np.uint16)
    sitk.WriteImage(sitk.GetImageFromArray(pixels, isVector=True), tmp_path / f"a{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a{suffix}").colour[0], pixels)


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}},
        {"imagej": True, "resolution": (2, 4), "metadata": {"unit": "micron"}},
    ],
)
def test_a_microscopes_pixel_size_is_read_unless_the_user_gives_one(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8), np.uint8), **options)
    assert read_image(tmp_path / "a.tif").grid.spacing_mm[1:] == pytest.approx((0.00025, 0.0005))
    assert read_image(tmp_path / "a.tif", pixel_mm=2).grid.spacing_mm[1:] == (2, 2)


def test_geojson_outlines_are_filled_with_their_holes(tmp_path):
    Image.new("L", (60, 50)).save(tmp_path / "slide.png")
    rings = [[[10, 5], [40, 5], [40, 25], [10, 25]], [[12, 10], [14, 10], [14, 12], [12, 12]]]
    features = [
        {
            "geometry": {"type": "Polygon", "coordinates": rings},
            "properties": {"classification": {"name": "Tumor"}},
        },
        {"geometry": {"type": "Point", "coordinates": [3, 3]}},
    ]
    (tmp_path / "a.geojson").write_text(json.dumps({"features": features}))
    (lesion,) = read_case(tmp_path / "slide.png", tmp_path / "a.geojson").lesions
    assert (lesion.name, lesion.region.start, lesion.region.count) == ("Tumor", (0, 5, 10), 596)
    (tmp_path / "a.geojson").write_text('{"features": [{}]}')
    with pytest.raises(InputError, match="not valid GeoJSON"):
        read_case(tmp_path / "slide.png", tmp_path / "a.geojson")


@pytest.mark.parametrize("brightness", [1, 5])
def test_mr_that_undershoots_zero_is_not_in_hu_and_a_blanked_ct_is(tmp_path, brightness):
    noise = np.random.default_rng(0).normal(0, 3, (2, *CT.shape))
    magnitude = np.hypot(brightness * np.choose(LABELS, [0, 110, 40]) + noise[0], noise[1])
    resampled = ndimage.shift(magnitude, (0, 0.4, 0.4), mode="nearest").round().astype(np.int16)
    assert resampled.min() < 0
    assert not is_hounsfield(read_image(save(tmp_path / "mr.nrrd", resampled)))
    blanked = np.where(LESIONS, CT - 40, CT) * (LABELS > 0)
    assert is_hounsfield(read_image(save(tmp_path / "ct.nrrd", blanked)))


def test_the_modality_settles_what_the_values_cannot(tmp_path, ct):
    assert not is_hounsfield(read_case(ct, modality="mri").image)
    bone = save(tmp_path / "bone.nrrd", CT + 500)
    assert not is_hounsfield(read_case(bone).image)
    assert is_hounsfield(read_case(bone, modality="CT").image)
    assert not is_hounsfield(read_case(save(tmp_path / "offset.nrrd", CT + 1024), modality="CT").image)
    with pytest.raises(InputError, match="is not a modality"):
        read_case(ct, modality="CAT")
    assert (
        "modality is MR" in vst("annotate", ct, save(tmp_path / "m.nrrd", LESIONS), "--modality", "MR").stdout
    )


def test_a_batch_is_done_again_once_the_modality_is_given(tmp_path, ct):
    save(tmp_path / "m.nrrd", LESIONS)
    (tmp_path / "cases.csv").write_text("case_id,image,mask\na,ct.nrrd,m.nrrd\n")

    def mean_hu(modality):
        run_batch(tmp_path / "cases.csv", tmp_path / "out", modality=modality, jobs=1)
        return read_report(tmp_path / "out" / "reports" / "a.json").lesions[0].measurements.mean_hu

    assert mean_hu(None) == pytest.approx(40, abs=3)
    assert mean_hu("MR") is None
