"""Casting rays through an image, and the borders that they find."""

import numpy as np
from scipy import ndimage


def ray_angles(count: int) -> np.ndarray:
    """Evenly spread angles from 0, in radians."""
    return np.arange(count) * (2 * np.pi / count)


def ray_directions(angles: np.ndarray) -> np.ndarray:
    """Unit vectors, as (ray, axis) with the axes (row, column). Angle 0 runs along a row."""
    return np.column_stack([np.sin(angles), np.cos(angles)])


def ray_points(origins: np.ndarray, directions: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """`origin + distance * direction`, as (axis, ..., ray, step), which is how `sample` takes points.

    Origins and directions are (..., ray, axis), and distances (..., ray, step). All three broadcast, so
    one origin gives a fan, and an origin for each ray gives the normals of a contour.
    """
    axes = range(directions.shape[-1])
    return np.array([origins[..., axis, None] + directions[..., axis, None] * distances for axis in axes])


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The image at fractional indices, interpolated linearly. Beyond the image, its edge is repeated."""
    return ndimage.map_coordinates(image, points, order=1, mode="nearest")


def sample_mask(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether the voxel nearest to each point is set. None is, beyond the mask."""
    return ndimage.map_coordinates(mask.view(np.uint8), points, order=0, mode="grid-constant") > 0


def fill_to_last_crossing(inside: np.ndarray) -> np.ndarray:
    """Close the holes along each ray (the last axis), in samples that run from 0 outside to 1 inside."""
    from_outside = inside[..., ::-1]
    return np.maximum.accumulate(from_outside, axis=-1)[..., ::-1]


def sector_shares(points: np.ndarray) -> np.ndarray:
    """Each ray's share of the area within a border. Points are (..., ray, axis), from the origin."""
    squared_radii = np.square(points).sum(axis=-1)
    return squared_radii / squared_radii.sum(axis=-1, keepdims=True)


def border_centroid(points: np.ndarray) -> np.ndarray:
    """The centroid of the area within a border. That of a thin sector lies 2/3 of the way out."""
    return 2 / 3 * (sector_shares(points)[..., None] * points).sum(axis=-2)


def border_ellipse(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ellipse with the second moments of the area within one border.

    Returns its semi-axes, shortest first, and their directions as columns.
    """
    centroid = border_centroid(points)
    about_origin = (points.T * sector_shares(points)) @ points / 2
    variances, directions = np.linalg.eigh(about_origin - np.outer(centroid, centroid))
    return 2 * np.sqrt(variances.clip(1e-3)), directions
