"""Compare learners on the lung nodules' six grades: trained on folds 0 to 2, scored on fold 3.

Fold 3 took no part in designing the default learner or its features.

Usage: python Testing/Benchmarks/lung_learners.py DATA [LEARNER[:FAMILY,FAMILY]...]
"""

import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from vst_annotator.packs.problems import learning_problems
from vst_annotator.packs.training import cross_validate

sys.path.append(str(Path(__file__).parents[1]))
from support.lung import FAMILIES, GRADED, lung_examples, lung_recipe

RUNS = ("kernel", "forest", "similar", "signature:signature", "pmei", "pmei-common", "pmei-pruned")
FIGURES = ("correlation", "mae", "accuracy", "balanced_accuracy", "brier", "calibration_error")


def row(title, figures, part, last=""):
    means = [np.mean([getattr(term[name], part) for term in figures]) for name in FIGURES]
    print(f"| {title} | {' | '.join(f'{mean:.3f}' for mean in means)} | {last} |", flush=True)


def main(data, *runs):
    examples_of = cache(lambda families: lung_examples(data, families))
    print(f"| Learner | {' | '.join(FIGURES)} | CPU s |")
    for run in runs or RUNS:
        learner, _, families = run.partition(":")
        examples = examples_of(tuple(families.split(",")) if families else FAMILIES)
        examples = [one if one.fold == "3" else replace(one, unscored=frozenset(GRADED)) for one in examples]
        recipe, start = lung_recipe(terms=GRADED, learner=learner), time.process_time()
        figures = [
            found.evaluation().figures
            for found in cross_validate(learning_problems(examples, recipe)[0], recipe).values()
        ]
        row(run, figures, "value", round(time.process_time() - start))
    row("constant", figures, "constant")


if __name__ == "__main__":
    main(*sys.argv[1:])
