"""From an image to a network's cubic voxels, and back."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Box, Grid, Region, as_index, as_vector, span
from vst_annotator.measure.filters import every
from vst_annotator.measure.separable import along_axes, interpolation

# In cubic voxels:
_SAMPLE = 1 / 2  # Finer voxels are skipped, as averaging them all would cost more than the network.
_BLUR = 5 / 6  # A little sharper than interpolation, as the networks' training scans are.


@dataclass(frozen=True, eq=False)
class CoarseScan:
    """Cubic voxels along the image's own axes."""

    values: np.ndarray
    grid: Grid

    def cropped(self, box: Box) -> "CoarseScan":
        return CoarseScan(self.values[box], self.grid.cropped(box))

    def upright(self) -> "CoarseScan":
        """With the axes in the order (S, P, L), whatever the plane of acquisition."""
        axes = upright_axes(self.grid)
        values = self.values.transpose(axes)
        first, second, third = (self.grid.steps_mm[axis] for axis in axes)
        return CoarseScan(values, Grid(as_index(values.shape), self.grid.origin_mm, (first, second, third)))


def upright_axes(grid: Grid) -> np.ndarray:
    """The grid's axes that run most nearly along S, P and L."""
    return np.abs(_directions(grid)).argmax(axis=0)[::-1]


def coarse_scan(voxels: np.ndarray, grid: Grid, voxel_mm: float, window: tuple[float, float]) -> CoarseScan:
    """The voxels of `grid`, clipped to the window and then averaged."""
    spacing_mm = np.array(grid.spacing_mm)
    skips = np.maximum(np.rint(_SAMPLE * voxel_mm / spacing_mm), 1).astype(int)
    samples = voxels[every(skips)].astype(np.float32)
    np.fmin(np.fmax(samples, window[0], out=samples), window[1], out=samples)  # This takes NaN for air.

    shape = np.rint(spacing_mm * grid.shape / voxel_mm).astype(int).clip(min=1)
    # Both lattices have the same centre.
    first_mm = ((np.array(grid.shape) - 1) * spacing_mm - (shape - 1) * voxel_mm) / 2
    matrices = []
    for axis, step_mm in enumerate(skips * spacing_mm):
        positions_mm = first_mm[axis] + voxel_mm * np.arange(shape[axis])
        reach = max(_BLUR * voxel_mm / step_mm, 1)
        matrices.append(interpolation(positions_mm / step_mm, samples.shape[axis], reach))
    first, second, third = map(as_vector, _directions(grid) * voxel_mm)
    origin_mm = as_vector(grid.to_world(first_mm / spacing_mm))
    return CoarseScan(along_axes(samples, matrices), Grid(as_index(shape), origin_mm, (first, second, third)))


def outline_on(grid: Grid, probabilities: np.ndarray, coarse_grid: Grid) -> Region:
    """The voxels of the image's grid at which the interpolated probability exceeds a half."""
    own_axes = (_directions(grid) @ _directions(coarse_grid).T).argmax(axis=1)
    probabilities = probabilities.transpose(own_axes)
    first_index = grid.to_index(coarse_grid.origin_mm)
    scales = np.array(grid.spacing_mm) / coarse_grid.spacing_mm
    matrices, start = [], []
    for axis, length in enumerate(probabilities.shape):
        positions = (np.arange(grid.shape[axis]) - first_index[axis]) * scales[axis]
        is_covered = (positions > -1) & (positions < length)
        if not is_covered.any():  # It lies between two thick slices.
            return Region.union()
        covered = span(is_covered)
        matrices.append(interpolation(positions[covered], length))
        start.append(covered.start)
    return Region.of(along_axes(probabilities, matrices) > 0.5, start)


def _directions(grid: Grid) -> np.ndarray:
    return np.array(grid.steps_mm) / np.array(grid.spacing_mm)[:, None]
