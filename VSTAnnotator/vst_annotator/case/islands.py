"""The 26-connected islands of a Region, found from its runs of voxels, which are few."""

import math
from collections.abc import Sequence

import numpy as np

from vst_annotator.case.connected import components
from vst_annotator.case.geometry import Grid, Index, Region, as_index
from vst_annotator.case.limits import check_lesion_count
from vst_annotator.errors import InputError

# The most that a fragment has of the largest part's voxels, and its widest gap over that part's length.
# They hold the pieces of each of LIDC-IDRI's nodules, as the majority of its readers outlined them.
_FRAGMENTS = ((0.5, 0.25), (0.25, 0.4), (0.02, 0.6))
_MOST_RUNS = 5_000_000  # Each takes about 250 bytes. A whole body has under a million.


def islands(region: Region) -> list[Region]:
    """Largest first; equal ones in the order of their position."""
    if not region.count:
        return []
    starts, stops, shape = _runs(region.voxels)
    roots = components(starts.size, *_touching(starts, stops, shape))
    if not roots.any():
        return [region]
    check_lesion_count(int(np.count_nonzero(roots == np.arange(roots.size))))
    order = roots.argsort(kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(roots[order])) + 1)
    return sorted(
        (_region_of(starts[runs], stops[runs], shape, region.start) for runs in parts), key=largest_first
    )


def are_one_lesion(parts: Sequence[Region], grid: Grid) -> bool:
    """Whether all but the largest are its fragments, as a vote among readers or a slip of the brush leaves.

    A fragment lies near the largest part, and the smaller it is the farther it may lie.
    """
    from scipy.spatial import KDTree

    if len(parts) < 2:
        return True
    main, *others = sorted(parts, key=largest_first)
    length_mm = np.max(np.multiply(main.voxels.shape, grid.spacing_mm)[np.array(grid.shape) > 1])
    tree = KDTree(main.indices() * grid.spacing_mm)
    for part in others:
        gap_mm = tree.query(part.indices() * grid.spacing_mm)[0].min()
        if not any(
            part.count <= share * main.count and gap_mm <= reach * length_mm for share, reach in _FRAGMENTS
        ):
            return False
    return True


def largest_first(region: Region) -> tuple[int, tuple[int, ...], str]:
    return -region.count, region.start, region.digest


def _runs(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray, Index]:
    """Where each stretch of voxels along a row starts and stops, in a flat array, and that array's shape.

    It has an empty column before each row, and an empty row after each slice.
    """
    slices, rows, columns = voxels.shape
    flat = np.zeros(slices * (rows + 1) * (columns + 1) + 1, bool)
    shape = slices, rows + 1, columns + 1
    flat[:-1].reshape(shape)[:, :-1, 1:] = voxels
    changes = flat[1:] != flat[:-1]
    if np.count_nonzero(changes) > 2 * _MOST_RUNS:
        raise InputError("The masks are too scattered to split. Remove the specks, or give `split=False`.")
    edges = changes.nonzero()[0] + 1
    return edges[::2], edges[1::2], shape


def _touching(starts: np.ndarray, stops: np.ndarray, shape: Index) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of runs that touch: in the next row, or in one of three rows of the next slice."""
    _, rows, columns = shape
    offsets = np.array([[1], [rows - 1], [rows], [rows + 1]]) * columns
    lowest = stops.searchsorted(starts + offsets).ravel()
    counts = starts.searchsorted(stops + offsets, side="right").ravel() - lowest
    pairs = np.arange(counts.size).repeat(counts)
    # Each run meets a row's runs from the lowest on, one after the other.
    others = (lowest - counts.cumsum() + counts).take(pairs) + np.arange(pairs.size)
    return pairs % starts.size, others


def _region_of(starts: np.ndarray, stops: np.ndarray, shape: Index, origin: Index) -> Region:
    firsts, lengths = np.array(np.unravel_index(starts, shape)), stops - starts
    low, high = firsts.min(axis=1), firsts.max(axis=1) + 1
    high[2] = (firsts[2] + lengths).max()
    own_starts = np.ravel_multi_index(tuple(firsts - low[:, None]), as_index(high - low))
    # Gaps and runs alternate.
    edges = np.concatenate(
        [[0], np.column_stack([own_starts, own_starts + lengths]).ravel(), [math.prod(high - low)]]
    )
    voxels = (np.arange(edges.size - 1) % 2 == 1).repeat(np.diff(edges))
    return Region(as_index(low + origin - (0, 0, 1)), voxels.reshape(high - low))
