"""Finding the labels of a label map, in one pass and without a copy of it."""

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.imaging.geometry import Region, as_index, box_between

MOST_LABELS = 10_000
_SLAB_VOXELS = 2**21


def regions_by_label(labels: np.ndarray, what: str = "The mask") -> dict[float, Region]:
    """Each non-zero value's voxels, in the order of the values. A continuous map is refused."""
    extents: dict[float, tuple[np.ndarray, np.ndarray]] = {}
    runs: dict[float, int] = {}
    depth = max(1, _SLAB_VOXELS // max(1, labels[0].size))
    for first in range(0, len(labels), depth):
        values, starts, stops = _runs(labels[first : first + depth])
        found, firsts, counts = np.unique(values, return_index=True, return_counts=True)
        _check_values({*extents, *found[: MOST_LABELS + 1].tolist()}, what)
        if not found.size:
            continue
        lows = np.minimum.reduceat(starts, firsts) + np.array([first, 0, 0])
        highs = np.maximum.reduceat(stops, firsts) + np.array([first, 0, 0])
        for value, low, high, count in zip(found.tolist(), lows, highs, counts, strict=True):
            known = extents.get(value, (low, high))
            extents[value] = np.minimum(known[0], low), np.maximum(known[1], high)
            runs[value] = runs.get(value, 0) + count
    _check_solid(labels, extents, runs, what)
    return {
        value: Region(as_index(low), np.equal(labels[box_between(low, high)], value, order="C"))
        for value, (low, high) in sorted(extents.items())
    }


def _runs(slab: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The value, first index and end of each run of one label along a row, sorted by value."""
    if slab.dtype.kind == "f":
        slab = np.where(np.isnan(slab), 0, slab)
    flat = slab.ravel()
    changes = np.ones(flat.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[:: slab.shape[2]] = True
    edges = np.flatnonzero(changes)
    values = flat[edges[:-1]]
    kept = np.flatnonzero(values)
    kept = kept[np.argsort(values[kept], kind="stable")]
    starts = np.stack(np.unravel_index(edges[kept], slab.shape), axis=1)
    stops = np.stack(np.unravel_index(edges[kept + 1] - 1, slab.shape), axis=1) + 1
    return values[kept], starts, stops


def _check_values(values: set[float], what: str) -> None:
    fractional = not all(float(value).is_integer() for value in values)
    if len(values) > MOST_LABELS or (len(values) > 1 and (fractional or min(values) < 0 < len(values) - 16)):
        raise _continuous(what)


def _check_solid(
    labels: np.ndarray, extents: dict[float, tuple[np.ndarray, np.ndarray]], runs: dict[float, int], what: str
) -> None:
    """Whole numbers can be a continuous map too: then a typical value is scattered as dust over its extent."""
    if len(extents) > 16:
        sample = sorted(extents)[:: len(extents) // 8]
        boxes = [labels[box_between(*extents[value])] == value for value in sample]
        dust = [
            box.mean() < 0.1 and box.sum() < 3 * runs[value] for box, value in zip(boxes, sample, strict=True)
        ]
        if np.mean(dust) > 0.5:
            raise _continuous(what)


def _continuous(what: str) -> InputError:
    return InputError(
        f"{what} holds continuous values, as a probability map, an image, or a smoothed or JPEG mask does. "
        "Threshold it into labels first, and check that the image and the mask are not swapped."
    )
