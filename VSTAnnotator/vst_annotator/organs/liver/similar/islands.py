"""From the network's probabilities to separate outlines on the image's grid."""

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Region
from vst_annotator.measure.morphology import dilate, erode, with_faces
from vst_annotator.organs.liver.sampling import outline_on
from vst_annotator.organs.liver.similar.network import VOXEL_MM, LiverView, mask_on

LEAST_SCORE = 0.8  # Of each voxel of an island. A candidate's score is its highest.
LEAST_DIAMETER_MM = 5.0
HALO_MM = 4.0  # Around what is outlined: no new lesion, however loose that outline is.
LEAST_DEPTH_MM = 4.0  # Of an island at a halo. A thinner one is only more of the outlined lesion.
# A fissure, a duct or a vessel is thinner than this, and that many times as long.
THIN_MM, ELONGATION = 5.0, 4.0
_FOLLOWED_MM = 12.0  # How far beyond an island such a structure is followed.
_BORDER = 0.65  # The probability at an outline. Training weighs small lesions up, which inflates it.


def suspects(probabilities: np.ndarray, view: LiverView, outlined: Region) -> list[tuple[Region, float]]:
    """Each island of likely voxels beside what is outlined, with its score."""
    halo = dilate(mask_on(view.grid, outlined, view.image_grid), view.grid.spacing_mm, HALO_MM)
    labels, _ = ndimage.label((probabilities > LEAST_SCORE) & ~halo)
    found = []
    for label, extent in enumerate(ndimage.find_objects(labels), 1):
        island = Region.of(labels[extent] == label, [axis.start for axis in extent])
        if _is_speck(island, view) or _is_rim(island, view, halo) or _is_thin_structure(island, view):
            continue
        box = island.padded_box(view.grid, VOXEL_MM)
        own = probabilities[box] * with_faces(island.within(box), range(3))
        outline = outline_on(view.image_grid, own + (0.5 - _BORDER), view.grid.cropped(box))
        found.append((outline, float(probabilities[extent][island.voxels].max())))
    return found


def _is_speck(island: Region, view: LiverView) -> bool:
    """By the diameter of a ball with its volume or, on one slice, of a circle with its area."""
    diameter = (
        np.sqrt(island.profiles[0][0] * 4 / np.pi) if view.is_flat else np.cbrt(island.count * 6 / np.pi)
    )
    return bool(VOXEL_MM * diameter < LEAST_DIAMETER_MM)


def _is_rim(island: Region, view: LiverView, halo: np.ndarray) -> bool:
    box = island.padded_box(view.grid, VOXEL_MM)
    inside = island.within(box)
    touches_halo = (with_faces(inside, range(3)) & halo[box]).any()
    return bool(touches_halo and not erode(inside, view.grid.spacing_mm, LEAST_DEPTH_MM).any())


def _is_thin_structure(island: Region, view: LiverView) -> bool:
    """Judged on the voxels that stand out, as the network's island is rounded whatever it holds."""
    box = island.padded_box(view.grid, _FOLLOWED_MM)
    inside = island.within(box)
    contrast_hu = view.contrast_hu[box] * np.sign(np.median(view.contrast_hu[box][inside]))
    stands_out = view.liver[box] & (contrast_hu > np.percentile(contrast_hu[inside], 90) / 2)
    if not (inside & stands_out).any():
        return False
    structure = ndimage.binary_propagation(inside & stands_out, mask=stands_out)
    points = np.argwhere(structure)[:, int(view.is_flat) :]
    # A uniform slab of width w has a variance of w² / 12, and so has each voxel of its own.
    variances = np.linalg.eigvalsh(np.cov(points.T, bias=True)) + 1 / 12
    thickness_mm, *_, length_mm = VOXEL_MM * np.sqrt(12 * variances)
    return bool(thickness_mm < THIN_MM and length_mm > ELONGATION * thickness_mm)
