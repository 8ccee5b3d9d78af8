import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support.command import vst
from support.radiographs import KINDS, class_folders, drawn, picture_case
from vst_annotator.errors import InputError
from vst_annotator.io.tables.table import read_table
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.fitting import fit_model
from vst_annotator.learning.learners import find_learner
from vst_annotator.learning.learners.confidences import decision_table
from vst_annotator.learning.learners.forest import Forest
from vst_annotator.learning.model import read_model
from vst_annotator.learning.precedents import by_precedent
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.captions import with_keywords
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe, learning_problems, matrix
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Code, Translation
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import read_report, write_report

LEARNERS = ("picture", "thumbnail", "decision-table", "eight-nearest", "pca-forest", "pca-svm")
NAMES = [f"gradients_sum_{n}" for n in range(1, 61)]
VOCABULARY = """term,value,meaning,codes,meaning_de,meaning_pt_BR
class,,Body part,,Körperteil,
class,knee,,IRMA:1121-120-942-700:knee,Knie,joelho
class,hand,,IRMA:1121-110-411-700,Hand,mão
class,head,,,Schädel,skull
"""


def fitted(learner, inputs, labels):
    quick = replace(find_learner(learner), classifier=Forest(25)) if learner == "pca-forest" else None
    return fit_model(inputs, NAMES, Targets.of(labels), learner, configured=quick)


def clusters(count, seed, apart):
    labels = np.arange(count) % 3
    noise = np.random.default_rng(seed).normal(size=(count, len(NAMES)))
    return noise + apart * (np.arange(len(NAMES)) % 3 == labels[:, None]), labels


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_tells_clusters_apart_after_being_stored(learner, tmp_path):
    (inputs, labels), (new, truth) = clusters(90, 0, 2), clusters(60, 1, 2)
    (tmp_path / "model.npz").write_bytes(to_npz(fitted(learner, inputs, list(map(str, labels)))))
    assert np.mean(read_model(tmp_path / "model.npz").predict(new).chosen.argmax(axis=1) == truth) > 0.95


@pytest.mark.parametrize("learner", LEARNERS)
def test_on_random_labels_no_learner_is_sure(learner):
    (inputs, labels), (new, _) = clusters(150, 0, 0), clusters(60, 1, 0)
    assert fitted(learner, inputs, list(map(str, labels))).predict(new).confidence.mean() < 0.45


def test_a_decision_table_answers_by_its_rows_majority_and_else_by_the_prior():
    confidences = np.repeat([[0.9, 0.1, 0], [0.1, 0.9, 0], [0, 0, 1]], [5, 6, 2], axis=0)
    labels = np.eye(3)[[0, 0, 0, 0, 1, *[1] * 6, 2, 2]]
    answers = decision_table(confidences, labels)(np.array([[1, 0, 0], [1, 1, 1.0]]))
    assert answers == pytest.approx(np.array([[0.8, 0.2, 0], labels.mean(axis=0)]))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("classes"))


def test_a_folder_per_class_and_a_vocabulary_in_several_languages_become_a_pack(folders, tmp_path):
    (tmp_path / "terms.csv").write_text(VOCABULARY, encoding="utf-8")
    vst("train", folders, "--terms", "class", "--vocabulary", tmp_path / "terms.csv", "-o", tmp_path / "pack")
    report = annotate(picture_case(drawn("skull", 999)), load_pack(tmp_path / "pack"))
    proposal = report.lesions[0].answers["class"].proposal
    assert (proposal.value, proposal.model) == ("head", "picture")
    assert proposal.evidence.startswith(
        "8 of the 8 most similar training cases had this value (nearest first"
    )
    knee = report.terms["class"].values[0]
    assert knee.codes == (Code("IRMA", "1121-120-942-700", "knee"),)
    assert knee.translations == (Translation("de", "Knie"), Translation("pt-br", "joelho"))
    write_report(report, tmp_path / "report.ttl")
    assert read_report(tmp_path / "report.ttl") == report


@pytest.fixture(scope="module")
def examples(folders):
    return examples_of_rows(read_table(folders), ["class"], ["gradients"])


def caption_table(folder, rows):
    with (folder / "captions.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("case_id", "image", "caption"), *((n, *row) for n, row in enumerate(rows))]
        )
    return folder / "captions.csv"


def test_keywords_are_learned_from_captions_and_never_from_an_image_that_is_scored(
    folders, examples, tmp_path
):
    others = class_folders(tmp_path, 5, first_seed=50)
    words = dict(zip(KINDS, ("The patella", "Five fingers", "A cranium"), strict=True))
    rows = [(path, f"{words[path.parent.name]}, normal.") for path in sorted(others.glob("*/*.png"))]
    for index in range(4):  # Copies, under other names and in another format.
        Image.open(folders / "knee" / f"{index}.png").save(tmp_path / f"copy{index}.bmp")
        rows.append((tmp_path / f"copy{index}.bmp", "leak"))
    recipe = with_keywords(Recipe(("class",), learner="pca-svm"), caption_table(tmp_path, rows), examples)
    model = learning_problems(examples, recipe)[0]["class"].fit(recipe)
    assert set(model.estimator.steps[1].words) == {"patella", "fingers", "cranium"}
    knee = next(example for example in examples if example.labels["class"] == ("knee",))
    assert by_precedent(model, matrix([knee], model.features)[0], 0).endswith("generated for it: patella.")


def test_evaluate_scores_the_learner_with_its_keywords(folders, tmp_path):
    others = sorted(class_folders(tmp_path, 1, first_seed=50).glob("*/*.png"))
    captions = caption_table(tmp_path, [(path, path.parent.name) for path in others])
    options = ("--terms", "class", "--learner", "pca-svm", "--families", "gradients", "--keywords", captions)
    # Too few captions stop the keyword generator, which shows that it was trained.
    assert (
        "A keyword must occur"
        in vst("evaluate", folders, *options, "-o", tmp_path / "a.csv", ok=False).stderr
    )


def test_keywords_are_refused_for_a_learner_that_would_ignore_them(examples, tmp_path):
    with pytest.raises(InputError, match="Choose pca-forest or pca-svm"):
        with_keywords(Recipe(("class",), learner="picture"), caption_table(tmp_path, []), examples)


@pytest.mark.parametrize(("third", "is_catch_all"), [("Others", True), ("misc", True), ("other hand", False)])
def test_a_kind_that_was_never_learned_goes_to_the_catch_all(third, is_catch_all):
    inputs, labels = clusters(120, 0, 3)
    model = fitted("picture", inputs, np.array(["knee", "skull", third])[labels].tolist())
    familiar = clusters(30, 1, 3)[0][::3]
    # Nearer to the knees than to any other value, but far from all.
    strange = familiar + 5 * np.random.default_rng(2).choice([-1, 1], len(NAMES))
    said = [
        {model.values[n] for n in model.predict(each).chosen.argmax(axis=1)} for each in (familiar, strange)
    ]
    assert said == [{"knee"}, {third if is_catch_all else "knee"}]
    assert by_precedent(model, strange[0], model.values.index(third)).startswith("It fits no") == is_catch_all
