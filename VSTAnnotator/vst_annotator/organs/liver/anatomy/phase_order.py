"""Whether the scans of a study can be the phases that they are said to be."""

from itertools import combinations

import numpy as np

from vst_annotator.case.case import Case, Phase
from vst_annotator.case.geometry import covered
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every, strides
from vst_annotator.organs.liver.anatomy.phases import study_shifts, study_window
from vst_annotator.organs.liver.anatomy.registration import in_view

SAMPLE_STEP_MM = 4.0
SOFT_TISSUE_HU = (-10, 300)
LEAST_SAMPLES = 50
# By pair of phases, the most by which the first may outshine the second. The liver is brightest in the
# portal phase, though an early portal scan may be no brighter than its neighbours.
MOST_BRIGHTER_HU = {
    (Phase.UNENHANCED, Phase.ARTERIAL): 5,
    (Phase.UNENHANCED, Phase.PORTAL): 5,
    (Phase.UNENHANCED, Phase.DELAYED): 5,
    (Phase.ARTERIAL, Phase.PORTAL): 10,
    (Phase.DELAYED, Phase.PORTAL): 15,
}


def require_phases_in_order(case: Case) -> None:
    """Raise NotAssessable if one scan stands for two phases, or if the contrast runs backwards."""
    if not case.other_phases or (window := study_window(case)) is None:
        return
    (box, mask), grid = window, case.image.grid
    steps = strides(grid, SAMPLE_STEP_MM)
    points_mm = grid.cropped(box).to_world(np.argwhere(mask[every(steps)]) * steps)
    in_lesion = covered((lesion.region for lesion in case.lesions), box)[every(steps)][mask[every(steps)]]
    scans = dict([(case.phase, case.image), *case.other_phases.items()])

    for first, second in combinations(scans, 2):
        if _same_scan(_values_at(scans[first], points_mm), _values_at(scans[second], points_mm)):
            twin = f"{first} phase" if first else "outlined one"
            raise NotAssessable(
                f"The {second} phase is the same scan as the {twin}. Give each phase its own scan."
            )

    shifts = dict([(case.phase, np.zeros(3)), *study_shifts(case).items()])
    values = {
        phase: _values_at(scans[phase], points_mm[~in_lesion] + shift)
        for phase, shift in shifts.items()
        if shift is not None and is_hounsfield(scans[phase])
    }
    for (darker, brighter), most_hu in MOST_BRIGHTER_HU.items():
        if darker in values and brighter in values:
            excess_hu = _median_difference(values[darker], values[brighter])
            if excess_hu > most_hu:
                raise NotAssessable(
                    f"The {darker} and {brighter} phases look swapped: the liver is {excess_hu:.0f} HU "
                    f"brighter in the scan that is given as {darker}. Check which scan is which."
                )


def _values_at(image: Image, points_mm: np.ndarray) -> np.ndarray:
    """Of the nearest voxels; NaN beyond the image."""
    indices = np.rint(image.grid.to_index(points_mm)).astype(int).clip(0, np.subtract(image.grid.shape, 1))
    return np.where(in_view(image, points_mm), image.voxels[tuple(indices.T)], np.nan)


def _same_scan(first: np.ndarray, second: np.ndarray) -> bool:
    """Two scans differ by their noise, if by nothing else."""
    differences = np.abs(first - second)
    differences = differences[np.isfinite(differences)]
    return differences.size >= LEAST_SAMPLES and bool(differences.max() < 1)


def _median_difference(first: np.ndarray, second: np.ndarray) -> float:
    """Over what is soft tissue in both scans; 0 if too little is."""
    soft = (np.minimum(first, second) > SOFT_TISSUE_HU[0]) & (np.maximum(first, second) < SOFT_TISSUE_HU[1])
    return float(np.median((first - second)[soft])) if np.count_nonzero(soft) >= LEAST_SAMPLES else 0.0
