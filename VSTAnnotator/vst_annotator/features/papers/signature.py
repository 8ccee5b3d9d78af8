"""A bit pattern of the phases of a log-Gabor filter, to be compared by Hamming distance."""

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region
from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.measure.distribution import Distribution
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.patch import Patch

ROWS, COLUMNS, BLOCK = 40, 38, 5
WAVELENGTH, BANDWIDTH = 18, 0.5  # Pixels of the normalised block, and sigma over the centre frequency.


def compute(patch: Patch) -> Values:
    picture = _picture(patch)
    size = np.array([ROWS, COLUMNS]) * BLOCK
    block = ndimage.zoom(
        picture - picture.mean(), size / picture.shape, order=1, mode="nearest", grid_mode=True
    )
    frequencies = np.fft.rfftfreq(size[1])[1:]
    gain = np.exp(-(np.log(frequencies * WAVELENGTH) ** 2) / (2 * np.log(BANDWIDTH) ** 2))
    response = np.fft.ifft(np.fft.rfft(block) * np.append(0, gain), size[1])
    dominant = response.reshape(ROWS, BLOCK, COLUMNS, BLOCK).sum(axis=(1, 3))
    # The signs of the two parts name the quadrant, and only one changes from a quadrant to the next.
    bits = dominant.view(np.float64) > 1e-9 * abs(picture).max()
    return in_order(FAMILY.features, bits.ravel().tolist())


def _picture(patch: Patch) -> np.ndarray:
    """The organ on the lesion's largest slice or, where there is none, the lesion with its margin."""
    organ, index, voxels = patch.case.organ, patch.largest_slice, patch.case.image.voxels
    if organ is not None and organ.start[0] <= index < organ.stop[0]:
        plane = Region.of(organ.voxels[None, index - organ.start[0]], (index, *organ.start[1:]))
        if plane.count:
            picture, mean = voxels[plane.box][0], Distribution.within(voxels, plane).moments[0]
            return np.where(plane.voxels[0] & np.isfinite(picture), picture, np.float64(mean))
    return largest_section(patch).image


FAMILY = Family(
    "signature",
    "Log-Gabor phase bits of the organ on the lesion's largest slice; without an organ, of the lesion.",
    series("bit", "Bit {} of the pattern of light and dark", ROWS * COLUMNS * 2),
    compute,
)
