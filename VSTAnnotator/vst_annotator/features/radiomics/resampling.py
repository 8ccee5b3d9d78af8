"""Resampling around a lesion, as IBSI prescribes: the new grid has the same centre as the whole image."""

import math

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region, as_index, box_between
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.features.settings import FeatureSettings

MOST_VOXELS = 50_000_000  # Of the resampled lesion with its surroundings.
_SPLINE_REACH = 16  # Voxels. One that lies further off weighs under 1e-9 in a cubic spline.
_TOLERANCE = 1e-6  # Keeps rounding errors from deciding a tie.


def new_spacing_mm(image: Image, settings: FeatureSettings) -> np.ndarray:
    """As (slice, row, column). One number leaves the slices alone, unless the features are in 3D."""
    old, wanted = np.array(image.grid.spacing_mm), settings.resample or 0.0
    if wanted and not image.calibrated:
        raise NotAssessable("A picture without a pixel size cannot be resampled.")
    new = np.array(wanted[::-1] if isinstance(wanted, tuple) else (wanted * settings.is_3d, wanted, wanted))
    return np.where((new > 0) & (np.array(image.grid.shape) > 1), new, old)


def resampled(
    image: Image, outline: Region, spacing_mm: np.ndarray, margin_mm: np.ndarray, settings: FeatureSettings
) -> tuple[np.ndarray, Region]:
    """The part of the resampled image that lies within the margin, and the outline in it."""
    # Positions are indices of the old grid.
    shape, step = np.array(image.grid.shape), spacing_mm / image.grid.spacing_mm
    new_shape = np.ceil(shape / step - _TOLERANCE)
    origin = ((shape - 1) - (new_shape - 1) * step) / 2
    margin = margin_mm / image.grid.spacing_mm + 1
    first = np.maximum(np.floor((outline.start - margin - origin) / step), 0)
    size = np.minimum(np.ceil((outline.stop + margin - origin) / step), new_shape) - first
    if math.prod(size) > MOST_VOXELS:
        raise NotAssessable(f"Resampling would give over {MOST_VOXELS:,} voxels. Take a wider spacing.")
    start = origin + first * step
    is_cubic = settings.interpolation == "cubic"
    reach = _SPLINE_REACH if is_cubic else 1
    low = np.maximum(np.floor(start) - reach, 0)
    box = box_between(low, np.minimum(np.ceil(start + size * step) + reach, shape))

    def interpolated(values: np.ndarray, order: int) -> np.ndarray:
        return ndimage.affine_transform(
            values, np.diag(step), start - low, as_index(size), float, order, mode="nearest"
        )

    new_outline = Region.of(interpolated(outline.within(box).view(np.uint8), 1) >= 0.5 - _TOLERANCE)
    if not new_outline.count:
        raise NotAssessable("The outline is too small for the resampled grid.")
    source = image.voxels[box].astype(float)
    unknown = ~np.isfinite(source)
    source[unknown] = 0 if unknown.all() else source[~unknown].mean()
    voxels = interpolated(source, 3 if is_cubic else 1)
    if not settings.normalise and not (source[~unknown] % 1).any():
        voxels = np.rint(voxels.round(6))  # IBSI keeps Hounsfield units whole.
    if unknown.any():
        voxels[interpolated(unknown.view(np.uint8), 1) > _TOLERANCE] = np.nan
    return voxels, new_outline
