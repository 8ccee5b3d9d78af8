"""Resampling tilted or unevenly spaced slices onto an orthogonal, even grid. Slices stay in their plane."""

import math

import numpy as np

from vst_annotator.case.geometry import Grid
from vst_annotator.case.limits import check_size
from vst_annotator.case.orientation import grid_of
from vst_annotator.errors import InputError

_SKEW = 0.005  # A cosine: directions rounded to three decimals still count as orthogonal.
_WIDEST_GAP_MM = 10.5  # Interpolating across more would invent anatomy.
_SLACK = 0.02  # Of a step: positions are often stored to 0.01 mm.


def is_orthogonal(steps_mm: np.ndarray) -> bool:
    directions = steps_mm / np.linalg.norm(steps_mm, axis=1, keepdims=True)
    return bool(np.abs(directions @ directions.T - np.eye(len(directions))).max() < _SKEW)


def normal_of(pixel_steps_mm: np.ndarray) -> np.ndarray:
    """The unit normal of a slice, as DICOM has it."""
    normal = np.cross(pixel_steps_mm[1], pixel_steps_mm[0])
    return normal / np.linalg.norm(normal)


def even_grid(shape: tuple[int, ...], origins_mm: np.ndarray, pixel_steps_mm: np.ndarray) -> Grid | None:
    """The grid of two or more slices, which may be sheared; None if they are unevenly spaced."""
    step = (origins_mm[-1] - origins_mm[0]) / (len(origins_mm) - 1)
    errors = origins_mm - origins_mm[0] - np.arange(len(origins_mm))[:, None] * step
    if np.linalg.norm(errors, axis=1).max() > max(_SLACK, 0.05 * np.linalg.norm(step)):
        return None
    return grid_of(shape, origins_mm[0], np.vstack([step, pixel_steps_mm]))


def rectified(
    voxels: np.ndarray, origins_mm: np.ndarray, pixel_steps_mm: np.ndarray
) -> tuple[np.ndarray, Grid, tuple[str, ...]]:
    """Slices, each with its first pixel at its own origin, on one grid; and notes on what that took."""
    if not is_orthogonal(pixel_steps_mm):
        raise InputError("The image's rows and columns are not at right angles. Resample it first.")
    normal = normal_of(pixel_steps_mm)
    order = np.argsort(origins_mm @ normal)
    frame = np.vstack([normal, pixel_steps_mm])
    offsets = (origins_mm[order] - origins_mm[order[0]]) @ np.linalg.inv(frame)
    heights, shifts = offsets[:, 0], offsets[:, 1:].round(3)
    gaps = np.diff(heights)
    if gaps.min() < 1e-3:
        raise InputError("Two slices of the image lie at the same position.")
    if gaps.max() > max(_WIDEST_GAP_MM, 3.5 * np.median(gaps)):
        raise InputError(
            f"The image has a gap of {gaps.max():.3g} mm between slices that otherwise lie "
            f"{np.median(gaps):.3g} mm apart. Slices are missing; export the series again."
        )
    # The finest spacing keeps every slice, unless it is a stray that would multiply the image's size.
    count = round(heights[-1] / max(gaps.min(), np.median(gaps) / 4)) + 1
    low = np.floor(shifts.min(axis=0) + _SLACK)
    size = voxels.shape[1:] + np.ceil(shifts.max(axis=0) - low - _SLACK).astype(int)
    check_size((count, *size), voxels.itemsize, "The image, on evenly spaced slices,")
    result = np.empty((count, *size), voxels.dtype)
    padding = float(np.nanmin(voxels))
    for index, position in enumerate(
        np.interp(np.linspace(0, heights[-1], count), heights, range(len(order)))
    ):
        plane = sum(
            weight * _shifted(voxels[order[source]], shifts[source] - low, size, padding)
            for source, weight in _neighbours(position)
        )
        result[index] = plane if voxels.dtype.kind == "f" else np.rint(plane)
    step = heights[-1] / (count - 1)
    origin = origins_mm[order[0]] + low @ pixel_steps_mm
    grid = grid_of(result.shape, origin, np.vstack([normal * step, pixel_steps_mm]))
    tilt = math.degrees(math.atan2(np.linalg.norm(shifts[-1] @ pixel_steps_mm), heights[-1]))
    return result, grid, _notes(tilt, gaps, step)


def _neighbours(position: float) -> list[tuple[int, float]]:
    """The whole numbers around a position, with their weights in linear interpolation."""
    if abs(position - round(position)) < _SLACK:
        return [(round(position), 1.0)]
    below = math.floor(position)
    return [(below, below + 1 - position), (below + 1, position - below)]


def _shifted(plane: np.ndarray, shift: np.ndarray, size: np.ndarray, padding: float) -> np.ndarray:
    result = np.full(size + 1, padding, np.float32)
    above_padding = plane.astype(np.float32) - padding
    for row, row_weight in _neighbours(shift[0]):
        for column, weight in _neighbours(shift[1]):
            target = result[row : row + plane.shape[0], column : column + plane.shape[1]]
            target += np.float32(row_weight * weight) * above_padding
    return result[:-1, :-1]


def _notes(tilt_degrees: float, gaps_mm: np.ndarray, step_mm: float) -> tuple[str, ...]:
    notes = []
    if tilt_degrees > 0.25:
        notes.append(
            f"The slices are tilted by {tilt_degrees:.1f}°; the image was resampled to undo the shear."
        )
    if np.ptp(gaps_mm) > 0.05 * step_mm:
        notes.append(
            f"The slices lie {gaps_mm.min():.3g} to {gaps_mm.max():.3g} mm apart; the image was interpolated "
            f"to {step_mm:.3g} mm from their true positions."
        )
    return tuple(notes)
