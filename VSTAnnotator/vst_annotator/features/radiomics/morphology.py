"""IBSI's morphology: the mesh around the outline, its principal axes, and the bodies that enclose it."""

import math
from collections.abc import Sequence

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.radiomics.enclosing import enclosing_boxes, enclosing_ellipsoids, extents
from vst_annotator.features.radiomics.histograms import Columns, Groups, ratio
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.measure import mesh
from vst_annotator.measure.moments import principal_axes_mm
from vst_annotator.measure.patch import FLAT

_FLAT_SHARE = 1e-6  # Of the longest principal axis: a shorter one is a rounding error.


def require_volume(roi: Roi) -> None:
    if not roi.has_thickness:
        raise NotAssessable(FLAT)


def solid_measures(rois: Sequence[Roi]) -> Columns:
    """Those that need no convex hull, less the diameter."""
    masks = [(roi.outline.voxels, roi.spacing_mm) for roi in rois]
    volume, area = np.array([mesh.surface(*each) for each in masks]).T
    major, minor, least = np.array([principal_axes_mm(*each) for each in masks]).T
    return {
        "voxel_volume_mm3": np.array([roi.outline.count * math.prod(roi.spacing_mm) for roi in rois]),
        "mesh_volume_mm3": volume,
        "surface_area_mm2": area,
        "surface_to_volume_per_mm": area / volume,
        "sphericity": np.cbrt(36 * math.pi * volume**2) / area,
        "major_axis_mm": major,
        "minor_axis_mm": minor,
        "least_axis_mm": least,
        "elongation": ratio(minor, major),
        "flatness": ratio(least, major),
    }


def morphology(rois: Sequence[Roi]) -> Columns:
    solid = solid_measures(rois)
    volume, area, sphericity = solid["mesh_volume_mm3"], solid["surface_area_mm2"], solid["sphericity"]
    columns = solid | {
        "compactness_1": volume / np.sqrt(math.pi * area**3),
        "compactness_2": sphericity**3,
        "spherical_disproportion": 1 / sphericity,
        "asphericity": 1 / sphericity - 1,
    }
    hulls = [mesh.convex_hull(roi.outline.voxels, roi.spacing_mm) for roi in rois]
    corners = [hull.points[hull.vertices] for hull in hulls]
    columns["diameter_mm"] = np.array([_diameter(points) for points in corners])
    bodies = _enclosing_bodies(np.concatenate(corners).T.copy(), Groups(list(map(len, corners))))
    bodies["convex_hull"] = np.array([(hull.volume, hull.area) for hull in hulls]).T
    semi_axes = np.array([solid[f"{name}_axis_mm"] for name in ("major", "minor", "least")]) / 2
    bodies["aee"] = _ellipsoid(np.where(semi_axes[2] > _FLAT_SHARE * semi_axes[0], semi_axes, np.nan))
    for name, (body_volume, body_area) in bodies.items():
        columns |= {f"volume_density_{name}": volume / body_volume, f"area_density_{name}": area / body_area}
    shift, mean = np.array([_shift_and_mean(roi) for roi in rois]).T
    return columns | {"centre_of_mass_shift_mm": shift, "integrated_intensity": mean * volume}


def _diameter(points: np.ndarray) -> float:
    centred = points - points[0]
    products = centred @ centred.T
    squares = products.diagonal()
    return math.sqrt((squares[:, None] + squares - 2 * products).max())


def _enclosing_bodies(points: np.ndarray, hulls: Groups) -> Columns:
    """The volume and the area of each."""
    semi_axes, directions = enclosing_ellipsoids(points, hulls)
    upright = np.broadcast_to(np.eye(3)[..., None], directions.shape)
    first, second = (_box(enclosing_boxes(points, hulls, start)) for start in (directions, upright))
    return {
        "aabb": _box(extents(points, hulls)),
        "ombb": np.where(first[0] < second[0], first, second),
        "mvee": _ellipsoid(semi_axes),
    }


def _box(sides: np.ndarray) -> np.ndarray:
    a, b, c = sides
    return np.array([a * b * c, 2 * (a * b + b * c + c * a)])


def _ellipsoid(semi_axes: np.ndarray) -> np.ndarray:
    """The area is the sum of IBSI's series. That is under the true area, but it is the standard."""
    from scipy.special import elliprg  # Carlson's elliptic integral.

    a, b, c = np.sort(semi_axes, axis=0)[::-1]
    return 4 * math.pi * np.array([a * b * c / 3, b * elliprg(a * a, b * b, c * c)])


def _shift_and_mean(roi: Roi) -> tuple[float, float]:
    """How far the intensities' centre of mass lies from the outline's, and their mean."""
    samples = roi.samples.astype(float)
    if not (total := samples.sum()):
        return math.nan, 0.0 if samples.size else math.nan
    weighted = np.array(roi.mask.nonzero()) @ samples / total
    centroid = roi.outline.centroid - roi.outline.start
    return math.hypot(*((weighted - centroid) * roi.spacing_mm)), total / samples.size
