"""How deep in the liver a lesion lies."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import Region, span
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.morphology import dilate, padded, with_corners
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.surfaces import Surface
from vst_annotator.memo import memoised

BASE_MM = 3.0
DIRECTIONS = 300
MOST_ENVELOPE_POINTS = 4000


@dataclass(frozen=True, eq=False)
class Capsule:
    """The liver's outer surface, and its convex envelope, which bridges the hilum and the fissures."""

    surface: Surface
    normals: np.ndarray  # Of the planes that bound the envelope.
    reaches_mm: np.ndarray
    centre_mm: np.ndarray

    def clearance_mm(self, patch: Patch) -> float:
        """The thinnest layer of liver over the lesion."""
        lesion = liver_part(patch)
        protrudes = lesion is not patch.lesion.region or lesion.overlap(self.surface.region) < lesion.count
        return 0.0 if protrudes else self.surface.distance_mm(patch)

    def depth_mm(self, point_mm: np.ndarray) -> float:
        """How far a point lies under the envelope."""
        return max(0.0, float((self.reaches_mm - self.normals @ point_mm).min()))


def liver_part(patch: Patch) -> Region:
    """What places a lesion: itself or, if it only grows out of the liver, the liver at its base."""
    lesion, liver, grid = patch.lesion.region, patch.case.organ, patch.case.image.grid
    if liver is None or lesion.overlap(liver):
        return lesion
    window = patch.window(np.add(grid.spacing_mm, BASE_MM))
    around = dilate(with_corners(window.mask), grid.spacing_mm, BASE_MM)
    if not (base := Region.of(around & liver.within(window.box), window.start)).count:
        raise NotAssessable("The lesion lies outside the liver.")
    return base


@memoised
def capsule(case: Case) -> Capsule:
    liver, grid = _without_holes(require_organ(case)), case.image.grid
    surface = Surface.of(liver, grid)
    if not len(points := surface.points_mm):
        raise NotAssessable("The liver's surface lies outside the image.")
    axes = np.array(grid.steps_mm) / np.array(grid.spacing_mm)[:, None]
    normals = _directions(flat=liver.voxels.shape[0] == 1) @ axes
    points = points[:: len(points) // MOST_ENVELOPE_POINTS + 1]
    parts = np.array_split(points, len(points) // 256 + 1)  # So that each product stays in the cache.
    reaches_mm = np.max([(normals @ part.T).max(axis=1) for part in parts], axis=0)
    return Capsule(surface, normals, reaches_mm, grid.to_world(liver.centroid))


def _without_holes(liver: Region) -> Region:
    """Masks often leave out the large vessels, whose walls are no capsule."""
    voxels = liver.voxels.copy()
    for plane in voxels:
        if (rows := plane.any(axis=1)).any():
            part = plane[span(rows), span(plane.any(axis=0))]
            labels, count = ndimage.label(~padded(part))
            if count > 1:
                part |= labels[1:-1, 1:-1] > 1
    return Region(liver.start, voxels)


def _directions(*, flat: bool) -> np.ndarray:
    """Unit vectors spread evenly over the sphere, or over the slice's plane."""
    turns = np.arange(DIRECTIONS) * np.pi * (3 - np.sqrt(5))
    heights = np.zeros(DIRECTIONS) if flat else np.linspace(-1, 1, DIRECTIONS)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([heights, radii * np.cos(turns), radii * np.sin(turns)])
