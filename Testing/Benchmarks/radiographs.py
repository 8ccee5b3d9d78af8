"""Each method's error on the single-label radiographs, by the given folds, overall and for each class.

Usage: python Testing/Benchmarks/radiographs.py DATA [METHOD...]

The table is of the likeliest value, as in the papers; proposals favour rare values. An abstention counts as
an error. The methods that use Inception-v3 or DINOv2 need the extra `deep`.

The features and settings of `picture` and `deep` were chosen among some hundred variants by their error on
folds 0 to 2. Folds 3 and 4 took no part in that, and every method finds them easier. Keywords are learned
from VQA-Med 2019. They do not help, since they are worked out from the same visual features, and their
source seldom names a body part as finely as these classes do.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from vst_annotator.features.family import asked_families
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.io.tables.table import read_table
from vst_annotator.learning.learners import default_families
from vst_annotator.learning.targets import splits
from vst_annotator.packs.captions import with_keywords
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe, learning_problems, matrix

TERM = "body_part"
UNSEEN_FOLDS = ("3", "4")  # Never scored while the default's features and settings were chosen.
# Each method's learner, its families if they are not the learner's usual ones, and whether it has keywords.
METHODS = {
    "32x32": ("thumbnail", "", False),
    "table": ("decision-table", "", False),
    "8-NN": ("eight-nearest", "", False),
    **{
        f"{short}-{kind}{'+kw' * keywords}": (f"pca-{kind}", families, keywords)
        for short, families in (("bok", "keypoints"), ("inc", "inception"))
        for kind in ("forest", "svm")
        for keywords in (False, True)
    },
    "picture": ("picture", "", False),
    "deep": ("deep", "", False),
}


def write_keywords(data, path):
    """The radiographs of radiology-keywords, with all their labels as keywords."""
    rows = read_table(data / "radiology-keywords" / "labels.csv")
    columns = ("modality", "plane", "organ", "abnormality")
    lines = (
        {"case_id": row.case_id, "image": row.image, "keywords": " ".join(sum(map(row.values, columns), ()))}
        for row in rows
        if row.values("is_radiograph") == ("1",)
    )
    write_csv(path, ["case_id", "image", "keywords"], lines)


def single_label_rows(data):
    return [
        row for row in read_table(data / "radiographs" / "labels.csv") if row.values("n_labels") == ("1",)
    ]


def problem_and_recipe(rows, keywords, learner, families):
    examples = examples_of_rows(rows, [TERM], asked_families(families or ",".join(default_families(learner))))
    recipe = Recipe((TERM,), learner=learner)
    recipe = with_keywords(recipe, keywords, examples) if keywords else recipe
    return learning_problems(examples, recipe)[0][TERM], recipe


def errors(problem, recipe, trains_and_tests):
    """Whether each image was answered wrongly or not at all: by the proposal, and by the likeliest value."""
    truth = problem.targets.consensus.argmax(axis=1)
    wrong = np.ones((2, truth.size), bool)
    for train, test in trains_and_tests:
        model = problem.fit(recipe, train)
        said = model.predict(matrix([problem.lesions[row] for row in test], model.features))
        wrong[:, test] = ~said.answered | (
            np.argmax([said.chosen, said.probabilities], axis=2) != truth[test]
        )
    return wrong


def column(problem, wrong):
    targets, unseen = problem.targets, np.array([one.fold in UNSEEN_FOLDS for one in problem.lesions])
    sizes, misses = np.bincount(targets.patients), np.bincount(targets.patients, wrong)
    draws = np.random.default_rng(0).integers(sizes.size, size=(2000, sizes.size))
    low, high = 100 * np.quantile(misses[draws].sum(axis=1) / sizes[draws].sum(axis=1), (0.025, 0.975))
    cells = {
        f"**All ({wrong.size:,})**": f"**{100 * wrong.mean():.1f}**",
        "95% interval": f"{low:.1f}–{high:.1f}",
        f"Folds 3 and 4 ({unseen.sum()})": f"{100 * wrong[unseen].mean():.1f}",
    }
    for name, members in zip(targets.values, targets.consensus.T, strict=True):
        cells[f"{name} ({members.sum()})"] = f"{100 * wrong[members].mean():.0f}"
    return cells


def main(data, *names):
    rows = single_label_rows(Path(data))
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        write_keywords(Path(data), keywords := Path(folder, "keywords.csv"))
        for name in names or METHODS:
            learner, families, generated = METHODS[name]
            problem, recipe = problem_and_recipe(rows, keywords if generated else None, learner, families)
            proposed_wrong, wrong = errors(problem, recipe, splits(problem.folds))
            truth = problem.targets.consensus
            columns.setdefault("constant", column(problem, ~truth[:, truth.sum(axis=0).argmax()]))
            columns[name] = column(problem, wrong)
            print(
                f"{name}: {wrong.mean():.1%}; {proposed_wrong.mean():.1%} as proposed",
                file=sys.stderr,
                flush=True,
            )
    print(f"| Error, % | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for title in columns["constant"]:
        print(f"| {title} | {' | '.join(cells[title] for cells in columns.values())} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
