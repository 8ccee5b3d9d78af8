"""A Gabor filter bank on the largest slice."""

import math

from vst_annotator.features.family import Family, Feature, Values, in_order
from vst_annotator.features.papers.gabor_bank import magnitude_statistics
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.patch import Patch

WAVELENGTHS, ANGLES = (3, 5, 8, 13), (0, 45, 90, 135)


def compute(patch: Patch) -> Values:
    section = largest_section(patch)
    signal = section.image - section.inside.moments[0]
    directions = [(math.sin(angle), math.cos(angle)) for angle in map(math.radians, ANGLES)]
    found = magnitude_statistics(signal, section.mask, (1, 1), WAVELENGTHS, directions)
    return in_order(FAMILY.features, found.ravel())


FAMILY = Family(
    "gabor",
    "Responses to stripes on the largest slice, at 4 wavelengths and 4 angles.",
    tuple(
        Feature(f"{name}_{length}px_{angle}", f"{word} of stripes {length} pixels apart at {angle}°", "HU")
        for length in WAVELENGTHS
        for angle in ANGLES
        for name, word in (("mean", "Strength"), ("sd", "Unevenness"))
    ),
    compute,
)
