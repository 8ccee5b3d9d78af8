"""The U-Net that scores each 2 mm voxel of a liver as lesion or not."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.case.placement import place
from vst_annotator.errors import NotAssessable
from vst_annotator.learning.network import Weights
from vst_annotator.learning.unet import LEVELS, to_cells, unet_scores
from vst_annotator.measure.filters import every
from vst_annotator.measure.morphology import dilate
from vst_annotator.organs.liver.sampling import coarse_scan

VOXEL_MM = 2.0
MARGIN_MM = 6.0  # The network sees this far beyond the liver. Some training scans are blank from 10 mm.
CONTRAST_HU = (-140.0, 80.0)  # Against the parenchyma. Fat and air look alike, as do vessels and bone.
_HU_PER_UNIT = 40
_USUAL_CONTRAST_HU = 45  # Of a lesion. It scales an image that is not in HU.
_MODE_SMOOTHING_HU = 6
_DEPTH_OF_ONE_SLICE = 32  # A single slice is repeated this often, as in training.


@dataclass(frozen=True, eq=False)
class LiverView:
    """What the network sees of a liver."""

    contrast_hu: np.ndarray
    liver: np.ndarray
    grid: Grid
    image_grid: Grid
    is_flat: bool  # The liver is outlined on one slice.

    @classmethod
    def of(cls, case: Case, margin_mm: float = MARGIN_MM) -> "LiverView":
        grid, liver = case.image.grid, require_organ(case)
        is_flat = len(liver.voxels) == 1
        box = liver.padded_box(grid, (0 if is_flat else margin_mm, margin_mm, margin_mm))
        parenchyma, per_hu = _contrast_scale(case, liver)
        low, high = (parenchyma + limit * per_hu for limit in CONTRAST_HU)
        scan = coarse_scan(case.image.voxels[box], grid.cropped(box), VOXEL_MM, (low, high))
        contrast_hu, inside = (scan.values - parenchyma) / per_hu, mask_on(scan.grid, liver, grid)
        if not inside.any():
            raise NotAssessable("There is too little liver to search.")
        return cls(contrast_hu - _commonest(contrast_hu[inside]), inside, scan.grid, grid, is_flat)


def mask_on(coarse_grid: Grid, region: Region, grid: Grid) -> np.ndarray:
    return place(region, grid, coarse_grid).within(box_between((0, 0, 0), coarse_grid.shape))


def _contrast_scale(case: Case, liver: Region) -> tuple[float, float]:
    """The liver's typical value, and how much of the image's values one HU stands for."""
    typical = median_in(case.image, liver)
    if is_hounsfield(case.image):
        return typical, 1.0
    if not case.lesions:
        raise NotAssessable("The image is not in Hounsfield units, so the search needs one outlined lesion.")
    contrast = abs(median_in(case.image, case.lesions[0].region) - typical)
    if not contrast > 0:
        raise NotAssessable("The lesion does not stand out from the liver, so others would not either.")
    return typical, contrast / _USUAL_CONTRAST_HU


def median_in(image: Image, region: Region) -> float:
    """A large region is sampled."""
    step = 1 if region.count < 100_000 else 3
    sample = every((1, step, step))
    return float(np.nanmedian(image.voxels[region.box][sample][region.voxels[sample]]))


def _commonest(contrast_hu: np.ndarray) -> float:
    """The mode. Tumours may fill half of a liver, and pull its median their way."""
    counts, edges = np.histogram(contrast_hu, np.arange(-60.5, 61))
    return float(edges[ndimage.gaussian_filter1d(counts.astype(float), _MODE_SMOOTHING_HU).argmax()] + 0.5)


def lesion_probabilities(weights: Weights, view: LiverView) -> np.ndarray:
    """For each voxel of the view."""
    contrast_hu, liver = view.contrast_hu, view.liver
    if view.is_flat:
        contrast_hu, liver = (each[:1].repeat(_DEPTH_OF_ONE_SLICE, axis=0) for each in (contrast_hu, liver))
    near = dilate(liver, view.grid.spacing_mm, MARGIN_MM)
    padding = [(0, -length % 2**LEVELS) for length in liver.shape]
    cells = network_cells(*(np.pad(each, padding) for each in (contrast_hu, liver, near)))
    probabilities = special.expit(unet_scores(weights, cells)[tuple(map(slice, liver.shape))]) * near
    if view.is_flat:
        return np.broadcast_to(probabilities[_DEPTH_OF_ONE_SLICE // 2], view.liver.shape)
    return probabilities


def network_cells(contrast_hu: np.ndarray, liver: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Both channels are 0 far from the liver, as is the padding around a view."""
    contrast = contrast_hu.clip(*CONTRAST_HU) * near / np.float32(_HU_PER_UNIT)
    return np.concatenate([to_cells(contrast), to_cells(liver.astype(np.float32))], axis=-1)
