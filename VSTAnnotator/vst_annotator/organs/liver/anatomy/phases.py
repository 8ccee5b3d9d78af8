"""A lesion and the liver around it in each phase of a study, allowing for breathing between the scans."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Box, Region, Vector
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import interquartile_mean, lesion_core
from vst_annotator.measure.distances import depth_in
from vst_annotator.measure.filters import bounded, smoothed, smoothed_within
from vst_annotator.measure.measurements import measure
from vst_annotator.measure.morphology import dilate, erode
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.measure.reference import find_reference, reference_tissue
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.interior import SMOOTHING_MM
from vst_annotator.organs.liver.anatomy.registration import find_shift, in_view, resampled

BREATHING_MM = 33.0
DEFORMATION_MM = 6.0  # How far a lesion may stray from the shift of the whole liver.
MARGIN_MM = 16.0
CLEARANCE_MM = 5.0
NODULE_MM = 10.0  # A part of this width counts, however small its share of a large mass.
MAJORITY_MM = 6.0
PORTAL_LIVER_HU = (80.0, 170.0)
LEAST_COVERED_SHARE = 0.9
SURROUNDINGS_MM = 60.0
LEAST_LANDMARK_SHARE = 0.01
SAME_PATIENT_CORRELATION = 0.5  # Of edges. Phases of one study reach 0.75, and two patients about 0.35.

Scan = Callable[[], np.ndarray]


@dataclass(frozen=True, eq=False)
class AlignedPhase:
    """A phase, brought onto a window of the outlined scan."""

    box: Box
    scan: Scan  # Over the box. It is resampled on demand, as it may be large.
    spacing_mm: Vector
    core: np.ndarray  # A mask over the box, which is the same in every phase.
    core_values: np.ndarray  # Smoothed.
    core_hu: float
    whole_core: bool  # False if another phase's thick slices left only the core's middle slices to compare.
    liver_hu: float | None
    noise_hu: float  # The standard deviation of the liver, smoothed as the core is.
    shift_mm: float

    def widest_mm(self, chosen: np.ndarray) -> float:
        """The diameter of the widest disc, on any slice, that the chosen ones of the core's values fill."""
        part = np.zeros_like(self.core)
        part[self.core] = chosen
        if not (planes := Region.of(part).voxels).size:
            return 0.0
        pixel_mm = self.spacing_mm[1:]
        # Noise leaves holes in a part, so each place goes by the majority around it.
        planes = smoothed(planes.astype(np.float32), (np.inf, *pixel_mm), MAJORITY_MM, "constant") > 0.5
        depth_mm = max(depth_in(plane, pixel_mm).max() for plane in planes)
        return max(0.0, 2 * float(depth_mm) - min(pixel_mm))


@memoised
def study_window(case: Case) -> tuple[Box, np.ndarray] | None:
    """Where whole scans are compared: a box, and in it the liver or else the lesions' wide surroundings."""
    grid = case.image.grid
    if case.organ is not None and _has_liver(case):
        box = case.organ.padded_box(grid, 6)
        return box, dilate(case.organ.within(box), grid.spacing_mm, 3)
    if not (lesions := Region.union(*(lesion.region for lesion in case.lesions))).count:
        return None
    box = lesions.padded_box(grid, SURROUNDINGS_MM)
    return box, np.ones(grid.cropped(box).shape, bool)


def _has_liver(case: Case) -> bool:
    return case.organ is not None and len(case.organ.voxels) > 1


