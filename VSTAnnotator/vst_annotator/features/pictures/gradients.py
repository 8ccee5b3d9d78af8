"""Where in a picture the edges run which way, the same for a left limb as for a right one."""

import numpy as np
from scipy import ndimage

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.sift import DIRECTIONS, MIRRORED_DIRECTIONS, gradient_planes, pooled
from vst_annotator.measure.patch import Patch

CELLS = 6
_COUNT = DIRECTIONS * CELLS * CELLS // 2


def compute(patch: Patch) -> Values:
    planes = gradient_planes(patch)
    # Dividing by the strength nearby lets faint bone count as much as the edge of the skin.
    strength_nearby = ndimage.uniform_filter(planes.sum(axis=0), 9) + 0.005
    cells = np.sqrt(pooled(planes / strength_nearby, CELLS))
    mirrored = cells[MIRRORED_DIRECTIONS, :, ::-1]
    left, right = cells[..., : CELLS // 2], mirrored[..., : CELLS // 2]
    return in_order(FAMILY.features, np.ravel([left + right, abs(left - right)]).tolist())


FAMILY = Family(
    "gradients",
    "Edge strength in 8 directions and 6 × 6 cells of the exposed field, folded about its midline.",
    series("sum", "Edge strength {} on the left and right together", _COUNT)
    + series("asymmetry", "Difference between left and right in edge strength {}", _COUNT),
    compute,
)
