"""The liver on a coarse grid, where the published method searches it, and the way back."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Box, Region, as_index, box_between
from vst_annotator.case.image import Image
from vst_annotator.measure.filters import bounded, strides

CELL_MM = 2.0
MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class CoarseLiver:
    """Each cell is the mean of a block of voxels."""

    hu: np.ndarray
    liver: np.ndarray
    outlined: np.ndarray  # Lesions, vessels and the gallbladder.
    spacing_mm: np.ndarray
    box: Box  # Of the image.
    block: np.ndarray  # A cell's size in voxels.

    @classmethod
    def of(cls, image: Image, liver: Region, outlined: Region, only_slice: int | None) -> "CoarseLiver":
        grid = image.grid
        box = liver.padded_box(grid, MARGIN_MM)
        if only_slice is not None:
            box = (slice(only_slice, only_slice + 1), box[1], box[2])
        start, stop = np.array([(axis.start, axis.stop) for axis in box]).T
        block = np.minimum(strides(grid, CELL_MM), stop - start)
        box = box_between(start, stop - (stop - start) % block)

        return cls(
            hu=_block_means(image.voxels[box], block),
            liver=_at_centres(liver, box, block),
            outlined=_at_centres(outlined, box, block),
            spacing_mm=block * grid.spacing_mm,
            box=box,
            block=block,
        )

    def cells(self, region: Region) -> np.ndarray:
        """Which cells have their centre in the region."""
        return _at_centres(region, self.box, self.block)

    def voxels(self, cells: Region) -> Region:
        """The image's voxels that the cells cover."""
        voxels = cells.voxels
        for axis, size in enumerate(self.block):
            voxels = voxels.repeat(size, axis)
        return Region(as_index(self.block * cells.start + [axis.start for axis in self.box]), voxels)


def _block_means(voxels: np.ndarray, block: np.ndarray) -> np.ndarray:
    slices, rows, columns = block
    means = np.empty(voxels.shape // block, np.float32)
    for index in range(len(means)):  # A slab at a time, so the scan is never copied.
        slab = bounded(voxels[index * slices : (index + 1) * slices]).sum(axis=0)
        strips = slab.reshape(means.shape[1], rows, -1).sum(axis=1)
        means[index] = sum(strips[:, offset::columns] for offset in range(columns)) / block.prod()
    return means


def _at_centres(region: Region, box: Box, block: np.ndarray) -> np.ndarray:
    return region.within(box)[tuple(slice(size // 2, None, size) for size in block)].copy()
