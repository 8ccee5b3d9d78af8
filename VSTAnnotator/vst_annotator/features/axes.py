"""A lesion's long and short axis in the acquisition plane, as RECIST 1.1 takes them.

The outline runs through the middle of the voxels' faces, so a row of ten voxels is ten voxels long.
"""

import numpy as np

from vst_annotator.imaging.geometry import Grid, Region, Vector, as_vector

Line = tuple[Vector, Vector]

_ANGLES = np.linspace(0, np.pi, 90, endpoint=False)
_DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_FACES = np.array([[0, -0.5], [0, 0.5], [-0.5, 0], [0.5, 0]])
_DECIMALS = 3  # Equal diameters stay equal, whatever precision the file kept its spacing in.


def lesion_axes(region: Region, grid: Grid) -> tuple[Line, Line]:
    """The longest diameter on any slice, and the longest chord across it on the same slice."""
    pixel_mm = np.round(grid.spacing_mm[1:], 5)
    index = _slice_of_longest_diameter(region.voxels, pixel_mm)
    points = _outline_points(region.voxels[index]) * pixel_mm
    long = _farthest_pair(points)
    short = _longest_chord_across(points, long, pixel_mm.max())

    def to_world(ends: np.ndarray) -> Line:
        first, second = grid.to_world(np.insert(ends / pixel_mm, 0, index, axis=1) + region.start)
        return as_vector(first), as_vector(second)

    return to_world(long), to_world(short)


def _slice_of_longest_diameter(voxels: np.ndarray, pixel_mm: np.ndarray) -> int:
    # Only the two ends of each row can be extreme in any direction.
    slices, rows = np.nonzero(voxels.any(axis=2))
    filled = voxels[slices, rows]
    ends = (filled.argmax(axis=1), voxels.shape[2] - 1 - filled[:, ::-1].argmax(axis=1))
    first, last = ((np.stack([rows, columns], axis=1) * pixel_mm) @ _DIRECTIONS for columns in ends)
    used, starts = np.unique(slices, return_index=True)
    high = np.maximum.reduceat(np.maximum(first, last), starts)
    low = np.minimum.reduceat(np.minimum(first, last), starts)
    widths = high - low + np.abs(_DIRECTIONS.T * pixel_mm).max(axis=1)
    # Of equally long slices the fullest wins, which is a ball's middle one.
    areas = np.count_nonzero(voxels, axis=(1, 2))[used]
    return int(used[np.lexsort((areas, widths.max(axis=1).round(_DECIMALS)))[-1]])


def _outline_points(mask: np.ndarray) -> np.ndarray:
    padded = np.zeros(np.add(mask.shape, 2), bool)
    padded[1:-1, 1:-1] = mask
    neighbours = (padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1])
    faces = zip(neighbours, _FACES, strict=True)
    return np.concatenate([np.argwhere(mask & ~neighbour) + face for neighbour, face in faces])


def _farthest_pair(points: np.ndarray) -> np.ndarray:
    reach = (points @ _DIRECTIONS).round(_DECIMALS)
    pairs = np.stack([points[reach.argmin(axis=0)], points[reach.argmax(axis=0)]], axis=1)
    return pairs[np.linalg.norm(pairs[:, 1] - pairs[:, 0], axis=1).round(_DECIMALS).argmax()]


def _longest_chord_across(points: np.ndarray, line: np.ndarray, pixel_mm: float) -> np.ndarray:
    along = (line[1] - line[0]) / np.linalg.norm(line[1] - line[0])
    across = np.array([-along[1], along[0]])
    position, offset = (points - line[0]) @ along, (points - line[0]) @ across
    strips = np.rint((position / pixel_mm).round(_DECIMALS)).astype(int)
    strips -= strips.min()
    high, low = np.full(strips.max() + 1, -np.inf), np.full(strips.max() + 1, np.inf)
    np.maximum.at(high, strips, offset)
    np.minimum.at(low, strips, offset)
    lengths = (high - low).round(_DECIMALS)
    longest = np.flatnonzero(lengths == lengths.max())
    strip = longest[longest.size // 2]
    foot = line[0] + along * position[strips == strip].mean()
    return foot + np.outer([low[strip], high[strip]], across)
