"""Tracing the border that a close-up shows, so that it describes the lesion and not the hand that drew it.

Along each ray the image votes for inside or outside, and the drawn outline pulls gently. The image decides
where the lesion stands out from the noise, and the outline where it is faint or lies against another tissue.
"""

from dataclasses import dataclass

import numpy as np

from vst_annotator.measure.margin.border import smoothed_around
from vst_annotator.measure.margin.close_up import CloseUp
from vst_annotator.measure.margin.section import DIRECTIONS
from vst_annotator.measure.rays import fill_to_last_crossing, ray_points, sample

# Shares of the lesion's contrast. An eye follows the denser part, which is also less moved by noise.
LEVELS = (0.5, 0.65, 0.8)
WANTED_CONTRAST_TO_NOISE = 4.0  # A fainter lesion is smoothed more, as an eye would.
HALF_VISIBLE_CONTRAST_TO_NOISE = 2.0
STRONGEST_VOTE = 0.6
# The outline's pull for each radius of distance from it, and the further pull beyond the slack.
PULL, FAR_PULL, SLACK = 0.6, 3.0, 0.25
SOFTNESS = 0.0075  # Borders whose votes differ by less, summed over a radius, are averaged.


@dataclass(frozen=True, eq=False)
class Tracing:
    """Radii are in mm, along rays from `centre`."""

    view: CloseUp
    centre: np.ndarray  # In the close-up's points.
    outline_mm: np.ndarray
    borders_mm: np.ndarray  # (level, ray)
    visibility: float  # From 0 for a lesion that is lost in the noise, to 1.

    def along_rays(self, image: np.ndarray, radii_mm: np.ndarray) -> np.ndarray:
        """An array of the close-up at one radius for each ray."""
        return _along_rays(self.view, self.centre, image, radii_mm[:, None])[:, 0]

    def free_rays(self, radii_mm: np.ndarray) -> np.ndarray:
        """The rays on which this border lies against the background, or all if too few do."""
        free = self.along_rays(self.view.usable, radii_mm + 1.5 * self.view.step_mm) > 0.85
        return free if free.mean() >= 1 / 8 else np.ones_like(free)


def trace(view: CloseUp) -> Tracing:
    points = np.argwhere(view.outline)
    centre = points.mean(axis=0)
    reach_mm = np.linalg.norm(points - centre, axis=1).max() * view.step_mm + 0.6 * view.radius_mm
    ray_step_mm = view.step_mm / 2
    radii_mm = np.arange(ray_step_mm / 2, reach_mm, ray_step_mm)
    smooth = _denoised(view)
    outline, usable, image = (
        _along_rays(view, centre, plane, radii_mm) for plane in (view.outline, view.usable, smooth)
    )
    drawn_mm = fill_to_last_crossing(outline).sum(axis=1) * ray_step_mm
    outline_mm = smoothed_around(drawn_mm, 0.1).clip(view.step_mm)
    noise_hu = HALF_VISIBLE_CONTRAST_TO_NOISE * (view.noise_hu(smooth) + 1)
    visibility = view.contrast_hu**2 / (view.contrast_hu**2 + noise_hu**2)
    share_of_contrast = (image - view.background_hu) / view.contrast_hu

    def border_at(level: float) -> np.ndarray:
        votes = visibility * usable * (share_of_contrast - level).clip(-STRONGEST_VOTE, STRONGEST_VOTE)
        first_mm = _likeliest_border(votes, radii_mm, outline_mm, view.radius_mm)
        # An outline that is loose or tight all round must not pull the border with it.
        looseness_mm = np.median(outline_mm - first_mm)
        return _likeliest_border(votes, radii_mm, outline_mm - looseness_mm, view.radius_mm)

    return Tracing(view, centre, outline_mm, np.array([border_at(level) for level in LEVELS]), visibility)


def _along_rays(view: CloseUp, centre: np.ndarray, image: np.ndarray, radii_mm: np.ndarray) -> np.ndarray:
    return sample(image.astype(np.float32), ray_points(centre, DIRECTIONS, radii_mm / view.step_mm))


def _denoised(view: CloseUp) -> np.ndarray:
    """Smoothed just enough to show the lesion, and at most over a fifth of its radius."""
    least_mm = max(1.25 * view.step_mm, 0.5)
    smooth = view.smoothed(least_mm)
    shortfall = WANTED_CONTRAST_TO_NOISE * (view.noise_hu(smooth) + 1) / abs(view.contrast_hu)
    sigma_mm = min(least_mm * shortfall, view.radius_mm / 5)
    return view.smoothed(sigma_mm) if sigma_mm > least_mm else smooth


def _likeliest_border(
    votes: np.ndarray, radii_mm: np.ndarray, expected_mm: np.ndarray, radius_mm: float
) -> np.ndarray:
    """Per ray, the radius that encloses the most votes for inside, less the pull of the expected border."""
    beyond = (radii_mm - expected_mm[:, None]) / radius_mm
    pull = PULL * beyond + FAR_PULL * (beyond - beyond.clip(-SLACK, SLACK))
    ray_step_mm = radii_mm[1] - radii_mm[0]
    enclosed = np.cumsum(votes - pull, axis=1) * ray_step_mm / radius_mm
    odds = np.exp((enclosed - enclosed.max(axis=1, keepdims=True)) / SOFTNESS)
    return odds @ radii_mm / odds.sum(axis=1) + ray_step_mm / 2
