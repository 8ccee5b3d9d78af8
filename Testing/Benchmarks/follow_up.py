"""How many lesions are paired rightly: between real repeat scans, and with deformed copies of lits_117.

Usage: python Testing/Benchmarks/follow_up.py DATA [FIRST_SEED]

The real scans are LiTS 6 to 10, and LiTS 0 and 1 less three lesions whose partner is unclear. Each copy is
shifted by up to 100 mm, turned, scaled and bent, with 7 lesions removed, 7 added and 10 grown.
"""

import sys
import time
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.later_study import later_study, share_right
from support.repeat_scans import FIVE_SCANS, TWO_SCANS, labelled_reports, verdicts
from vst_annotator.cohort.follow_up.changes import follow_up
from vst_annotator.io.cases import read_case
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.report import Pair
from vst_annotator.review.session import Reading

COPIES = 10
SUBSETS = 20  # Of each ordered pair of real scans.
BASELINE_REACH_MM = 20


def nearest(earlier, current):
    """The baseline: each earlier lesion's nearest, once the mean positions coincide."""
    old, new = (
        np.array([f.measurements.centroid_mm for f in report.lesions]) for report in (earlier, current)
    )
    closest = np.linalg.norm((old - old.mean(0))[:, None] - (new - new.mean(0)), axis=2).argmin(axis=1)
    return [Pair((f.id,), (current.lesions[i].id,)) for f, i in zip(earlier.lesions, closest, strict=True)]


def nearest_in_the_liver(earlier, current):
    """The baseline on real scans: mutually nearest centres, once the livers' centres coincide."""
    old, new = (
        np.array([f.measurements.centroid_mm for f in report.lesions]) - report.organ_centre_mm
        for report in (earlier, current)
    )
    distances = np.linalg.norm(old[:, None] - new, axis=2)
    return [
        Pair((earlier.lesions[row].id,), (current.lesions[column].id,))
        for row, column in enumerate(distances.argmin(axis=1))
        if distances[:, column].argmin() == row and distances[row, column] < BASELINE_REACH_MM
    ]


def with_few_lesions(report, rng):
    """One to three, as most patients have."""
    kept = rng.choice(len(report.lesions), rng.integers(1, 4), replace=False)
    return replace(report, lesions=tuple(report.lesions[index] for index in sorted(kept)))


def real_scans(data, seed):
    rng = np.random.default_rng(seed)
    for scans in (FIVE_SCANS, TWO_SCANS):
        whole = list(permutations(labelled_reports(data, scans).values(), 2))
        few = [[with_few_lesions(one, rng) for one in two] for two in whole for _ in range(SUBSETS)]
        for title, studies in (("all lesions", whole), ("one to three lesions", few)):
            ours = [right for two in studies for right in verdicts(follow_up(two).pairs, *two)]
            baseline = [right for two in studies for right in verdicts(nearest_in_the_liver(*two), *two)]
            print(
                f"Scans {list(scans)}, {title}: {sum(ours)} of {len(ours)} right ({np.mean(ours):.1%}; "
                f"nearest centre {np.mean(baseline):.1%})"
            )


def deformed_copies(data, first_seed):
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
    folder, first = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100
    real_scans(folder, first)
    deformed_copies(folder, first)
