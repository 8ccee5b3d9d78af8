"""Where the lesion lies in the organ, and simple ratios of its outline on the largest slice."""

import math

import numpy as np

from vst_annotator.case.case import require_organ
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values, in_order
from vst_annotator.measure import mesh
from vst_annotator.measure.largest_section import border_points, largest_plane
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    mask, spacing = np.pad(largest_plane(patch).voxels[0], 1), patch.spacing_mm[1:]
    area, perimeter = mesh.outline(mask, spacing)
    radii = np.linalg.norm((border_points(mask) - np.argwhere(mask).mean(axis=0)) * spacing, axis=1)
    least, most = radii.min(), radii.max()
    ratios = (math.sqrt(area / math.pi) / most, most / area, area / (2 * most) ** 2, math.sqrt(least / most))
    return in_order(FAMILY.features, (*_offsets_mm(patch), area, perimeter, *ratios))


def _offsets_mm(patch: Patch) -> list[float | NotAssessable]:
    try:
        organ = require_organ(patch.case)
    except NotAssessable as reason:
        return [reason] * 3
    grid = patch.case.image.grid
    offset = grid.to_world(patch.lesion.region.centroid) - grid.to_world(organ.centroid)
    return [math.hypot(*offset), offset[0], offset[1]]


FAMILY = Family(
    "position",
    "The lesion's offset from the organ's centre, and ratios of its outline on the largest slice.",
    (
        Feature("distance_mm", "Distance from the organ's centre", "mm"),
        Feature("left_mm", "Offset to the left of the organ's centre", "mm"),
        Feature("posterior_mm", "Offset behind the organ's centre", "mm"),
        Feature("area_mm2", "Area inside the outline", "mm²"),
        Feature("perimeter_mm", "Perimeter of the outline", "mm"),
        Feature("circularity_1", "Radius of a disc of the same area over the greatest radius"),
        Feature("dispersion_per_mm", "Greatest radius over the area", "1/mm"),
        Feature("elongation", "Area over the square of twice the greatest radius"),
        Feature("circularity_2", "Square root of the least radius over the greatest"),
    ),
    compute,
)
