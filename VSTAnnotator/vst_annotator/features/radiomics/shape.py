"""Size and shape, as IBSI defines them in 3D, and their counterparts on the lesion's largest slice."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature
from vst_annotator.features.radiomics.histograms import Columns, ratio
from vst_annotator.features.radiomics.morphology import solid_measures
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.radiomics.sections import Section, by_name, family_of
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.measure import mesh
from vst_annotator.measure.moments import principal_axes_mm
from vst_annotator.measure.patch import FLAT

SOLID = (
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


def _require_slices(roi: Roi) -> None:
    if roi.is_flat:
        raise NotAssessable(FLAT)


def _solid(rois: Sequence[Roi]) -> Columns:
    diameters = [mesh.diameter_mm(roi.outline.voxels, roi.spacing_mm) for roi in rois]
    return solid_measures(rois) | {"diameter_mm": np.array(diameters)}


def _in_plane(rois: Sequence[Roi]) -> Columns:
    slices = [(roi.outline.voxels[roi.outline.profiles[0].argmax()], roi.spacing_mm[1:]) for roi in rois]
    area, perimeter = np.array([mesh.outline(*each) for each in slices]).T
    major, minor = np.array([principal_axes_mm(*each) for each in slices]).T
    return {
        "slice_area_mm2": np.array(
            [np.count_nonzero(mask) * math.prod(pixel_mm) for mask, pixel_mm in slices]
        ),
        "slice_perimeter_mm": perimeter,
        "slice_circularity": 4 * math.pi * area / perimeter**2,
        "slice_diameter_mm": np.array([mesh.diameter_mm(*each) for each in slices]),
        "slice_major_axis_mm": major,
        "slice_minor_axis_mm": minor,
        "slice_elongation": ratio(minor, major),
    }


def configured(settings: FeatureSettings) -> Family:
    sections = [
        Section(by_name(SOLID), _solid, _require_slices, reads_image=False),
        Section(by_name(_IN_PLANE), _in_plane, undefined="One pixel has no axes.", reads_image=False),
    ]
    summary = (
        "Size and shape in 3D (IBSI) and on the largest slice. An outline on one slice has only the latter."
    )
    return family_of("shape", summary, sections, settings)


FAMILY = replace(configured(DEFAULT_SETTINGS), configure=configured)
