"""Foci of calcium, fat or gas in a lesion, told from what lies next to it and from noise."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.measure.morphology import dilate
from vst_annotator.organs.liver.anatomy.interior import Interior

LEAST_VOXELS = 2
NOISE_MULTIPLE = 5  # Noise alone moves no two neighbouring voxels so far.
# A rib, a vessel or the fat around the liver goes on beyond the outline; a deposit does not.
LEAST_SHARE_INSIDE = 0.75
OUTLINE_SLACK_MM = 1.5
MOST_FOCI = 50


@dataclass(frozen=True, eq=False)
class Focus:
    indices: tuple[np.ndarray, ...]  # Into the interior's window.
    volume_mm3: float
    length_mm: float
    width_mm: float  # In the second direction of its spread.
    least_hu: float
    most_hu: float


def foci(inside: Interior, extreme: np.ndarray, least_volume_mm3: float) -> list[Focus]:
    """The islands of `extreme` voxels that belong to the lesion, the largest first."""
    mask, voxel_mm3 = inside.window.mask, inside.window.case.image.grid.voxel_volume_mm3
    least_voxels = max(LEAST_VOXELS, least_volume_mm3 / voxel_mm3)
    if np.count_nonzero(extreme & mask) < least_voxels:
        return []
    labels, count = ndimage.label(extreme, np.ones((3, 3, 3)))
    whole, within, near = (
        np.bincount(labels[part], minlength=count + 1)
        for part in (extreme, extreme & mask, extreme & dilate(mask, inside.spacing_mm, OUTLINE_SLACK_MM))
    )
    kept = np.flatnonzero((within >= least_voxels) & (near >= LEAST_SHARE_INSIDE * whole))
    largest = kept[np.argsort(-whole[kept], kind="stable")][:MOST_FOCI]
    boxes = ndimage.find_objects(labels) if largest.size else []
    return [
        _focus(inside, np.argwhere(labels[box] == label) + np.array([axis.start for axis in box]), voxel_mm3)
        for label, box in ((label, boxes[label - 1]) for label in largest)
    ]


def foci_words(found: list[Focus]) -> str:
    longest = max(focus.length_mm for focus in found)
    return (
        f"One focus of {longest:.0f} mm"
        if len(found) == 1
        else f"{len(found)} foci of up to {longest:.0f} mm"
    )


def _focus(inside: Interior, points: np.ndarray, voxel_mm3: float) -> Focus:
    positions = points * inside.spacing_mm
    _, axes = np.linalg.eigh(np.cov(positions.T))
    _, width, length = np.sort(np.ptp(positions @ axes, axis=0)) + min(inside.spacing_mm)
    indices = tuple(points.T)
    values = inside.raw[indices]
    return Focus(indices, len(points) * voxel_mm3, length, width, float(values.min()), float(values.max()))
