"""The liver on a coarse grid, where it is searched, and the way back to the image's grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import VESSEL_ROLES, Case, Role
from vst_annotator.case.geometry import Box, Region, as_index, box_between
from vst_annotator.measure.filters import bounded, strides

CELL_MM = 2.0
MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class Field:
    """Each cell is the mean of a block of voxels."""

    hu: np.ndarray
    liver: np.ndarray
    known: np.ndarray  # Outlined already: lesions, vessels and the gallbladder.
    spacing_mm: np.ndarray
    box: Box
    block: np.ndarray

    def cells(self, region: Region) -> np.ndarray:
        return _centres(region, self.box, self.block)

    def voxels(self, cells: Region) -> Region:
        """The image's voxels that the cells cover."""
        voxels = cells.voxels
        for axis, size in enumerate(self.block):
            voxels = voxels.repeat(size, axis)
        return Region(as_index(self.block * cells.start + [axis.start for axis in self.box]), voxels)

    def sigma(self, sigma_mm: float) -> np.ndarray:
        """In cells; none along an axis whose cells are too thick for it to matter."""
        cells = sigma_mm / self.spacing_mm
        return np.where((cells > 0.4) & (np.array(self.hu.shape) > 1), cells, 0)

    def smoothed(self, values: np.ndarray, sigma_mm: float) -> np.ndarray:
        return ndimage.gaussian_filter(values, self.sigma(sigma_mm), output=np.float32, truncate=2.2)


def liver_field(case: Case, liver: Region, only_slice: int | None) -> Field:
    grid = case.image.grid
    box = liver.padded_box(grid, MARGIN_MM)
    if only_slice is not None:
        box = (slice(only_slice, only_slice + 1), box[1], box[2])
    start, stop = np.array([(axis.start, axis.stop) for axis in box]).T
    block = np.minimum(strides(grid, CELL_MM), stop - start)
    shape = (stop - start) // block
    box = box_between(start, start + shape * block)
    hu = np.empty(shape, np.float32)
    for index in range(shape[0]):  # A slab at a time, so the scan is never copied.
        slab = bounded(case.image.voxels[box][index * block[0] : (index + 1) * block[0]]).sum(axis=0)
        rows = slab.reshape(shape[1], block[1], -1).sum(axis=1)
        hu[index] = sum(rows[:, offset :: block[2]] for offset in range(block[2])) / block.prod()
    outlined = [lesion.region for lesion in case.lesions]
    outlined += [case.anatomy[role] for role in (*VESSEL_ROLES, Role.GALLBLADDER) if role in case.anatomy]
    known = _centres(Region.union(*outlined), box, block)
    return Field(hu, _centres(liver, box, block), known, block * grid.spacing_mm, box, block)


def _centres(region: Region, box: Box, block: np.ndarray) -> np.ndarray:
    return region.within(box)[tuple(slice(size // 2, None, size) for size in block)].copy()
