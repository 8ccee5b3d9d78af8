"""Rebuild the Couinaud model, and score its recipe by cross-validation over livers. Needs PyTorch.

python Testing/Benchmarks/couinaud_model DATA [rebuild] [score]
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from examples import RESECTIONS, resected, segment_example, shape_examples
from fitting import fit
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.files import write_bytes
from vst_annotator.io.cases import read_image
from vst_annotator.learning.arrays import to_npz
from vst_annotator.organs.liver.couinaud.model import MODEL_PATH, SEGMENTS, Model
from vst_annotator.organs.liver.couinaud.segments import estimate_segments

FOLDS, MEMBERS = 5, 3
TURNS = {"upright": None, "15° about L": 0, "15° about P": 1, "15° about S": 2}


def main(data, jobs):
    images = [read_image(path) for path in sorted(data.glob("couinaud/*_couinaud.nrrd"))]
    rng = np.random.default_rng(0)
    examples = [(segment_example(image), shape_examples(image, rng)) for image in images]
    if "rebuild" in jobs:
        write_bytes(MODEL_PATH, to_npz(train(examples)))
    if "score" in jobs:
        cross_validate(images, examples)


def cross_validate(images, examples):
    figures = defaultdict(list)
    for fold in range(FOLDS):
        model = train([example for n, example in enumerate(examples) if n % FOLDS != fold])
        for n, image in list(enumerate(images))[fold::FOLDS]:
            for name, figure in score(model, image, (-1) ** n):
                figures[name].append(figure)
        print(f"After fold {fold + 1}: {np.mean(figures['accuracy, upright']):.4f}", flush=True)
    for name, values in figures.items():
        print(f"{name}: {np.mean(values):.4f} ± {1.96 * np.std(values) / np.sqrt(len(values)):.4f}")


def train(examples):
    segments = [segment for segment, _ in examples]
    # Whole livers count thrice, so that the screen meets about as many of each kind.
    shapes = [shape for _, own in examples for shape in own for _ in range(1 if shape.labels[0] else 3)]
    members = [
        fit(segments, seed, classes=SEGMENTS, rounds=3, steps=1300, livers=8, points=192)
        for seed in range(MEMBERS)
    ]
    return Model(tuple(members), fit(shapes, 0, classes=2, rounds=2, steps=600, livers=12, points=128))


def score(model, image, sense):
    """A refused liver scores 0."""
    yield "accuracy, always VIII", np.mean(image.voxels[image.voxels > 0] == 8)
    for name, axis in TURNS.items():
        labels, grid = (image.voxels, image.grid) if axis is None else turned(image, axis, 15 * sense)
        truth = {n: Region.of(labels == n) for n in range(1, SEGMENTS + 1)}
        regions = estimated(model, labels, grid)
        shared = {n: region.overlap(truth[n]) for n, region in regions.items()}
        yield f"accuracy, {name}", sum(shared.values()) / np.count_nonzero(labels)
        yield f"refused, {name}", not regions
        for n in truth if axis is None else ():
            yield (
                f"Dice, segment {n}",
                2 * shared[n] / (truth[n].count + regions[n].count) if n in shared else 0,
            )
    yield "refused, mirrored", not estimated(model, image.voxels[:, :, ::-1], image.grid)
    for name, removed in RESECTIONS.items():
        yield f"refused, {name}", not estimated(model, resected(image, removed), image.grid)


def estimated(model, labels, grid):
    try:
        return estimate_segments(Region.of(labels), grid, model).regions()
    except NotAssessable:
        return {}


def turned(image, axis, degrees):
    """As a patient who lies askew is scanned: resampled on an upright grid."""
    labels = np.pad(image.voxels, 16)
    turn = Rotation.from_rotvec(np.eye(3)[2 - axis] * degrees, degrees=True).as_matrix()
    middle = np.array(labels.shape) / 2
    labels = ndimage.affine_transform(labels, turn, middle - turn @ middle, order=0)
    return labels, Grid.axial(labels.shape, image.grid.spacing_mm)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
