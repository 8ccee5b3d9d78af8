"""The names that callers have yet to move off."""

import numpy as np

from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.noise import MAD_TO_SD
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue as nearby_liver

__all__ = ["MAD_TO_SD", "core_values", "nearby_liver"]


def core_values(patch: Patch) -> np.ndarray:
    core = lesion_core(patch).region
    values = patch.case.image.voxels[core.box][core.voxels].astype(float)
    values = values[np.isfinite(values)]
    return values if values.size else patch.values
