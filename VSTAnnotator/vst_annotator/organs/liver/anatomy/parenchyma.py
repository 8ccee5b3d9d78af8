"""The attenuation of the whole liver, away from its lesions, vessels and capsule."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vst_annotator.case.case import Case, Phase, require_organ
from vst_annotator.case.geometry import Grid, Region, as_index, as_vector, covered
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import bounded, every, smoothed, strides
from vst_annotator.measure.morphology import dilate
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.phases import study_shifts
from vst_annotator.organs.liver.anatomy.registration import in_view, resampled

SAMPLE_STEPS_MM = (4.0, 1.5, 1.5)
CLEARANCE_MM = 4.0
LEAST_SAMPLES = 200
BLOCK_MM = 24.0  # Wide enough that a vessel does not move a block's median.
LEAST_BLOCK_SHARE = 0.3
VESSEL_PERCENTILE = 99.8


@dataclass(frozen=True)
class Parenchyma:
    median_hu: float
    vessels_hu: float  # The brightest of the vessels inside it, outlined or not.
    darkest_hu: float  # Likewise the darkest, which without contrast are the vessels.
    block_hu: np.ndarray  # The medians of blocks all over it.


@memoised
def parenchyma(case: Case) -> Parenchyma:
    """On the outlined scan."""
    return _measure(case, None)


def parenchyma_in(case: Case, phase: Phase) -> Parenchyma:
    """In one of the phases that were given, as far as that covers the liver."""
    return parenchyma(case) if phase is case.phase else _measure(case, phase)


def _measure(case: Case, further_phase: Phase | None) -> Parenchyma:
    liver, grid = require_organ(case), case.image.grid
    steps = strides(grid, SAMPLE_STEPS_MM)
    spacing, picks = steps * grid.spacing_mm, every(steps)
    box = liver.padded_box(grid, (0, CLEARANCE_MM, CLEARANCE_MM))

    def sampled(regions: list[Region]) -> np.ndarray:
        return covered(regions, box)[picks]

    raw = bounded(case.image.voxels[box][picks])
    excluded = ~sampled([liver]) | sampled([lesion.region for lesion in case.lesions])
    if further_phase:
        first, second, third = map(as_vector, np.multiply(grid.steps_mm, steps[:, None]))
        lattice = Grid(as_index(raw.shape), grid.cropped(box).origin_mm, (first, second, third))
        raw, in_scan = _further_phase_on(lattice, case, further_phase)
        excluded |= ~in_scan
    values = smoothed(raw, (np.inf, *spacing[1:]), 4.0)
    clear = ~dilate(excluded, spacing, CLEARANCE_MM)
    tissue = clear & ~sampled(case.vessels)
    if np.count_nonzero(tissue) < LEAST_SAMPLES:
        raise NotAssessable("The mask holds too little liver that is clear of lesions.")
    return Parenchyma(
        float(np.median(values[tissue])),
        float(np.percentile(values[clear], VESSEL_PERCENTILE)),
        float(np.percentile(values[clear], 100 - VESSEL_PERCENTILE)),
        _block_medians(values, tissue, np.maximum(np.rint(BLOCK_MM / spacing), 1).astype(int)),
    )


def _further_phase_on(lattice: Grid, case: Case, phase: Phase) -> tuple[np.ndarray, np.ndarray]:
    """The phase's HU at the lattice's points, allowing for breathing, and which points it covers."""
    image = case.other_phases[phase]
    require_hounsfield(image)
    if (shift_mm := study_shifts(case)[phase]) is None:
        raise NotAssessable("It could not be aligned with the outlined scan.")
    points_mm = lattice.to_world(np.moveaxis(np.indices(lattice.shape), 0, -1)) + shift_mm
    return resampled(image, lattice, shift_mm), in_view(image, points_mm)


def _block_medians(values: np.ndarray, tissue: np.ndarray, size: np.ndarray) -> np.ndarray:
    size = np.minimum(size, values.shape)
    spans = [
        [slice(start, start + across) for start in range(0, length, across)]
        for length, across in zip(values.shape, size, strict=True)
    ]
    least_count = LEAST_BLOCK_SHARE * size.prod()
    blocks = (values[box][tissue[box]] for box in product(*spans))
    return np.array([np.median(block) for block in blocks if block.size >= least_count], values.dtype)
