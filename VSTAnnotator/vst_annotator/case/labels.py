"""Finding the labels of a label map."""

import numpy as np

from vst_annotator.case.geometry import Box, Index, Region, as_index
from vst_annotator.case.limits import MOST_LESIONS
from vst_annotator.errors import InputError

_SMALL_LABEL = 4  # Up to here, it is quickest to look for each value in turn.
_FEW_LABELS = 16
_SAMPLED_LABELS = 8
_MOST_SCALING_ERROR = 0.02
# A label is scattered as dust if it fills under this share of its box,
_DUST_FILL = 0.1
_DUST_NEIGHBOURS = 0.6  # and under this share of its voxels have one of its own next in their row.


def regions_by_label(labels: np.ndarray, what: str = "The mask") -> dict[float, Region]:
    """Each non-zero value's voxels, in the order of the values. A continuous map is refused."""
    labels = _without_scaling_error(labels)
    labelled = Region.of(labels)
    crop = labels[labelled.box]
    if (
        crop.size
        and crop.dtype.kind in "iu"
        and crop.min() >= 0
        and (highest := int(crop.max())) <= _SMALL_LABEL
    ):
        if highest == 1:
            return {1: labelled}
        regions = {value: Region.of(crop == value, labelled.start) for value in range(1, highest + 1)}
        return {value: region for value, region in regions.items() if region.count}
    return _regions_of_any_values(crop, labelled, what)


def _regions_of_any_values(crop: np.ndarray, labelled: Region, what: str) -> dict[float, Region]:
    from scipy import ndimage  # Slow to import.

    refusal = InputError(
        f"{what} holds continuous values, as a probability map, an image, or a smoothed or JPEG mask does. "
        "Threshold it into labels first, and check that the image and the mask are not swapped."
    )
    found: set[float] = set()
    for plane, used in zip(crop, labelled.voxels, strict=True):  # So an image is refused at its first slice.
        distinct = np.unique(plane[used])
        found.update(distinct[~np.isnan(distinct)].tolist())
        if _are_continuous(found):
            raise refusal
    if not found:
        return {}

    # SciPy finds the boxes of the numbers 1, 2, ... A slice at a time keeps the 64-bit indices small.
    values = np.array(sorted(found), crop.dtype)
    numbers = np.zeros(crop.shape, np.min_scalar_type(len(values) + 1))
    for plane, used, numbered in zip(crop, labelled.voxels, numbers, strict=True):
        numbered[used] = np.searchsorted(values, plane[used]) + 1
    boxes = dict(zip(values.tolist(), ndimage.find_objects(numbers, len(values)), strict=True))

    if len(values) > _FEW_LABELS:
        # Whole numbers can be a continuous map too: then a typical value is scattered as dust.
        sample = list(boxes)[:: len(boxes) // _SAMPLED_LABELS]
        if np.mean([_is_dust(crop[boxes[value]] == value) for value in sample]) > 0.5:
            raise refusal
    return {value: _region(crop, box, value, labelled.start) for value, box in boxes.items()}


def label_regions(labels: np.ndarray, start: Index = (0, 0, 0)) -> dict[float, Region]:
    """As `regions_by_label`, for small whole numbers that are known to be labels, from the index `start`."""
    from scipy import ndimage

    boxes = enumerate(ndimage.find_objects(labels), 1)
    return {value: _region(labels, box, value, start) for value, box in boxes if box}


def _without_scaling_error(labels: np.ndarray) -> np.ndarray:
    """nibabel may store labels with a scale, so that they read 0, 1.00002 and 2."""
    if labels.dtype.kind != "f":
        return labels
    largest_error = 0.0
    for plane in labels:
        largest_error = max(largest_error, np.nanmax(np.abs(plane - np.rint(plane)), initial=0))
        if largest_error > _MOST_SCALING_ERROR:
            return labels
    if not largest_error:
        return labels
    rounded = np.rint(labels)
    return rounded if rounded.any() else labels  # The only value of a mask may be 0.00392.


def _region(labels: np.ndarray, box: Box, value: float, start: Index) -> Region:
    corner = np.add(start, [axis.start for axis in box])
    return Region(as_index(corner), np.equal(labels[box], value, order="C"))


def _are_continuous(values: set[float]) -> bool:
    has_fractions = len(values) > 1 and not all(float(value).is_integer() for value in values)
    return has_fractions or len(values) > MOST_LESIONS or (len(values) > _FEW_LABELS and min(values) < 0)


def _is_dust(mask: np.ndarray) -> bool:
    neighbours = np.count_nonzero(mask[..., 1:] & mask[..., :-1])
    return bool(mask.mean() < _DUST_FILL and neighbours < _DUST_NEIGHBOURS * np.count_nonzero(mask))
