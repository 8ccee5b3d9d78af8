"""Cross-validate the search for lesions by patient, on the given and on the automatic liver.

python Testing/Benchmarks/similar_lesions.py DATA FOLDER

FOLDER holds the networks of the folds, from Models/lesion_search/build.py and Models/liver_finder/build.py.

A lesion counts if it has the volume of a 10 mm ball. A candidate that matches no lesion of any size is false.
The intervals come from resampling patients.
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from vst_annotator.case.assembly import with_automatic_organ
from vst_annotator.case.matching import dice, jaccard
from vst_annotator.case.placement import place
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.finding.finder import find_liver
from vst_annotator.organs.liver.similar import find_similar

sys.path.append(str(Path(__file__).parents[1]))
from Models.liver_finder.scans import FINEST, held_out_scans, labelled_scans

COUNTED_MM = 10  # The diameter of a ball with the lesion's volume.
FOUND_JACCARD = 0.1


def main(data, folder):
    abdomens = held_out_scans(labelled_scans(data), folder, "liver")
    livers = held_out_scans(labelled_scans(data, FINEST), folder, "search")
    rows = defaultdict(lambda: defaultdict(list))  # By setting, then by patient.
    for (abdomen, liver_weights), (scan, weights) in zip(abdomens, livers, strict=True):
        case = scan.case()
        automatic = automatic_liver(abdomen.case().image, liver_weights, case.image.grid)
        for count, known in enumerate(("none known", "the largest known")):
            given, others = replace(case, lesions=case.lesions[:count]), case.lesions[count:]
            bare = replace(given, anatomy={})
            found = with_automatic_organ(bare, automatic) if automatic else bare
            rows[f"given liver, {known}"][scan.patient].append(score(given, others, weights=weights))
            rows[f"automatic liver, {known}"][scan.patient].append(score(found, others, weights=weights))
        rows["published method"][scan.patient].append(score(given, others, method="paper"))
        print(scan.stem.name, summary([rows["given liver, none known"][scan.patient][-1:]]), flush=True)
    for setting, by_patient in rows.items():
        print(f"{setting}: {summary(list(by_patient.values()))}")


def automatic_liver(abdomen, weights, grid):
    """It is found on the whole cross-section, as the finer copy of a scan may be blank around the liver."""
    try:
        return place(find_liver(abdomen, weights), abdomen.grid, grid)
    except NotAssessable:
        return None


def score(case, lesions, **options):
    """Found and counted lesions, false candidates, the sum of Dice, and seconds. A refusal finds none."""
    started = time.process_time()
    try:
        candidates = [candidate.region for candidate in find_similar(case, **options)]
    except NotAssessable:
        candidates = []
    seconds = time.process_time() - started
    least_voxels = np.pi / 6 * COUNTED_MM**3 / case.image.grid.voxel_volume_mm3
    truth = [lesion.region for lesion in lesions]
    counted = [region for region in truth if region.count >= least_voxels]
    found = [region for region in counted if matches(region, candidates)]
    false = sum(not matches(candidate, truth) for candidate in candidates)
    dice_sum = sum(max(dice(region, candidate) for candidate in candidates) for region in found)
    return len(found), len(counted), false, dice_sum, seconds


def matches(region, others):
    return any(jaccard(region, other) >= FOUND_JACCARD for other in others)


def summary(patients):
    """The interval comes from resampling patients."""
    sums = np.array([np.sum(rows, axis=0) for rows in patients])
    found, counted, false, dice_sum, seconds = sums.sum(axis=0)
    scans = sum(map(len, patients))
    resampled = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.percentile(resampled[:, 0] / resampled[:, 1].clip(min=1), [2.5, 97.5])
    return (
        f"{found:.0f} of {counted:.0f} ({low:.0%} to {high:.0%}), {false / scans:.1f} false a scan, "
        f"Dice {dice_sum / max(found, 1):.2f}, {seconds / scans:.2f} s"
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
