"""Finding the labels of a label map, in one pass and without a copy of it."""

from collections.abc import Callable

import numpy as np

from vst_annotator.case.geometry import Box, Region, box_between
from vst_annotator.case.limits import MOST_LESIONS
from vst_annotator.errors import InputError

_SLAB_VOXELS = 2**21
_FEW_LABELS = 16


def regions_by_label(labels: np.ndarray, what: str = "The mask") -> dict[float, Region]:
    """Each non-zero value's voxels, in the order of the values. A continuous map is refused."""
    refusal = InputError(
        f"{what} holds continuous values, as a probability map, an image, or a smoothed or JPEG mask does. "
        "Threshold it into labels first, and check that the image and the mask are not swapped."
    )

    def check(values: set[float]) -> None:
        odd = len(values) > 1 and not all(float(value).is_integer() for value in values)
        if odd or len(values) > MOST_LESIONS or (len(values) > _FEW_LABELS and min(values) < 0):
            raise refusal

    boxes = _boxes(labels, check)
    if len(boxes) > _FEW_LABELS:
        # Whole numbers can be a continuous map too: then a typical value is scattered as dust.
        sample = list(boxes)[:: len(boxes) // 8]
        if np.mean([_is_dust(labels[boxes[value]] == value) for value in sample]) > 0.5:
            raise refusal
    return _regions(labels, boxes)


def label_regions(labels: np.ndarray) -> dict[float, Region]:
    """As `regions_by_label`, for an array that is known to hold labels."""
    return _regions(labels, _boxes(labels, lambda _: None))


def _regions(labels: np.ndarray, boxes: dict[float, Box]) -> dict[float, Region]:
    return {
        value: Region((box[0].start, box[1].start, box[2].start), np.equal(labels[box], value, order="C"))
        for value, box in boxes.items()
    }


def _boxes(labels: np.ndarray, check: Callable[[set[float]], None]) -> dict[float, Box]:
    extents: dict[float, tuple[np.ndarray, np.ndarray]] = {}
    depth = max(1, _SLAB_VOXELS // labels[0].size)
    for first in range(0, len(labels), depth):
        values, starts, stops = _runs(labels[first : first + depth])
        if not values.size:
            continue
        found, firsts = np.unique(values, return_index=True)
        check({*extents, *found[: MOST_LESIONS + 1].tolist()})
        lows = np.minimum.reduceat(starts, firsts) + np.array([first, 0, 0])
        highs = np.maximum.reduceat(stops, firsts) + np.array([first, 0, 0])
        for value, low, high in zip(found.tolist(), lows, highs, strict=True):
            known = extents.get(value, (low, high))
            extents[value] = np.minimum(known[0], low), np.maximum(known[1], high)
    return {value: box_between(*extents[value]) for value in sorted(extents)}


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


def _is_dust(mask: np.ndarray) -> bool:
    neighbours = np.count_nonzero(mask[..., 1:] & mask[..., :-1])
    return bool(mask.mean() < 0.1 and neighbours < 0.6 * np.count_nonzero(mask))
