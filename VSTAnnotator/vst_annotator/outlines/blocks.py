"""The published force field: blocks are classified by texture, and the borders of the classes attract.

Our copy of the paper lacks its block size, vote limit and weights. We use blocks of 8 pixels, once the
object is scaled to a radius of 26, and limits of 7, 6 and 5 neighbours. Blocks are told only as object or
background.
"""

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
class BlockClassifier:
    classifier: Pipeline  # Above 0 for a block of an object.

    def field(self, view: View) -> np.ndarray:
        from skimage.feature import canny

        features = block_features(view)
        objects = self.classifier(features.reshape(-1, features.shape[2])).reshape(features.shape[:2]) > 0
        smooth = ndimage.gaussian_filter(resized(_majority_vote(objects), view.shape), BLOCK / 2)
        threshold = np.clip(ndimage.uniform_filter(smooth, int(4 * view.radius) | 1), 0.3, 0.7)
        borders = canny((smooth > threshold).astype(float), mode="nearest")
        return ndimage.distance_transform_edt(~borders) if borders.any() else np.zeros(view.shape)


def block_features(view: View) -> np.ndarray:
    """By block: mean, deviation, contrast, inverse difference moment, correlation, entropy, energy."""
    rows, columns = (max(1, round(size / BLOCK)) for size in view.shape)
    grey = view.grey if view.image.voxels.itemsize == 1 else _eight_bits(view.grey)
    whole_blocks = resized(grey, (rows * BLOCK, columns * BLOCK))
    blocks = whole_blocks.reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK, BLOCK)

    # Haralick's formulas, over the co-occurrence probability p of the grey levels i and j.
    p = _cooccurrence(blocks)
    i, j = np.indices((GREY_LEVELS, GREY_LEVELS)).reshape(2, -1)
    contrast = p @ (i - j) ** 2
    inverse_difference = p @ (1 / (1 + (i - j) ** 2))
    variance = p @ i**2 - (p @ i) ** 2
    correlation = 1 - contrast / (2 * np.maximum(variance, 1e-6))
    entropy = -(p * np.log2(np.maximum(p, 1e-12))).sum(axis=1)
    energy = (p**2).sum(axis=1)

    mean, deviation = blocks.mean(axis=(1, 2)), blocks.std(axis=(1, 2))
    features = [mean, deviation, contrast, inverse_difference, correlation, entropy, energy]
    return np.stack(features, axis=1).reshape(rows, columns, -1)


def _cooccurrence(blocks: np.ndarray) -> np.ndarray:
    """(blocks, levels²): the symmetric matrix of horizontal and vertical neighbours, all blocks at once."""
    levels = (blocks * GREY_LEVELS / 256).astype(int).clip(0, GREY_LEVELS - 1)
    row_starts = (np.arange(len(blocks))[:, None, None] * GREY_LEVELS + levels) * GREY_LEVELS
    vertical, horizontal = row_starts[:, 1:] + levels[:, :-1], row_starts[:, :, 1:] + levels[:, :, :-1]
    cells = np.concatenate([vertical, horizontal], axis=None)
    counts = np.bincount(cells, minlength=len(blocks) * GREY_LEVELS**2).reshape(-1, GREY_LEVELS, GREY_LEVELS)
    symmetric = counts + counts.swapaxes(1, 2)
    return symmetric.reshape(len(blocks), -1) / np.float32(4 * BLOCK * (BLOCK - 1))


def labelled_blocks(view: View, objects: np.ndarray) -> np.ndarray:
    """A row of features for each block that lies clearly in or out of `objects`, with 1 or 0 at its end."""
    features = block_features(view)
    shares = resized(objects, features.shape[:2])
    return np.dstack([features, shares > 0.5])[np.abs(shares - 0.5) > 0.3].astype(np.float32)


def balanced_sample(labelled: Sequence[np.ndarray], seed: int = 0) -> np.ndarray:
    rows, rng = np.vstack(labelled), np.random.default_rng(seed)
    classes = [rows[rows[:, -1] == label] for label in (0, 1)]
    if not (count := min(MOST_BLOCKS // 2, *map(len, classes))):
        raise InputError("The masks must contain both objects and background.")
    return np.vstack([rng.choice(one, count, replace=False) for one in classes])


def train_blocks(labelled: Sequence[np.ndarray], seed: int = 0) -> BlockClassifier:
    from sklearn.svm import LinearSVC

    rows = balanced_sample(labelled, seed).astype(float)
    scaling = standard_scaling(rows[:, :-1])
    svm = LinearSVC(random_state=seed).fit(scaling(rows[:, :-1]), rows[:, -1])
    return BlockClassifier(Pipeline((scaling, linear(svm.coef_.T, svm.intercept_))))


def _eight_bits(grey: np.ndarray) -> np.ndarray:
    low, high = np.percentile(grey, [1, 99])
    return (grey - low) * 255 / max(high - low, 1e-9)


def _majority_vote(objects: np.ndarray) -> np.ndarray:
    """Flip a block if 7 of its 8 neighbours disagree with it; then if 6 do, and then if 5 do."""
    for limit in (7, 6, 5):
        votes = ndimage.correlate(objects.astype(int), [[1, 1, 1], [1, 0, 1], [1, 1, 1]], mode="nearest")
        objects = np.where(objects, 8 - votes < limit, votes >= limit)
    return objects
