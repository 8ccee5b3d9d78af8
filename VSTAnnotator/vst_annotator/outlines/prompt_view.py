"""What the outlining network sees: a cube of the image, scaled to a fixed size, with the prompt drawn in.

A single slice is seen as a square, by a network of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.learning.unet import to_cells
from vst_annotator.measure.separable import along_axes, interpolation
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt, Prompt

VOLUME_SHAPE, SLICE_SHAPE = (32, 48, 48), (1, 64, 64)
WINDOW_HU = (-50.0, 250.0)  # Few training scans hold more, so fat, lung and air look alike.
WIDTH_IN_DIAMETERS = 2.0  # Of a view that fits its lesion.
LEAST_WIDTH_MM = 20.0
_CONTRAST_HU = 40.0


@dataclass(frozen=True, eq=False)
class PromptView:
    grid: Grid
    centre: np.ndarray  # A fractional index on the grid.
    width_mm: float

    @classmethod
    def fitting(cls, grid: Grid, centre: np.ndarray, diameter_mm: float) -> "PromptView":
        return cls(grid, centre, max(WIDTH_IN_DIAMETERS * diameter_mm, LEAST_WIDTH_MM))

    @classmethod
    def around(cls, grid: Grid, region: Region) -> "PromptView":
        return cls.between(grid, np.subtract(region.start, 0.5), np.subtract(region.stop, 0.5))

    @classmethod
    def between(cls, grid: Grid, low: np.ndarray, high: np.ndarray) -> "PromptView":
        """The view that fits a lesion whose extent has these corners."""
        sides = high - low - (1, 0, 0)  # A lesion need not fill its outer slices.
        return cls.fitting(grid, (low + high) / 2, float((sides * grid.spacing_mm).max()))

    @classmethod
    def of(cls, grid: Grid, prompt: AxisPrompt | BoxPrompt) -> "PromptView":
        if isinstance(prompt, AxisPrompt):
            return cls.fitting(grid, prompt.indices(grid).mean(axis=0), prompt.length_mm)
        around_box = cls.around(grid, prompt.voxels(grid))
        return cls(grid, around_box.centre, max(0.8 * around_box.width_mm, LEAST_WIDTH_MM))

    @property
    def is_flat(self) -> bool:
        return self.grid.shape[0] == 1

    @property
    def shape(self) -> tuple[int, int, int]:
        return SLICE_SHAPE if self.is_flat else VOLUME_SHAPE

    @cached_property
    def steps(self) -> np.ndarray:
        """The size of the view's voxels, in the grid's."""
        return self.width_mm / np.array(self.shape) / self.grid.spacing_mm

    def sample(self, voxels: np.ndarray) -> np.ndarray:
        """An array on the grid, as the view sees it. Its outermost voxels go on beyond the image."""
        box, matrices = [], []
        for axis, (step, count) in enumerate(zip(self.steps, self.shape, strict=True)):
            positions = self.centre[axis] + step * (np.arange(count) - (count - 1) / 2)
            reach = [positions[0] - step, positions[-1] + step + 1]
            first, last = np.clip(reach, 0, voxels.shape[axis] - 1).astype(int)
            # Averaging every voxel of a wide view would cost more than the network.
            skip = max(int(step / 2), 1)
            box.append(slice(first, last + 1, skip))
            kept = (last - first) // skip + 1
            matrices.append(interpolation((positions - first) / skip, kept, max(0.75 * step / skip, 1)))
        values, (lowest, highest) = voxels[tuple(box)].astype(np.float32), WINDOW_HU
        values = np.fmin(np.fmax(values, lowest), highest)  # Unlike `clip`, this takes NaN for air.
        return along_axes(values, matrices)

    def fitted_to(self, lesion: np.ndarray) -> "PromptView":
        """The view that fits a mask of this one's voxels."""
        return self.between(self.grid, *self._extent(lesion, margin=0))

    def region(self, probabilities: np.ndarray) -> Region:
        """The voxels of the grid at which the view's probabilities, interpolated, exceed a half."""
        corners = np.rint(self._extent(probabilities > 0.5, margin=0.5)).astype(int)
        start, last = corners.clip(0, np.subtract(self.grid.shape, 1))
        matrices = []
        for axis, count in enumerate(self.shape):
            offsets = np.arange(start[axis], last[axis] + 1) - self.centre[axis]
            matrices.append(interpolation(offsets / self.steps[axis] + (count - 1) / 2, count))
        return Region.of(along_axes(probabilities, matrices) > 0.5, start)

    def _extent(self, mask: np.ndarray, margin: float) -> np.ndarray:
        """The corners of a mask of the view's voxels, as indices on the grid, and no farther than it goes."""
        extent = Region.of(mask)
        corners = np.array([np.subtract(extent.start, margin), np.add(extent.stop, margin)]).clip(
            0, self.shape
        )
        on_grid = self.centre + (corners - np.divide(self.shape, 2)) * self.steps
        return on_grid.clip(-0.5, np.subtract(self.grid.shape, 0.5))

    def _positions(self, prompt: Prompt) -> np.ndarray:
        """In widths from the view's centre. A box has two: its first and its last corner."""
        return (prompt.indices(self.grid) - self.centre) / (self.steps * self.shape)

    def middle_of(self, prompt: Prompt) -> np.ndarray:
        """The view's voxel in the middle of the prompt."""
        voxel = np.floor((self._positions(prompt).mean(axis=0) + 0.5) * self.shape)
        return voxel.clip(0, np.subtract(self.shape, 1)).astype(int)

    def cells(self, values: np.ndarray) -> np.ndarray:
        return to_cells(values[0] if self.is_flat else values)

    def network_inputs(self, hu: np.ndarray, prompt: Prompt, mirrored: tuple[int, ...] = ()) -> np.ndarray:
        """The cells for the U-Net, from the view's sample. The axes in `mirrored` are reversed."""
        middle = self.middle_of(prompt)
        middle_hu = np.median(hu[tuple(slice(max(index - 1, 0), index + 2) for index in middle)])
        positions = self._positions(prompt)
        positions[:, list(mirrored)] *= -1
        hu = np.flip(hu, mirrored)

        drawn = self._drawing(prompt, positions.astype(np.float32))
        absolute = (hu - 80) / 80
        relative = np.tanh((hu - middle_hu) / _CONTRAST_HU)  # Faint lesions would be lost in the first.
        channels = [self.cells(absolute), self.cells(relative), drawn[0] if self.is_flat else drawn]
        return np.concatenate(channels, axis=-1)

    def _drawing(self, prompt: Prompt, positions: np.ndarray) -> np.ndarray:
        """For each cell: two channels for each kind of prompt, and two for the scale of the view."""
        counts = [max(count // 2, 1) for count in self.shape]
        axes = np.ix_(*((np.arange(count, dtype=np.float32) + 0.5) / count - 0.5 for count in counts))

        def offsets(point: np.ndarray) -> list[np.ndarray]:
            return [np.abs(axis - place) for axis, place in zip(axes, point, strict=True)]

        def distance(point: np.ndarray) -> np.ndarray:
            return np.sqrt(sum(offset**2 for offset in offsets(point)))

        def spot(point: np.ndarray) -> np.ndarray:
            return 3 * (1 - distance(point) / 0.1).clip(min=0)

        drawn = np.zeros((*counts, 8), np.float32)
        middle, half = positions.mean(axis=0), np.abs(positions[-1] - positions[0]) / 2
        if isinstance(prompt, PointPrompt):
            drawn[..., 0] = spot(middle)
            drawn[..., 1] = 2 - 4 * distance(middle)
        elif isinstance(prompt, AxisPrompt):
            drawn[..., 2] = spot(positions[0]) + spot(positions[1])
            drawn[..., 3] = np.tanh(3 * (1 - distance(middle) / np.linalg.norm(half).clip(min=0.01)))
        else:
            slices, rows, columns = map(np.divide, offsets(middle), half)
            drawn[..., 4] = np.tanh(5 * (1 - np.maximum(np.maximum(slices, rows), columns)))
            drawn[..., 5] = np.tanh(3 * (1 - np.sqrt(slices**2 + rows**2 + columns**2)))
        drawn[..., 6] = np.log(self.width_mm / 70)
        drawn[..., 7] = 0 if self.is_flat else -np.log(min(self.steps[0], 1))
        return drawn
