"""Variation inside a lesion, beyond its edge and rim, and beyond the noise of the reference tissue."""

from contextlib import suppress
from math import inf

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.distances import depth_in
from vst_annotator.measure.filters import SLAB_VOXELS, gaussian, gaussian_within
from vst_annotator.measure.margin.profile import edge_profile
from vst_annotator.measure.morphology import with_corners
from vst_annotator.measure.noise import robust_sd
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import (
    ray_angles,
    ray_directions,
    ray_points,
    sample,
)
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.measure.slices import largest_radius_mm, largest_slice

MARGIN_MM = (4.0, 12.0, 12.0)
SMOOTHING_MM = 1.5
BLOCK_MM = 1.3
MOST_BLOCKS_ACROSS = 48
MOST_PEAKS = 30
PEAK_REACHES_MM = np.arange(1.5, 12, 1.5)  # Along 8 rays in plane, on which a spot must fall off.
BRIGHTEST_TISSUE_HU = 230.0
FLUID_BELOW_HU = 25.0


def inset_mm(radius_mm: float, edge_sigma_mm: float) -> float:
    """How far inside the edge its blur no longer adds to the variation."""
    return 0.6 + 0.07 * radius_mm + 1.1 * min(edge_sigma_mm, 0.25 * radius_mm)


def nodule_threshold_hu(background_sd_hu: float) -> float:
    """How far a focus must stand out to be a nodule, and not one more patch of a mottled lesion."""
    return 24 + 3 * background_sd_hu


def _compute(patch: Patch) -> Values:
    reference = reference_tissue(patch)
    window = patch.window(MARGIN_MM)
    factors = _block_factors(patch)
    spacing = factors * patch.spacing_mm
    image = patch.case.image.voxels[window.box]
    if not (finite := np.isfinite(image)).all():
        image = np.where(finite, image, np.median(patch.values))
    image = _blocks(image, factors)
    filled = _blocks(window.mask, factors)
    mask = filled >= min(0.5, filled.max())
    sigma = SMOOTHING_MM / spacing

    parenchyma = (_blocks(window.parenchyma, factors) > 0.99) & (np.abs(image - reference.mean_hu) < 100)
    around = ~with_corners(~parenchyma)
    interior = _inside_edge(patch, mask, spacing)
    noise_hu = _noise(image, around, spacing, reference.noise_hu)

    # Calcium has a term of its own: it is no nodule, and no uneven enhancement.
    calcium = with_corners(image > max(BRIGHTEST_TISSUE_HU, reference.mean_hu + 135), (0, 1, 1, 2, 2))
    if (interior & ~calcium).any():
        interior &= ~calcium
    smooth_hu = gaussian_within(image, interior, sigma)
    variation_hu = _beyond_noise(smooth_hu.var(), noise_hu**2 * _noise_gain(interior, sigma))
    low_hu, median_hu = np.percentile(smooth_hu, (16, 50))  # One standard deviation apart.
    background_hu = _beyond_noise((median_hu - low_hu) ** 2, noise_hu**2)
    # The greatest of n independent specks of noise grows as √(2 ln n) standard deviations.
    speck_count = 1 + smooth_hu.size * spacing.prod() / (3.5 * SMOOTHING_MM) ** 3
    brightest_speck_hu = 0.5 * noise_hu * np.sqrt(2 * np.log(speck_count))
    focus_hu = max(_focus_hu(image, interior, smooth_hu, spacing) - brightest_speck_hu, 0)
    return {
        "variation_hu": variation_hu,
        "noise_hu": noise_hu,
        "fluid_share": float(np.mean(smooth_hu < FLUID_BELOW_HU)),
        "median_hu": median_hu,
        "focus_hu": focus_hu,
        "focus_ratio": focus_hu / nodule_threshold_hu(background_hu),
        "background_hu": background_hu,
        "core_mm": float(np.cbrt(np.count_nonzero(interior) * spacing.prod())),
    }


def _beyond_noise(variance: float, noise_variance: float) -> float:
    """The standard deviation that noise does not explain."""
    return float(np.sqrt(max(variance - noise_variance, 0)))


def _block_factors(patch: Patch) -> np.ndarray:
    """How many voxels make a block, along each axis."""
    extent = np.array(patch.lesion.region.voxels.shape)
    finest = np.rint(BLOCK_MM / np.array(patch.spacing_mm) - 0.01)
    return np.maximum(finest, np.ceil(extent / MOST_BLOCKS_ACROSS)).clip(1, extent).astype(int)


