"""The balanced accuracy that `vst evaluate` reports for random yes/no labels on noise of 79 × 496.

Usage: python Testing/Benchmarks/random_labels.py [REPEATS [LEARNER...]]
"""

import sys
from pathlib import Path

import numpy as np

from vst_annotator.packs.examples import Example
from vst_annotator.packs.problems import Recipe, learning_problems
from vst_annotator.packs.training import cross_validate

sys.path.append(str(Path(__file__).parents[1]))
from support.plain_pmei import paper_sized

LEARNERS = ("kernel", "pmei", "pmei-common", "pmei-pruned", "forest", "similar", "signature")


def reported(learner, seed):
    inputs, present, _ = paper_sized(seed, signal=0)
    inputs = (inputs > 0) * 1.0 if learner == "signature" else inputs
    examples = [
        Example(str(i), str(i), {f"noise_{j}": x for j, x in enumerate(row)}, {"t": (str(label),)})
        for i, (row, label) in enumerate(zip(inputs, present, strict=True))
    ]
    recipe = Recipe(("t",), learner=learner, seed=seed)
    return (
        cross_validate(learning_problems(examples, recipe)[0], recipe)["t"]
        .evaluation()
        .figures["balanced_accuracy"]
        .value
    )


def main(repeats=6, *learners):
    for learner in learners or LEARNERS:
        found = [reported(learner, seed) for seed in range(int(repeats))]
        print(
            f"{learner}: {np.mean(found):.3f} ± {np.std(found, ddof=1) / len(found) ** 0.5:.3f}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
