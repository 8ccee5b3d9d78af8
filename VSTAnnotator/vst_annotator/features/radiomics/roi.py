"""A lesion as IBSI's features see it: a region of interest in an image that was prepared by the settings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Box, Region, Vector, as_vector
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import EMPTY
from vst_annotator.features.settings import MOST_LEVELS, FeatureSettings
from vst_annotator.measure.distribution import Distribution
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

PEAK_RADIUS_MM = 10 * (3 / (4 * math.pi)) ** (1 / 3)  # Of a ball of 1 cm³.
_NORMALISED_SLICES = 16  # At a time, so that no copy of the whole scan is made.


@dataclass(frozen=True, eq=False)
class Roi:
    image: np.ndarray  # With the surroundings that features read, as far as the scan has them.
    outline: Region  # IBSI's morphological mask, within `image`.
    mask: np.ndarray  # IBSI's intensity mask, over the outline's box: what resegmentation leaves.
    spacing_mm: Vector
    settings: FeatureSettings
    is_one_slice: bool  # The whole image is.
    has_thickness: bool  # If not, the spacing across slices is a stand-in.

    @property
    def is_flat(self) -> bool:
        """Whether the outline lies on one slice. Its textures are then those of that plane."""
        return len(self.mask) == 1

    @property
    def samples(self) -> np.ndarray:
        return self.image[self.outline.box][self.mask]

    @cached_property
    def distribution(self) -> Distribution:
        if not (samples := self.samples).size:
            if self.settings.range or self.settings.outliers:
                raise NotAssessable("Resegmentation leaves no voxel inside the outline.")
            raise NotAssessable("No voxel inside the outline holds a number.")
        return Distribution.of(samples)

    def levels_of(self, values: np.ndarray, bins: int | None, width: float | None) -> np.ndarray:
        """The grey levels, from 1, of values that occur in the region."""
        if not width:
            return self.distribution.levels(values, bins)
        return np.floor(np.subtract(values, self.first_edge(width), dtype=float) / width).astype(int) + 1

    def first_edge(self, width: float) -> float:
        """Where bins of a fixed width start. Their edges are the same for every lesion."""
        low, least = self.settings.limits[0], self.distribution.values[0]
        return low if math.isfinite(low) else min(math.floor(least / width) * width, least)

    @cached_property
    def levels(self) -> np.ndarray:
        """The grey level of each value of the distribution."""
        values, width = self.distribution.values, self.settings.bin_width
        if width and (values[-1] - self.first_edge(width)) / width >= MOST_LEVELS:
            raise NotAssessable(f"Bins of {width:g} give over {MOST_LEVELS:,} grey levels. Take wider ones.")
        return self.levels_of(values, self.settings.bins, width)

    @property
    def level_count(self) -> int:
        return int(self.levels[-1])

    def require_values(self) -> None:
        _ = self.distribution

    def require_levels(self) -> None:
        _ = self.levels

    @property
    def level_map(self) -> np.ndarray:
        """The grey levels over the outline's box, with 0 outside the mask."""
        levels = np.zeros(self.mask.shape, np.min_scalar_type(self.level_count))
        levels[self.mask] = self.levels_of(self.samples, self.settings.bins, self.settings.bin_width)
        return levels


def roi_of(patch: Patch, settings: FeatureSettings) -> Roi:
    known = _known_rois(patch)
    if settings.tag not in known:
        known[settings.tag] = _prepared(patch, settings)
    return known[settings.tag]


@memoised
def _known_rois(patch: Patch) -> dict[str, Roi]:
    """By the tag of their settings."""
    return {}


def _prepared(patch: Patch, settings: FeatureSettings) -> Roi:
    image, outline, spacing_mm = patch.case.image, patch.lesion.region, patch.spacing_mm
    voxels = image.voxels
    if not outline.count:
        raise NotAssessable(EMPTY)
    if settings.normalise or settings.resample or settings.log_sigma or settings.wavelet:
        voxels, outline, spacing_mm = _processed_crop(image, outline, settings)
    mask = _resegmented(voxels[outline.box], outline.voxels, settings)
    return Roi(voxels, outline, mask, spacing_mm, settings, len(image.voxels) == 1, _has_thickness(image))


def _has_thickness(image: Image) -> bool:
    """A picture has none. Nor has a file of two dimensions, which is read as a slice of 1 mm at height 0."""
    grid = image.grid
    return not image.picture and (grid.shape[0], grid.spacing_mm[0], grid.origin_mm[2]) != (1, 1, 0)


def _processed_crop(
    image: Image, outline: Region, settings: FeatureSettings
) -> tuple[np.ndarray, Region, Vector]:
    """The surroundings that features and filters reach, normalised and resampled."""
    from vst_annotator.features.radiomics import filters, resampling  # They load SciPy.

    spacing_mm = resampling.new_spacing_mm(image, settings)
    margin_mm = PEAK_RADIUS_MM + filters.reach_mm(settings, spacing_mm)
    if settings.resample:
        voxels, outline = resampling.resampled(image, outline, spacing_mm, margin_mm, settings)
    else:
        box = outline.padded_box(image.grid, margin_mm)
        voxels, outline = image.voxels[box], _within(outline, box)
    if settings.normalise:
        mean, sd = _mean_and_sd(image)
        voxels = np.subtract(voxels, mean, dtype=float) * (settings.normalise / sd)
    return voxels, outline, as_vector(spacing_mm)


def _within(region: Region, box: Box) -> Region:
    return replace(
        region, start=tuple(first - axis.start for first, axis in zip(region.start, box, strict=True))
    )


@memoised
def _mean_and_sd(image: Image) -> tuple[float, float]:
    def numbers() -> Iterator[np.ndarray]:
        for first in range(0, len(image.voxels), _NORMALISED_SLICES):
            slab = image.voxels[first : first + _NORMALISED_SLICES]
            yield slab[np.isfinite(slab)].astype(float)

    count, total = np.sum([(part.size, part.sum()) for part in numbers()], axis=0)
    mean = total / max(count, 1)
    if not (squares := sum(np.square(part - mean).sum() for part in numbers())):
        raise NotAssessable("The image is uniform, so it cannot be normalised.")
    return mean, math.sqrt(squares / (count - 1))


def _resegmented(values: np.ndarray, mask: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    if values.dtype.kind == "f":
        mask = mask & np.isfinite(values)
    if settings.range:
        low, high = np.array(settings.limits)
        mask = mask & (values >= low) & (values <= high)
    if settings.outliers and mask.any():
        inside = values[mask].astype(float)
        mask = mask & (abs(values - inside.mean()) <= settings.outliers * inside.std())
    return mask
