"""How the default picture learner's error varies over splits of the same patients.

Usage: python Testing/Benchmarks/radiograph_splits.py DATA

It is run twice: as it is, and with "Others" under a name that it does not take for a catch-all.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))
from Benchmarks.radiographs import TERM, errors, single_label_rows
from vst_annotator.learning.learners import default_families
from vst_annotator.learning.targets import splits
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe, learning_problems

SEEDS = range(10, 15)


def spread(shares):
    return f"{100 * np.mean(shares):.1f} ({100 * min(shares):.1f} to {100 * max(shares):.1f})"


def figures(examples, catch_all):
    recipe = Recipe((TERM,), learner="picture")
    problem = learning_problems(examples, recipe)[0][TERM]
    targets, patients = problem.targets, problem.targets.patients
    is_other = targets.consensus[:, targets.values.index(catch_all)]
    # Two patients hold nearly all the fluoroscopy. Tested together, they are a kind that was never learned.
    is_fluoroscopy = np.isin(patients, np.argsort(np.bincount(patients[is_other]))[-2:])
    whole, likeliest, others, fifths, unseen_kind = [], [], [], [], []
    for seed in SEEDS:
        folds = np.random.default_rng(seed).integers(5, size=patients.max() + 1)[patients]
        wrong, wrong_likeliest = errors(problem, recipe, splits(folds))
        whole.append(wrong.mean())
        likeliest.append(wrong_likeliest.mean())
        others.append(wrong[is_other].mean())
        fifths += [wrong[test].mean() for _, test in splits(folds)]
        tested = (folds == 0) | is_fluoroscopy
        wrong, _ = errors(problem, recipe, [(np.flatnonzero(~tested), np.flatnonzero(tested))])
        unseen_kind.append(wrong[tested].mean())
    return {
        "Five folds together": whole,
        "The same, naming the likeliest value": likeliest,
        '"Others" alone': others,
        "One fifth of the patients": fifths,
        "One fifth, with both fluoroscopy patients": unseen_kind,
    }


def main(data):
    examples = examples_of_rows(single_label_rows(Path(data)), [TERM], default_families("picture"))
    renamed = [
        replace(one, labels={TERM: ("Ordinary",)}) if one.labels[TERM] == ("Others",) else one
        for one in examples
    ]
    default, ordinary = figures(examples, "Others"), figures(renamed, "Ordinary")
    print('| Error, %: mean (range) | `picture` | With "Others" as an ordinary value |\n|---|---|---|')
    for title, shares in default.items():
        print(f"| {title} | {spread(shares)} | {spread(ordinary[title])} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
