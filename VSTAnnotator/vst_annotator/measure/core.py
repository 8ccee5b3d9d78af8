"""The lesion's core: the part that is clear of partial volume and of a loose outline."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Region, Vector
from vst_annotator.measure.morphology import padded, with_faces
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

CORE_DEPTH_MM = 3.0
MOST_LAYERS = 8  # Bounds the work on very fine pixels.
LEAST_CORE_VOXELS = 5
# A layer is eroded only if this share of the outline remains. The outermost is mostly partial volume,
# so it goes more readily.
LEAST_SHARE = 0.25
LEAST_SHARE_UNDER_OUTERMOST = 0.1


@dataclass(frozen=True, eq=False)
class Core:
    region: Region
    hu: float  # The one attenuation that a report states for the lesion's core.


@memoised
def lesion_core(patch: Patch) -> Core:
    region = core_region(patch.lesion.region, patch.spacing_mm)
    values = patch.case.image.voxels[region.box][region.voxels]
    values = values[np.isfinite(values)]
    return Core(region, interquartile_mean(values if values.size else patch.values))


def core_region(outline: Region, spacing_mm: Vector, depth_mm: float = CORE_DEPTH_MM) -> Region:
    """The outline eroded by `depth_mm`, or by as many layers as leave a quarter of it."""
    thickness_mm, pixel_mm = spacing_mm[0], max(spacing_mm[1:])
    layer_count = max(1, round(min(depth_mm / pixel_mm, MOST_LAYERS) - 0.01))
    is_flat = len(outline.voxels) == 1
    core = padded(outline.voxels)
    eroded_slices = 0
    for layer in range(layer_count):
        share = LEAST_SHARE if layer else LEAST_SHARE_UNDER_OUTERMOST
        least_voxels = max(LEAST_CORE_VOXELS, share * outline.count)
        # Erosion across slices keeps pace with that in plane, so thick slices lose only the first and last.
        choices: list[tuple[int, ...]] = [(1, 2)]
        if not is_flat and eroded_slices * thickness_mm <= layer * pixel_mm * 1.01:
            choices.insert(0, (0, 1, 2))
            eroded_slices += 1
        for axes in choices:
            eroded = ~with_faces(~core, axes)
            if np.count_nonzero(eroded) >= least_voxels:
                core = eroded
                break
    return Region.of(core, np.subtract(outline.start, 1))


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of the middle half: as robust as a median, without its steps on whole-number HU."""
    quarter = values.size // 4
    middle_half = np.sort(values)[quarter : values.size - quarter]
    return float(middle_half.mean(dtype=np.float64))
