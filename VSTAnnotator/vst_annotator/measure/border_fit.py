"""How well a mask's border follows an edge in the image, where the mask lies and where else it might belong.

The image is sampled in pairs of points, just inside and just outside the border. On an edge, the inner point
is more like the mask's tissue than the outer one. Only ranks are compared, so any modality will do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from vst_annotator.case.geometry import Grid, Region, covered
from vst_annotator.case.image import Image
from vst_annotator.measure.filters import strides

DEPTH_MM = 3.0  # Of each point of a pair from the border, which clears the edge's blur.
LEAST_DEPTH_PIXELS = 2
MOST_SLICES = 12
MOST_PAIRS = 400
SHIFT_STEP_MM = 5.0
MOST_SHIFT_STEPS = 7
MOST_SPREAD_LEFT = 0.7
_NEIGHBOURS = np.array([(0, 0, 0), (0, -1, -1), (0, -1, 1), (0, 1, -1), (0, 1, 1)])
_DIRECTIONS = ("left to right", "front to back", "head to foot")  # Along L, P and S.


@dataclass(frozen=True)
class Placement:
    """Another place for a mask, and its fit there."""

    fit: float
    words: str  # Such as "flipped left to right".


def border_pairs(
    region: Region, grid: Grid, without: Sequence[Region] = (), depth_mm: float = DEPTH_MM
) -> np.ndarray:
    """(pair, inner or outer, axis): indices across the region's border, along rows and columns.

    No point lies beyond the image or in a region of `without`.
    """
    depths = np.maximum(strides(grid, depth_mm), LEAST_DEPTH_PIXELS)
    pairs = [np.zeros((0, 2, 3), int)]
    _, rows, columns = region.padded_box(grid, depths * grid.spacing_mm)
    drawn = np.flatnonzero(region.voxels.any(axis=(1, 2))) + region.start[0]
    every_nth = len(drawn) // MOST_SLICES + 1
    for index in drawn[every_nth // 2 :: every_nth]:
        box = (slice(index, index + 1), rows, columns)
        mask, excluded = region.within(box), covered(without, box)
        corner = np.array([index, rows.start, columns.start])
        pairs += [_pairs_along(mask, excluded, axis, depths[axis]) + corner for axis in (1, 2)]
    # Shuffled, as every second pair would lie on one side of the mask only.
    return np.random.default_rng(0).permutation(np.concatenate(pairs))[:MOST_PAIRS]


def _pairs_along(mask: np.ndarray, excluded: np.ndarray, axis: int, depth: int) -> np.ndarray:
    step = np.eye(3, dtype=int)[axis]
    before_border = np.argwhere(np.diff(mask, axis=axis))
    pairs = np.stack([before_border - (depth - 1) * step, before_border + depth * step], axis=1)
    pairs = pairs[((pairs >= 0) & (pairs < mask.shape)).all(axis=(1, 2))]
    entering = ~mask[tuple(pairs[:, 0].T)]
    pairs[entering] = pairs[entering, ::-1]
    inner, outer = tuple(pairs[:, 0].T), tuple(pairs[:, 1].T)
    return pairs[mask[inner] & ~mask[outer] & ~excluded[inner] & ~excluded[outer]]


def border_fit(image: Image, borders: Sequence[np.ndarray]) -> float:
    """1 if the borders lie wholly on edges, and about 0 if nowhere. Each encloses its own tissue."""
    fits = [_fits(_values(image, pairs, _NEIGHBOURS)) for pairs in borders]
    return float(np.average(fits, weights=[len(pairs) for pairs in borders]))


def inner_values(image: Image, pairs: np.ndarray) -> np.ndarray:
    return _values(image, pairs[:, 0], _NEIGHBOURS)


def best_flip(image: Image, borders: Sequence[np.ndarray]) -> Placement:
    """Of the mask's flips and transpositions within the image's array, the one that fits best."""
    last = np.subtract(image.grid.shape, 1)
    directions = np.array([_DIRECTIONS[np.abs(step).argmax()] for step in image.grid.steps_mm])
    placements = []
    for flipped in map(np.array, product((False, True), repeat=3)):
        moved = [np.where(flipped, last - pairs, pairs) for pairs in borders]
        placements.append(Placement(border_fit(image, moved), f"flipped {' and '.join(directions[flipped])}"))
        if last[1] == last[2]:
            transposed = [pairs[..., [0, 2, 1]] for pairs in moved]
            placements.append(Placement(border_fit(image, transposed), "its rows and columns were swapped"))
    # Of equal fits the first is taken, which has the fewest flips.
    return max(placements, key=lambda placement: placement.fit)


def best_shift(image: Image, borders: Sequence[np.ndarray]) -> Placement:
    """Of the shifts of one tissue's mask by up to 35 mm along each axis, the one that fits best."""
    pairs = np.concatenate(borders)
    reach = np.arange(-MOST_SHIFT_STEPS, MOST_SHIFT_STEPS + 1)
    shifts = np.array(list(product(reach, repeat=3))) * strides(image.grid, SHIFT_STEP_MM)
    shifts = shifts[(np.abs(shifts) < image.grid.shape).all(axis=1)]
    # A few unsmoothed pairs are enough to rank the shifts.
    few = pairs[:100]
    rough_fits = _fits(_values(image, few + shifts[:, None, None], _NEIGHBOURS[:1]))
    likeliest = shifts[np.argsort(rough_fits)[-10:]]
    fits = _fits(_values(image, pairs + likeliest[:, None, None], _NEIGHBOURS))
    shift = likeliest[fits.argmax()]
    # A tight or partial mask can be moved onto an edge too, but it holds no purer tissue there.
    before, after = (_spread(inner_values(image, each)) for each in (pairs, pairs + shift))
    fit = float(fits.max()) if after < MOST_SPREAD_LEFT * before else 0.0
    return Placement(fit, f"shifted by about {np.linalg.norm(shift * image.grid.spacing_mm):.0f} mm")


def _spread(values: np.ndarray) -> float:
    return float(np.abs(values - np.median(values)).mean())


def _values(image: Image, indices: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """At each index, the mean over its `neighbours`. Beyond the image lie its outermost voxels."""
    places = (indices[..., None, :] + neighbours).clip(0, np.subtract(image.grid.shape, 1))
    values = image.voxels[tuple(np.moveaxis(places, -1, 0))].astype(np.float32)
    return np.nan_to_num(values, posinf=0, neginf=0).mean(axis=-1, dtype=float)


def _fits(values: np.ndarray) -> np.ndarray:
    """From (..., pair, inner or outer): the mean of sign(|outer − tissue| − |inner − tissue|)."""
    tissue = np.median(values[..., 0], axis=-1)[..., None, None]
    unlikeness = np.abs(values - tissue)
    return np.sign(unlikeness[..., 1] - unlikeness[..., 0]).mean(axis=-1)
