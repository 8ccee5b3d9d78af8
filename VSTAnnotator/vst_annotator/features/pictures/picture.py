"""A lesion's largest slice, or a whole radiograph, brought to one size and range of grey."""

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

_MOST_PIXELS = 448  # Along a side: twice what any family looks at.
_LEAST_PIXELS = 8
_MOST_ASPECT = 1.3


@memoised
def whole_picture(patch: Patch) -> np.ndarray:
    """The outline's extent on its largest slice, from 0 to 1."""
    region = patch.lesion.region
    areas = region.profiles[0]
    largest = np.flatnonzero(areas == areas.max())  # All of a whole volume's slices; the middle one is taken.
    picture = patch.case.image.voxels[region.box][largest[largest.size // 2]].astype(np.float32)
    if min(picture.shape) < _LEAST_PIXELS:
        raise NotAssessable(f"The picture is under {_LEAST_PIXELS} pixels across.")
    known = np.isfinite(picture)
    picture[~known] = picture[known].min() if known.any() else 0
    size = np.multiply(picture.shape, patch.spacing_mm[1:])
    size *= min(max(picture.shape), _MOST_PIXELS) / size.max()
    return stretched(resized(picture, *np.maximum(size.round(), 1).astype(int)))


@memoised
def exposed_field(patch: Patch) -> np.ndarray:
    """The picture without the dark frame of collimation."""
    picture = whole_picture(patch)
    # The opening removes side markers and burnt-in text.
    solid = ndimage.grey_opening(picture, size=max(picture.shape) // 24 | 1)
    bright = solid > solid.min() + 0.3 * np.ptp(solid)
    if not bright.any():
        return picture
    (box,) = ndimage.find_objects(bright.astype(np.uint8))
    first, stop = np.array([(axis.start, axis.stop) for axis in box]).T
    extents = stop - first
    # A narrow field is widened, so that a limb is not stretched to a square; each gets a margin of 2%.
    wanted = np.maximum(extents, extents.max() / _MOST_ASPECT) * 1.04
    margins = ((wanted - extents) / 2).astype(int)
    sizes = np.minimum(extents + 2 * margins, picture.shape)
    top, left = (first - margins).clip(0, picture.shape - sizes)
    field = picture[top : top + sizes[0], left : left + sizes[1]]
    return stretched(field)


def resized(picture: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return np.array(Pillow.fromarray(picture).resize((columns, rows), Pillow.Resampling.BICUBIC))


def stretched(picture: np.ndarray) -> np.ndarray:
    low, high = np.quantile(picture, (0.005, 0.995))
    if high - low <= 1e-6 * abs(high):
        raise NotAssessable("The picture is blank.")
    return ((picture - low) / (high - low)).clip(0, 1).astype(np.float32)
