"""The liver on a coarse grid, where it is searched, and the way back to the image's grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Box, Region, as_index, box_between
from vst_annotator.measure.filters import bounded, strides
from vst_annotator.organs.liver.roles import Role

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
    def of(cls, case: Case, liver: Region, only_slice: int | None) -> "CoarseLiver":
        grid = case.image.grid
        box = liver.padded_box(grid, MARGIN_MM)
        if only_slice is not None:
            box = (slice(only_slice, only_slice + 1), box[1], box[2])
        start, stop = np.array([(axis.start, axis.stop) for axis in box]).T
        block = np.minimum(strides(grid, CELL_MM), stop - start)
        box = box_between(start, stop - (stop - start) % block)

        outlined = [*(lesion.region for lesion in case.lesions), *case.vessels]
        if Role.GALLBLADDER in case.anatomy:
            outlined.append(case.anatomy[Role.GALLBLADDER])
        return cls(
            hu=_block_means(case.image.voxels[box], block),
            liver=_at_centres(liver, box, block),
            outlined=_at_centres(Region.union(*outlined), box, block),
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

    def blur(self, values: np.ndarray, sigma_mm: float) -> np.ndarray:
        """Not along an axis whose cells are too thick for it to matter."""
        sigma = sigma_mm / self.spacing_mm
        matters = (sigma > 0.4) & (np.array(self.hu.shape) > 1)
        return ndimage.gaussian_filter(values, sigma * matters, output=np.float32, truncate=2.2)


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
