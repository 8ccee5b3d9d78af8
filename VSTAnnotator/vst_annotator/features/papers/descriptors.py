"""The statistics and 3D textures that describe the organ and a lesion alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Feature, Values, in_order
from vst_annotator.features.papers.gabor_bank import magnitude_statistics
from vst_annotator.features.radiomics.cooccurrence import HARALICK, statistics_of
from vst_annotator.measure import mesh
from vst_annotator.measure.distribution import Distribution
from vst_annotator.measure.patch import FLAT, Patch
from vst_annotator.memo import memoised

_STEPS = {0: (0, 0, 1), 45: (0, 1, 1), 90: (0, 1, 0), 135: (0, 1, -1)}


@dataclass(frozen=True)
class Descriptor:
    """Features of any region. `of_organ` is worked out once for a case, however many lesions it has."""

    features: tuple[Feature, ...]
    describe: Callable[[Image, Region], Values]

    def of_lesion(self, patch: Patch) -> Values:
        return self.describe(patch.case.image, patch.lesion.region)

    def of_organ(self, patch: Patch) -> Values:
        return self._of_case(patch.case)

    @cached_property
    def _of_case(self) -> Callable[[Case], Values]:
        return memoised(lambda case: self.describe(case.image, require_organ(case)))

    @property
    def organ_features(self) -> tuple[Feature, ...]:
        return tuple(replace(one, meaning=f"{one.meaning}, in the organ") for one in self.features)


def _summary(image: Image, region: Region) -> Values:
    mask, spacing = region.voxels, image.grid.spacing_mm
    if len(mask) == 1:
        own, convex = mesh.outline(mask[0], spacing[1:]), mesh.hull(mask[0], spacing[1:])
    else:
        own, convex = mesh.surface(mask, spacing), mesh.hull(mask, spacing)
    moments = Distribution.within(image.voxels, region).moments
    return in_order(SUMMARY.features, (*moments, own[0] / convex[0], convex[1] / own[1]))


def _directed_cooccurrence(image: Image, region: Region) -> Values:
    levels = Distribution.within(image.voxels, region).level_map(image.voxels[region.box], region.voxels)
    values: list[float | NotAssessable] = []
    for step in _STEPS.values():
        try:
            found = statistics_of(levels, [step])
            values += [found[feature.name] for feature in HARALICK]
        except NotAssessable as reason:
            values += [NotAssessable(str(reason))] * len(HARALICK)
    return in_order(COOCCURRENCE.features, values)


SUMMARY = Descriptor(
    (
        Feature("mean", "Mean intensity", "HU"),
        Feature("variance", "Variance of the intensity", "HU²"),
        Feature("skewness", "Skew of the intensities towards bright"),
        Feature("kurtosis", "Weight of outlying intensities (excess kurtosis)"),
        Feature("solidity", "Share of the convex hull that is filled"),
        Feature("convexity", "Surface of the convex hull over the outline's own"),
    ),
    _summary,
)
COOCCURRENCE = Descriptor(
    tuple(
        Feature(f"{feature.name}_{angle}", f"{feature.meaning} at {angle}°", feature.unit)
        for angle in _STEPS
        for feature in HARALICK
    ),
    _directed_cooccurrence,
)


@dataclass(frozen=True)
class GaborBank:
    """Half of its directions lie in the slice's plane, and half rise from it by 45°."""

    wavelengths_mm: tuple[int, ...]
    direction_count: int

    @property
    def angles(self) -> list[tuple[float, int]]:
        """Each direction's azimuth and tilt. In the plane, opposite directions are one."""
        half = self.direction_count // 2
        return [(turn * n / half, tilt) for turn, tilt in ((180, 0), (360, 45)) for n in range(half)]

    @property
    def directions(self) -> list[tuple[float, ...]]:
        angles = [map(math.radians, pair) for pair in self.angles]
        return [(math.sin(t), math.cos(t) * math.sin(a), math.cos(t) * math.cos(a)) for a, t in angles]

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(
            Feature(
                f"{name}_{length}mm_{int(azimuth)}_{tilt}",
                f"{word} of stripes {length} mm apart at {azimuth:g}°, tilted by {tilt}°",
                "HU",
            )
            for length in self.wavelengths_mm
            for azimuth, tilt in self.angles
            for name, word in (("mean", "Strength"), ("sd", "Unevenness"))
        )

    def describe(self, image: Image, region: Region) -> Values:
        signal, mask = self._signal(image, region), region.voxels
        spacing: tuple[float, ...] = image.grid.spacing_mm
        directions, unknown = self.directions, []
        if len(mask) == 1:
            signal, mask, spacing = signal[0], mask[0], spacing[1:]
            directions = [direction[1:] for direction in directions if not direction[0]]
            unknown = [NotAssessable(FLAT)] * self.direction_count
        rows = magnitude_statistics(signal, mask, spacing, self.wavelengths_mm, directions)
        return in_order(self.features, (value for row in rows for value in (*row.ravel(), *unknown)))

    @staticmethod
    def _signal(image: Image, region: Region) -> np.ndarray:
        """The region less its mean, and 0 around it, so that what lies outside has no say."""
        mean = Distribution.within(image.voxels, region).moments[0]
        signal = np.subtract(image.voxels[region.box], mean, dtype=np.float32)
        signal[~(region.voxels & np.isfinite(signal))] = 0
        return signal