def _blocks(array: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Block means, which cut the work on fine or large lesions without losing anything that shows."""
    depth = factors[0] * max(SLAB_VOXELS // (factors[0] * array[0].size), 1)
    whole_blocks = array[: len(array) // factors[0] * factors[0]]
    slabs = (whole_blocks[first : first + depth] for first in range(0, len(whole_blocks), depth))
    return np.concatenate(
        [_block_means(slab.astype(np.float32).clip(-1024, 3071), factors) for slab in slabs]
    )


def _block_means(array: np.ndarray, factors: np.ndarray) -> np.ndarray:
    for axis, factor in enumerate(factors):
        if factor > 1:
            along = np.moveaxis(array, axis, 0)
            blocks = along[: len(along) // factor * factor].reshape(-1, factor, *along.shape[1:])
            array = np.moveaxis(np.einsum("bf...->b...", blocks) / np.float32(factor), 0, axis)
    return array


def _inside_edge(patch: Patch, mask: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """What lies inside the fitted edge and rim, either of which would pass for mottle in the core."""
    region = Region.of(mask)
    radius_mm = largest_radius_mm(region, tuple(spacing_mm))
    margin_mm = inset_mm(radius_mm, 1.0)
    with suppress(NotAssessable):  # Without a visible edge, the outline stands for it.
        profile = edge_profile(patch)
        margin_mm = max(inset_mm(radius_mm, profile.sigma_mm) - profile.inner_edge_mm, 1.0)
    margin_mm += spacing_mm[1] / 2  # Distances run to the centre of the first voxel outside.
    box = region.box
    depth_mm = np.zeros(mask.shape)
    # However thick a slice is, the outermost one holds part of the edge.
    sampling = (min(spacing_mm[0], 0.9 * margin_mm), *spacing_mm[1:])
    depth_mm[box] = depth_in(mask[box], sampling)
    if depth_mm.max() < margin_mm:
        depth_mm[:] = 0
        widest = largest_slice(region)
        depth_mm[widest] = depth_in(mask[widest], spacing_mm[1:])
    return depth_mm >= min(margin_mm, depth_mm.max()) - 1e-4


def _noise_gain(where: np.ndarray, sigma: np.ndarray) -> float:
    """The variance of noise after `gaussian_within`, over that after plain smoothing."""
    inside = Region.of(where).voxels
    weights, squares = (gaussian(inside, scale)[inside] for scale in (sigma, sigma / np.sqrt(2)))
    kernel_voxels = np.maximum(2 * np.sqrt(np.pi) * sigma, 1).prod()
    return max(float(np.mean(squares / weights**2)) - kernel_voxels / weights.size, 0.0)


def _noise(image: np.ndarray, around: np.ndarray, spacing_mm: np.ndarray, voxel_noise_hu: float) -> float:
    """What the same smoothing leaves of the parenchyma's noise, without its own slow changes."""
    smooth = np.full(image.shape, np.nan, np.float32)
    if around.any():
        smooth[around] = gaussian_within(image, around, SMOOTHING_MM / spacing_mm)
    lag = max(round(4 * SMOOTHING_MM / spacing_mm[1]), 1)
    steps = np.append(smooth[:, lag:] - smooth[:, :-lag], smooth[..., lag:] - smooth[..., :-lag])
    steps = steps[np.isfinite(steps)]
    return robust_sd(steps) / 1.6 if steps.size >= 30 else 0.3 * voxel_noise_hu


def _focus_hu(image: np.ndarray, interior: np.ndarray, inside: np.ndarray, spacing_mm: np.ndarray) -> float:
    """The contrast of the brightest spot that is darker on all sides. Parenchyma that bulges in is not."""
    smooth = ndimage.gaussian_filter(image, SMOOTHING_MM / spacing_mm, truncate=2)
    is_peak = (smooth == ndimage.maximum_filter(smooth, (1, 3, 3)))[interior]
    brightest = np.argsort(np.where(is_peak, inside, -np.inf))[-MOST_PEAKS:]
    spots = np.argwhere(interior)[brightest]
    directions = np.insert(ray_directions(ray_angles(8)), 0, 0, axis=1) / spacing_mm
    around = sample(smooth, ray_points(spots[:, None], directions, PEAK_REACHES_MM))
    prominence = smooth[tuple(spots.T)] - around.min(axis=2).max(axis=1)
    return float(np.minimum(inside[brightest] - np.median(inside), 3 * prominence).max().clip(0))


FAMILY = Family(
    "interior",
    "The lesion's inside in 3D, smoothed over 1.5 mm, clear of its edge, any rim and calcium.",
    (
        Feature(
            "variation_hu",
            "Standard deviation beyond noise",
            "HU",
            "beyond noise, the inside varies by {:.0f} HU",
            (-inf, 30),
        ),
        Feature(
            "noise_hu",
            "Noise of the reference tissue after the same smoothing",
            "HU",
            "noise accounts for {:.0f} HU",
            (-inf, 12),
        ),
        Feature("fluid_share", "Share that is under 25 HU", "", "{:.0%} of the inside is under 25 HU"),
        Feature("median_hu", "Median", "HU", "clear of edge and rim, the median is {:.0f} HU", (-10, 60)),
        Feature(
            "focus_hu",
            "The brightest spot that is darker on all sides, less the median",
            "HU",
            "the brightest spot inside stands out by {:.0f} HU",
            (-inf, 100),
        ),
        Feature(
            "focus_ratio",
            "The same over 24 HU plus 3 times the background's variation",
            "",
            "against mottling, the brightest spot scores {:.1f} (0 is an even inside, 1 a plain nodule)",
            (-inf, 2.5),
        ),
        Feature(
            "background_hu",
            "Variation of the darker half",
            "HU",
            "the darker parts vary by {:.0f} HU",
            (-inf, 30),
        ),
        Feature(
            "core_mm",
            "Side of a cube with its volume",
            "mm",
            "the inside is {:.0f} mm across",
            (-inf, 25),
        ),
    ),
    _compute,
)
