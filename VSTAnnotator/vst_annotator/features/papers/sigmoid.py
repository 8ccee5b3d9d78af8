"""The sharpness of the edge, from sigmoids fitted across the outline on the largest slice."""

import numpy as np
from scipy import ndimage

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values, in_order, series
from vst_annotator.measure.largest_section import (
    LargestSection,
    border_points,
    largest_section,
    shares_by_bin,
)
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.rays import (
    ray_points,
    sample,
    sample_mask,
)

BINS, MOST_PROFILES = 30, 512
SCALES = np.geomspace(0.2, 4, BINS)  # Pixels.
_ALONG = np.linspace(-6, 6, 25)  # Pixels, outwards.
_CENTRES = np.linspace(-3, 3, 25)


def compute(patch: Patch) -> Values:
    profiles = _profiles(largest_section(patch))
    # For a given centre and scale the fit is linear, so every pair of them is tried in one matrix product.
    curves = 1 / (1 + np.exp((_ALONG - _CENTRES[:, None]) / SCALES[:, None, None])).reshape(-1, _ALONG.size)
    curves -= curves.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(curves, axis=1)
    fits = (profiles - profiles[:, :1]) @ (curves.T / norms)
    best = abs(fits).argmax(axis=1)
    windows, span = fits[np.arange(best.size), best] / norms[best], np.ptp(profiles)
    if not span:
        raise NotAssessable("The image is constant across the outline, so there is no edge.")
    scales = np.bincount(best // _CENTRES.size, minlength=BINS) / best.size
    on_edge = shares_by_bin(profiles[:, abs(_ALONG) <= 1].ravel(), profiles.min(), profiles.max(), 3)[1]
    return in_order(FAMILY.features, [*shares_by_bin(windows / span, -1, 1, BINS), *scales, on_edge])


def _profiles(section: LargestSection) -> np.ndarray:
    """Intensities along the outline's normals, less those that leave the image."""
    points = border_points(section.mask)
    points = points[:: -(-len(points) // MOST_PROFILES)].T
    slopes = np.gradient(ndimage.gaussian_filter(section.mask.astype(np.float32), 1.5))
    normals = -np.array([sample(slope, points) for slope in slopes])
    lengths = np.hypot(*normals)
    positions = ray_points(points.T, (normals / np.maximum(lengths, 1e-9)).T, _ALONG)
    whole = sample_mask(section.known, positions).all(axis=1) & (lengths > 1e-6)
    if not whole.any():
        raise NotAssessable("The image shows too little around the outline to measure its edge.")
    return sample(section.image, positions[:, whole])


FAMILY = Family(
    "sigmoid",
    "Histograms of the height (window) and width (scale) of sigmoids fitted across the outline on the "
    "largest slice.",
    (
        *series(
            "window", "Share of the edge whose step is in bin {} of 30, from darker inside to brighter", BINS
        ),
        *series("scale", "Share of the edge whose blur is in bin {} of 30, from sharp to vague", BINS),
        Feature("on_edge", "Share of the outline that lies on intensities midway between dark and bright"),
    ),
    compute,
)
