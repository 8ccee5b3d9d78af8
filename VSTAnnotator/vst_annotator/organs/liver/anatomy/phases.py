"""A lesion and the liver around it in each phase of a study, allowing for breathing between the scans."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Case, Phase
from vst_annotator.case.geometry import Box
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import bounded, grown, shrunk, smoothed
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.organs.liver.anatomy.interior import SMOOTHING_MM, lesion_core
from vst_annotator.organs.liver.anatomy.registration import find_shift, resampled
from vst_annotator.organs.liver.features.contrast import nearby_liver

BREATHING_MM = 33.0
DEFORMATION_MM = 6.0  # How far a lesion may stray from the shift of the whole liver.
MARGIN_MM = 16.0
LIVER_WITHIN_HU = 25
PORTAL_LIVER_HU = (80, 170)
LEAST_LIVER_SHARE = 0.25
LEAST_AGREEING_SHARE = 0.8
LEAST_COVERED_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class PhaseReading:
    """A phase, smoothed and brought onto a window of the outlined scan."""

    box: Box
    hu: np.ndarray
    core_hu: np.ndarray  # At the same places of the lesion in every phase.
    liver_hu: float | None
    shift_mm: float

    @property
    def mean_hu(self) -> float:
        return float(self.core_hu.mean(dtype=np.float64))


@memoised
def liver_shifts(case: Case) -> dict[Phase, np.ndarray | None]:
    """How far the whole liver moved to each other phase."""
    if case.organ is None or case.organ.voxels.shape[0] == 1:
        return dict.fromkeys(case.other_phases)
    grid = case.image.grid
    box = case.organ.padded_box(grid, 6)
    mask = grown(case.organ.within(box), grid.spacing_mm, 3)
    return {
        phase: find_shift(case.image, image, box, mask, np.zeros(3), BREATHING_MM, step_mm=3)
        for phase, image in case.other_phases.items()
    }


def read_phases(patch: Patch, shifts: Mapping[Phase, np.ndarray | None]) -> dict[Phase, PhaseReading | str]:
    """Each stated phase's reading, or the reason why it has none."""
    case, window = patch.case, patch.window(MARGIN_MM)
    width_mm = measure(patch).short_axis_mm or 0.0
    core = _core(window, width_mm)
    own = smoothed(bounded(case.image.voxels[window.box]), patch.spacing_mm, SMOOTHING_MM)
    aligned = {} if case.phase is None else {case.phase: (own, 0.0)}
    readings: dict[Phase, PhaseReading | str] = {}
    grid = case.image.grid.cropped(window.box)
    for phase, image in case.other_phases.items():
        try:
            require_hounsfield(image)
            if 2 * image.grid.spacing_mm[0] > width_mm:
                raise NotAssessable(
                    f"Its {image.grid.spacing_mm[0]:g} mm slices are too thick for this lesion."
                )
            shift = _lesion_shift(window, image, shifts[phase])
            _require_covered(image, grid.to_world(np.argwhere(core)[::7]) + shift)
            values = smoothed(resampled(image, grid, shift), patch.spacing_mm, SMOOTHING_MM)
            aligned[phase] = values, float(np.linalg.norm(shift))
        except NotAssessable as reason:
            readings[phase] = f"The {phase} phase cannot be used. {reason}"
    liver = _liver_around(patch, window, own, aligned[Phase.PORTAL][0] if Phase.PORTAL in aligned else None)
    for phase, (values, shift_mm) in aligned.items():
        liver_hu = float(np.median(values[liver])) if liver.any() else None
        readings[phase] = PhaseReading(window.box, values, values[core], liver_hu, shift_mm)
    return readings


def _core(window: Window, width_mm: float) -> np.ndarray:
    """In thicker slices than the outlined ones, partial volume reaches deeper into the lesion."""
    spacing = window.case.image.grid.spacing_mm
    thicknesses = [image.grid.spacing_mm[0] for image in window.case.other_phases.values()]
    thickest = max((each for each in thicknesses if 2 * each <= width_mm), default=0.0)
    core = lesion_core(window.mask, spacing)
    deeper = core & shrunk(window.mask, (spacing[0], np.inf, np.inf), thickest)
    return deeper if deeper.any() else core


def _liver_around(patch: Patch, window: Window, own: np.ndarray, portal: np.ndarray | None) -> np.ndarray:
    excluded = window.mask | window.other_lesions | window.vessels
    if window.organ is not None:
        excluded |= ~window.organ
    clear = ~grown(excluded, patch.spacing_mm, 5)
    with suppress(NotAssessable):
        return clear & (np.abs(own - nearby_liver(patch).mean_hu) <= LIVER_WITHIN_HU)
    if portal is not None and window.organ is None:
        # In the portal phase the liver stands apart from muscle and fat, and from kidney and aorta.
        clear &= grown(window.mask, patch.spacing_mm, MARGIN_MM)
        likely = clear & (portal > PORTAL_LIVER_HU[0]) & (portal < PORTAL_LIVER_HU[1])
        if np.count_nonzero(likely) > LEAST_LIVER_SHARE * np.count_nonzero(clear):
            agreeing = likely & (np.abs(portal - np.median(portal[likely])) <= LIVER_WITHIN_HU)
            if np.count_nonzero(agreeing) >= LEAST_AGREEING_SHARE * np.count_nonzero(likely):
                return agreeing
    return np.zeros_like(clear)


def _lesion_shift(window: Window, moving: Image, liver_shift: np.ndarray | None) -> np.ndarray:
    """Matched around the lesion. Where it leaves no trace in the other phase, it moved as the liver did."""
    image = window.case.image
    spacing = image.grid.spacing_mm
    step_mm = max(1.5, float(np.max(np.multiply(window.mask.shape, spacing))) / 56)
    if liver_shift is not None and window.organ is not None:
        mask = grown(window.organ | window.mask, spacing, 3)
        local = find_shift(image, moving, window.box, mask, liver_shift, DEFORMATION_MM + step_mm, step_mm)
        return liver_shift if local is None else local
    # The ribs do not move with the liver, so the lesion's own edge is tried before its surroundings.
    for mask in (grown(window.mask, spacing, 6), np.ones_like(window.mask)):
        shift = find_shift(image, moving, window.box, mask, np.zeros(3), BREATHING_MM, max(step_mm, 2.0))
        if shift is not None:
            return shift
    raise NotAssessable("It could not be aligned with the outlined scan; a liver mask may help.")


def _require_covered(image: Image, points_mm: np.ndarray) -> None:
    indices = image.grid.to_index(points_mm)
    covered = ((indices >= -0.5) & (indices <= np.array(image.grid.shape) - 0.5)).all(axis=1)
    if covered.mean() < LEAST_COVERED_SHARE:
        raise NotAssessable("It does not cover the lesion.")
