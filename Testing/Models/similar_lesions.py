"""Rebuild the model of the search for similar lesions, from fixed seeds.

Usage: python Testing/Models/similar_lesions.py DATA
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from vst_annotator.errors import NotAssessable
from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.conversion import from_perceptron
from vst_annotator.learning.estimators import Pipeline, standard_scaling
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.similar.coarse import CoarseLiver
from vst_annotator.organs.liver.similar.contrast import contrast_map
from vst_annotator.organs.liver.similar.descriptors import described_components
from vst_annotator.organs.liver.similar.search import MODEL_PATH, Classifiers

sys.path.append(str(Path(__file__).parents[1]))
from support.liver_scenes import CASES, degraded, real_case, real_scene, simulated_scene, thickened

WRITES = MODEL_PATH
# By its Jaccard with the nearest lesion, a component is a negative example, unused, or a positive one.
FOUND_IOU, GOOD_IOU = 0.1, 0.2


def main(data):
    examples = [examples_of(real_case(Path(data), name), np.random.default_rng(0)) for name in CASES]
    write_bytes(WRITES, to_npz(fit(examples)))


def examples_of(case, rng):
    """Descriptors and labels of components, in the volume and on single slices."""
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
    coarse = CoarseLiver.of(case, case.organ, only_slice)
    try:
        contrast = contrast_map(coarse, lesion_core(Patch(case, case.lesions[0])).hu)
    except NotAssessable:
        return
    owners = np.zeros(coarse.hu.shape, int)
    for number, region in enumerate(truth, 1):
        owners[coarse.cells(region)] = number
    sizes = np.bincount(owners.ravel(), minlength=len(truth) + 2)
    for components, descriptors in described_components(coarse, contrast):
        shared = np.zeros((len(descriptors), sizes.size))
        np.add.at(shared, (components.by_cell(np.arange(len(descriptors))), owners.take(components.cells)), 1)
        best = (shared / (components.sizes[:, None] + sizes - shared))[:, 1:].max(axis=1)
        yield np.column_stack([descriptors, best >= GOOD_IOU])[(best < FOUND_IOU) | (best >= GOOD_IOU)]


def fit(examples):
    pipelines = []
    for parts in zip(*examples, strict=True):
        rows = np.vstack(parts)
        scaling = standard_scaling(rows[:, :-1])
        network = MLPClassifier((24,), alpha=0.3, learning_rate_init=0.005, max_iter=40, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(scaling(rows[:, :-1]), rows[:, -1])
        pipelines.append(Pipeline((scaling, from_perceptron(network))))
    return Classifiers(*pipelines)


if __name__ == "__main__":
    main(*sys.argv[1:])
