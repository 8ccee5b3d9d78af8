"""The grey levels of many regions in one flat array, so that a step to a neighbour is one offset for all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from vst_annotator.features.radiomics.histograms import Columns, Histograms
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.measure.lattice import Step, neighbour_steps

IN_PLANE = tuple(step for step in neighbour_steps(3) if not step[0])
_MOST_CELLS = 1 << 23  # Of a stack or of its matrices, unless one region alone has more.


class Stack:
    """Regions on top of each other, with zeros around each. Each region, or each slice, has one matrix."""

    def __init__(
        self, level_maps: Sequence[np.ndarray], steps: Sequence[Step], by_slice: bool = False
    ) -> None:
        depths, rows, columns = zip(*(each.shape for each in level_maps), strict=True)
        self.shape = (sum(depths) + len(depths) + 1, max(rows) + 2, max(columns) + 2)
        self.flat = self.laid_out(level_maps)
        self.plane = self.shape[1] * self.shape[2]
        self.strides = (self.plane, self.shape[2], 1)
        self.offsets = [k * self.plane + j * self.shape[2] + i for k, j, i in steps]
        (self.inside,) = (self.flat > 0).nonzero()
        self.levels = self.flat[self.inside]
        self.region_count = len(level_maps)
        self.level_counts = np.array([each.max() for each in level_maps], int)
        # A region's slices start with the empty one below it.
        region_of_slice = np.arange(self.region_count).repeat(np.add(depths, 1))
        self.matrix_of_slice = np.arange(region_of_slice.size) if by_slice else region_of_slice
        self.region_of_matrix = region_of_slice if by_slice else np.arange(self.region_count)

    def laid_out(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """An array over each region's box, in the stack's flat layout."""
        stacked, first = np.zeros(self.shape, np.result_type(*{each.dtype for each in arrays})), 1
        for array in arrays:
            depth, rows, columns = array.shape
            stacked[first : first + depth, 1 : rows + 1, 1 : columns + 1] = array
            first += depth + 1
        return stacked.ravel()

    def matrices_at(self, positions: np.ndarray) -> np.ndarray:
        return self.matrix_of_slice.take(positions // self.plane)

    @cached_property
    def matrices(self) -> np.ndarray:
        """The number of the matrix in which each voxel counts."""
        return self.matrices_at(self.inside)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The levels around each voxel, with a row for each step forward and then for each step back."""
        forward = [self.flat[offset:].take(self.inside) for offset in self.offsets]
        return np.array(forward + [self.flat.take(self.inside - offset) for offset in self.offsets])

    @cached_property
    def links(self) -> list[np.ndarray]:
        """For each step, the ranks in `inside` of the voxels whose next one has the same level."""
        return [(row == self.levels).nonzero()[0] for row in self.neighbours[: len(self.offsets)]]

    def averaged(self, parts: Iterable[tuple[np.ndarray, Columns]]) -> Columns:
        """Each region's mean over its matrices, which come as their numbers and their features."""
        numbers, columns = zip(*parts, strict=True)
        regions = self.region_of_matrix[np.concatenate(numbers)]
        if len(columns) == 1 and regions.tolist() == list(range(self.region_count)):
            return columns[0]
        table = np.concatenate([np.array(list(part.values())).T for part in columns])
        sums = np.zeros((self.region_count, table.shape[1]))
        np.add.at(sums, regions, table)
        counts = np.bincount(regions, minlength=self.region_count)
        return dict(zip(columns[0], sums.T / np.where(counts, counts, np.nan), strict=True))


class Matrices:
    """Matrices of counts by grey level and a second whole number, as their cells that are not empty."""

    def __init__(
        self, numbers: np.ndarray, levels: np.ndarray, columns: np.ndarray, counts: np.ndarray | None = None
    ) -> None:
        """Each entry is counted, once or `counts` times, in the matrix of its number."""
        is_used = np.bincount(numbers) > 0
        (self.numbers,) = is_used.nonzero()
        width = np.intp(columns.max()) + 1
        self.cells = Histograms.of((is_used.cumsum() - 1).take(numbers), levels * width + columns, counts)
        self.levels = self.cells.values // width
        self.columns = self.cells.values - self.levels * width


def by_stack(measure: Callable[[Stack, list[Roi]], Columns], rois: Sequence[Roi]) -> Columns:
    """Measure regions that share their settings, in as few stacks as fit."""
    order, parts = [], []
    for batch in _batches(rois):
        members = [rois[number] for number in batch]
        settings = members[0].settings
        steps = neighbour_steps(3) if settings.is_3d and not members[0].is_flat else IN_PLANE
        by_slice = settings.aggregation.startswith("2d")
        parts.append(measure(Stack([roi.level_map for roi in members], steps, by_slice), members))
        order += batch
    if len(rois) == 1:
        return parts[0]
    table = np.empty((len(parts[0]), len(rois)))
    table[:, order] = np.hstack([list(part.values()) for part in parts])
    return dict(zip(parts[0], table, strict=True))


def _batches(rois: Sequence[Roi]) -> Iterator[list[int]]:
    """Regions of like size go together, as each is padded to the widest."""
    keys = [(roi.is_flat, max(*roi.mask.shape[1:], roi.level_count) + 2) for roi in rois]
    batch: list[int] = []
    slices = 0
    for number in sorted(range(len(rois)), key=keys.__getitem__):
        (is_flat, width), depth = keys[number], len(rois[number].mask) + 1
        if batch and (is_flat != keys[batch[0]][0] or (slices + depth) * width**2 > _MOST_CELLS):
            yield batch
            batch, slices = [], 0
        batch.append(number)
        slices += depth
    yield batch
