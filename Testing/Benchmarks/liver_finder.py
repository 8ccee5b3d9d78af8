"""Cross-validate the liver finder by patient.

python Testing/Benchmarks/liver_finder.py DATA FOLDER

FOLDER holds the networks of the folds, from Models/liver_finder/build.py.

Couinaud segments are compared on the voxels that are in both the automatic and the given liver. Their model
has seen these livers, so only the difference between the two counts.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region, as_vector
from vst_annotator.case.matching import dice
from vst_annotator.case.placement import place
from vst_annotator.errors import NotAssessable
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.couinaud.segments import estimate_segments
from vst_annotator.organs.liver.finding.finder import find_liver
from vst_annotator.organs.liver.finding.network import VOXEL_MM, WINDOW_HU
from vst_annotator.organs.liver.sampling import coarse_scan, outline_on

sys.path.append(str(Path(__file__).parents[1]))
from Models.liver_finder.scans import held_out_scans, labelled_scans
from support.altered_scans import NOT_WHOLE, WHOLE


def by_threshold(image):
    """The baseline: the largest opened island within 20 HU of the commonest tissue on the patient's right."""
    scan = coarse_scan(image.voxels, image.grid, VOXEL_MM, WINDOW_HU).upright()
    right = scan.values[:, :, : scan.values.shape[2] // 2]
    counts, edges = np.histogram(right, bins=np.arange(40, 156, 5))
    alike = np.abs(scan.values - edges[counts.argmax()] - 2.5) < 20
    labels, _ = ndimage.label(ndimage.binary_opening(alike, iterations=2))
    largest = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    return outline_on(image.grid, ndimage.binary_fill_holes(largest), scan.grid)


def segment_agreement(image, given, found, couinaud):
    """For each of the two livers, the share of the voxels in both that get the labelled segment."""
    # The label maps have origins of their own, so the two livers' centroids are laid on each other.
    shift_mm = image.grid.to_world(given.centroid) - couinaud.grid.to_world(
        Region.of(couinaud.voxels).centroid
    )
    grid = replace(couinaud.grid, origin_mm=as_vector(shift_mm + couinaud.grid.origin_mm))
    truth = {n: place(Region.of(couinaud.voxels == n), grid, image.grid) for n in range(1, 9)}
    shared = Region.of(given.voxels & found.within(given.box), given.start)
    truth = {n: Region.of(each.voxels & shared.within(each.box), each.start) for n, each in truth.items()}
    labelled = sum(each.count for each in truth.values())
    assert labelled > 0.85 * shared.count, "The labels do not fit the liver."
    for liver in (given, found):
        regions = estimate_segments(liver, image.grid).regions()
        yield sum(region.overlap(truth[n]) for n, region in regions.items()) / labelled


def main(data, folder):
    figures = defaultdict(lambda: defaultdict(list))  # By name, then by patient; NaN is a refusal.
    for scan, weights in held_out_scans(labelled_scans(data), folder, "liver"):
        case = scan.case()
        image, liver = case.image, case.organ
        figures["threshold baseline"][scan.patient].append(dice(by_threshold(image), liver))
        for name, alter in (WHOLE | NOT_WHOLE).items():
            altered, truth = alter(image, liver)
            try:
                score = dice(find_liver(altered, weights), truth)
            except NotAssessable:
                score = np.nan
            figures[name][scan.patient].append(score)
        score = figures["as it is"][scan.patient][-1]
        print(f"{scan.stem.name}: {score:.3f}", flush=True)
        labels = data / "couinaud" / f"{scan.stem.name}_couinaud.nrrd"
        if labels.exists() and not np.isnan(score):
            agreements = segment_agreement(image, liver, find_liver(image, weights), read_image(labels))
            for name, agreement in zip(("given", "found"), agreements, strict=True):
                figures[f"Couinaud on the {name} liver"][scan.patient].append(agreement)
    for name, by_patient in figures.items():
        print(f"{name}: {summary(by_patient)}")


def summary(by_patient):
    scores = np.concatenate(list(by_patient.values()))
    answered = scores[~np.isnan(scores)]
    text = f"{len(answered)} of {len(scores)} answered"
    if not len(answered):
        return text
    means = [np.nanmean(own) for own in by_patient.values() if not np.isnan(own).all()]
    return f"{text}; mean by patient {np.mean(means):.3f} {np.round(means, 3)}, lowest {answered.min():.3f}"


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
