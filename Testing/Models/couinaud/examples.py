"""Labelled livers, whole and resected, and randomly distorted samples of their points."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vst_annotator.case.geometry import Region
from vst_annotator.organs.liver.couinaud.lattice import Lattice, lattice_of
from vst_annotator.organs.liver.couinaud.model import SEGMENTS

RESECTIONS = {
    "right hepatectomy": (5, 6, 7, 8),
    "left hepatectomy": (2, 3, 4),
    "left lateral sectionectomy": (2, 3),
    "right posterior sectionectomy": (6, 7),
    "extended right hepatectomy": (4, 5, 6, 7, 8),
    "right anterior sectionectomy": (5, 8),
    "segments V and VI": (5, 6),
    "segments VII and VIII": (7, 8),
}


@dataclass(frozen=True, eq=False)
class Example:
    lattice: Lattice
    cells: np.ndarray
    labels: np.ndarray  # Of each cell, from 0.
    weights: np.ndarray
    distances: np.ndarray  # From each cell to each segment: a denser lesson than the label alone.


def segment_example(image):
    lattice = lattice_of(Region.of(image.voxels), image.grid)
    cells = np.argwhere(lattice.near())
    indices = np.rint(lattice.first_index + cells * lattice.steps).astype(int)
    nearest = ndimage.distance_transform_edt(image.voxels == 0, return_distances=False, return_indices=True)
    labels = image.voxels[tuple(nearest[:, *indices.clip(0, np.array(image.grid.shape) - 1).T])] - 1
    coarse = tuple(((cells - cells.min(axis=0)) // 2).T)
    packed = np.full(np.max(coarse, axis=1) + 1, -1)
    packed[coarse] = labels
    distances = [ndimage.distance_transform_edt(packed != label)[coarse] / 4 for label in range(SEGMENTS)]
    weights = lattice.fullness[0][*cells.T] / np.float32(255) + np.float32(0.1)
    return Example(lattice, cells.astype(np.int16), labels, weights, np.array(distances, np.float16).T.copy())


def shape_example(mask, grid, whole):
    lattice = lattice_of(Region.of(mask), grid)
    cells = np.argwhere(lattice.near()).astype(np.int16)
    count = len(cells)
    return Example(
        lattice, cells, np.full(count, not whole), np.ones(count, "f4"), np.zeros((count, 0), "f4")
    )


def shape_examples(image, rng):
    """Whole and not. Both kinds are also rounded, as a remnant is once it has grown."""
    whole = image.voxels > 0
    masks = [(whole, True), (rounded(whole, rng), True), (whole[:, :, ::-1], False)]
    for number, removed in enumerate(rng.permutation(len(RESECTIONS))[:4]):
        remnant = resected(image, list(RESECTIONS.values())[removed])
        masks.append((rounded(remnant, rng) if number % 2 else remnant, False))
    least = 200_000 / image.grid.voxel_volume_mm3
    return [shape_example(mask, image.grid, is_whole) for mask, is_whole in masks if mask.sum() > least]


def resected(image, removed):
    return (image.voxels > 0) & ~np.isin(image.voxels, removed)


def rounded(mask, rng):
    return ndimage.uniform_filter(np.pad(mask, 3).astype(np.float32), rng.choice([3, 5, 7])) > rng.uniform(
        0.3, 0.5
    )


def sample(example, count, rng):
    """Points of a liver that is turned, stretched and warped: its surroundings, places and answers."""
    turn = rng.normal(0, np.radians(13 if rng.random() < 0.45 else 3), 3)
    stretch = np.eye(3)
    stretch[:2, :2] += rng.normal(0, 0.06, (2, 2))  # In plane only: axial borders stay level.
    stretch *= np.exp(rng.normal(0, 0.12, 3))
    stretch *= np.exp(rng.normal(0, 0.03)) / np.cbrt(np.linalg.det(stretch))
    chosen = rng.integers(len(example.cells), size=count)
    surroundings, places = example.lattice.view(
        example.cells[chosen], stretch @ Rotation.from_rotvec(turn).as_matrix()
    )
    waves = rng.normal(0, 1, (3, 3)) * [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    places += rng.normal(0, 0.08, 3) * np.sin(places @ waves + rng.uniform(0, 2 * np.pi, 3))
    places += rng.normal(0, 0.04, 3)
    surroundings *= (rng.random(surroundings.shape[1]) > 0.05) / np.float32(0.95)
    answers = (
        example.labels[chosen].astype(int),
        example.weights[chosen],
        example.distances[chosen].astype("f4"),
    )
    return surroundings, places, *answers
