"""Following a lesion from one slice through its neighbours."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.outlines.threshold import (
    Intensities,
    ThresholdOutliner,
    ThresholdSettings,
    equivalent_radius_mm,
)

MOST_RADII = 2.5  # From the first slice.
# How far a guess may stray beyond the first outline, in its radii. Unchecked, it creeps into muscle.
STRAY = 0.1
LEAST_PIXELS = 3
LIKENESS_RANGE = (0.55, 2.0)  # Below it the lesion has faded, and above it this is fat or a vessel.


def follow_slices(
    case: Case, start: Region, step: int, intensities: Intensities, settings: ThresholdSettings
) -> Iterator[Region]:
    """Each slice's outline is the guess for the next, until the lesion fades, ends, or runs into another."""
    grid, first_slice = case.image.grid, start.start[0]
    first = ThresholdOutliner(case, start, settings)
    previous = largest = start
    for index in range(first_slice + step, grid.shape[0] if step > 0 else -1, step):
        travelled_mm = abs(index - first_slice) * grid.spacing_mm[0]
        allowed = _on_slice(previous, first_slice).within(first.box) & (first.distance < STRAY)
        if not allowed.any() or travelled_mm > MOST_RADII * equivalent_radius_mm(largest, grid.spacing_mm):
            return
        outliner = ThresholdOutliner(case, _on_slice(first.region(allowed), index), settings)
        found = outliner.outline(intensities)
        grows_again = previous.count < largest.count / 2 and found.count > 1.5 * previous.count
        if found.count < LEAST_PIXELS or grows_again:
            return
        likeness = np.median(outliner.likeness(intensities)[found.within(outliner.box)])
        if not LIKENESS_RANGE[0] < likeness < LIKENESS_RANGE[1]:
            return
        yield found
        previous = found
        largest = max(largest, found, key=lambda region: region.count)


def _on_slice(region: Region, index: int) -> Region:
    return Region((index, *region.start[1:]), region.voxels)
