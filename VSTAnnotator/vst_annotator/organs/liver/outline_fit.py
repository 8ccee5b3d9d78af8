"""How well an outline follows what the image shows of a liver lesion."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.measure.distances import distance_to
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.reference import reference_tissue

TOLERANCE_MM = 2.0  # Or one and a half pixels: how far two careful outlines may differ.
LEAK_REACH = 3  # In tolerances, beyond the visible lesion.
LEAST_CONTRAST_HU = 15.0
NO_CONTRAST_HU = 5.0
SOFT_TISSUE_HU = (-40.0, 300.0)
LEAST_RIM = 0.15  # A share of the volume.
MOST_SLICES = 24
_CROSS = ndimage.generate_binary_structure(3, 1)[1:2]


@dataclass(frozen=True)
class OutlineFit:
    foreign: float = 0.0  # The share of the volume that is fat, air or bone and reaches the border.
    leaked: float = 0.0  # The share of the volume that looks like liver, far from the visible lesion.
    loose: float = 0.0  # The share of the border that lies beyond the visible lesion.
    tight: float = 0.0  # The share of the border beyond which the lesion visibly goes on.
    invisible: bool = False


def outline_fit(patch: Patch) -> OutlineFit:
    """Judged in plane, on slices through the lesion. Raises NotAssessable without liver to compare with."""
    pixel_mm = max(patch.spacing_mm[1:])
    tolerance = max(TOLERANCE_MM / pixel_mm, 1.5)  # In pixels, as are all lengths below.
    window = patch.window((0, 3 * tolerance * pixel_mm, 3 * tolerance * pixel_mm))
    areas = np.count_nonzero(window.mask, axis=(1, 2))
    picks = np.flatnonzero(areas)[:: len(areas) // MOST_SLICES + 1]
    mask = window.mask[picks]
    image = np.nan_to_num(patch.case.image.voxels[window.box][picks].astype(np.float32))
    image = ndimage.gaussian_filter(image, (0, *[max(1 / pixel_mm, 0.5)] * 2))

    odd = (image < SOFT_TISSUE_HU[0]) | (image > SOFT_TISSUE_HU[1])
    foreign = _share(ndimage.binary_propagation(odd & ~mask, _CROSS, odd), mask)
    liver = reference_tissue(patch)
    tissue = image[mask & ~odd] - liver.mean_hu
    if not tissue.size:
        return OutlineFit(foreign)
    # From the tails, which still lie in the lesion when much of the outline does not.
    contrast = float(max(np.percentile(tissue, (10, 90)), key=abs))
    # A dark core and a bright rim can cancel in the mean.
    invisible = abs(tissue.mean()) < NO_CONTRAST_HU and abs(contrast) < 2 * LEAST_CONTRAST_HU
    if invisible or abs(contrast) < LEAST_CONTRAST_HU:
        return OutlineFit(foreign, invisible=bool(invisible))

    depth = (image - liver.mean_hu) / contrast  # 0 in liver, 1 in the lesion.
    # Without specks of noise, in the slices that hold more than specks.
    solid = ndimage.binary_opening(depth > 0.5, _CROSS) & mask
    visible = np.where(solid.any(axis=(1, 2), keepdims=True), solid, (depth > 0.5) & mask)
    # A rim differs from liver the other way. Unlike a vessel or noise, it takes up much of the outline.
    rim = (depth < -max(0.25, LEAST_CONTRAST_HU / abs(contrast))) & ~odd & mask
    visible = ndimage.binary_fill_holes(visible | rim if _share(rim, mask) > LEAST_RIM else visible, _CROSS)
    from_visible = _distance(visible)
    # The first and last slices are mostly partial volume.
    thick = (areas[picks] >= areas.max() / 2)[:, None, None]
    border = mask & ~ndimage.binary_erosion(mask, _CROSS) & thick
    free = (window.parenchyma | window.mask)[picks]
    beyond = ndimage.binary_propagation(visible, _CROSS, (depth > 2 / 3) & free & ~odd)
    from_outline = _distance(mask)
    ring = (from_outline > tolerance) & (from_outline <= tolerance + 1) & thick
    reach = max(LEAK_REACH * tolerance, np.sqrt(areas.max()) / 4)
    return OutlineFit(
        foreign,
        leaked=_share((from_visible > reach) & thick, mask),
        loose=_share(from_visible > tolerance, border),
        tight=_share(beyond, ring),
    )


def _distance(mask: np.ndarray) -> np.ndarray:
    """To the mask within each slice; infinite in a slice without it."""
    return np.array([distance_to(plane) for plane in mask])


def _share(part: np.ndarray, whole: np.ndarray) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(whole)), 1)
