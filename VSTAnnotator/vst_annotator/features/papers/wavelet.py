"""Wavelet coefficients on the largest slice."""

import math

import numpy as np
from scipy import ndimage

from vst_annotator.features.family import Family, Feature, Values, in_order, series
from vst_annotator.measure.largest_section import largest_section, shares_by_bin
from vst_annotator.measure.patch import Patch

LEVELS, BINS, RANGE_IN_SDS = 3, 36, 3
_BANDS = ("horizontal", "vertical", "diagonal")
# Daubechies' filters of four taps. They are halved in power, so that a level keeps the image's units.
_LOW = (np.array([1, 3, 3, 1]) + math.sqrt(3) * np.array([1, 1, -1, -1])) / 8
_HIGH = _LOW[::-1] * (1, -1, 1, -1)


def compute(patch: Patch) -> Values:
    section = largest_section(patch)
    mean, variance, _, _ = section.inside.moments
    smooth, limit, values = section.image - mean, RANGE_IN_SDS * (math.sqrt(variance) or 1), []
    for level in range(LEVELS):
        # Spreading the taps, where the image is usually halved, leaves small lesions enough coefficients.
        low, high = (np.kron(taps, np.eye(2**level)[0])[: 3 * 2**level + 1] for taps in (_LOW, _HIGH))
        down = [ndimage.correlate1d(smooth, taps, axis=0) for taps in (low, high)]
        smooth, vertical, horizontal, diagonal = (
            ndimage.correlate1d(part, taps, axis=1) for part in down for taps in (low, high)
        )
        for band in (horizontal, vertical, diagonal):
            # Half a bin's shift puts zero in the middle of a bin, out of reach of rounding errors.
            values += shares_by_bin(band[section.mask] + limit / BINS, -limit, limit, BINS).tolist()
    dark, bright = shares_by_bin(
        section.image[section.mask], section.inside.values[0], section.inside.values[-1], 2
    )
    return in_order(FAMILY.features, [*values, bright - dark])


FAMILY = Family(
    "wavelet",
    f"Histograms of Daubechies (db2) details on the largest slice, within ±{RANGE_IN_SDS} standard "
    "deviations of the lesion's intensity, and the coarsest Haar coefficient of its histogram.",
    (
        *(
            feature
            for level in range(1, LEVELS + 1)
            for band in _BANDS
            for feature in series(
                f"{band}_{level}", f"Share of the {band} detail of level {level} in bin {{}} of {BINS}", BINS
            )
        ),
        Feature("haar", "Share of the pixels in the upper half of the range less that in the lower"),
    ),
    compute,
)
