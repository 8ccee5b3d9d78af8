"""Measures of the marching-cubes surface around a mask, and of its outline in a plane.

The surface is never built. Inside a cell of 2 × 2 × 2 voxels it is one of 256 patterns, so counting the
patterns gives its area and volume.
"""

import math
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vst_annotator.case.geometry import Vector
from vst_annotator.measure.lattice import neighbour_steps
from vst_annotator.measure.morphology import padded

if TYPE_CHECKING:
    from scipy.spatial import ConvexHull

# A corner's number holds its position as the bits (slice, row, column). Each face lists its corners in the
# same sense as seen from outside; the first face is the one on the next slice.
_FACES = ((4, 6, 7, 5), (0, 1, 3, 2), (2, 3, 7, 6), (0, 4, 5, 1), (1, 5, 7, 3), (0, 2, 6, 4))
# The part of a square that lies inside the outline, by the pattern of its four corners.
_SQUARE_AREAS = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8]) / 8
_PAIRS_AT_ONCE = 1 << 16


def surface(mask: np.ndarray, spacing_mm: Vector) -> tuple[float, float]:
    """The volume in mm³ and the area in mm²."""
    counts = _pattern_counts(mask)
    return counts @ _cube_patterns()[2] * math.prod(spacing_mm), counts @ _cube_areas(spacing_mm)


