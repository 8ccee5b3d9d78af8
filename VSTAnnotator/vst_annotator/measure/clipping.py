"""The range of values that a scan holds: research copies are often clipped to a soft-tissue window."""

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.measure.filters import bounded, every
from vst_annotator.memo import memoised

SAMPLES_ACROSS = 64
LEAST_SHARE = 2e-4  # Of the voxels, piled up at the very end of the range.


@memoised
def clipped_range_hu(case: Case) -> tuple[float, float]:
    """The values at which the scan was cut off, or infinities."""
    voxels = case.image.voxels
    samples = bounded(voxels[every(np.array(voxels.shape) // SAMPLES_ACROSS + 1)])
    floor, ceiling = (
        float(end) if np.count_nonzero(samples == end) >= max(10, LEAST_SHARE * samples.size) else beyond
        for end, beyond in ((samples.min(), -np.inf), (samples.max(), np.inf))
    )
    return floor, ceiling
