"""How far each cell of the liver departs from the parenchyma around it, in the way that a lesion does."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import every, gaussian
from vst_annotator.measure.morphology import dilate, erode
from vst_annotator.measure.noise import robust_sd
from vst_annotator.organs.liver.similar.coarse import CoarseLiver

SMOOTHING_MM = 1.5
CAPSULE_MM = 1.5  # Partial volume with fat and lung makes this layer dark.
HALO_MM = 3.0  # Of an outlined lesion: no new lesion, however loose its outline.
PARENCHYMA_MM = 16.0
SAMPLE_MM = 6.0
LEAST_CONTRAST_TO_NOISE = 2.0


@dataclass(frozen=True, eq=False)
class ContrastMap:
    """On a scale where the parenchyma is 0 and the primary lesion 1."""

    raw: np.ndarray
    smooth: np.ndarray  # Averaged within the searched cells only, and 0 elsewhere.
    noise: float  # Of `smooth`.
    parenchyma_hu: np.ndarray
    unit_hu: float


def contrast_map(coarse: CoarseLiver, lesion_hu: float) -> ContrastMap:
    # Thick slices are not eroded, as a lesion may lie on the first or last alone.
    inner = erode(coarse.liver, coarse.spacing_mm, CAPSULE_MM)
    searched = inner & ~dilate(coarse.outlined, coarse.spacing_mm, HALO_MM)
    steps = np.rint(SAMPLE_MM / coarse.spacing_mm).clip(1).astype(int)
    sampled = searched[every(steps)]
    if not sampled.any():
        raise NotAssessable("There is too little liver beside the lesion to search.")
    parenchyma_hu, typical_hu = _parenchyma(coarse, sampled, steps, lesion_hu)
    unit_hu = lesion_hu - typical_hu
    raw = (coarse.hu - parenchyma_hu) / np.float32(unit_hu or 1e-6)

    # Clipped, so that neither a vessel nor fat outweighs its neighbours.
    limit = max(1.0, 40 / max(abs(unit_hu), 1))
    smooth = coarse.blur(raw.clip(-limit, 2 * limit) * searched, SMOOTHING_MM)
    smooth *= searched / np.maximum(coarse.blur(searched, SMOOTHING_MM), np.float32(0.6))
    noise = robust_sd(smooth[every(steps)][sampled])
    if abs(unit_hu) < 1 or noise * LEAST_CONTRAST_TO_NOISE > 1:
        raise NotAssessable(
            "The lesion does not stand out from the liver, so others like it would not either."
        )
    return ContrastMap(raw, smooth, noise, parenchyma_hu, unit_hu)


def _parenchyma(
    coarse: CoarseLiver, sampled: np.ndarray, steps: np.ndarray, lesion_hu: float
) -> tuple[np.ndarray, float]:
    """Its attenuation at every cell, since fat and perfusion vary over a liver, and its typical one."""
    samples = coarse.hu[every(steps)]
    typical = float(np.median(samples[sampled]))
    for _ in range(3):  # Many lesions pull the median their way.
        tolerance = max(2 * robust_sd(samples[sampled] - typical), abs(lesion_hu - typical) / 3)
        plain = sampled & (np.abs(samples - typical) <= tolerance)
        typical = float(np.median(samples[plain]))

    # A local mean of the plain samples, which tends to the typical value where there are few.
    sigma = PARENCHYMA_MM / (coarse.spacing_mm * steps) * (np.array(samples.shape) > 1)
    sums, weights = gaussian((samples - typical) * plain, sigma), gaussian(plain, sigma)
    local = typical + sums / (weights + np.float32(0.05))
    for axis in (2, 1, 0):
        local = local.take(np.arange(coarse.hu.shape[axis]) // steps[axis], axis)
    return local, typical
