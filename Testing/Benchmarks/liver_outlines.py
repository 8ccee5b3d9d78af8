"""Score refining on the simulated quick outlines of liver lesions, without a liver mask.

python Testing/Benchmarks/liver_outlines.py DATA

The outliner was designed while looking at all these lesions. Its threshold and pull are chosen with each
case left out.
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice, jaccard
from vst_annotator.outlines.refining import refine_outline
from vst_annotator.outlines.threshold import ThresholdSettings

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.liver_scenes import CASES, real_case
from support.rough_outlines import liver_trials

CHOICES = [ThresholdSettings(threshold=t, pull=p) for t, p in product((0.36, 0.42, 0.48), (0.4, 0.6, 0.9))]


def main(data):
    trials = liver_trials(data)

    def scores(start="rough", **options):
        refined = [refine_outline(t.case, getattr(t, start), follow=False, **options) for t in trials]
        return np.array([jaccard(region, trial.truth) for region, trial in zip(refined, trials, strict=True)])

    print(f"start: {np.mean([jaccard(trial.rough, trial.truth) for trial in trials]):.3f} of {len(trials)}")
    print(f"plain snake: {scores(method='plain').mean():.3f}")
    started = time.process_time()
    print(f"ours: {scores().mean():.3f}, in {(time.process_time() - started) / len(trials):.3f} s each")
    print(f"from the true outline: {scores('truth').mean():.3f}")
    table, folds = np.array([scores(settings=one) for one in CHOICES]), np.array([t.fold for t in trials])
    left_out = [table[table[:, folds != fold].mean(axis=1).argmax(), n] for n, fold in enumerate(folds)]
    print(f"ours, with threshold and pull chosen without the case: {np.mean(left_out):.3f}")

    lesions, followed = {name: real_case(data, name).lesions for name in CASES}, []
    started = time.process_time()
    for trial in trials:
        whole = Region.union(*(one.region for one in lesions[trial.fold] if one.region.overlap(trial.truth)))
        followed.append((dice(refine_outline(trial.case, trial.rough), whole), dice(trial.truth, whole)))
    ours, baseline = np.median(followed, axis=0)
    print(f"followed through the slices: median Dice {ours:.3f}; the true slice alone {baseline:.3f}")
    print(f"following takes {(time.process_time() - started) / len(trials):.2f} s each")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
