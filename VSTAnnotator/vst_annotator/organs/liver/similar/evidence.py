"""Components at several levels of contrast, and what tells a lesion from a fissure, a duct or a vessel."""

import numpy as np

from vst_annotator.organs.liver.similar.blobs import Blobs
from vst_annotator.organs.liver.similar.contrast import Contrast
from vst_annotator.organs.liver.similar.field import Field

LEVELS = (0.2, 0.32, 0.48, 0.7)  # Shares of the primary lesion's contrast.
LEAST_LEVEL_TO_NOISE = 1.8
LEAST_DIAMETER_MM = 5.0
RING_MM = 4.5


def components(field: Field, contrast: Contrast) -> list[tuple[Blobs, np.ndarray]]:
    """The components of each level, with a row of evidence for each."""
    found = []
    for level in sorted({max(level, LEAST_LEVEL_TO_NOISE * contrast.noise) for level in LEVELS}):
        blobs = Blobs.of(contrast.smooth > level, field.spacing_mm, LEAST_DIAMETER_MM)
        if blobs.sizes.size:
            found.append((blobs, _evidence(field, contrast, blobs, level)))
    return found


def _evidence(field: Field, contrast: Contrast, blobs: Blobs, level: float) -> np.ndarray:
    raw, smooth = contrast.raw.take(blobs.cells), contrast.smooth.take(blobs.cells)
    mean, peak = blobs.mean(smooth), np.maximum.reduceat(smooth, blobs.starts)
    widths, diameter = blobs.widths_mm(), blobs.diameters_mm
    around, outside = blobs.ring(RING_MM)
    ring = contrast.raw.take(around) / blobs.each(mean.astype(np.float32))
    in_liver = field.liver.take(around) & outside
    plain = in_liver & (ring < 0.5)
    # By direction, the share of the ring that is plain liver. A lesion is enclosed; a fissure runs on.
    ring_share = np.maximum(blobs.mean(outside), 1e-9)
    enclosed = blobs.mean(plain) / ring_share

    def of_ring(values: np.ndarray, where: np.ndarray = outside) -> np.ndarray:
        return blobs.mean((values * where).sum(axis=0)) / np.maximum(blobs.mean(where.sum(axis=0)), 1e-9)

    noise = max(contrast.noise, 0.04)
    return np.column_stack(
        [
            np.log(np.minimum(diameter, 40)),
            np.log(np.minimum(mean, 1.5)),
            np.log(np.minimum(peak, 2)),
            np.log(np.minimum(peak / noise, 12)),
            np.log(np.minimum(mean / level, 3)),
            np.log(widths[:, -1] / widths[:, 0]),
            np.log(widths[:, -1] / widths[:, -2]),
            np.log(np.exp(np.log(widths).mean(axis=1)) / diameter),  # Least for a solid ellipsoid.
            np.minimum(blobs.spread(raw) / mean, 2),
            blobs.mean(raw > 1.5 + 3 * noise),
            enclosed.mean(axis=0),
            enclosed.min(axis=0),
            enclosed.reshape(-1, 2, len(mean)).mean(axis=1).min(axis=0),
            of_ring(in_liver),
            of_ring(ring.clip(-1.5, 2), in_liver),
            of_ring(ring > 1.2, in_liver),
            of_ring(ring < -0.7, in_liver),
            of_ring(field.known.take(around)),
            np.full(len(mean), contrast.unit_hu > 0),
        ]
    )
