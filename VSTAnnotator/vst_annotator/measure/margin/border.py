"""Finding the border that the image shows, near the one that was drawn.

Terms of margin and shape should describe the lesion, not the hand that outlined it. Each ray is slid until
it best matches the lesion's own mean profile, whatever that looks like. A Gaussian prior on the outline's
error then weighs image against outline, so that a faint or hidden edge leaves the outline as it is.
"""

from dataclasses import dataclass

import numpy as np

from vst_annotator.measure.margin.section import ANGLES, RAY_COUNT, MiddleSection, middle_section
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

STEP_MM = 0.4
SHIFTS_MM = np.arange(-9, 10) * STEP_MM
TEMPLATE_MM = np.arange(-15, 16) * STEP_MM
SAMPLES_MM = np.arange(-24, 25) * STEP_MM  # Every shift of the template.
PASSES = 2
OUTLINE_ERROR_MM = 0.7
OUTLINE_ERROR_LENGTH_MM = 2.5
OPTIMISM = 2.5  # By this factor, on simulated lesions, a ray errs more than its noise alone explains.
LEAST_NOISE_HU = 4.0
USUAL_SHIFT_MM = 2.5
LEAST_RAYS = 6  # For a mean.

_CHORDS = 2 * np.sin(np.abs(ANGLES[:, None] - ANGLES) / 2)
_HARMONICS = np.arange(RAY_COUNT // 2 + 1)
_PREVIOUS, _NEXT = (np.roll(np.arange(RAY_COUNT), by) for by in (1, -1))
# For each sample and shift, the place in the template; beyond it, the index of an appended zero.
_SLIDING = (np.arange(SAMPLES_MM.size)[:, None] - np.arange(SHIFTS_MM.size)).clip(-1, TEMPLATE_MM.size)


@dataclass(frozen=True, eq=False)
class Border:
    """Parallel to the visible edge, and on average where the outline lies."""

    section: MiddleSection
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
    radius_mm = float(outline_mm.mean())
    prior = _outline_covariance(radius_mm, section.pixel_mm)
    radii_mm, gain = outline_mm, np.zeros_like(prior)
    if section.reference is not None:
        noise_hu = max(section.reference.noise_hu, LEAST_NOISE_HU)
        radii_mm = smoothed_around(outline_mm, section.pixel_mm / radius_mm)
        for _ in range(PASSES):
            shifts_mm, variances = _best_shifts(section, radii_mm, noise_hu)
            errors_mm = radii_mm + shifts_mm - outline_mm
            errors_mm -= np.average(errors_mm, weights=1 / variances)
            # The posterior mean of a Gaussian process: gain = prior (prior + measurement variance)⁻¹.
            gain = np.linalg.solve(prior + np.diag(variances), prior).T
            radii_mm = (outline_mm + gain @ errors_mm).clip(STEP_MM)
    posterior_variances = np.diag(prior) - np.einsum("ij,ij->i", gain, prior)
    return Border(section, radii_mm, float(np.sqrt(posterior_variances.mean())))


def _outline_covariance(radius_mm: float, pixel_mm: float) -> np.ndarray:
    """Of the outline's error between each two rays: the reader's hand, and the steps of the pixels."""
    chords_mm = _CHORDS * radius_mm

    def kernel(error_mm: float, length_mm: float) -> np.ndarray:
        return error_mm**2 * np.exp(-0.5 * (chords_mm / length_mm) ** 2)

    hand = kernel(OUTLINE_ERROR_MM + 0.01 * radius_mm, OUTLINE_ERROR_LENGTH_MM)
    pixels = kernel(0.25 * pixel_mm, 0.5 * pixel_mm)
    return hand + pixels


def smoothed_around(per_ray: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of `sigma` radians around the lesion, along the first axis."""
    response = np.exp(-0.5 * (sigma * _HARMONICS) ** 2)
    return np.fft.irfft(np.fft.rfft(per_ray.T) * response, RAY_COUNT).T


def parallel(radii_mm: np.ndarray, offsets_mm: np.ndarray) -> np.ndarray:
    """The radii, as (ray, offset), of curves that run at these distances outside a border."""
    # A ray crosses an oval's border obliquely, so distances along it are stretched.
    oval = smoothed_around(radii_mm, 0.25)
    slope = (oval[_NEXT] - oval[_PREVIOUS]) / (2 * ANGLES[1] * oval)
    stretch = np.hypot(1, slope).clip(max=1.6)
    return radii_mm[:, None] + stretch[:, None] * offsets_mm


def _best_shifts(
    section: MiddleSection, radii_mm: np.ndarray, noise_hu: float
) -> tuple[np.ndarray, np.ndarray]:
    """Per ray, the shift at which it matches the mean profile, and that shift's variance."""
    values, usable = section.along_rays(parallel(radii_mm, SAMPLES_MM))
    radius_mm = float(radii_mm.mean())
    no_shift = SHIFTS_MM.size // 2
    unshifted = slice(no_shift, -no_shift)
    template = trimmed_mean(values[:, unshifted], usable[:, unshifted])
    seen = np.isfinite(template)
    if seen.sum() < 3:
        return np.zeros(RAY_COUNT), np.full(RAY_COUNT, 1e6)
    template = np.interp(TEMPLATE_MM, TEMPLATE_MM[seen], template[seen])
    # Only the part around the edge counts: what lies deeper is the lesion's texture.
    squared_slopes = np.gradient(template, STEP_MM) ** 2 * (-0.7 * radius_mm < TEMPLATE_MM)
    steepness = np.convolve(squared_slopes, np.hanning(13), "same")
    edge_weights = (3 * steepness / (steepness.max() + 1e-9)).clip(max=1)

    misfit, cover = _mean_squared_misfit(values, usable, template, edge_weights)
    misfit = smoothed_around(misfit, 0.5 * section.pixel_mm / radius_mm)
    least_misfit = misfit.min(axis=1).clip(0)
    variance_hu2 = np.maximum(least_misfit, np.median(least_misfit)) + (0.3 * noise_hu) ** 2
    independent_per_sample = STEP_MM / section.grain_mm
    excess = (misfit - least_misfit[:, None]).clip(0)
    chi_squared = excess * edge_weights.sum() * independent_per_sample / variance_hu2[:, None]
    posterior = np.exp(-0.5 * chi_squared - 0.5 * (SHIFTS_MM / USUAL_SHIFT_MM) ** 2)
    shifts_mm = posterior @ SHIFTS_MM / (posterior.sum(axis=1) + 1e-30)

    # The Fisher information of a shift is Σ slope² / variance. A hidden or cut edge has none.
    seen_slopes = usable[:, unshifted] @ (edge_weights * squared_slopes)
    edge_is_seen = (cover[:, no_shift] > 0.75 * edge_weights.sum()) & ~section.cut
    information = edge_is_seen * seen_slopes * independent_per_sample / variance_hu2
    # Rays that lie closer together than the noise's grain repeat one another.
    independent_per_ray = min(radius_mm * ANGLES[1] / section.grain_mm, 1.0)
    return shifts_mm, (OPTIMISM / (information + 1e-6) + 0.01) / independent_per_ray


def _mean_squared_misfit(
    values: np.ndarray, usable: np.ndarray, template: np.ndarray, template_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Σ w (value − template)² / Σ w over the usable samples, and Σ w, both as (ray, shift).

    The square is expanded, so that three matrix products serve all shifts.
    """
    weights, wanted = (np.append(part, 0)[_SLIDING] for part in (template_weights, template))
    seen = values * usable.astype(float)
    squares = seen**2 @ weights - 2 * seen @ (weights * wanted) + usable @ (weights * wanted**2)
    cover = usable @ weights
    return squares / (cover + 1e-6), cover


def trimmed_mean(values: np.ndarray, usable: np.ndarray, trim: float = 0.25) -> np.ndarray:
    """Per column, the mean of the usable rays less both extremes, so that a passing vessel does not count."""
    ordered = np.sort(np.where(usable, values, np.inf), axis=0)
    counts = usable.sum(axis=0)
    ranks = np.arange(len(values))[:, None] + 0.5
    kept = (ranks > trim * counts) & (ranks < (1 - trim) * counts)
    means = np.where(kept, ordered, 0).sum(axis=0) / kept.sum(axis=0).clip(1)
    return np.where(counts >= LEAST_RAYS, means, np.nan)
