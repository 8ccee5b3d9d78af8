"""Whether an image's values are Hounsfield units. Most formats do not say, so the values must."""

import math

import numpy as np

from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.memo import memoised

_SAMPLE, _SLICES = 100_000, 12
_DARK = 0.05  # Of the 99th percentile.
_DARKEST_AIR_HU = -1300  # With the noise of a sharp kernel.


def require_hounsfield(image: Image) -> None:
    """Raise NotAssessable, with the reason, unless the image is a CT in HU."""
    if doubt := _doubt(image):
        raise NotAssessable(f"The image is not in Hounsfield units: {doubt}.")


def is_hounsfield(image: Image) -> bool:
    return not _doubt(image)


@memoised
def _doubt(image: Image) -> str:
    """Why the values cannot be HU, or nothing."""
    return _doubt_of_source(image) or _doubt_of_scale(_sorted_sample(image)) or _doubt_of_values(image)


def _doubt_of_source(image: Image) -> str:
    if image.modality not in ("", "CT"):
        return f"its modality is {image.modality}, not CT"
    if image.quantity:
        return f"{image.quantity}, so it is a map of something else"
    if image.colour is not None:
        return "it is a colour picture"
    if image.voxels.itemsize == 1:
        return "it has 8 bits a pixel, as a windowed picture has"
    if image.picture and image.voxels.dtype.kind == "u" and not image.modality:
        return "it is a picture, which cannot hold negative values"
    return ""


@memoised
def _sorted_sample(image: Image) -> np.ndarray:
    values = image.voxels.flat[:: image.voxels.size // _SAMPLE | 1].astype(np.float32)
    return np.sort(values[np.isfinite(values)])


def _doubt_of_values(image: Image) -> str:
    voxels, values = image.voxels, _sorted_sample(image)
    if not values.size:
        return "it holds no numbers"

    def share(low: float, high: float) -> float:
        return float(np.searchsorted(values, high, "right") - np.searchsorted(values, low)) / values.size

    lowest, median, upper, highest = (values[int(q * (values.size - 1))] for q in (0, 0.5, 0.99, 1))
    if lowest >= -15 and highest <= 15:
        return f"its values run only from {lowest:.3g} to {highest:.3g}, as if normalised"
    # Soft tissue near 1,024 and no fat below 0. Air may still seem present, as padding moves too.
    if share(874, 1274) > 0.1 and share(-200, -30) < 0.02 and share(874, 1274) > 2 * share(400, 800):
        return (
            "its soft tissue lies near 1,024, as in a CT stored with an offset (subtract 1,024 if it is one)"
        )
    if lowest >= 0 and highest == 255 and (lowest == 0 or share(255, 255) > 0.001):
        return "its values lie between 0 and exactly 255, as in a windowed picture"
    if image.modality_is_given:  # The signs below are likely, not certain, so the user's word outranks them.
        return ""
    if share(-np.inf, -30) < 0.001 and median > 350:
        return (
            f"half of its values exceed {median:.0f} and none is fat or air, as in MR or a CT with an offset"
        )
    varied = np.count_nonzero(np.diff(values)) > 32
    # Noise takes water below 0 HU; only a magnitude or a window stops dead there.
    floored = lowest <= 2 and share(0, 0.1 * upper) > 0.1
    if varied and lowest >= 0 and floored:
        return "it has a dark background but no negative values, as in MR or a windowed picture"
    # Resampling with splines makes MR undershoot 0, though by far less than air or fat lies below it.
    lacks_air = share(-np.inf, -0.25 * upper) < 0.001
    # A CT that was blanked with 0 around an organ has no noise there, and little that is bright.
    may_be_blanked = share(175, np.inf) < 0.1 and share(0, 0) > share(-_DARK * upper, _DARK * upper) / 2
    if varied and lacks_air and not (image.modality or may_be_blanked) and _has_dark_surround(voxels, upper):
        return "the space around the body is near 0, where air is −1,000 HU, as in MR"
    # Enhanced soft tissue stays below this; lung that is stored with an offset does not.
    if varied and lowest >= 0 and share(175, np.inf) > 0.25 and upper > 400:
        return f"its values spread from {lowest:.0f} to {upper:.0f}, as in MR or a CT with an offset"
    if lowest >= 0 and median >= 85 and upper > 400 and _has_lung_vessels(voxels, median):
        return (
            "it looks like lung and its vessels, in a CT stored with an offset (subtract 1,024 if it is one)"
        )
    return ""


def _has_dark_surround(voxels: np.ndarray, bright: float) -> bool:
    """Whether most of the slices' outermost pixels are near 0."""
    edges = np.concatenate([voxels[:, [0, -1]].ravel(), voxels[:, :, [0, -1]].ravel()])
    return bool(np.mean(np.abs(edges) < _DARK * bright) > 0.5)


def _doubt_of_scale(values: np.ndarray) -> str:
    """A CT that was rescaled once too often. The values are sorted."""
    levels, counts = np.unique(values, return_counts=True)
    if levels.size < 16:  # A drawing, and no scan.
        return ""
    soft_tissue = counts[(levels > -200) & (levels < 200)].sum()
    extreme, enhanced = counts[np.abs(levels) > 300].sum(), counts[(levels > 0) & (levels < 200)].sum()
    if extreme > enhanced and not (levels % 10).any():
        return "its values are all multiples of 10 and too large, as if scaled (divide by 10 if they were)"
    # Nothing is darker than air but the padding around the field of view, which has one value.
    too_dark = counts[levels < _DARKEST_AIR_HU]
    darker_than_air = too_dark.sum() - too_dark.max(initial=0)
    if darker_than_air > max(0.05 * values.size, soft_tissue):
        return "much of it is darker than air, as if it were scaled, or its intercept were applied twice"
    if values[int(0.99 * values.size)] < -750 and values[-1] < -700:
        return "it holds no tissue, as if its intercept were applied twice (add 1,024 if it was)"
    return ""


def _has_lung_vessels(voxels: np.ndarray, background: float) -> bool:
    """Bright spots are strewn over each slice, out to its edges. A lesion's calcium stays inside it."""
    from scipy import ndimage  # Slow to import.

    slices = voxels[:: math.ceil(len(voxels) / _SLICES)]
    spots = at_edge = 0
    for plane in slices:
        labels, count = ndimage.label(plane > background + 75, np.ones((3, 3)))
        spots += count
        at_edge += len({*labels[[0, -1]].flat, *labels[:, [0, -1]].flat} - {0})
    return spots >= 5 * len(slices) and at_edge >= 2 * len(slices)
