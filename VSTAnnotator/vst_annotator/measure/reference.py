"""The reference tissue: the organ's parenchyma beside a lesion, with which the lesion is compared."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import require_organ, with_why_no_organ
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every
from vst_annotator.measure.morphology import with_corners
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch, Window
from vst_annotator.memo import memoised
from vst_annotator.words import with_article

REACHES_MM = (15.0, 35.0)  # The second serves a lesion with little of the organ beside it.
SAMPLE_STEP_MM = 2.0
MOST_SAMPLES_ACROSS = 40
LEAST_SAMPLES = 30
TOLERANCE_LIMITS_HU = (10.0, 30.0)  # Of how far a sample may lie from the mode and still belong to it.
# Without an organ mask: what could be parenchyma, how much of the surroundings it must be, and how much of
# it must agree. Fat and lung lie below the range; muscle, bowel or heart break the agreement.
SOFT_TISSUE_HU = (10.0, 250.0)
LEAST_SOFT_TISSUE_SHARE = 0.3
LEAST_AGREEING_SHARE = 0.72


@dataclass(frozen=True, eq=False)
class ReferenceTissue:
    mean_hu: float
    noise_hu: float  # The robust standard deviation of its voxels.
    indices: np.ndarray  # (sample, axis): the voxels of the image at which it was measured.


@dataclass(frozen=True, eq=False)
class _Samples:
    indices: np.ndarray
    raw_hu: np.ndarray
    smooth_hu: np.ndarray  # Each averaged with its four diagonal neighbours in the slice.

    def __getitem__(self, kept: np.ndarray) -> "_Samples":
        return _Samples(self.indices.compress(kept, axis=0), self.raw_hu[kept], self.smooth_hu[kept])

    def __len__(self) -> int:
        return len(self.indices)


@memoised
def reference_tissue(patch: Patch) -> ReferenceTissue:
    """The commonest tissue around the lesion, without vessels or lesions."""
    return find_reference(patch, SOFT_TISSUE_HU)


def find_reference(patch: Patch, expected_hu: tuple[float, float]) -> ReferenceTissue:
    """For a caller that knows the parenchyma's range of HU, which stands in for a missing organ mask."""
    samples = _soft_tissue_samples(patch, expected_hu) if patch.case.organ is None else _organ_samples(patch)
    tissue = samples[commonest_tissue(samples.smooth_hu)]
    if patch.case.organ is None and len(tissue) < LEAST_AGREEING_SHARE * len(samples):
        raise _unclear(patch)
    mean_hu = float(tissue.smooth_hu.mean(dtype=np.float64))
    return ReferenceTissue(mean_hu, robust_sd(tissue.raw_hu - mean_hu), tissue.indices)


def commonest_tissue(values_hu: np.ndarray) -> np.ndarray:
    """Which values lie near the mode, which vessels do not pull as they would a mean.

    The mode is the mean of the shortest interval that holds half of the values (the shorth).
    """
    ordered = np.sort(values_hu)
    half = ordered.size // 2
    widths = ordered[half:] - ordered[: ordered.size - half]
    shortest = int(widths.argmin())
    mode = ordered[shortest : shortest + half + 1].mean()
    tolerance = float(np.clip(2 * widths[shortest], *TOLERANCE_LIMITS_HU))
    deviations = np.abs(values_hu - mode)
    return deviations <= max(tolerance, deviations.min())


def _organ_samples(patch: Patch) -> _Samples:
    organ = patch.case.organ_type
    if not patch.lesion.region.meets(require_organ(patch.case).box):
        raise NotAssessable(f"The lesion lies outside the {organ.words}.")
    for reach_mm in REACHES_MM:
        samples = _sample(patch.surroundings(reach_mm))
        if len(samples) >= LEAST_SAMPLES:
            return samples
    raise NotAssessable(
        f"There is too little {organ.reference_tissue} within {REACHES_MM[-1]:.0f} mm to compare it with."
    )


def _soft_tissue_samples(patch: Patch, expected_hu: tuple[float, float]) -> _Samples:
    samples = _sample(patch.surroundings(REACHES_MM[0]))
    low, high = expected_hu
    soft = samples[(samples.smooth_hu > low) & (samples.smooth_hu < high)]
    if len(soft) < max(LEAST_SAMPLES, LEAST_SOFT_TISSUE_SHARE * len(samples)):
        raise _unclear(patch)
    return soft


def _unclear(patch: Patch) -> NotAssessable:
    organ = patch.case.organ_type
    remedy = with_why_no_organ(patch.case, f"Give {with_article(organ.words)} mask.")
    return NotAssessable(f"The tissue around the lesion is not clearly {organ.reference_tissue}. {remedy}")


def _sample(window: Window) -> _Samples:
    """A lattice of samples, a step clear of lesions, vessels and the organ's surface."""
    voxels = window.case.image.voxels[window.box]
    spacing_mm = np.array(window.case.image.grid.spacing_mm)
    finest_steps = np.rint(SAMPLE_STEP_MM / spacing_mm - 0.01).astype(int).clip(1)
    steps = np.maximum(finest_steps, np.array(voxels.shape) // MOST_SAMPLES_ACROSS)
    clear = ~with_corners(~window.parenchyma[every(steps)])
    indices = np.argwhere(clear) * steps

    slices, rows, columns = indices.T
    near_rows = [(rows + side).clip(0, voxels.shape[1] - 1) for side in (-1, 1)]
    near_columns = [(columns + side).clip(0, voxels.shape[2] - 1) for side in (-1, 1)]
    diagonals = [voxels[slices, row, column] for row in near_rows for column in near_columns]
    values = np.array([voxels[slices, rows, columns], *diagonals], np.float32)
    samples = _Samples(indices + window.start, values[0], values.mean(axis=0))
    return samples[np.isfinite(samples.smooth_hu)]
