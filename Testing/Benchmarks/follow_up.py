"""How many lesions of lits_117 are paired rightly with shifted, deformed and altered copies of its masks.

Usage: python Testing/Benchmarks/follow_up.py DATA [FIRST_SEED]
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.later_study import later_study, share_right
from vst_annotator.cohort.follow_up.changes import follow_up
from vst_annotator.io.cases import read_case
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.report import Pair
from vst_annotator.review.session import Reading

COPIES = 10


def nearest(earlier, current):
    """The baseline: each earlier lesion's nearest, once the mean positions coincide."""
    old, new = (
        np.array([f.measurements.centroid_mm for f in report.lesions]) for report in (earlier, current)
    )
    closest = np.linalg.norm((old - old.mean(0))[:, None] - (new - new.mean(0)), axis=2).argmin(axis=1)
    return [Pair((f.id,), (current.lesions[i].id,)) for f, i in zip(earlier.lesions, closest, strict=True)]


def main(data, first_seed):
    folder, pack = data / "liver-ct", load_pack("liver-ct")
    case = read_case(
        folder / "lits_117_ct.nrrd", [folder / "lits_117_seg.nrrd"], roles=["liver=1", "lesion=2"]
    )
    earlier = Reading.start(case, pack).report
    for deformation_mm, liver in ((8, True), (8, False), (15, True)):
        scores = []
        for seed in range(first_seed, first_seed + COPIES):
            later, truth, _ = later_study(case, seed, deformation_mm=deformation_mm, liver=liver)
            current = Reading.start(later, pack).report
            start = time.process_time()
            pairs = follow_up([earlier, current]).pairs
            seconds = time.process_time() - start
            baseline = share_right(nearest(earlier, current), case, truth)[0]
            scores.append((*share_right(pairs, case, truth), baseline, seconds))
        (paired, new, baseline, seconds), worst = np.mean(scores, axis=0), np.min(scores, axis=0)[0]
        print(
            f"{deformation_mm} mm, {'with' if liver else 'no'} liver mask: {paired:.1%} right (worst copy "
            f"{worst:.1%}; nearest centre {baseline:.1%}); {new:.1%} of the added called new; {seconds:.2f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100)
