"""Following a lesion from one slice through its neighbours."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.outlines.contrast import Settings, Surroundings, Tones, radius_mm

MOST_RADII = 2.5  # From the first slice.
# How far a guess may stray beyond the first outline, in its radii. Unchecked, it creeps into muscle.
STRAY = 0.1
LEAST_PIXELS = 3


def followed(case: Case, start: Region, step: int, tones: Tones, settings: Settings) -> Iterator[Region]:
    """Each slice's outline is the guess for the next, until the lesion fades, ends, or runs into another."""
    grid, previous, largest = case.image.grid, start, start
    first = Surroundings(case, start, settings)
    for index in range(start.start[0] + step, grid.shape[0] if step > 0 else -1, step):
        travelled_mm = abs(index - start.start[0]) * grid.spacing_mm[0]
        kept = Region((start.start[0], *previous.start[1:]), previous.voxels).within(first.box)
        guess = Region.of(kept & (first.distance < STRAY), (index, first.box[1].start, first.box[2].start))
        if not guess.count or travelled_mm > MOST_RADII * radius_mm(largest, grid.spacing_mm):
            return
        around = Surroundings(case, guess, settings)
        found = around.lesion(tones)
        regrown = previous.count < largest.count / 2 and found.count > 1.5 * previous.count
        if found.count < LEAST_PIXELS or regrown:
            return
        if not 0.55 < np.median(around.likeness(tones)[found.within(around.box)]) < 2:
            return
        yield found
        previous, largest = found, max(largest, found, key=lambda region: region.count)