@memoised
def study_shifts(case: Case) -> dict[Phase, np.ndarray | None]:
    """How far the study's window moved to each other phase. None: that phase shows other anatomy."""
    if (window := study_window(case)) is None:
        return dict.fromkeys(case.other_phases)
    (box, mask), still = window, np.zeros(3)
    values = case.image.voxels[box][:, ::4, ::4][mask[:, ::4, ::4]]
    # Without fat, air or bone there are too few edges to tell one patient from another.
    has_landmarks = np.mean((values < -30) | (values > 300)) >= LEAST_LANDMARK_SHARE
    shifts = {}
    for phase, image in case.other_phases.items():
        shift = find_shift(case.image, image, box, mask, still, BREATHING_MM, 3, SAME_PATIENT_CORRELATION)
        shifts[phase] = still if shift is None and not has_landmarks else shift
    return shifts


@memoised
def _lesion_shifts(patch: Patch) -> dict[Phase, np.ndarray | str]:
    """How far the lesion moved to each further phase, or why that is not known."""
    shifts: dict[Phase, np.ndarray | str] = {}
    for phase, image in patch.case.other_phases.items():
        try:
            shifts[phase] = _lesion_shift(patch.window(MARGIN_MM), image, study_shifts(patch.case)[phase])
        except NotAssessable as reason:
            shifts[phase] = str(reason)
    return shifts


def phase_offsets(patch: Patch) -> dict[Phase, np.ndarray]:
    """For each further phase that could be aligned, the LPS mm to add to a point of the outlined scan."""
    return {phase: shift for phase, shift in _lesion_shifts(patch).items() if not isinstance(shift, str)}


def align_phases(patch: Patch) -> dict[Phase, AlignedPhase | str]:
    """Each stated phase, or the reason why it cannot be used."""
    case, window = patch.case, patch.window(MARGIN_MM)
    width_mm = measure(patch).short_axis_mm or 0.0
    core = _comparable_core(patch, window, width_mm)
    whole_core = np.count_nonzero(core) == lesion_core(patch).region.count
    grid = case.image.grid.cropped(window.box)
    scans: dict[Phase, tuple[Scan, float]] = {}
    if case.phase:
        scans[case.phase] = partial(bounded, case.image.voxels[window.box]), 0.0
    phases: dict[Phase, AlignedPhase | str] = {}
    for phase, image in case.other_phases.items():
        try:
            require_hounsfield(image)
            if 2 * image.slice_thickness_mm > width_mm:
                raise NotAssessable(
                    f"Its {image.slice_thickness_mm:g} mm slices are too thick for this lesion."
                )
            if isinstance(shift := _lesion_shifts(patch)[phase], str):
                raise NotAssessable(shift)
            _require_covered(image, grid.to_world(_some_indices(core)) + shift)
            scans[phase] = partial(resampled, image, grid, shift), float(np.linalg.norm(shift))
        except NotAssessable as reason:
            phases[phase] = f"The {phase} phase cannot be used. {reason}"

    reference = _reference_mask(patch, window, scans[Phase.PORTAL][0] if Phase.PORTAL in scans else None)
    for phase, (scan, shift_mm) in scans.items():
        raw = scan()
        core_hu = interquartile_mean(raw[core])
        liver_hu, noise_hu = _liver_and_noise_hu(raw, reference, patch)
        if phase is case.phase:  # The report states these elsewhere too.
            core_hu = lesion_core(patch).hu if whole_core else core_hu
            with suppress(NotAssessable):
                liver_hu = reference_tissue(patch).mean_hu
        phases[phase] = AlignedPhase(
            box=window.box,
            scan=scan,
            spacing_mm=patch.spacing_mm,
            core=core,
            core_values=smoothed_within(raw, core, patch.spacing_mm, SMOOTHING_MM),
            core_hu=core_hu,
            whole_core=whole_core,
            liver_hu=liver_hu,
            noise_hu=noise_hu,
            shift_mm=shift_mm,
        )
    return phases


def _some_indices(mask: np.ndarray) -> np.ndarray:
    return np.transpose(np.unravel_index(np.flatnonzero(mask)[::7], mask.shape))


