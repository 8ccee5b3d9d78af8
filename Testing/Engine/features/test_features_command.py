import csv

import numpy as np
import pytest
from PIL import Image

from support.command import vst


def table(*arguments, folder):
    vst("features", *arguments, "-o", folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def pictures(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (40, 50), np.uint8)
    mask = np.zeros_like(pixels)
    mask[10:20, 10:30] = 255
    for name, array in (("picture", pixels), ("mask", mask)):
        Image.fromarray(array).save(tmp_path / f"{name}.png")
    return tmp_path / "picture.png", tmp_path / "mask.png"


def test_every_lesion_of_a_real_case_has_a_row_however_small(data, tmp_path):
    files = [data / "liver-ct" / f"lits_117_{kind}.nrrd" for kind in ("ct", "seg")]
    rows = table(*files, "--role", "liver=1", "--role", "lesion=2", folder=tmp_path)
    assert len({row["lesion_id"] for row in rows}) == 70
    assert (rows[0]["missing"], rows[-1]["voxel_count"], rows[-1]["glcm_contrast"]) == ("", "1", "")
    assert "no texture" in rows[-1]["missing"]


def test_a_picture_is_measured_in_pixels_until_it_is_calibrated(pictures, tmp_path):
    (plain,) = table(*pictures, folder=tmp_path)
    (calibrated,) = table(*pictures, "--pixel-mm", 0.5, "--families", "shape,paper1", folder=tmp_path)
    assert (plain["length_unit"], float(plain["shape_slice_area_mm2"])) == ("pixel", 200)
    assert (calibrated["length_unit"], float(calibrated["shape_slice_area_mm2"])) == ("mm", 50)
    assert calibrated["lbp_mixed"]


def test_without_a_mask_the_whole_image_is_described(pictures, tmp_path):
    assert [row["voxel_count"] for row in table(pictures[0], folder=tmp_path)] == ["2000"]


def test_an_input_is_never_written_over(pictures):
    before = pictures[1].read_bytes()
    assert "must end in .csv" in vst("features", *pictures, "-o", pictures[1], ok=False).stderr
    assert pictures[1].read_bytes() == before
