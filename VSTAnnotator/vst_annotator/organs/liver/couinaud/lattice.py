"""A liver's shape as the network sees it: blurred on a lattice that is scaled to the liver's volume."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every
from vst_annotator.measure.separable import along_axes

CELLS_PER_LIVER = 50_000  # About 3 mm each.
VOLUMES_ML = (150, 10_000)
MOST_CELLS_ACROSS = 160
MARGIN = 14
BLURS = (0.6, 1.6, 3.2, 6.0)  # In cells, as are all lengths below.
_REACHES = (2, 4, 8, 15)
_NEAR = 40  # Of 255, at the second blur: up to a cell or two outside the liver, and into its fissures.
_POSITION_UNIT = 16

_CUBE = np.array(list(product((-1, 0, 1), repeat=3)))
_OFFSETS = np.concatenate([_CUBE * reach for reach in _REACHES])
_BLUR_OF_OFFSET = np.arange(len(BLURS), dtype=np.int32).repeat(len(_CUBE))
VIEW_SIZE = len(_OFFSETS)


@dataclass(frozen=True, eq=False)
class Lattice:
    """Cubic cells along the axes of the liver's own grid."""

    fullness: np.ndarray  # (blur, cells...), from 0 to 255.
    first_index: np.ndarray  # The centre of cell 0, as an index of the grid.
    steps: np.ndarray  # The size of a cell, in voxels.
    axes: np.ndarray  # The directions of the axes in LPS, one a row.
    centre: np.ndarray

    def near(self, stride: int = 1) -> np.ndarray:
        """Which of every `stride`-th cell lie in the liver or just outside it."""
        finest, next_finest = self.fullness[:2, ::stride, ::stride, ::stride]
        return (next_finest > _NEAR) | (finest > _NEAR)

    def view(self, cells: np.ndarray, distortion: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the fullness around it at several reaches, and its place; both along L, P and S."""
        axes = self.axes if distortion is None else self.axes @ distortion
        offsets = np.rint(_OFFSETS @ np.linalg.inv(axes)).astype(np.int32)
        # Flat indices into `fullness`, as (cell, offset), built up an axis at a time.
        flat = _BLUR_OF_OFFSET
        for axis, length in enumerate(self.fullness.shape[1:]):
            moved = (np.arange(length, dtype=np.int32)[:, None] + offsets[:, axis]).clip(0, length - 1)
            flat = flat * length + moved[cells[:, axis]]
        surroundings = self.fullness.take(flat) / np.float32(128) - np.float32(0.8)  # About −1 to 1.
        places = (cells - self.centre) @ axes / _POSITION_UNIT
        return surroundings, places.astype(np.float32)


def lattice_of(liver: Region, grid: Grid) -> Lattice:
    volume_mm3, spacing_mm = liver.count * grid.voxel_volume_mm3, np.array(grid.spacing_mm)
    if not VOLUMES_ML[0] <= volume_mm3 / 1000 <= VOLUMES_ML[1]:
        raise NotAssessable(
            f"The liver mask holds {volume_mm3 / 1000:,.0f} mL; segments are estimated for whole livers of "
            f"{VOLUMES_ML[0]} to {VOLUMES_ML[1]:,} mL."
        )
    steps = np.cbrt(volume_mm3 / CELLS_PER_LIVER) / spacing_mm
    shape = np.ceil(liver.voxels.shape / steps).astype(int)
    if shape.max() > MOST_CELLS_ACROSS:
        extent_mm = (spacing_mm * liver.voxels.shape).max()
        raise NotAssessable(
            f"The liver mask spans {extent_mm:.0f} mm, too far for one liver. Remove stray parts."
        )
    # The share of each cell that is liver, from about two voxels across each cell.
    skips = np.maximum(steps // 2, 1).astype(int)
    samples = liver.voxels[every(skips)]
    overlaps = [_overlaps(*sizes) for sizes in zip(shape, samples.shape, steps / skips, strict=True)]
    filled = along_axes(samples, overlaps)

    fullness = np.empty((len(BLURS), *shape + 2 * MARGIN), np.uint8)
    for level, sigma in zip(fullness, BLURS, strict=True):
        blurred = along_axes(filled, [gaussian(length, sigma, MARGIN) for length in shape])
        level[:] = 255 * blurred + 0.5
    return Lattice(
        fullness=fullness,
        first_index=liver.start - skips / 2 + (0.5 - MARGIN) * steps,
        steps=steps,
        axes=grid.steps_mm / spacing_mm[:, None],
        centre=np.array(ndimage.center_of_mass(filled)) + MARGIN,
    )


def gaussian(length: int, sigma: float, margin: int = 0) -> np.ndarray:
    """SciPy's blur of `length` values as a matrix, which continues them for `margin` more on both sides."""
    impulses = np.eye(length + 2 * margin, length, -margin)
    # The divisor is part of the inputs on which the networks were trained.
    return ndimage.gaussian_filter1d(impulses, sigma, axis=0, mode="constant", truncate=5) / 1.002


def _overlaps(cells: int, voxels: int, step: float) -> np.ndarray:
    """The share of each cell that each voxel fills."""
    covered = (np.arange(voxels + 1) / step - np.arange(cells)[:, None]).clip(0, 1)
    return np.diff(covered, axis=1)
