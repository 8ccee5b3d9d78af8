"""How far each cell of the liver departs from the parenchyma around it, in the way that a lesion does."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every, grown, shrunk
from vst_annotator.organs.liver.features.contrast import MAD_TO_SD
from vst_annotator.organs.liver.similar.field import Field

SMOOTHING_MM = 1.5
CAPSULE_MM = 1.5  # Partial volume with fat and lung makes this layer dark.
HALO_MM = 3.0  # Of an outlined lesion: no new lesion, however loose its outline.
PARENCHYMA_MM = 16.0
SAMPLE_MM = 6.0
LEAST_CONTRAST_TO_NOISE = 2.0


@dataclass(frozen=True, eq=False)
class Contrast:
    """On a scale where the parenchyma is 0 and the primary lesion 1."""

    raw: np.ndarray
    smooth: np.ndarray  # Averaged within `searched` only, and 0 elsewhere.
    searched: np.ndarray
    noise: float  # Of `smooth`.
    parenchyma_hu: np.ndarray
    unit_hu: float


def contrast_of(field: Field, lesion_hu: float) -> Contrast:
    # Every slice counts as inner where slices are thick: there a lesion may have no other.
    searched = shrunk(field.liver, field.spacing_mm, CAPSULE_MM) & ~grown(
        field.known, field.spacing_mm, HALO_MM
    )
    steps = np.maximum(np.rint(SAMPLE_MM / field.spacing_mm), 1).astype(int)
    sampled = searched[every(steps)]
    if not sampled.any():
        raise NotAssessable("There is too little liver beside the lesion to search.")
    parenchyma, typical_hu = _parenchyma(field, sampled, steps, lesion_hu)
    unit_hu = lesion_hu - typical_hu
    raw = (field.hu - parenchyma) / np.float32(unit_hu or 1e-6)
    # Clipped, so that neither a vessel nor fat outweighs its neighbours.
    limit = max(1.0, 40 / max(abs(unit_hu), 1))
    smooth = field.smoothed(raw.clip(-limit, 2 * limit) * searched, SMOOTHING_MM)
    smooth *= searched / np.maximum(field.smoothed(searched, SMOOTHING_MM), np.float32(0.6))
    noise = MAD_TO_SD * float(np.median(np.abs(smooth[every(steps)][sampled])))
    if abs(unit_hu) < 1 or noise * LEAST_CONTRAST_TO_NOISE > 1:
        raise NotAssessable(
            "The lesion does not stand out from the liver, so others like it would not either."
        )
    return Contrast(raw, smooth, searched, noise, parenchyma, unit_hu)


def _parenchyma(
    field: Field, sampled: np.ndarray, steps: np.ndarray, lesion_hu: float
) -> tuple[np.ndarray, float]:
    """Its attenuation at every cell, since fat and perfusion vary over a liver, and its typical one."""
    samples = field.hu[every(steps)]
    typical = float(np.median(samples[sampled]))
    for _ in range(3):  # Many lesions pull the median their way.
        deviation = MAD_TO_SD * float(np.median(np.abs(samples[sampled] - typical)))
        plain = sampled & (np.abs(samples - typical) <= max(2 * deviation, abs(lesion_hu - typical) / 3))
        typical = float(np.median(samples[plain]))
    sigma = PARENCHYMA_MM / (field.spacing_mm * steps)
    sums, weights = (
        ndimage.gaussian_filter(values, sigma, output=np.float32, truncate=2.5)
        for values in ((samples - typical) * plain, plain)
    )
    local = typical + sums / (weights + np.float32(0.05))
    for axis in (2, 1, 0):
        local = local.take(np.arange(field.hu.shape[axis]) // steps[axis], axis)
    return local, typical
