"""Score the recipe of the Couinaud model by cross-validation over livers. Needs PyTorch.

python Testing/Benchmarks/couinaud.py DATA

Figures are means over livers, with 95% intervals. A refusal counts as 0.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.couinaud.model import SEGMENTS
from vst_annotator.organs.liver.couinaud.segments import estimate_segments

sys.path.append(str(Path(__file__).parents[1]))
from Models.couinaud.build import labelled_livers, train
from Models.couinaud.examples import RESECTIONS, resected

FOLDS = 5
TURNS = {"upright": None, "15° about L": 0, "15° about P": 1, "15° about S": 2}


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
    cross_validate(*labelled_livers(Path(sys.argv[1])))
