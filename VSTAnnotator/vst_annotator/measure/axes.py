"""A lesion's long and short axis in the acquisition plane, as RECIST 1.1 takes them.

The outline runs through the middle of the voxels' faces, so a row of ten voxels is ten voxels long.
"""

import numpy as np

from vst_annotator.case.geometry import Grid, Region, Vector, as_vector

Line = tuple[Vector, Vector]

_ANGLES = np.linspace(0, np.pi, 90, endpoint=False)
_DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_FACES = np.array([[0, -0.5], [0, 0.5], [-0.5, 0], [0.5, 0]])
_IN_PLANE = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))
_DECIMALS = 3  # Equal diameters stay equal, whatever precision the file kept its spacing in.
# Long over short axis. A jagged outline inflates it, so lesions that look round often reach 1.3.
MOST_ROUND, LEAST_OVOID = 1.35, 1.1


def rules_out(shape: str, long: float, short: float) -> bool:
    """Whether a lesion with these axes cannot be called by this word."""
    return (shape == "round" and long > MOST_ROUND * short) or (
        shape == "ovoid" and long < LEAST_OVOID * short
    )


def lesion_axes(region: Region, grid: Grid) -> tuple[Line, Line]:
    """The longest diameter on any slice, and the longest chord across it on the same slice."""
    pixel_mm = np.round(grid.spacing_mm[1:], 5)
    index, piece = _longest_piece(region.voxels, pixel_mm)
    points = _outline_points(piece) * pixel_mm
    long = _farthest_pair(points)
    short = _longest_chord_across(points, long, pixel_mm.max())

    def to_world(ends: np.ndarray) -> Line:
        first, second = grid.to_world(np.insert(ends / pixel_mm, 0, index, axis=1) + region.start)
        return as_vector(first), as_vector(second)

    return to_world(long), to_world(short)


def _longest_piece(voxels: np.ndarray, pixel_mm: np.ndarray) -> tuple[int, np.ndarray]:
    """The slice and mask of the longest piece, so that no axis spans the gap between two pieces."""
    from scipy import ndimage  # Slow to import, and opening a report needs only `Line`.

    labels, count = ndimage.label(voxels, _IN_PLANE)
    # Only the ends of a run of voxels can be extreme in any direction.
    inner = np.zeros_like(voxels)
    inner[..., 1:-1] = voxels[..., :-2] & voxels[..., 2:]
    ends = np.argwhere(voxels & ~inner)
    pieces = labels[tuple(ends.T)]
    order = np.argsort(pieces, kind="stable")
    reach = (ends[order, 1:] * pixel_mm) @ _DIRECTIONS
    starts = np.flatnonzero(np.diff(pieces[order], prepend=0))
    widths = np.maximum.reduceat(reach, starts) - np.minimum.reduceat(reach, starts)
    widths += np.abs(_DIRECTIONS.T * pixel_mm).max(axis=1)
    # Of equally long pieces the fullest wins, which is a ball's middle slice.
    areas = sum(np.bincount(plane.ravel(), minlength=count + 1) for plane in labels)
    best = np.lexsort((np.asarray(areas)[1:], widths.max(axis=1).round(_DECIMALS)))[-1]
    index = int(ends[order[starts[best]], 0])
    return index, labels[index] == best + 1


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
