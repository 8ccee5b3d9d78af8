"""The real networks. These tests skip without the extra `deep`, unless VST_REQUIRE_DEEP is set."""

import csv
import os
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.special import softmax
from skimage import data as samples
from skimage.transform import resize

from support.command import vst
from support.nodules import SPACING, nodule
from support.phantoms import case_of
from support.radiographs import drawn, picture_case
from vst_annotator.errors import InputError, VSTError
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.family import asked_families
from vst_annotator.features.pictures import inception
from vst_annotator.features.pictures.pretrained import WEIGHTS, Pretrained, deep
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.couinaud.network import scores_by_round

needs_deep = pytest.mark.skipif(
    not (os.environ.get("VST_REQUIRE_DEEP") or (find_spec("torch") and find_spec("transformers"))),
    reason="The extra `deep` is not installed.",
)


@pytest.mark.parametrize("name", ["dino", "inception"])
def test_without_the_extra_the_refusal_names_the_command_that_installs_it(monkeypatch, name):
    for module in ("torch", "safetensors", "safetensors.numpy"):
        monkeypatch.setitem(sys.modules, module, None)
    case = picture_case(drawn("hand", 0))
    for ask in (lambda: asked_families(name), lambda: extract_features(case, case.lesions[0], [name])):
        with pytest.raises(VSTError, match=r"pip install .*\[deep\]"):
            ask()


def test_a_folder_of_models_must_hold_the_very_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("VST_MODELS", str(tmp_path))
    with pytest.raises(InputError, match=r"hf download timm/inception_v3\.tv_in1k .* --local-dir"):
        inception.NETWORK.folder()
    (folder := tmp_path / "inception_v3.tv_in1k").mkdir()
    for name in (WEIGHTS, "config.json"):
        (folder / name).write_text("other weights")
    with pytest.raises(InputError, match="is not the weights of"):
        inception.NETWORK.folder()


@needs_deep
def test_using_a_network_downloads_nothing(monkeypatch):
    def fetch(*_, revision, local_files_only):
        assert (revision, local_files_only) == ("abc123", True)
        raise FileNotFoundError

    monkeypatch.delenv("VST_MODELS", raising=False)
    monkeypatch.setattr(deep("huggingface_hub"), "hf_hub_download", fetch)
    with pytest.raises(InputError, match=r"is not on this machine.* --revision abc123"):
        Pretrained("a/b", "abc123", "").folder()


@needs_deep
def test_inception_knows_a_cat_and_a_coffee_by_the_classifier_that_came_with_its_weights():
    asked_families("inception")
    stored = deep("safetensors.numpy").load_file(inception.NETWORK.folder() / WEIGHTS)
    pictures = np.array([resize(p, (299, 299)) for p in (samples.chelsea(), samples.coffee())], np.float32)
    found = inception.activations(pictures * 2 - 1)
    chances = softmax(found @ stored["fc.weight"].T + stored["fc.bias"], axis=1)
    assert chances.argmax(axis=1).tolist() == [285, 967]  # ImageNet's Egyptian cat and espresso.
    assert chances.max(axis=1).min() > 0.9


@needs_deep
def test_a_deep_pack_learns_from_a_few_real_radiographs(data, tmp_path):
    with (data / "radiographs" / "labels.csv").open() as file:
        rows = list({row["patient_id"]: row for row in csv.DictReader(file)}.values())
    chests, knees = ([row["image"] for row in rows if row["body_part"] == part] for part in ("Chest", "Knee"))
    for part, images in (("chest", chests), ("knee", knees)):
        (tmp_path / "classes" / part).mkdir(parents=True)
        for image in (data / "radiographs" / name for name in images[:10]):
            (tmp_path / "classes" / part / image.name).write_bytes(image.read_bytes())
    vst(
        "train",
        tmp_path / "classes",
        "--terms",
        "class",
        "--learner",
        "deep",
        "--jobs",
        1,
        "-o",
        tmp_path / "pack",
    )
    vst("annotate", data / "radiographs" / knees[10], "--pack", tmp_path / "pack", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["knee"]


@needs_deep
def test_pytorch_trains_the_couinaud_network_that_numpy_runs(data):
    from Models.couinaud.examples import sample, segment_example
    from Models.couinaud.fitting import fit

    example = segment_example(read_image(min(data.glob("couinaud/*_couinaud.nrrd"))))
    weights = fit([example], 0, classes=8, rounds=2, steps=120, livers=2, points=128)
    surroundings, places, labels, *_ = sample(example, 1000, np.random.default_rng(1))
    scores = scores_by_round(weights, surroundings[None], places[None])[-1][0, :, :8]
    assert np.mean(scores.argmax(axis=1) == labels) > 0.6  # The largest segment holds about a quarter.


@needs_deep
def test_a_lesion_s_deep_features_follow_its_look_and_not_the_gain():
    def features(gain=1, **look):
        voxels, mask = nodule(**look)
        case = case_of(voxels * gain, mask, spacing=SPACING)
        found = extract_features(case, case.lesions[0], asked_families("dinolesion"))
        return np.array(list(found.values.values()))

    plain = features()
    assert features(gain=3) == pytest.approx(plain, abs=1e-2)
    assert np.linalg.norm(features(seed=1) - plain) < np.linalg.norm(features(lobes=5, spicules=9) - plain)
