"""Size and shape, as IBSI defines them in 3D, and their counterparts on the lesion's largest slice."""

import math

import numpy as np

from vst_annotator.case.geometry import Vector
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure import mesh
from vst_annotator.measure.moments import principal_axes_mm
from vst_annotator.measure.patch import FLAT, Patch

_SOLID = (
    Feature("voxel_volume_mm3", "Volume of the voxels", "mm³", "its volume is {:,.0f} mm³"),
    Feature("mesh_volume_mm3", "Volume inside the surface", "mm³"),
    Feature("surface_area_mm2", "Surface area", "mm²"),
    Feature("surface_to_volume_per_mm", "Surface area per volume", "1/mm"),
    Feature("sphericity", "Sphericity (1 for a ball)"),
    Feature("diameter_mm", "Greatest diameter in 3D", "mm"),
    Feature("major_axis_mm", "Longest principal axis", "mm"),
    Feature("minor_axis_mm", "Middle principal axis", "mm"),
    Feature("least_axis_mm", "Shortest principal axis", "mm"),
    Feature("elongation", "Middle principal axis over the longest"),
    Feature("flatness", "Shortest principal axis over the longest"),
)
_IN_PLANE = (
    Feature("slice_area_mm2", "Area on the largest slice", "mm²"),
    Feature("slice_perimeter_mm", "Perimeter on the largest slice", "mm"),
    Feature("slice_circularity", "Circularity on the largest slice (1 for a disc)"),
    Feature("slice_diameter_mm", "Greatest diameter on the largest slice", "mm", "it is {:.1f} mm across"),
    Feature("slice_major_axis_mm", "Longer principal axis on the largest slice", "mm"),
    Feature("slice_minor_axis_mm", "Shorter principal axis on the largest slice", "mm"),
    Feature("slice_elongation", "Shorter principal axis over the longer on the largest slice"),
)


def compute(patch: Patch) -> Values:
    region = patch.lesion.region
    in_plane = _in_plane(region.voxels[patch.largest_slice - region.start[0]], patch.spacing_mm[1:])
    if patch.is_flat:
        reason = NotAssessable(FLAT)
        return {**in_plane, **{feature.name: reason for feature in _SOLID}}
    return {**in_plane, **_solid(region.voxels, patch.spacing_mm)}


def _solid(mask: np.ndarray, spacing_mm: Vector) -> Values:
    volume, area = mesh.surface(mask, spacing_mm)
    major, minor, least = principal_axes_mm(mask, spacing_mm)
    return {
        "voxel_volume_mm3": np.count_nonzero(mask) * math.prod(spacing_mm),
        "mesh_volume_mm3": volume,
        "surface_area_mm2": area,
        "surface_to_volume_per_mm": area / volume,
        "sphericity": math.cbrt(36 * math.pi * volume**2) / area,
        "diameter_mm": mesh.diameter_mm(mask, spacing_mm),
        "major_axis_mm": major,
        "minor_axis_mm": minor,
        "least_axis_mm": least,
        "elongation": minor / major,
        "flatness": least / major,
    }


def _in_plane(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> Values:
    area, perimeter = mesh.outline(mask, spacing_mm)
    major, minor = principal_axes_mm(mask, spacing_mm)
    return {
        "slice_area_mm2": np.count_nonzero(mask) * math.prod(spacing_mm),
        "slice_perimeter_mm": perimeter,
        "slice_circularity": 4 * math.pi * area / perimeter**2,
        "slice_diameter_mm": mesh.diameter_mm(mask, spacing_mm),
        "slice_major_axis_mm": major,
        "slice_minor_axis_mm": minor,
        "slice_elongation": minor / major if major else NotAssessable("One pixel has no axes."),
    }


FAMILY = Family(
    "shape",
    "Size and shape in 3D (IBSI) and on the largest slice. An outline on one slice has only the latter.",
    _SOLID + _IN_PLANE,
    compute,
)
