"""The mean profile across a lesion's border, explained as a blurred step, with or without a rim."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from vst_annotator.errors import NotAssessable
from vst_annotator.features.border import STEP_MM, middle_mean, visible_border
from vst_annotator.features.contrast import core_values, nearby_liver
from vst_annotator.features.patch import Patch

WIDTH_PER_SIGMA = 2.563  # A Gaussian edge rises from 10% to 90% over this many standard deviations.
OFFSETS_MM = np.arange(-34, 31) * STEP_MM  # Outwards from the border.
POSITIONS_MM = np.arange(-26, 22) * STEP_MM
SIGMAS_MM = 0.35 * 1.27 ** np.arange(12)
HALO_HU = 20.0
LEAST_VISIBLE_SHARE = 0.2

# Every step that is tried, as (sigma, position, offset), and every pair of positions that may bound a rim.
_STEPS = ndtr((POSITIONS_MM[:, None] - OFFSETS_MM) / SIGMAS_MM[:, None, None])
_GAPS_MM = POSITIONS_MM - POSITIONS_MM[:, None]
_INNER, _OUTER = np.nonzero(
    (_GAPS_MM > 1) & (_GAPS_MM < 8.5) & (POSITIONS_MM > -4.5) & (POSITIONS_MM[:, None] < 2.5)
)


@dataclass(frozen=True)
class Profile:
    """Averages over all fits by their likelihood, so that a small change of input is a small change here."""

    step_hu: float  # Inside less outside.
    sigma_mm: float
    inner_edge_mm: float  # Where the inside ends, outwards from the border.
    outer_edge_mm: float  # Where liver begins; the same, without a rim.
    rim_hu: float  # How far the rim stands out from both sides; negative for a dark one.
    rim_mm: float
    visible_share: float


def edge_profile(patch: Patch) -> Profile:
    """Call it through `patch.shared`."""
    liver = patch.shared(nearby_liver)
    border = patch.shared(visible_border)
    values, usable = border.across(OFFSETS_MM)
    visible = usable[:, np.abs(OFFSETS_MM - 1) < 1.5].all(axis=1) & ~border.section.cut
    if visible.mean() < LEAST_VISIBLE_SHARE:
        raise NotAssessable("Too little of the border lies against liver to show an edge.")
    usable &= visible[:, None]
    profile = middle_mean(values, usable, trim=0.15)
    # Independent pixels behind each sample. The fit is never better than the model's own likeness.
    grain_mm = max(1.5 * border.section.pixel_mm.max(), 1.5)
    pixels = usable.mean(axis=0) * 2 * np.pi * (border.radius_mm + OFFSETS_MM).clip(0) / grain_mm
    spread = np.where(usable, np.abs(values - np.nan_to_num(profile)), 0).sum(axis=0) / usable.sum(
        axis=0
    ).clip(1)
    noise_hu = 1.25 * np.percentile(spread[pixels > 0.3 * pixels.max()], 30)
    # Mottling and nodules do not average out as noise does, and what lies deep is not the edge.
    texture_hu = np.sqrt(((1.25 * spread) ** 2 - noise_hu**2).clip(0))
    depth = (-OFFSETS_MM / min(border.radius_mm, 12)).clip(0)
    model_hu = 0.7 + 0.015 * (np.nanmax(profile) - np.nanmin(profile)) + 0.35 * texture_hu + 8 * depth**3
    weights = np.isfinite(profile) * STEP_MM / grain_mm / (noise_hu**2 / (pixels + 1e-3) + model_hu**2)
    profile = np.nan_to_num(profile)
    # Far out, the profile is nearby liver, even where the capsule hides it.
    profile[-1] = (weights[-1] * profile[-1] + liver.mean_hu / 36) / (weights[-1] + 1 / 36)
    weights[-1] += 1 / 36
    return _fit(
        profile,
        weights,
        border.radius_mm,
        float(visible.mean()),
        float(np.median(patch.shared(core_values))) - liver.mean_hu,
    )


def _fit(
    profile: np.ndarray, weights: np.ndarray, radius_mm: float, visible_share: float, core_hu: float
) -> Profile:
    root = np.sqrt(weights)
    target = (profile - profile @ weights / weights.sum()) * root
    steps = (_STEPS - (_STEPS @ weights / weights.sum())[..., None]) * root
    gram, along = steps @ steps.transpose(0, 2, 1), steps @ target
    norms = np.einsum("spp->sp", gram) + 1e-6
    # An edge is near the outline, and no wider than the lesion.
    possible = (
        np.where(POSITIONS_MM > -0.75 * radius_mm, 0, -1e3)
        - 0.5 * (SIGMAS_MM[:, None] / (0.4 * radius_mm)) ** 4
    )

    heights = along / norms
    plain = 0.5 * heights * along + possible - 0.5 * (POSITIONS_MM / 1.6) ** 2

    a, b, c = norms[:, _INNER], gram[:, _INNER, _OUTER], norms[:, _OUTER]
    ridge = 1 / 150**2
    determinant = (a + ridge) * (c + ridge) - b * b
    inner = ((c + ridge) * along[:, _INNER] - b * along[:, _OUTER]) / determinant
    outer = ((a + ridge) * along[:, _OUTER] - b * along[:, _INNER]) / determinant
    widths_mm = _GAPS_MM[_INNER, _OUTER]
    rimmed = 0.5 * (inner * along[:, _INNER] + outer * along[:, _OUTER]) + possible[:, _INNER]
    rimmed -= 0.5 * (np.minimum(np.abs(POSITIONS_MM[_INNER]), np.abs(POSITIONS_MM[_OUTER])) / 1.6) ** 2
    # A band between the two levels is a soft edge, and so is one narrower than its own blur.
    rimmed[(inner * outer >= 0) | (widths_mm < 1.3 * SIGMAS_MM[:, None])] = -np.inf
    # A rim leaves room inside it, and a dark band around a dark lesion is only its body around a nodule.
    rimmed -= 0.5 * (widths_mm / (0.5 * (radius_mm + POSITIONS_MM[_OUTER]).clip(1))) ** 6
    rimmed[(outer < 0) & (np.minimum(inner + outer, core_hu) < -HALO_HU)] = -np.inf

    top = max(plain.max(), rimmed.max())
    plain_odds, rim_odds = np.exp(plain - top), np.exp(rimmed - top - 3.5)
    share = float(rim_odds.sum() / (rim_odds.sum() + plain_odds.sum()))
    plain_odds = np.exp(plain - plain.max())
    plain_odds /= plain_odds.sum()
    rim_odds = np.exp(rimmed - max(rimmed.max(), -1e9))
    rim_odds /= rim_odds.sum() + 1e-30

    sigma, pair = np.nonzero(rim_odds > 1e-3 * rim_odds.max())
    odds, inside, outside = rim_odds[sigma, pair], inner[sigma, pair], outer[sigma, pair]
    curve = (odds * inside) @ _STEPS[sigma, _INNER[pair]] + (odds * outside) @ _STEPS[sigma, _OUTER[pair]]
    level = float(odds @ (inside + outside))
    bright, dark = curve.max() - max(level, 0), curve.min() - min(level, 0)
    rim_hu = float(bright if bright > -dark else dark)
    # A faint rim does not set the edge's width: the step that it rides on does.
    blend = share * float(np.clip((abs(rim_hu) - 5) / 10, 0, 1))

    def mean(without_rim: np.ndarray, with_rim: np.ndarray) -> float:
        return float((1 - blend) * np.sum(plain_odds * without_rim) + blend * np.sum(rim_odds * with_rim))

    return Profile(
        step_hu=mean(heights, inner + outer),
        sigma_mm=mean(SIGMAS_MM[:, None], SIGMAS_MM[:, None]),
        inner_edge_mm=mean(POSITIONS_MM, POSITIONS_MM[_INNER]),
        outer_edge_mm=mean(POSITIONS_MM, POSITIONS_MM[_OUTER]),
        rim_hu=share * rim_hu,
        rim_mm=blend * float(np.sum(rim_odds * widths_mm)),
        visible_share=visible_share,
    )
