"""Cuts across an outlined vessel, at right angles to its course."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure.rays import (
    border_centroid,
    border_ellipse,
    ray_angles,
    ray_directions,
    ray_points,
    sample_mask,
)

RAY_COUNT = 72
DIRECTIONS = ray_directions(ray_angles(RAY_COUNT) + np.pi / RAY_COUNT)  # Off the axes of the voxels.
RAY_STEP_MM = 0.25
WIDEST_VESSEL_MM = 40.0
SECTIONS = 12
COURSE_REACHES_MM = (12.0, 20.0, 32.0)  # The longer ones serve wider vessels.
MOST_COURSE_POINTS = 20_000
LEAST_ELONGATION = 1.6


@dataclass(frozen=True, eq=False)
class CrossSection:
    """The wall, as evenly spread rays from the section's centroid meet it."""

    centre_mm: np.ndarray
    rays: np.ndarray
    radii_mm: np.ndarray

    @property
    def short_axis_mm(self) -> float:
        """That of the ellipse with the same second moments, which the voxels' steps do not bias."""
        semi_axes_mm, _ = border_ellipse(DIRECTIONS * self.radii_mm[:, None])
        return 2 * float(semi_axes_mm[0])


def cross_sections(
    vessel: Region, grid: Grid, indices: np.ndarray, *, flat: bool = False
) -> list[CrossSection]:
    """Sections through a spread of the given voxels of the vessel; with `flat`, in the slice's own plane."""
    around = Region(tuple(indices.min(axis=0)), np.empty(np.ptp(indices, axis=0) + 1, bool))
    box = around.padded_box(grid, COURSE_REACHES_MM[-1])
    nearby = np.argwhere(vessel.within(box)) + np.array([axis.start for axis in box])
    nearby_mm = grid.to_world(nearby[:: len(nearby) // MOST_COURSE_POINTS + 1])
    in_plane = np.array(grid.steps_mm[1:]) / np.array(grid.spacing_mm[1:])[:, None]
    return [
        _section(vessel, grid, point, in_plane if flat else _axes_across(nearby_mm, point))
        for point in _spread(grid.to_world(indices))
    ]


def holds(region: Region, grid: Grid, points_mm: np.ndarray) -> np.ndarray:
    indices = np.moveaxis(grid.to_index(points_mm) - region.start, -1, 0)
    return sample_mask(region.voxels, indices)


def _spread(points: np.ndarray) -> list[np.ndarray]:
    """A few of the points: the middle one, then each the farthest from those before it."""
    chosen = [points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]]
    distances = np.full(len(points), np.inf)
    for _ in range(min(SECTIONS, len(points)) - 1):
        distances = np.minimum(distances, np.linalg.norm(points - chosen[-1], axis=1))
        chosen.append(points[distances.argmax()])
    return chosen


def _axes_across(vessel_mm: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Two unit vectors across the vessel, whose course is the direction in which its voxels spread most."""
    distances = np.linalg.norm(vessel_mm - point, axis=1)
    for reach_mm in COURSE_REACHES_MM:
        near = vessel_mm[distances <= max(reach_mm, distances.min())]
        variances, axes = np.linalg.eigh(np.cov(near.T, bias=True) if len(near) > 1 else np.eye(3))
        if variances[2] >= LEAST_ELONGATION**2 * variances[1]:
            break
    return axes[:, :2].T


def _section(vessel: Region, grid: Grid, start: np.ndarray, axes: np.ndarray) -> CrossSection:
    rays = DIRECTIONS @ axes
    steps = np.arange(RAY_STEP_MM, WIDEST_VESSEL_MM, RAY_STEP_MM)

    def wall_mm(centre: np.ndarray) -> np.ndarray:
        outside = ~holds(vessel, grid, np.moveaxis(ray_points(centre, rays, steps), 0, -1))
        return (
            np.where(outside.any(axis=1), steps[outside.argmax(axis=1)], WIDEST_VESSEL_MM) - RAY_STEP_MM / 2
        )

    # Rays from any point of the section give its area in sectors, and so its centroid.
    centre = start + border_centroid(rays * wall_mm(start)[:, None])
    return CrossSection(centre, rays, wall_mm(centre))
