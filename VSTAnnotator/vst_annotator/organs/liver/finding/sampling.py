"""From an image to the network's 3 mm voxels, and back."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Box, Grid, Region, as_index, as_vector, span
from vst_annotator.case.image import Image
from vst_annotator.measure.filters import every
from vst_annotator.measure.separable import along_axes, interpolation
from vst_annotator.organs.liver.finding.network import VOXEL_MM, WINDOW_HU

_SAMPLE_MM = 1.5  # Finer voxels are skipped, as averaging them all would cost more than the network.
_BLUR_MM = 2.5  # The voxel size of most training scans.


@dataclass(frozen=True, eq=False)
class CoarseScan:
    """Cubic voxels along the image's own axes, in the order (S, P, L) whatever its plane of acquisition."""

    hu: np.ndarray
    grid: Grid

    def cropped(self, box: Box) -> "CoarseScan":
        return CoarseScan(self.hu[box], self.grid.cropped(box))


def upright_axes(grid: Grid) -> np.ndarray:
    """The grid's axes that run most nearly along S, P and L."""
    directions = np.array(grid.steps_mm) / np.array(grid.spacing_mm)[:, None]
    return np.abs(directions).argmax(axis=0)[::-1]


def coarse_scan(image: Image) -> CoarseScan:
    grid, axes = image.grid, upright_axes(image.grid)
    spacing_mm = np.array(grid.spacing_mm)
    skips = np.maximum(np.rint(_SAMPLE_MM / spacing_mm), 1).astype(int)
    samples = image.voxels[every(skips)].astype(np.float32)
    samples = np.fmin(np.fmax(samples, WINDOW_HU[0]), WINDOW_HU[1])  # Unlike `clip`, this takes NaN for air.

    shape = np.rint(spacing_mm * grid.shape / VOXEL_MM).astype(int)
    # Both lattices have the same centre.
    first_mm = ((np.array(grid.shape) - 1) * spacing_mm - (shape - 1) * VOXEL_MM) / 2
    matrices = []
    for axis, step_mm in enumerate(skips * spacing_mm):
        positions_mm = first_mm[axis] + VOXEL_MM * np.arange(shape[axis])
        reach = max(_BLUR_MM / step_mm, 1)
        matrices.append(interpolation(positions_mm / step_mm, samples.shape[axis], reach))
    steps_mm = np.array(grid.steps_mm) * (VOXEL_MM / spacing_mm)[:, None]
    first, second, third = map(as_vector, steps_mm[axes])
    origin_mm = as_vector(grid.to_world(first_mm / spacing_mm))
    coarse_grid = Grid(as_index(shape[axes]), origin_mm, (first, second, third))
    return CoarseScan(along_axes(samples, matrices).transpose(axes), coarse_grid)


def outline_on(grid: Grid, probabilities: np.ndarray, coarse_grid: Grid) -> Region:
    """The voxels of the image's grid at which the interpolated probability exceeds a half."""
    probabilities = probabilities.transpose(np.argsort(upright_axes(grid)))
    first_index = grid.to_index(coarse_grid.origin_mm)
    matrices, start = [], []
    for axis, length in enumerate(probabilities.shape):
        positions = (np.arange(grid.shape[axis]) - first_index[axis]) * grid.spacing_mm[axis] / VOXEL_MM
        covered = span((positions > -1) & (positions < length))
        matrices.append(interpolation(positions[covered], length))
        start.append(covered.start)
    return Region.of(along_axes(probabilities, matrices) > 0.5, start)
