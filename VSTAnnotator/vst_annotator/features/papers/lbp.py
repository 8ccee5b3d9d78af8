"""Local binary patterns on the largest slice."""

import numpy as np
from scipy import ndimage

from vst_annotator.features.family import Family, Feature, Values, in_order
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.patch import Patch

POINTS, RADIUS = 10, 2


def compute(patch: Patch) -> Values:
    section = largest_section(patch)
    centres, values = np.array(section.mask.nonzero()), section.image[section.mask]
    # Interpolating between equal pixels must not come out darker by a rounding error.
    least = values - 1e-9 * abs(values)
    bits = np.array(
        [
            ndimage.map_coordinates(section.image, centres + RADIUS * step[:, None], order=1) >= least
            for step in (np.array([np.sin(a), np.cos(a)]) for a in np.arange(POINTS) * 2 * np.pi / POINTS)
        ]
    )
    changes = (bits != np.roll(bits, 1, axis=0)).sum(axis=0)
    patterns = np.where(changes <= 2, bits.sum(axis=0), POINTS + 1)
    return in_order(FAMILY.features, np.bincount(patterns, minlength=POINTS + 2) / patterns.size)


FAMILY = Family(
    "lbp",
    f"Uniform local binary patterns on the largest slice: {POINTS} neighbours at {RADIUS} pixels.",
    (
        *(
            Feature(f"arc_{n}", f"Share of the pixels with an arc of {n} of {POINTS} neighbours no darker")
            for n in range(POINTS + 1)
        ),
        Feature("mixed", "Share of the pixels whose brighter and darker neighbours alternate"),
    ),
    compute,
)
