"""The published force field: blocks are classified by texture, and the borders of the classes attract."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.errors import InputError
from vst_annotator.learning.estimators import Pipeline, linear, standard_scaling
from vst_annotator.outlines.view import View, resized

BLOCK = 8
GREY_LEVELS = 16
MOST_BLOCKS = 20_000


@dataclass(frozen=True, eq=False)
class Blocks:
    classifier: Pipeline  # Above 0 for a block of an object.

    def field(self, view: View) -> np.ndarray:
        from skimage.feature import canny

        features = block_features(view)
        objects = self.classifier(features.reshape(-1, features.shape[2])).reshape(features.shape[:2]) > 0
        smooth = ndimage.gaussian_filter(resized(_voted(objects), view.shape), BLOCK / 2)
        threshold = np.clip(ndimage.uniform_filter(smooth, int(4 * view.radius) | 1), 0.3, 0.7)
        borders = canny((smooth > threshold).astype(float), mode="nearest")
        return ndimage.distance_transform_edt(~borders) if borders.any() else np.zeros(view.shape)


def block_features(view: View) -> np.ndarray:
    """By block: mean, deviation, contrast, inverse difference moment, correlation, entropy, energy."""
    rows, columns = (max(1, round(size / BLOCK)) for size in view.shape)
    grey = view.grey if view.image.voxels.itemsize == 1 else _eight_bits(view.grey)
    tiles = resized(grey, (rows * BLOCK, columns * BLOCK)).reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
    blocks = tiles.reshape(-1, BLOCK, BLOCK)
    levels = (blocks * GREY_LEVELS / 256).astype(int).clip(0, GREY_LEVELS - 1)
    first = np.arange(len(blocks))[:, None, None] * GREY_LEVELS + levels
    pairs = [first[:, 1:] * GREY_LEVELS + levels[:, :-1], first[:, :, 1:] * GREY_LEVELS + levels[:, :, :-1]]
    counts = np.bincount(np.concatenate(pairs, axis=None), minlength=len(blocks) * GREY_LEVELS**2)
    counts = counts.reshape(-1, GREY_LEVELS, GREY_LEVELS)
    shares = (counts + counts.swapaxes(1, 2)).reshape(len(blocks), -1) / np.float32(4 * BLOCK * (BLOCK - 1))
    i, j = np.indices((GREY_LEVELS, GREY_LEVELS)).reshape(2, -1)
    contrast, variance = shares @ (i - j) ** 2, shares @ i**2 - (shares @ i) ** 2
    features = [
        blocks.mean(axis=(1, 2)),
        blocks.std(axis=(1, 2)),
        contrast,
        shares @ (1 / (1 + (i - j) ** 2)),
        1 - contrast / (2 * np.maximum(variance, 1e-6)),
        -(shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1),
        (shares**2).sum(axis=1),
    ]
    return np.stack(features, axis=1).reshape(rows, columns, -1)


def labelled_blocks(view: View, objects: np.ndarray) -> np.ndarray:
    """A row of features for each block that lies clearly in or out of `objects`, with 1 or 0 at its end."""
    features = block_features(view)
    shares = resized(objects, features.shape[:2])
    return np.dstack([features, shares > 0.5])[np.abs(shares - 0.5) > 0.3].astype(np.float32)


def balanced(labelled: Sequence[np.ndarray], seed: int = 0) -> np.ndarray:
    rows, rng = np.vstack(labelled), np.random.default_rng(seed)
    classes = [rows[rows[:, -1] == label] for label in (0, 1)]
    if not (count := min(MOST_BLOCKS // 2, *map(len, classes))):
        raise InputError("The masks must leave both objects and background to learn from.")
    return np.vstack([rng.choice(one, count, replace=False) for one in classes])


def train_blocks(labelled: Sequence[np.ndarray], seed: int = 0) -> Blocks:
    from sklearn.svm import LinearSVC

    rows = balanced(labelled, seed).astype(float)
    scaling = standard_scaling(rows[:, :-1])
    svm = LinearSVC(random_state=seed).fit(scaling(rows[:, :-1]), rows[:, -1])
    return Blocks(Pipeline((scaling, linear(svm.coef_.T, svm.intercept_))))


def _eight_bits(grey: np.ndarray) -> np.ndarray:
    low, high = np.percentile(grey, [1, 99])
    return (grey - low) * 255 / max(high - low, 1e-9)


def _voted(objects: np.ndarray) -> np.ndarray:
    """A block yields to its eight neighbours: first only to seven of them, at last to five."""
    for limit in (7, 6, 5):
        votes = ndimage.correlate(objects.astype(int), [[1, 1, 1], [1, 0, 1], [1, 1, 1]], mode="nearest")
        objects = np.where(objects, 8 - votes < limit, votes >= limit)
    return objects
