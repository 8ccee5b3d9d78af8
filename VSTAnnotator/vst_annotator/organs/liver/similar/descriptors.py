"""Components at several levels of contrast, and what tells a lesion from a fissure, a duct or a vessel."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.organs.liver.similar.coarse import CoarseLiver
from vst_annotator.organs.liver.similar.components import Components
from vst_annotator.organs.liver.similar.contrast import ContrastMap

LEVELS = (0.2, 0.32, 0.48, 0.7)  # Shares of the primary lesion's contrast.
LEAST_LEVEL_TO_NOISE = 1.8
RING_MM = 4.5


def described_components(
    coarse: CoarseLiver, contrast: ContrastMap
) -> Iterator[tuple[Components, np.ndarray]]:
    """The components of each level, with a row of descriptors for each. The model fixes their order."""
    for level in sorted({max(level, LEAST_LEVEL_TO_NOISE * contrast.noise) for level in LEVELS}):
        components = Components.of(contrast.smooth > level, coarse.spacing_mm)
        if components.sizes.size:
            columns = [
                np.log(np.minimum(components.diameters_mm, 40)),
                *_strength(components, contrast, level),
                *_shape(components),
                *_texture(components, contrast),
                *_surroundings(components, contrast, coarse),
                np.full(components.sizes.size, contrast.unit_hu > 0),
            ]
            yield components, np.column_stack(columns)


def _strength(components: Components, contrast: ContrastMap, level: float) -> list[np.ndarray]:
    """Each is capped where more contrast no longer makes a lesion likelier."""
    smooth = contrast.smooth.take(components.cells)
    mean, peak = components.mean(smooth), components.maximum(smooth)
    capped = ((mean, 1.5), (peak, 2), (peak / _noise(contrast), 12), (mean / level, 3))
    return [np.log(np.minimum(values, cap)) for values, cap in capped]


def _shape(components: Components) -> list[np.ndarray]:
    widths = components.widths_mm()
    flatness = widths[:, -1] / widths[:, 0]
    elongation = widths[:, -1] / widths[:, -2]
    geometric_mean = np.exp(np.log(widths).mean(axis=1))
    sprawl = geometric_mean / components.diameters_mm  # Least for a solid ellipsoid.
    return [np.log(flatness), np.log(elongation), np.log(sprawl)]


def _texture(components: Components, contrast: ContrastMap) -> list[np.ndarray]:
    raw = contrast.raw.take(components.cells)
    variation = components.deviation(raw) / components.mean(contrast.smooth.take(components.cells))
    share_beyond_primary = components.mean(raw > 1.5 + 3 * _noise(contrast))  # Such as fat, beside a cyst.
    return [np.minimum(variation, 2), share_beyond_primary]


def _surroundings(components: Components, contrast: ContrastMap, coarse: CoarseLiver) -> list[np.ndarray]:
    """A lesion is enclosed by plain liver. A fissure runs on, or opens to the outside."""
    ring, outside = components.ring(RING_MM)
    own_contrast = components.mean(contrast.smooth.take(components.cells)).astype(np.float32)
    relative = contrast.raw.take(ring) / components.by_cell(own_contrast)
    in_liver = outside & coarse.liver.take(ring)
    plain = in_liver & (relative < 0.5)
    enclosed_by_direction = components.mean(plain) / np.maximum(components.mean(outside), 1e-9)
    enclosed_by_axis = enclosed_by_direction.reshape(-1, 2, components.sizes.size).mean(axis=1)
    return [
        enclosed_by_direction.mean(axis=0),
        enclosed_by_direction.min(axis=0),
        enclosed_by_axis.min(axis=0),
        components.ring_mean(in_liver, outside),
        components.ring_mean(relative.clip(-1.5, 2), in_liver),
        components.ring_mean(relative > 1.2, in_liver),
        components.ring_mean(relative < -0.7, in_liver),
        components.ring_mean(coarse.outlined.take(ring), outside),
    ]


def _noise(contrast: ContrastMap) -> float:
    return max(contrast.noise, 0.04)  # A phantom may have none.
