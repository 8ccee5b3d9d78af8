"""Explaining a profile across an edge as one blurred step, or as two that bound a rim.

Every position and blur on a grid is fitted at once, and the results are averaged by their likelihood.
Taking the best fit alone would let a pixel's change of the outline make a rim appear or vanish.
"""

import math
from dataclasses import dataclass

import numpy as np

from vst_annotator.measure.margin.border import STEP_MM

OFFSETS_MM = np.arange(-34, 31) * STEP_MM  # Of the profile's samples, outwards from the border.
POSITIONS_MM = np.arange(-26, 22) * STEP_MM
SIGMAS_MM = (0.35 * 1.27 ** np.arange(12))[:, None]
OUTLINE_OFFSET_MM = 1.6  # How far an outline usually is from the edge.
RIM_PENALTY = 2.5  # In log odds: a rim has more freedom to fit noise than a step has.
HALO_HU = 20.0
RIDGE = 1 / 150**2  # No step is much higher than 150 HU.

# Every step, as (sigma, position, offset), and every pair of positions that may bound a rim.
_LAGS_MM, _LAG_OF = np.unique((OFFSETS_MM - POSITIONS_MM[:, None]).round(9), return_inverse=True)
_STEPS = np.vectorize(math.erfc)(_LAGS_MM / SIGMAS_MM / math.sqrt(2)).take(_LAG_OF, axis=1) / 2
_GAPS_MM = POSITIONS_MM - POSITIONS_MM[:, None]
_INNER, _OUTER = np.nonzero(
    (_GAPS_MM > 1) & (_GAPS_MM < 8.5) & (POSITIONS_MM > -4.5) & (POSITIONS_MM[:, None] < 2.5)
)
_WIDTHS_MM = _GAPS_MM[_INNER, _OUTER]


@dataclass(frozen=True)
class EdgeFit:
    step_hu: float  # Inside less outside.
    sigma_mm: float
    inner_edge_mm: float  # Where the inside ends, outwards from the border.
    outer_edge_mm: float  # Where the reference tissue begins; the same, without a rim.
    rim_hu: float  # How far the rim stands out from both sides; negative for a dark one.
    rim_mm: float


def fit_edge(
    profile: np.ndarray, weights: np.ndarray, radius_mm: float, pixel_mm: float, core_hu: float
) -> EdgeFit:
    """`weights` are the samples' inverse variances, and `core_hu` is the core less the reference tissue."""
    # Weighted least squares. Centring the steps and the profile takes out the constant term.
    root, shares = np.sqrt(weights), weights / weights.sum()
    steps = (_STEPS - (_STEPS @ shares)[..., None]) * root
    gram = steps @ steps.transpose(0, 2, 1) + 1e-6 * np.eye(POSITIONS_MM.size)
    along = steps @ ((profile - profile @ shares) * root)
    # An edge lies outside the lesion's middle, and is no wider than the lesion.
    possible = (
        np.where(-0.75 * radius_mm < POSITIONS_MM, 0, -1e3) - 0.5 * (SIGMAS_MM / (0.4 * radius_mm)) ** 4
    )
    # Nor is it sharper than the pixels allow, which would make a thin rim look thick.
    possible -= 0.5 * (0.7 * pixel_mm / SIGMAS_MM).clip(max=3) ** 8

    # For a step s and the profile p: height = s·p / s·s, and the log likelihood gains height × s·p / 2.
    heights = along / np.einsum("spp->sp", gram)
    plain = 0.5 * heights * along + possible - 0.5 * (POSITIONS_MM / OUTLINE_OFFSET_MM) ** 2
    inner, outer = _two_steps(gram, along)
    rimmed = 0.5 * (inner * along[:, _INNER] + outer * along[:, _OUTER]) + possible[:, _INNER]
    rimmed += _rim_prior(inner, outer, radius_mm, core_hu)

    (plain_odds, plain_evidence), (rim_odds, rim_evidence) = _odds(plain), _odds(rimmed)
    rim_chance = float(np.exp(rim_evidence - np.logaddexp(rim_evidence, plain_evidence)))
    rim_hu = _rim_contrast_hu(rim_odds, inner, outer)
    # A faint rim does not set the edge's width: the step that it rides on does.
    blend = rim_chance * float(np.clip((abs(rim_hu) - 5) / 10, 0, 1))

    def mean(without_rim: np.ndarray | float, with_rim: np.ndarray) -> float:
        return float((1 - blend) * np.sum(plain_odds * without_rim) + blend * np.sum(rim_odds * with_rim))

    return EdgeFit(
        step_hu=mean(heights, inner + outer),
        sigma_mm=mean(SIGMAS_MM, SIGMAS_MM),
        inner_edge_mm=mean(POSITIONS_MM, POSITIONS_MM[_INNER]),
        outer_edge_mm=mean(POSITIONS_MM, POSITIONS_MM[_OUTER]),
        rim_hu=rim_chance * rim_hu,
        rim_mm=mean(0.0, _WIDTHS_MM),
    )