def _liver_and_noise_hu(raw: np.ndarray, reference: np.ndarray, patch: Patch) -> tuple[float | None, float]:
    if not reference.any():
        return None, 0.0
    values = smoothed(raw, patch.spacing_mm, SMOOTHING_MM)[reference]
    liver_hu = interquartile_mean(values)
    return liver_hu, robust_sd(values - liver_hu)


def _comparable_core(patch: Patch, window: Window, width_mm: float) -> np.ndarray:
    """In thicker slices than the outlined ones, partial volume reaches deeper into the lesion."""
    core, own_mm = lesion_core(patch).region.within(window.box), patch.case.image.slice_thickness_mm
    thicknesses_mm = [image.slice_thickness_mm for image in patch.case.other_phases.values()]
    thickest_mm = max((each for each in thicknesses_mm if 1.01 * own_mm < each <= width_mm / 2), default=0.0)
    middle = core & erode(window.mask, (patch.spacing_mm[0], np.inf, np.inf), thickest_mm)
    return middle if middle.any() else core


def _reference_mask(patch: Patch, window: Window, portal: Scan | None) -> np.ndarray:
    """The places in the window at which the reference tissue was sampled."""
    mask = np.zeros_like(window.mask)
    with suppress(NotAssessable):
        indices = _reference_indices(patch, window, portal)
        in_window = ((indices >= 0) & (indices < mask.shape)).all(axis=1)
        mask[tuple(indices[in_window].T)] = True
    # Breathing is corrected only roughly, so in another phase the lesion or a vessel may reach further.
    clear = mask & erode(window.parenchyma, patch.spacing_mm, CLEARANCE_MM)
    return clear if clear.any() else mask


def _reference_indices(patch: Patch, window: Window, portal: Scan | None) -> np.ndarray:
    try:
        return reference_tissue(patch).indices - window.start
    except NotAssessable:
        if portal is None or window.organ is not None:
            raise
    # In the portal phase the liver stands apart from muscle and fat, and from kidney and aorta.
    return find_reference(_patch_on(window, portal()), PORTAL_LIVER_HU).indices


def _patch_on(window: Window, voxels: np.ndarray) -> Patch:
    """The window's lesion in other voxels, with other lesions and vessels still left out of its reference."""
    image = Image(voxels, window.case.image.grid.cropped(window.box), modality="CT")
    lesion, others = (
        Lesion.of(Region.of(mask)) for mask in (window.mask, window.other_lesions | window.vessels)
    )
    return Patch(replace(window.case, image=image, lesions=(lesion, others), anatomy={}), lesion)


def _lesion_shift(window: Window, moving: Image, liver_shift: np.ndarray | None) -> np.ndarray:
    """Matched around the lesion. Where it leaves no trace in the other phase, it moved as the liver did."""
    if liver_shift is None:
        raise NotAssessable(
            "It could not be aligned with the outlined scan. "
            "It may be another patient's, or lie over 30 mm away."
        )
    image = window.case.image
    spacing = image.grid.spacing_mm
    step_mm = max(1.5, float(np.max(np.multiply(window.mask.shape, spacing))) / 56)
    if window.organ is not None and _has_liver(window.case):
        mask = dilate(window.organ | window.mask, spacing, 3)
        local = find_shift(image, moving, window.box, mask, liver_shift, DEFORMATION_MM + step_mm, step_mm)
        return liver_shift if local is None else local
    # The ribs do not move with the liver, so the lesion's own edge is tried before its surroundings.
    for mask in (dilate(window.mask, spacing, 6), np.ones_like(window.mask)):
        shift = find_shift(image, moving, window.box, mask, np.zeros(3), BREATHING_MM, max(step_mm, 2.0))
        if shift is not None:
            return shift
    raise NotAssessable("It could not be aligned with the outlined scan; a liver mask may help.")


def _require_covered(image: Image, points_mm: np.ndarray) -> None:
    if in_view(image, points_mm).mean() < LEAST_COVERED_SHARE:
        raise NotAssessable("It does not cover the lesion.")
