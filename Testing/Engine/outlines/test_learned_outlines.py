import csv

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

from support.command import vst
from support.damage import SAMPLES
from support.phantoms import case_of
from support.slides import CLASSES, SHAPE, discs, learn_slides, save, slide
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import jaccard
from vst_annotator.errors import InputError, PackError
from vst_annotator.io.cases import read_case
from vst_annotator.learning.arrays import to_npz
from vst_annotator.outlines import convnet
from vst_annotator.outlines.blocks import BLOCK, block_features
from vst_annotator.outlines.polar import INPUTS, RAYS, RINGS
from vst_annotator.outlines.refining import refine_outline
from vst_annotator.outlines.view import View
from vst_annotator.packs.outlining import OUTLINER_FILE, outliner_of
from vst_annotator.packs.storage import load_pack


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Läsion 肝")
    learn_slides(folder)
    save(folder, "true", *slide(99), CLASSES)
    return folder


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_pack_of_the_first_release_gives_the_outlines_and_classes_that_it_gave(method, tmp_path):
    sample = SAMPLES / "outlines"
    given = (sample / "new.png", sample / "new_mask.png", "--pack", sample / "pack", "--pixel-mm", 0.002)
    vst("refine", *given, "--method", method, "--table", "objects.csv", "-o", "out.png", cwd=tmp_path)
    now, then, rough = (
        np.array(Image.open(path))
        for path in (tmp_path / "out.png", sample / f"{method}.png", sample / "new_mask.png")
    )
    # Another processor's rounding may move a pixel.
    assert np.count_nonzero(now != then) <= 3
    assert np.count_nonzero(rough != then) > 100
    now, then = (
        [row["class"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
        for path in (tmp_path / "objects.csv", sample / f"{method}.csv")
    )
    assert now == then


def test_a_new_slide_is_outlined_classified_measured_and_summed_up(folder):
    outputs = (
        "--table",
        "objects.csv",
        "--summary",
        "summary.csv",
        "--report",
        "report.ttl",
        "-o",
        "out.png",
    )
    given = ("--pack", "pack", "--pixel-mm", 0.002, "--compare", "true_mask.png")
    vst("refine", "new.png", "new_mask.png", *given, *outputs, cwd=folder)
    objects, summary = (
        list(csv.DictReader((folder / name).read_text("utf-8-sig").splitlines()))
        for name in ("objects.csv", "summary.csv")
    )
    assert [(row["label"], row["class"], row["status"]) for row in objects] == [
        *((label, "normal", "proposed") for label in "456"),
        ("9", "'=sclerosed", "proposed"),
    ]
    written = np.array(Image.open(folder / "out.png"))
    for row, truth in zip(objects, slide(99)[1], strict=True):
        assert float(row["jaccard"]) > 0.8
        assert float(row["area"]) == pytest.approx((written == int(row["label"])).sum() * 0.002**2, rel=1e-3)
        assert float(row["diameter"]) == pytest.approx(2 * np.sqrt(truth.sum() / np.pi) * 0.002, rel=0.1)
    assert {"class": "all pathological", "count": "1", "share": "0.25", "status": "proposed"} in summary
    assert "leftOf" in (folder / "report.ttl").read_text("utf-8")


def test_the_papers_field_draws_the_snake_to_a_textured_object(folder):
    case, truth = read_case(folder / "new.png"), Region.of(slide(99)[1][0][None])
    rough = Region.of(discs([26] * 4, 2)[0][None])
    field = outliner_of(load_pack(folder / "pack")).blocks.field(view := View.around(case.image, rough))
    inside = view.mask(truth)
    assert field[inside & ~ndimage.binary_erosion(inside)].mean() < BLOCK
    refined = refine_outline(case, rough, outliner_of(load_pack(folder / "pack")), method="paper")
    assert jaccard(refined, truth) > 0.5


def test_a_pack_refuses_another_kind_of_image_and_a_damaged_outliner(folder, tmp_path):
    import shutil

    outliner = outliner_of(load_pack(folder / "pack"))
    with pytest.raises(InputError, match="learned from colour images; this is grey"):
        refine_outline(case_of(np.zeros(SHAPE)), Region.of(discs([20] * 4)[0][None]), outliner)
    del outliner.rays.weights["stem"]
    (shutil.copytree(folder / "pack", tmp_path / "pack") / OUTLINER_FILE).write_bytes(to_npz(outliner))
    with pytest.raises(PackError, match="other layers"):
        outliner_of(load_pack(tmp_path / "pack"))
    assert outliner_of(load_pack("liver-ct")) is None


def test_too_few_objects_or_a_missing_mask_is_refused(folder):
    for row, reason in (("0,s0.png,s0_mask.png", "needs at least 5"), ("0,s0.png,", "Line 2")):
        (folder / "few.csv").write_text(f"case_id,image,mask\n{row}\n")
        assert reason in vst("learn-outlines", "few.csv", "-o", "few", cwd=folder, ok=False).stderr


def test_the_gradient_is_the_slope_of_the_loss():
    rng = np.random.default_rng(0)
    weights = {name: weight.astype(float) for name, weight in convnet.initial_weights(rng).items()}
    inputs, targets = rng.standard_normal((1, RAYS, RINGS, INPUTS)), rng.dirichlet(np.ones(RINGS), (1, RAYS))

    def loss(tried):
        return -(targets * np.log(convnet.border_probabilities(tried, inputs))).sum() / RAYS

    for name, slope in convnet.gradient(weights, inputs, targets).items():
        step = 1e-7 * rng.standard_normal(slope.shape)
        after, before = (loss(weights | {name: weights[name] + by}) for by in (step, -step))
        assert (after - before) / 2 == pytest.approx(np.vdot(slope, step), rel=1e-3, abs=1e-13), name


def test_block_features_agree_with_scikit_image():
    pixels = np.random.default_rng(0).integers(0, 256, (1, BLOCK, BLOCK), np.uint8)
    view = View(case_of(pixels).image, 0, np.zeros(2, int), np.full(2, BLOCK), (BLOCK, BLOCK), Region.union())
    counts = graycomatrix(pixels[0] // 16, [1], [0, np.pi / 2], 16, symmetric=True).sum(axis=3, keepdims=True)
    names = ("contrast", "homogeneity", "correlation", "entropy", "ASM")
    texture = np.array([graycoprops(counts, name)[0, 0] for name in names]) / [1, 1, 1, np.log(2), 1]
    assert block_features(view)[0, 0] == pytest.approx([pixels.mean(), pixels.std(), *texture], abs=1e-4)