def outline(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> tuple[float, float]:
    """The area in mm² and the perimeter in mm of a 2D mask."""
    height, width = spacing_mm
    cut = math.hypot(height, width) / 2
    half = (0, cut, cut, width, cut, height, 2 * cut, cut)  # A pattern and its inverse have one outline.
    counts = _pattern_counts(mask)
    return counts @ _SQUARE_AREAS * height * width, counts @ np.array(half + half[::-1])


def diameter_mm(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> float:
    """The greatest distance between two vertices of the surface or outline."""
    points, tops, bottoms = _corner_voxels(mask, spacing_mm)
    # With two more columns, |p - q|² is one matrix product: (-2p, |p|², 1) · (q, 1, |q|²).
    those = np.ones((len(points), mask.ndim + 2))
    those[:, :-2], those[:, -1] = points, (points * points).sum(axis=1)
    these = those[:, [*range(mask.ndim), -1, -2]] * ((-2,) * mask.ndim + (1, 1))
    longest = 0.0
    # Vertices lie half a step out along an axis, and both ends of the longest chord step along the same one.
    for axis, step in enumerate(spacing_mm):
        raised, lower = these[tops[axis]], those[bottoms[axis]].T
        raised[:, -2] += step * (step - raised[:, axis])
        raised[:, axis] -= 2 * step
        rows = max(_PAIRS_AT_ONCE // lower.shape[1], 1)
        for start in range(0, len(raised), rows):
            longest = max(longest, (raised[start : start + rows] @ lower).max())
    return math.sqrt(longest)


def hull(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> tuple[float, float]:
    """The convex hull's volume and area, or in 2D its area and perimeter."""
    found = convex_hull(mask, spacing_mm)
    return found.volume, found.area


def convex_hull(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> "ConvexHull":
    from scipy.spatial import ConvexHull

    points, tops, bottoms = _corner_voxels(mask, spacing_mm)
    half_steps = np.diag(spacing_mm)[:, None] / 2
    vertices = np.concatenate([(points + half_steps)[tops], (points - half_steps)[bottoms]])
    # On a lattice many points share a plane. Joggling them by 1e-10 takes half the time of merging facets.
    return ConvexHull(vertices, qhull_options="QJ")


def _corner_voxels(mask: np.ndarray, spacing_mm: tuple[float, ...]) -> tuple[np.ndarray, ...]:
    """Where the convex hull may have corners, and for each axis which of them end a line up and down it."""
    mask = padded(mask)
    flat, strides = mask.ravel(), np.array(mask.strides)[:, None]
    # A voxel that lies midway between two others is no corner.
    ends = flat.copy()
    for stride in mask.strides:
        ends[stride:-stride] &= ~(flat[2 * stride :] & flat[: -2 * stride])
    (voxels,) = ends.nonzero()
    offsets = _steps(mask.ndim) @ strides
    voxels = voxels[~(flat[voxels + offsets] & flat[voxels - offsets]).any(axis=0)]
    points = np.transpose(np.unravel_index(voxels, mask.shape)) * spacing_mm
    return points, ~flat[voxels + strides], ~flat[voxels - strides]


@cache
def _steps(dimensions: int) -> np.ndarray:
    return np.array(neighbour_steps(dimensions))


def _pattern_counts(mask: np.ndarray) -> np.ndarray:
    mask = padded(mask)
    patterns, bits = mask.ravel().view(np.uint8), 1
    for stride in reversed(mask.strides):
        patterns = patterns[:-stride] + patterns[stride:] * np.uint8(1 << bits)
        bits *= 2
    full = (1 << bits) - 1
    is_full = patterns == full
    counts = np.bincount(patterns[(patterns > 0) ^ is_full], minlength=full + 1)
    counts[full] = np.count_nonzero(is_full)
    return counts


@lru_cache(maxsize=16)
def _cube_areas(spacing_mm: Vector) -> np.ndarray:
    squares, amounts = _triangle_kinds()
    stretch = math.prod(spacing_mm) / np.array(spacing_mm)
    return amounts @ np.sqrt(squares @ stretch**2)


@cache
def _triangle_kinds() -> tuple[np.ndarray, np.ndarray]:
    """The few directions that triangles face, as squared unit vectors, and each pattern's area of each."""
    owners, normals, _ = _cube_patterns()
    areas = np.linalg.norm(normals, axis=1)
    owners, squares, areas = owners[areas > 0], normals[areas > 0] ** 2, areas[areas > 0]
    squares /= areas[:, None] ** 2
    _, firsts, kinds = np.unique(
        (squares * 1e6).round() @ (1e7, 1, 0), return_index=True, return_inverse=True
    )
    amounts = np.zeros((256, firsts.size))
    np.add.at(amounts, (owners, kinds), areas)
    return squares[firsts], amounts


@cache
def _cube_patterns() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In a unit cell: each triangle's pattern and area vector, and each pattern's volume.

    A loop is spanned by its largest fan, as in Lorensen's table. Where several tie, each has an equal share,
    so that no axis or direction is favoured.
    """
    loops = [(pattern, loop) for pattern in range(256) for loop in _loops(pattern)]
    parts = []
    for size in {len(loop) for _, loop in loops}:
        patterns, corners = map(np.array, zip(*(pair for pair in loops if len(pair[1]) == size), strict=True))
        vertices = (corners[..., None] >> np.array([2, 1, 0]) & 1).mean(axis=2)
        fans = vertices[:, (np.arange(size)[:, None] + np.arange(size)) % size]  # (loop, hub, vertex, axis)
        hubs, first, second = fans[:, :, :1], fans[:, :, 1:-1], fans[:, :, 2:]
        normals = np.cross(first - hubs, second - hubs) / 2
        areas = np.linalg.norm(normals, axis=3).sum(axis=2)
        largest = areas > areas.max(axis=1, keepdims=True) - 1e-9
        normals *= (largest / largest.sum(axis=1, keepdims=True))[..., None, None]
        heights = (hubs + first + second)[..., 0] / 3
        parts.append((patterns.repeat(heights[0].size), normals.reshape(-1, 3), heights.ravel()))
    owners, normals, heights = map(np.concatenate, zip(*parts, strict=True))
    # By the divergence theorem: the flux of (height, 0, 0) through the triangles and the cell's top face.
    flux = np.bincount(owners, normals[:, 0] * heights, 256)
    return owners, normals, flux + _SQUARE_AREAS[np.arange(256) >> 4]


def _loops(pattern: int) -> list[list[tuple[int, int]]]:
    """The closed paths of the surface over a cell's faces. A vertex is its (inside, outside) corners."""
    following = {}
    for face in _FACES:
        for index, corner in enumerate(face):
            if pattern >> corner & 1 and not pattern >> face[index - 3] & 1:
                first = index
                while pattern >> face[first - 1] & 1:
                    first -= 1
                following[face[first], face[first - 1]] = corner, face[index - 3]
    loops = []
    while following:
        loop = [next(iter(following))]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        loops.append(loop)
    return loops
