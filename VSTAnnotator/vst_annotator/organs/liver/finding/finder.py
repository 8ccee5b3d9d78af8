"""The liver's outline from a bare CT, or the reason why there is none.

A wrong liver is worse than none, so the image is screened before the network runs, and the outline after.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.case.placement import place
from vst_annotator.errors import NotAssessable
from vst_annotator.learning.network import Weights
from vst_annotator.measure.morphology import largest_island
from vst_annotator.organs.liver.anatomy.coverage import require_whole_liver
from vst_annotator.organs.liver.couinaud.lattice import lattice_of
from vst_annotator.organs.liver.couinaud.model import MOST_DOUBT, shipped_model
from vst_annotator.organs.liver.finding.network import VOXEL_MM, WINDOW_HU, liver_scores
from vst_annotator.organs.liver.sampling import CoarseScan, coarse_scan, outline_on, upright_axes

LEAST_EXTENT_MM = (90, 120, 140)  # Along S, P and L.
MOST_EXTENT_MM = (2200, 800, 800)
MOST_SPACING_MM = 10.0
MOST_TILT_DEGREES = 30
VOLUMES_ML = (600, 6000)
LEAST_CONFIDENCE = 0.92
_LEAST_UPRIGHTNESS = 0.1  # 109 of 111 labelled livers exceed it.
_BODY_MARGIN_MM = 18
_DOUBT_MARGIN_MM = 30  # What the network half takes for liver counts against the outline, this far from it.


@dataclass(frozen=True, eq=False)
class Candidate:
    """What the network takes for the liver, on a coarse grid around it."""

    probabilities: np.ndarray  # Of the largest island and its border; 0 elsewhere.
    grid: Grid
    confidence: float  # The Dice that the outline would reach, if the network's probabilities were true.

    @property
    def region(self) -> Region:
        return Region.of(self.probabilities > 0.5)


def find_liver(image: Image, weights: Weights) -> Region:
    """The whole liver with its lesions, on the image's grid. Raises NotAssessable with the reason."""
    _require_room_for_liver(image)
    scan = _around_body(coarse_scan(image.voxels, image.grid, VOXEL_MM, WINDOW_HU).upright())
    candidate = _candidate(scan, weights)
    _require_liver_volume(candidate.region.count * candidate.grid.voxel_volume_mm3 / 1000)
    liver = outline_on(image.grid, candidate.probabilities, candidate.grid)
    require_whole_liver(liver, image.grid)
    if not lies_upright(candidate.region, candidate.grid):
        raise NotAssessable(
            "What was found does not lie as a liver does. Check the orientation in the header."
        )
    if candidate.confidence < LEAST_CONFIDENCE:
        raise NotAssessable("The network is unsure of the liver's border.")
    if shipped_model().doubt(lattice_of(candidate.region, candidate.grid)) > MOST_DOUBT:
        raise NotAssessable("What was found is not shaped like a whole liver. It may be resected or cut off.")
    if _has_larger_liver_in_mirror(scan, candidate, weights):
        raise NotAssessable("The liver seems to lie on the patient's left. Check the image's orientation.")
    return liver


def _candidate(scan: CoarseScan, weights: Weights) -> Candidate:
    probabilities = special.expit(liver_scores(weights, scan.values))
    largest = Region.of(largest_island(probabilities > 0.5))
    if not largest.count:
        raise NotAssessable("Nothing in the image looks like a liver.")
    box = largest.padded_box(scan.grid, _DOUBT_MARGIN_MM)
    probabilities, island = probabilities[box], largest.within(box)
    liver = ndimage.binary_fill_holes(island)
    probabilities[liver & ~island] = 1  # A cyst or a necrotic tumour.
    confidence = 2 * probabilities[liver].sum() / (probabilities.sum() + np.count_nonzero(liver))
    kept = np.where(ndimage.binary_dilation(liver), probabilities, 0)
    return Candidate(kept, scan.grid.cropped(box), float(confidence))


def _has_larger_liver_in_mirror(scan: CoarseScan, candidate: Candidate, weights: Weights) -> bool:
    """In a mirrored scan a large spleen passes every other check, so its slices are searched mirrored too."""
    found = place(candidate.region, candidate.grid, scan.grid)
    slices = found.padded_box(scan.grid, _BODY_MARGIN_MM)[0]
    in_mirror = Region.of(largest_island(liver_scores(weights, scan.values[slices, :, ::-1]) > 0))
    return in_mirror.count > found.count


def lies_upright(liver: Region, grid: Grid) -> bool:
    """Whether the shape tapers as a liver does: to the left, to the front and upwards, and to a lower tip.

    The network finds a liver that is upside down almost as well, but its segments would then be wrong.
    """
    points_mm = grid.to_world(liver.indices())
    left, back, up = ((points_mm - points_mm.mean(axis=0)) / points_mm.std(axis=0)).T
    # Means of products of standardised coordinates: correlations, and skewness for the cubes.
    tapers_to_left = np.mean(left**3) > 0
    left_lobe_in_front = np.mean(left * back) < 0
    uprightness = np.mean(left * up) - np.mean(up**3)
    return bool(tapers_to_left and left_lobe_in_front and uprightness > _LEAST_UPRIGHTNESS)


def _require_room_for_liver(image: Image) -> None:
    """From the header, and a sample of the values."""
    grid = image.grid
    if min(grid.shape) == 1 or not image.calibrated:
        raise NotAssessable("A single slice or a picture holds no whole liver.")
    axes = upright_axes(grid)
    spacing_mm = np.array(grid.spacing_mm)[axes]
    cosines = np.abs(np.array(grid.steps_mm)[axes, [2, 1, 0]]) / spacing_mm
    if cosines.min() < np.cos(np.radians(MOST_TILT_DEGREES)):
        raise NotAssessable(f"The slices are oblique by more than {MOST_TILT_DEGREES}°.")
    extent_mm = np.array(grid.shape)[axes] * spacing_mm
    extent = " × ".join(f"{length:.0f}" for length in extent_mm[::-1])
    if (extent_mm < LEAST_EXTENT_MM).any():
        raise NotAssessable(f"The image spans {extent} mm, too little for a whole liver.")
    if (extent_mm > MOST_EXTENT_MM).any():
        raise NotAssessable(f"The image spans {extent} mm, more than any patient. Check its spacing.")
    if round(spacing_mm.max(), 1) > MOST_SPACING_MM:
        raise NotAssessable(f"The slices are more than {MOST_SPACING_MM:g} mm apart.")
    require_hounsfield(image)


def _around_body(scan: CoarseScan) -> CoarseScan:
    """Without the air around the patient, which would take half of the network's time."""
    tissue = Region.of(ndimage.binary_erosion(scan.values > -20))  # Erosion removes the couch.
    if tissue.count * scan.grid.voxel_volume_mm3 / 1000 < VOLUMES_ML[0]:
        raise NotAssessable("The image holds too little soft tissue for a whole liver.")
    return scan.cropped(tissue.padded_box(scan.grid, _BODY_MARGIN_MM))


def _require_liver_volume(volume_ml: float) -> None:
    least, most = VOLUMES_ML
    if not least <= volume_ml <= most:
        raise NotAssessable(
            f"What looks like liver holds {volume_ml:,.0f} mL; a whole one is taken to hold "
            f"{least} to {most:,} mL."
        )
