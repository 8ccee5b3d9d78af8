import csv

import numpy as np
import pytest

from support.command import vst
from support.liver import Scene
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.errors import InputError
from vst_annotator.outlines.prompt_threshold import outline_by_threshold
from vst_annotator.outlines.prompts import BoxPrompt
from vst_annotator.packs.prompting import with_prompted_lesions
from vst_annotator.packs.storage import load_pack


def outline_from_box(case, corners_mm):
    return outline_by_threshold(case, BoxPrompt(corners_mm))


def box_around(mask, case, margin_mm=3):
    box = Region.of(mask).padded_box(case.image.grid, margin_mm)
    return case.image.grid.to_world([[axis.start for axis in box], [axis.stop - 1 for axis in box]])


@pytest.mark.parametrize(
    ("hu", "x_mm", "with_liver"), [(50, 0, True), (170, 0, True), (50, 45, True), (50, 0, False)]
)
def test_a_dark_bright_or_subcapsular_lesion_is_outlined(hu, x_mm, with_liver):
    scene = Scene()
    truth = scene.paint(scene.ball((12, 10, 15), (0, 0, x_mm)) & scene.liver, hu)
    case = scene.case(liver=scene.liver if with_liver else None, noise_hu=15)
    assert dice(outline_from_box(case, box_around(truth, case)), Region.of(truth)) > 0.92


def test_a_box_on_one_slice_gives_an_outline_on_that_slice():
    scene = Scene()
    truth = scene.ball(12, hu=50) & (scene.z == 0)
    case = scene.case()
    assert dice(outline_from_box(case, box_around(truth, case, (0, 3, 3))), Region.of(truth)) > 0.92


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("50,40,40,80,70,60", "Nothing in the box stands out"),
        ("500,500,500,520,520,520", "outside the image"),
        ("-50,-50,-50,-20,-20,-20", "outside the image"),
        ("0,0,0,6,6,6", "centred on a lesion in the liver"),
        ("1,2,3", "six numbers"),
        ("1,2,3,4,5,nan", "six numbers"),
    ],
)
def test_a_box_that_holds_no_lesion_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        outline_from_box(Scene().case(), text.split(","))


def test_a_liver_mask_that_was_taken_for_a_lesion_is_pointed_out():
    scene = Scene()
    truth = scene.ball(12, hu=50)
    case = scene.case(scene.liver, liver=None)
    with pytest.raises(InputError, match="give it the role liver"):
        with_prompted_lesions(case, [BoxPrompt(box_around(truth, case))], load_pack("liver-ct"))


def test_the_command_annotates_from_a_liver_mask_and_six_voxel_indices_of_a_flipped_file(tmp_path):
    import SimpleITK as sitk

    scene = Scene()
    truth = scene.ball(12, (6, -8, 20), hu=50)
    for name, voxels in (("ct", scene.scan()), ("liver", scene.liver.astype(np.uint8))):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing(scene.spacing[::-1])
        image.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
        sitk.WriteImage(image, tmp_path / f"{name}.nrrd")
    region = Region.of(truth)
    box = ",".join(
        str(index) for corner in (np.add(region.start, -2), np.add(region.stop, 1)) for index in corner[::-1]
    )
    vst("annotate", tmp_path / "ct.nrrd", tmp_path / "liver.nrrd", "--box", box, "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert float(row["volume_ml"]) == pytest.approx(region.count * 2 / 1000, rel=0.1)
    assert row["density"] == "hypodense"


def test_without_a_liver_mask_the_lung_in_the_box_is_left_out():
    scene = Scene()
    scene.hu[~scene.liver] = -800
    truth = scene.ball(10, (0, 32, 0), hu=50)
    case = scene.case(liver=None)
    assert dice(outline_from_box(case, box_around(truth, case, 6)), Region.of(truth)) > 0.85
