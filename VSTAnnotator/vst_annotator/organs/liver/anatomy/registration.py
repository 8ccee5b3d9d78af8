"""The shift between two phases of a study. Edges are matched, since contrast changes every brightness."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from vst_annotator.case.geometry import Box, Grid, as_index, as_vector, box_between
from vst_annotator.case.image import Image
from vst_annotator.measure.filters import bounded, every, smoothed, strides

# An edge this steep counts half, so that bone and lung do not outweigh a lesion's own edge.
HALF_EDGE_HU_PER_MM = 8.0
SOFT_TISSUE_HU = (-150, 300)
LEAST_CORRELATION = 0.25


def resampled(image: Image, grid: Grid, shift_mm: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """The image's values at the voxels of `grid`, moved by a shift; the nearest, beyond its edge."""
    source = image.grid
    corners = np.argwhere(np.ones((2, 2, 2))) * (np.array(grid.shape) - 1)
    reached = source.to_index(grid.to_world(corners) + shift_mm)
    start = np.clip(np.floor(reached.min(axis=0)) - 2, 0, np.array(source.shape) - 1)
    box = box_between(start, np.clip(np.ceil(reached.max(axis=0)) + 3, start + 1, source.shape))
    step_mm = min(grid.spacing_mm)
    steps = strides(source, step_mm / 2)
    crop = smoothed(bounded(image.voxels[box][every(steps)]), steps * source.spacing_mm, step_mm)
    matrix = (np.array(grid.steps_mm) @ np.linalg.inv(source.steps_mm) / steps).T
    offset = (source.to_index(np.add(grid.origin_mm, shift_mm)) - start) / steps
    return ndimage.affine_transform(crop, matrix, offset, grid.shape, order=1, mode="nearest")


def in_view(image: Image, points_mm: np.ndarray) -> np.ndarray:
    """Which of the (..., 3) positions lie in the image."""
    indices = image.grid.to_index(points_mm)
    return ((indices >= -0.5) & (indices <= np.array(image.grid.shape) - 0.5)).all(axis=-1)


def find_shift(
    fixed: Image,
    moving: Image,
    box: Box,
    mask: np.ndarray,
    start_mm: np.ndarray,
    reach_mm: float,
    step_mm: float,
    least_correlation: float = LEAST_CORRELATION,
) -> np.ndarray | None:
    """Where the `mask` over `box` of `fixed` lies in `moving`, within reach of a start. None: no match."""
    crop = fixed.grid.cropped(box)
    scale = step_mm / np.array(crop.spacing_mm)
    steps = np.array(crop.steps_mm) * scale[:, None]
    first, second, third = map(as_vector, steps)
    grid = Grid(as_index((np.array(crop.shape) - 1) // scale + 1), crop.origin_mm, (first, second, third))
    reach = int(np.ceil(reach_mm / step_mm))
    wider = grid.cropped(box_between([-reach] * 3, np.add(grid.shape, reach)))
    weights = ndimage.affine_transform(mask.astype(np.float32), scale, 0, grid.shape, order=0, mode="nearest")
    # A phase may cover only a part of what the outlined scan does.
    weights *= in_view(moving, grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1)) + start_mm)
    template = _edges(resampled(fixed, wider), step_mm)[box_between([reach] * 3, np.add(grid.shape, reach))]
    scores = _correlations(template, weights, _edges(resampled(moving, wider, start_mm), step_mm))
    # Of equally good shifts, such as along a vessel, the least is taken.
    offsets = np.indices(scores.shape) / reach - 1
    best = np.array(np.unravel_index((scores - 0.01 * (offsets**2).sum(axis=0)).argmax(), scores.shape))
    if scores[tuple(best)] < least_correlation or best.min() == 0 or best.max() == 2 * reach:
        return None
    return start_mm + (best - reach + _between_samples(scores, best)) @ steps


def _edges(values: np.ndarray, step_mm: float) -> np.ndarray:
    slope = ndimage.gaussian_gradient_magnitude(values.clip(*SOFT_TISSUE_HU), 0.8, mode="nearest") / step_mm
    return slope / (slope + HALF_EDGE_HU_PER_MM)


def _correlations(template: np.ndarray, weights: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The weighted correlation coefficient of the template with the scene, at each place where it fits."""
    from scipy import fft

    shape = [fft.next_fast_len(size, real=True) for size in scene.shape]
    fits = box_between((0, 0, 0), np.subtract(scene.shape, template.shape) + 1)
    total = max(float(weights.sum()), 1.0)
    centred = weights * (template - (weights * template).sum() / total)
    values, squares, window, pattern = (
        fft.rfftn(each.astype(np.float64), shape) for each in (scene, scene**2, weights, centred)
    )
    products, sums, square_sums = (
        fft.irfftn(a * b.conj(), shape)[fits]
        for a, b in ((values, pattern), (values, window), (squares, window))
    )
    spreads = np.maximum(square_sums - sums**2 / total, 1e-6 * total)
    return products / np.sqrt(spreads * max(float((centred**2).sum()), 1e-6 * total))


def _between_samples(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The top of a parabola through the peak, along each axis."""
    before, after = (scores[tuple((best + side * np.eye(3, dtype=int)).T)] for side in (-1, 1))
    curvature = np.minimum(before + after - 2 * scores[tuple(best)], -1e-9)
    return np.clip((before - after) / (2 * curvature), -0.5, 0.5)
