"""Finding the border that the image shows, near the one that was drawn.

Terms of margin and shape should describe the lesion, not the hand that outlined it. Each ray is slid until
it best matches the lesion's own mean profile, whatever that looks like. A Gaussian prior on the outline's
error then weighs image against outline, so that a faint or hidden edge leaves the outline as it is.
"""

from dataclasses import dataclass

import numpy as np

from vst_annotator.measure import ranks
from vst_annotator.measure.memo import memoised
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.features.section import ANGLES, RAY_COUNT, Section, middle_section

STEP_MM = 0.4
SHIFTS_MM = np.arange(-9, 10) * STEP_MM
TEMPLATE_MM = np.arange(-15, 16) * STEP_MM
SAMPLES_MM = np.arange(-24, 25) * STEP_MM  # Every shift of the template.
PASSES = 2
OUTLINE_ERROR_MM = 0.7
OUTLINE_ERROR_LENGTH_MM = 2.5
OPTIMISM = 2.5  # By this factor, on simulated lesions, a ray errs more than its noise alone explains.
LEAST_NOISE_HU = 4.0

_CHORDS = 2 * np.sin(np.abs(ANGLES[:, None] - ANGLES) / 2)
_HARMONICS = np.arange(RAY_COUNT // 2 + 1)
_PREVIOUS, _NEXT = (np.roll(np.arange(RAY_COUNT), by) for by in (1, -1))
# For each sample and shift, the place in the template; beyond it, the index of an appended zero.
_SLIDING = (np.arange(SAMPLES_MM.size)[:, None] - np.arange(SHIFTS_MM.size)).clip(-1, TEMPLATE_MM.size)


@dataclass(frozen=True, eq=False)
class Border:
    """Parallel to the visible edge, and on average where the outline lies."""

    section: Section
    radii_mm: np.ndarray
    uncertainty_mm: float  # The root mean square error that remains.

    @property
    def radius_mm(self) -> float:
        return float(np.sqrt(np.mean(self.radii_mm**2)))

    def across(self, offsets_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Per ray, the image at distances outside the border, and which samples are usable."""
        return self.section.along_rays(parallel(self.radii_mm, offsets_mm))


@memoised
def visible_border(patch: Patch) -> Border:
    section = middle_section(patch)
    outline_mm = section.outline_mm
    radius_mm, pixel_mm = float(outline_mm.mean()), float(section.pixel_mm.max())
    arcs_mm = _CHORDS * radius_mm
    prior = (OUTLINE_ERROR_MM + 0.01 * radius_mm) ** 2 * np.exp(
        -0.5 * (arcs_mm / OUTLINE_ERROR_LENGTH_MM) ** 2
    )
    prior += (0.25 * pixel_mm) ** 2 * np.exp(-0.5 * (arcs_mm / (0.5 * pixel_mm)) ** 2)
    radii_mm, gain = outline_mm, np.zeros_like(prior)
    if section.liver is not None:
        radii_mm = smoothed(outline_mm, pixel_mm / radius_mm)
        for _ in range(PASSES):
            shifts_mm, variances = _best_shifts(
                section, radii_mm, max(section.liver.noise_hu, LEAST_NOISE_HU)
            )
            errors_mm = radii_mm + shifts_mm - outline_mm
            errors_mm -= np.average(errors_mm, weights=1 / variances)
            gain = np.linalg.solve(prior + np.diag(variances), prior).T
            radii_mm = (outline_mm + gain @ errors_mm).clip(STEP_MM)
    remaining = np.mean(np.diag(prior) - np.einsum("ij,ij->i", gain, prior))
    return Border(section, radii_mm, float(np.sqrt(remaining)))


def smoothed(per_ray: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of `sigma` radians around the lesion, along the first axis."""
    response = np.exp(-0.5 * (sigma * _HARMONICS) ** 2)
    return np.fft.irfft(np.fft.rfft(per_ray.T) * response, RAY_COUNT).T


def parallel(radii_mm: np.ndarray, offsets_mm: np.ndarray) -> np.ndarray:
    """The radii, as (ray, offset), of curves that run at these distances outside a border."""
    # A ray crosses an oval's border obliquely, so distances along it are stretched.
    oval = smoothed(radii_mm, 0.25)
    slope = (oval[_NEXT] - oval[_PREVIOUS]) / (2 * ANGLES[1] * oval)
    stretch = np.hypot(1, slope).clip(max=1.6)
    return radii_mm[:, None] + stretch[:, None] * offsets_mm


def _best_shifts(section: Section, radii_mm: np.ndarray, noise_hu: float) -> tuple[np.ndarray, np.ndarray]:
    """Per ray, the shift at which it matches the mean profile, and that shift's variance."""
    values, usable = section.along_rays(parallel(radii_mm, SAMPLES_MM))
    radius_mm, pixel_mm = float(radii_mm.mean()), float(section.pixel_mm.max())
    own = slice(SHIFTS_MM.size // 2, -(SHIFTS_MM.size // 2))
    template = middle_mean(values[:, own], usable[:, own])
    seen = np.isfinite(template)
    if seen.sum() < 3:
        return np.zeros(RAY_COUNT), np.full(RAY_COUNT, 1e6)
    template = np.interp(TEMPLATE_MM, TEMPLATE_MM[seen], template[seen])
    slopes = np.gradient(template, STEP_MM) ** 2 * (-0.7 * radius_mm < TEMPLATE_MM)
    # Only the part around the edge counts: what lies deeper is the lesion's texture.
    near = np.convolve(slopes, np.hanning(13), "same")
    near = (3 * near / (near.max() + 1e-9)).clip(max=1)
    # The weighted squared misfit at every shift, expanded into three matrix products.
    weights, wanted = (np.append(part, 0)[_SLIDING] for part in (near, template))
    seen_values = values * usable.astype(float)
    cover = usable @ weights
    misfit = seen_values**2 @ weights - 2 * seen_values @ (weights * wanted) + usable @ (weights * wanted**2)
    costs = smoothed(misfit / (cover + 1e-6), 0.5 * pixel_mm / radius_mm)
    best = costs.min(axis=1).clip(0)
    variance_hu = np.maximum(best, ranks.median(best)) + (0.3 * noise_hu) ** 2
    grain_mm = section.grain_mm
    samples = near.sum() * STEP_MM / grain_mm
    likelihood = np.exp(
        -0.5 * (costs - best[:, None]).clip(0) * samples / variance_hu[:, None] - 0.5 * (SHIFTS_MM / 2.5) ** 2
    )
    shifts_mm = likelihood @ SHIFTS_MM / (likelihood.sum(axis=1) + 1e-30)
    information = (usable[:, own] @ (near * slopes)) * STEP_MM / grain_mm / variance_hu
    information *= (cover[:, SHIFTS_MM.size // 2] > 0.75 * near.sum()) & ~section.cut
    share = min(radius_mm * ANGLES[1] / grain_mm, 1.0)
    return shifts_mm, (OPTIMISM / (information + 1e-6) + 0.01) / share


def middle_mean(values: np.ndarray, usable: np.ndarray, trim: float = 0.25) -> np.ndarray:
    """Per column, the mean of the usable rays less both extremes, so that a passing vessel does not count."""
    ordered = np.sort(np.where(usable, values, np.inf), axis=0)
    counts, places = usable.sum(axis=0), np.arange(len(values))[:, None] + 0.5
    kept = (places > trim * counts) & (places < (1 - trim) * counts)
    return np.where(counts >= 6, np.where(kept, ordered, 0).sum(axis=0) / kept.sum(axis=0).clip(1), np.nan)
