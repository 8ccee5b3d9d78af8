"""Slopes and bends of a slab's relative intensity, across the outline and along it."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.measure.margin.slab import blur, slab_of, slopes
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

SCALES = {"fine": 0.5, "medium": 1.0, "coarse": 1.8}


@dataclass(frozen=True, eq=False)
class Relief:
    """Each is taken over its own scale, so that scales compare."""

    fall: np.ndarray  # Outwards.
    sideways: np.ndarray  # The slope along the outline.
    bend_across: np.ndarray
    bend_along: np.ndarray  # Negative on a strand that points away from the lesion; positive in a cleft.


@memoised
def reliefs_of(patch: Patch) -> dict[str, Relief]:
    """By the names of SCALES."""
    slab, reliefs = slab_of(patch), {}
    y, x = slab.normal
    for name, sigma in SCALES.items():
        down, along = slopes(blur(slab.relative, sigma) * sigma)
        (yy, xy), (_, xx) = slopes(down * sigma), slopes(along * sigma)
        bend = yy * x * x - 2 * xy * x * y + xx * y * y
        reliefs[name] = Relief(-(down * y + along * x), down * x - along * y, yy + xx - bend, bend)
    return reliefs
