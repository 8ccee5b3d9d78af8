"""A coarse sample of what lies well inside the organ's mask."""

import numpy as np

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import covered
from vst_annotator.measure.filters import bounded, every, smoothed, strides
from vst_annotator.measure.morphology import dilate
from vst_annotator.memo import memoised

SAMPLE_STEPS_MM = (4.0, 2.5, 2.5)
CLEARANCE_MM = 5.0  # A loose mask takes in this much of the organ's surroundings.
SMOOTHING_MM = 7.0


@memoised
def organ_interior(case: Case) -> np.ndarray:
    """Smoothed values, clear of the mask's border and of the lesions. There may be none."""
    organ, grid = require_organ(case), case.image.grid
    steps = strides(grid, SAMPLE_STEPS_MM)
    spacing_mm, picks = steps * grid.spacing_mm, every(steps)
    # An organ that is drawn on a few slices would vanish if it were cleared across them too.
    is_slab = len(organ.voxels) * grid.spacing_mm[0] < 4 * CLEARANCE_MM
    box = organ.padded_box(grid, (0 if is_slab else CLEARANCE_MM, CLEARANCE_MM, CLEARANCE_MM))
    outside = ~organ.within(box)[picks] | covered((lesion.region for lesion in case.lesions), box)[picks]
    clear = ~dilate(outside, spacing_mm, CLEARANCE_MM)
    values = bounded(case.image.voxels[box][picks])
    return smoothed(values, (np.inf, *spacing_mm[1:]), SMOOTHING_MM)[clear]