def _two_steps(gram: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares heights of the inner and the outer step, as (sigma, pair)."""
    # Cramer's rule on the normal equations [[a, b], [b, c]] · heights = along.
    a, b, c = gram[:, _INNER, _INNER] + RIDGE, gram[:, _INNER, _OUTER], gram[:, _OUTER, _OUTER] + RIDGE
    inner, outer, determinant = along[:, _INNER], along[:, _OUTER], a * c - b * b
    return (c * inner - b * outer) / determinant, (a * outer - b * inner) / determinant


def _rim_prior(inner: np.ndarray, outer: np.ndarray, radius_mm: float, core_hu: float) -> np.ndarray:
    # Readers outline either side of a rim, and a rim leaves room inside it.
    offset_mm = np.minimum(np.abs(POSITIONS_MM[_INNER]), np.abs(POSITIONS_MM[_OUTER]))
    room_mm = 0.5 * (radius_mm + POSITIONS_MM[_OUTER]).clip(1)
    prior = -RIM_PENALTY - 0.5 * (offset_mm / OUTLINE_OFFSET_MM) ** 2 - 0.5 * (_WIDTHS_MM / room_mm) ** 6
    # A band between the two levels is a soft edge, and so is one narrower than its own blur.
    soft_edge = (inner * outer >= 0) | (1.3 * SIGMAS_MM > _WIDTHS_MM)
    # A dark band in a dark lesion is only its body around a nodule.
    body = (outer < 0) & (np.minimum(inner + outer, core_hu) < -HALO_HU)
    return np.where(soft_edge | body, -np.inf, prior)


def _odds(log_odds: np.ndarray) -> tuple[np.ndarray, float]:
    """Shares that sum to 1, or all zero where no fit is allowed, and the log of their total."""
    top = max(log_odds.max(), -1e12)
    odds = np.exp(log_odds - top)
    total = odds.sum() + 1e-30
    return odds / total, float(top + np.log(total))


def _rim_contrast_hu(odds: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> float:
    """The peak of the fitted curve, as a thin rim's own height trades off against its width."""
    sigma, pair = np.nonzero(odds > 1e-3 * odds.max())
    inside, outside = (odds * inner)[sigma, pair], (odds * outer)[sigma, pair]
    curve = inside @ _STEPS[sigma, _INNER[pair]] + outside @ _STEPS[sigma, _OUTER[pair]]
    return standing_out_hu(curve, float(inside.sum() + outside.sum()))


def standing_out_hu(curve: np.ndarray, inside_hu: float) -> float:
    """How far a profile, less the reference tissue, passes both that and the inside: up or down."""
    bright, dark = curve.max() - max(inside_hu, 0), curve.min() - min(inside_hu, 0)
    return float(bright if bright > -dark else dark)
