"""Score the search for similar lesions, leaving each case out. With --write, also rebuild its model.

python Testing/Benchmarks/similar_lesions.py DATA [--write]
"""

import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import jaccard
from vst_annotator.errors import NotAssessable
from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.conversion import from_perceptron
from vst_annotator.learning.estimators import Pipeline, standard_scaling
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.similar.evidence import components
from vst_annotator.organs.liver.similar.field import liver_field
from vst_annotator.organs.liver.similar.search import MODEL_PATH, Classifiers, find_similar, primary_contrast

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.liver_scenes import CASES, degraded, real_case, real_scene, simulated_scene, thickened

FOUND_IOU, GOOD_IOU, COUNTED_MM = 0.1, 0.2, 10


def main(data, write):
    cases = {name: real_case(data, name) for name in CASES}
    examples = {name: examples_of(case, np.random.default_rng(0)) for name, case in cases.items()}
    if write:
        write_bytes(MODEL_PATH, to_npz(fit(examples.values())))
    totals = defaultdict(list)
    for name, case in cases.items():
        classifiers, rng = (
            fit([rows for other, rows in examples.items() if other != name]),
            np.random.default_rng(1),
        )
        scenes = [("real", real_scene(case)), ("simulated bright", simulated_scene(case, rng, bright=True))]
        scenes += [("simulated dark", simulated_scene(case, rng)) for _ in range(3)]
        for kind, scene in scenes:
            for in_plane in (False, True):
                for method in ("default", "paper"):
                    key = f"{kind}, {'2D' if in_plane else '3D'}, {method}"
                    totals[key].append(
                        score(*scene, method=method, in_plane=in_plane, classifiers=classifiers)
                    )
                    if kind == "real" and not in_plane:
                        print(f"{name}, {method}: {summary(totals[key][-1:])}", flush=True)
    for key, rows in totals.items():
        print(f"{key}: {summary(rows)}")


def summary(rows):
    found, counted, false, seconds = np.sum(rows, axis=0)
    return f"{found:.0f} of {counted:.0f}, {false / len(rows):.1f} false a case, {seconds / len(rows):.2f} s"


def score(case, truth, **options):
    started = time.process_time()
    try:
        candidates = [candidate.region for candidate in find_similar(case, **options)]
    except NotAssessable:
        candidates = []
    seconds, grid = time.process_time() - started, case.image.grid
    diameters = [np.cbrt(region.count * grid.voxel_volume_mm3 * 6 / np.pi) for region in truth]
    if options["in_plane"]:
        index = Patch(case, case.lesions[0]).largest_slice
        plane = (slice(index, index + 1), slice(0, grid.shape[1]), slice(0, grid.shape[2]))
        truth = [Region.of(region.within(plane), (index, 0, 0)) for region in truth]
        diameters = [np.sqrt(region.count * np.prod(grid.spacing_mm[1:]) * 4 / np.pi) for region in truth]
    hits = np.array([[jaccard(a, b) >= FOUND_IOU for b in truth] for a in candidates], bool)
    hits, counted = hits.reshape(len(candidates), len(truth)), np.array(diameters) >= COUNTED_MM
    return hits.any(axis=0)[counted].sum(), counted.sum(), (~hits.any(axis=1)).sum(), seconds


def examples_of(case, rng):
    """Evidence and labels of components, in the volume and on single slices."""
    real = [real_scene(case, n) for n in range(min(2, len(case.lesions)))]
    scenes = real + [(degraded(given, rng), truth) for given, truth in real]
    for number in range(12):
        given, truth = simulated_scene(case, rng, bright=number < 4)
        scenes.append((degraded(given, rng) if number % 2 else given, truth))
    scenes += [thickened(*scene, rng) for scene in scenes]
    volume, plane = [], []
    for given, truth in scenes:
        volume += labelled(given, truth, None)
        for index in rng.integers(given.organ.start[0], given.organ.stop[0], 5).tolist():
            plane += labelled(given, truth, index)
    return np.vstack(volume), np.vstack(plane)


def labelled(case, truth, only_slice):
    field = liver_field(case, case.organ, only_slice)
    try:
        contrast = primary_contrast(field, Patch(case, case.lesions[0]))
    except NotAssessable:
        return
    owners = np.zeros(field.hu.shape, int)
    for number, region in enumerate(truth, 1):
        owners[field.cells(region)] = number
    sizes = np.bincount(owners.ravel(), minlength=len(truth) + 2)
    for blobs, evidence in components(field, contrast):
        shared = np.zeros((len(evidence), sizes.size))
        np.add.at(shared, (blobs.each(np.arange(len(evidence))), owners.take(blobs.cells)), 1)
        best = (shared / (blobs.sizes[:, None] + sizes - shared))[:, 1:].max(axis=1)
        yield np.column_stack([evidence, best >= GOOD_IOU])[(best < FOUND_IOU) | (best >= GOOD_IOU)]


def fit(examples):
    chains = []
    for parts in zip(*examples, strict=True):
        rows = np.vstack(parts)
        scaling = standard_scaling(rows[:, :-1])
        network = MLPClassifier((24,), alpha=0.3, learning_rate_init=0.005, max_iter=40, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(scaling(rows[:, :-1]), rows[:, -1])
        chains.append(Pipeline((scaling, from_perceptron(network))))
    return Classifiers(*chains)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--write" in sys.argv)
