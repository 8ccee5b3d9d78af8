"""A lesion from a prompt, by the liver pack's network."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from Models.lesion_outliner.scans import LesionScan
from support.hand_prompts import HAND_PROMPTS
from support.liver import Scene, liver_pack
from support.phantoms import case_of
from vst_annotator.case.assembly import build_case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.matching import dice
from vst_annotator.errors import InputError, NoLesionError, PackError
from vst_annotator.io.cases import read_image
from vst_annotator.learning.arrays import to_npz
from vst_annotator.outlines.prompt_fit import misfits
from vst_annotator.outlines.prompt_network import OutlinerWeights
from vst_annotator.outlines.prompted import GUESSED
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt
from vst_annotator.packs.prompting import OUTLINER_FILE, outline_lesion, with_prompted_lesions
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import annotate

each_kind = pytest.mark.parametrize("kind", HAND_PROMPTS)


def outlined(case, truth, kind, pack=None):
    prompt = HAND_PROMPTS[kind](truth, case.image.grid, np.random.default_rng(0))
    return outline_lesion(case, prompt, pack or liver_pack())


def at(case, *offsets_mm):
    """Positions from (slice, row, column) offsets from the middle of the image."""
    grid = case.image.grid
    return grid.to_world(np.subtract(grid.shape, 1) / 2 + np.divide(offsets_mm, grid.spacing_mm))


LOOKS = {  # The HU of the lesion's outer part and of its centre, in a liver of 110.
    "dark": (60, 60),
    "bright": (170, 170),
    "rimmed": (155, 45),
    "necrotic": (65, 15),
    "fatty": (-60, -60),
}


@each_kind
@pytest.mark.parametrize("look", LOOKS)
def test_a_lesion_is_outlined_whole_without_a_liver_mask(look, kind):
    scene = Scene()
    truth = Region.of(scene.ball((16, 15, 19), (0, 5, 10), hu=LOOKS[look][0]))
    scene.ball((12, 11, 15), (0, 5, 10), hu=LOOKS[look][1])
    outline = outlined(scene.case(liver=None, noise_hu=15), truth, kind)
    assert dice(outline.region, truth) > 0.88
    assert not outline.doubts


@each_kind
@pytest.mark.parametrize("spacing", [(0.7, 0.7, 0.7), (5, 0.8, 0.8), (200, 0.8, 0.8)])
def test_a_lesion_at_the_capsule_beside_a_vessel_on_thin_thick_and_single_slices(spacing, kind):
    scene = Scene(spacing, liver_mm=(30, 35, 40))
    scene.hu[~scene.liver] = -1000
    scene.paint(scene.tube(3, (0, 0, 16), along=(0, 1, 0)) & scene.liver, 190)
    truth = Region.of(scene.paint(scene.ball(12, (0, 0, 31)) & scene.liver, 55))
    assert dice(outlined(scene.case(liver=None), truth, kind).region, truth) > 0.85


@each_kind
def test_a_crop_that_cuts_the_lesion_still_gets_it(kind):
    scene = Scene()
    truth, crop = scene.ball(14, hu=55), np.s_[22:36, 36:76, 46:84]
    case = case_of(scene.scan()[crop], spacing=scene.spacing)
    assert dice(outlined(case, Region.of(truth[crop]), kind).region, Region.of(truth[crop])) > 0.85


def test_an_outline_stays_in_its_box_and_so_on_its_one_slice():
    scene = Scene()
    truth = Region.of(scene.ball(12, hu=50) & (scene.z == 0))
    case = scene.case()
    outline = outline_lesion(case, BoxPrompt(at(case, (0, -15, -15), (0, 15, 15))), liver_pack())
    assert dice(outline.region, truth) > 0.92


def test_a_coronal_axis_serves_too():
    scene = Scene()
    truth = Region.of(scene.ball((20, 11, 11), hu=55))
    case = scene.case()
    outline = outline_lesion(case, AxisPrompt(at(case, (-20, 0, 0), (20, 0, 0))), liver_pack())
    assert dice(outline.region, truth) > 0.88


def test_where_there_is_nothing_to_see_a_click_or_a_box_is_refused_and_an_axis_is_doubted():
    scene = Scene(margin_mm=25)
    scene.hu[scene.x > 62] = -1000
    case, pack = scene.case(), liver_pack()
    for prompt, reason in (
        (PointPrompt(at(case, (0, 0, 0))), "Nothing stands out"),
        (PointPrompt(at(case, (0, 58, 0))), "Nothing stands out"),  # In fat.
        (PointPrompt(at(case, (0, 0, 75))), "lies in air"),
        (BoxPrompt(at(case, (-10, -12, -12), (10, 12, 12))), "Nothing in the box stands out"),
    ):
        with pytest.raises(NoLesionError, match=reason):
            outline_lesion(case, prompt, pack)
    guessed = with_prompted_lesions(case, [AxisPrompt(at(case, (0, 0, -10), (0, 0, 10)))], pack)
    assert GUESSED in annotate(guessed, pack).lesions[0].flags


def test_a_box_far_too_large_is_never_passed_on_silently():
    scene = Scene()
    scene.ball(9, hu=30)
    case = scene.case()
    outline = outline_lesion(case, BoxPrompt(at(case, (-18, -19, -19), (18, 19, 19))), liver_pack())
    assert "does not fill its box" in outline.doubts[0]


@pytest.mark.parametrize(
    ("prompt", "doubt"),
    [
        (AxisPrompt([[10, 20, 20], [49, 20, 20]]), ""),
        (AxisPrompt([[10, 20, 20], [51, 20, 20]]), "does not fill its axis: it spans 30 mm of 41"),
        (AxisPrompt([[13, 20, 20], [36, 20, 20]]), ""),
        (AxisPrompt([[13, 20, 20], [35, 20, 20]]), "reaches beyond its axis"),
        (BoxPrompt([[0, 10, 10], [45, 39, 39]]), ""),
        (
            BoxPrompt([[10, 10, 0], [39, 39, 46]]),
            "does not fill its box: it spans 30 × 30 × 30 mm of 30 × 30 × 47",
        ),
        (PointPrompt([41, 20, 20]), ""),
        (PointPrompt([42, 20, 20]), "lies 3 mm from its point"),
    ],
)
def test_the_limits_of_filling_a_prompt(prompt, doubt):
    cube = Region.of(np.ones((30, 30, 30), bool), (10, 10, 10))
    found = misfits(cube, prompt, Grid.axial((60, 60, 60), (1, 1, 1)))
    assert len(found) == bool(doubt)
    assert doubt in "".join(found)


@pytest.mark.parametrize(
    ("kind", "positions", "message"),
    [
        (PointPrompt, [1, 2], "three numbers"),
        (PointPrompt, [1, 2, np.nan], "three numbers"),
        (AxisPrompt, "long", "six numbers"),
        (AxisPrompt, [[1, 2, 3]] * 2, "the same point"),
        (AxisPrompt, [[0, 0, 0], [301, 0, 0]], "wider than 300 mm"),
        (PointPrompt, [5, 5, 1e12], "outside the image"),
        (AxisPrompt, [[5, 5, 5], [-2, 5, 5]], "outside the image"),
    ],
)
def test_a_prompt_that_is_none_is_refused(kind, positions, message):
    with pytest.raises(InputError, match=message):
        outline_lesion(Scene().case(), kind(positions), liver_pack())


def test_a_new_lesion_takes_no_voxel_from_another_and_none_is_outlined_twice():
    scene = Scene()
    drawn, touching = scene.ball(8, (0, 0, -16), hu=50), scene.ball(14, (0, 0, 3), hu=50)
    case, pack = scene.case(drawn), liver_pack()
    click = PointPrompt(at(case, (0, 0, 5)))
    new, old = with_prompted_lesions(case, [click], pack).lesions
    assert old is case.lesions[0]
    assert not new.region.overlap(old.region)
    assert dice(new.region, Region.of(touching & ~drawn)) > 0.88
    with pytest.raises(NoLesionError, match=r"Prompt 2: .* one prompt for each lesion"):
        with_prompted_lesions(case, [click, click], pack)


@each_kind
def test_without_a_network_or_without_hounsfield_units_the_threshold_outlines(kind):
    scene = Scene()
    truth = Region.of(scene.ball(12, hu=50))
    ct = scene.case()
    mr = replace(ct, image=replace(ct.image, voxels=4 * ct.image.voxels + 500, modality="MR"))
    for case, pack in ((ct, load_pack("lung-nodule-ct")), (mr, liver_pack())):
        outline = outlined(case, truth, kind, pack)
        assert outline.confidence is None
        assert dice(outline.region, truth) > 0.85


def test_a_copied_pack_says_that_its_outliner_is_damaged(tmp_path):
    folder = shutil.copytree(liver_pack().folder, tmp_path / "copy")
    (folder / OUTLINER_FILE).write_bytes(to_npz(OutlinerWeights({"head.bias": np.zeros(8)}, {})))
    case = Scene().case()
    with pytest.raises(PackError, match="damaged"):
        outline_lesion(case, PointPrompt(at(case, (0, 0, 0))), load_pack(folder))


@each_kind
def test_a_real_lesion(data, kind):
    """The network has seen it, so this guards the path from the file to the outline, and is no figure."""
    image, _, lesions = LesionScan("", data / "lits/whole/lits_022").read()
    assert dice(outlined(build_case(image), lesions[0], kind).region, lesions[0]) > 0.75


@pytest.mark.parametrize("phase", ["arterial", "portal"])
def test_a_large_carcinoma_is_not_taken_for_its_necrosis(data, phase):
    case = build_case(read_image(data / f"liver-phases/hcc_007_{phase}.nrrd"))
    box = BoxPrompt.at_voxels(case.image, [4, 8, 11, 142, 172, 57])
    for prompt in (box, PointPrompt.at_voxels(case.image, [73, 90, 34])):
        region = outline_lesion(case, prompt, liver_pack()).region
        assert region.count * case.image.grid.voxel_volume_mm3 / 1000 == pytest.approx(575, rel=0.2)
