"""Texture from the grey levels of touching voxels: IBSI's merged 3D co-occurrence matrix."""

import numpy as np

from vst_annotator.features.family import Family, Values
from vst_annotator.features.radiomics.cooccurrence import STATISTICS, cooccurrence, statistics
from vst_annotator.measure.distribution import lesion_distribution
from vst_annotator.measure.lattice import neighbour_steps
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised


@memoised
def lesion_levels(patch: Patch) -> np.ndarray:
    region = patch.lesion.region
    return lesion_distribution(patch).level_map(patch.case.image.voxels[region.box], region.voxels)


def compute(patch: Patch) -> Values:
    levels = lesion_levels(patch)
    if patch.is_flat:
        levels = levels[0]
    return statistics(cooccurrence(levels, neighbour_steps(levels.ndim)))


FAMILY = Family(
    "glcm",
    "Co-occurrence of 32 grey levels, merged over the 13 directions in 3D, or the 4 of one slice (IBSI).",
    STATISTICS,
    compute,
)
