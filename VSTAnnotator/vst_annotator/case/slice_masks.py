"""Masks that were drawn slice by slice, on an image whose slices may be tilted or unevenly spaced."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid, Region, as_index, box_between
from vst_annotator.case.image import Image, Stack
from vst_annotator.case.limits import check_size
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.rectify import normal_of, rectified
from vst_annotator.errors import InputError

_SLACK = 0.1  # Of a step.


def region_of_stack(region: Region, stack: Stack) -> tuple[Region, Grid]:
    """A region in the indices of an image's own slices, resampled just as the image was."""
    _, rows, columns = region.box
    # A margin leaves room for the interpolation, and gives an empty region a size.
    box = (
        slice(0, len(stack.origins_mm)),
        slice(rows.start - 1, rows.stop + 1),
        slice(columns.start - 1, columns.stop + 1),
    )
    origins = stack.origins_mm + np.array([box[1].start, box[2].start]) @ stack.pixel_steps_mm
    shares, grid, _ = rectified(region.within(box) * np.uint8(255), origins, stack.pixel_steps_mm)
    return Region.of(shares > 127), grid


def ignores_stacking(grid: Grid, stack: Stack) -> bool:
    """Whether a mask was drawn in a tool that stacked the slices straight and evenly, as ITK does."""
    step = (stack.origins_mm[-1] - stack.origins_mm[0]) / (len(stack.origins_mm) - 1)
    steps = np.vstack([normal_of(stack.pixel_steps_mm) * np.linalg.norm(step), stack.pixel_steps_mm])
    return (
        grid.shape == (len(stack.origins_mm), *stack.size)
        and np.allclose(grid.origin_mm, stack.origins_mm[0], rtol=0, atol=0.01)
        and np.allclose(grid.steps_mm, steps, rtol=0, atol=0.002)
    )


def fill_polygons(polygons: Sequence[np.ndarray], what: str) -> Region:
    """The pixels whose centres lie inside an odd number of polygons, so that an inner one is a hole.

    Their corners are (row, column), with a pixel's centre at whole numbers.
    """
    from skimage.measure import grid_points_in_poly

    start = np.floor(np.vstack(polygons).min(axis=0))
    size = np.ceil(np.vstack(polygons).max(axis=0)) - start + 1
    check_size(size.tolist(), 16, what)
    mask = np.zeros((1, *size.astype(int)), bool)
    for polygon in polygons:
        low = np.floor(polygon.min(axis=0))
        box = box_between((0, *(low - start)), (1, *(np.ceil(polygon.max(axis=0)) - start + 1)))
        mask[box] ^= grid_points_in_poly(mask[box].shape[1:], (polygon - low).round(3))
    return Region.of(mask, as_index((0, *start)))


class Planes:
    """The parallel planes of a DICOM object's outlines. It may omit those that have none."""

    def __init__(
        self,
        origins_mm: np.ndarray,
        pixel_steps_mm: np.ndarray,
        spacing_mm: float | None,
        image: Image,
        path: Path,
    ) -> None:
        self._path = path
        self._stack = image.stack if image.stack and _same_pixels(image.stack, pixel_steps_mm) else None
        if self._stack and (indices := _stack_indices(origins_mm, self._stack)) is not None:
            self._starts = indices
            return
        self._stack = None
        self._steps = _lattice(origins_mm, pixel_steps_mm, spacing_mm, image.grid, path)
        indices = np.rint((origins_mm - origins_mm[0]) @ np.linalg.inv(self._steps)).astype(int)
        self._origin = origins_mm[0] + indices.min(axis=0) @ self._steps
        self._starts = indices - indices.min(axis=0)

    def joined(self, parts: Sequence[tuple[int, Region]], size: Sequence[int]) -> tuple[Region, Grid]:
        """One region from flat ones, each with the number of its plane, on planes of `size` pixels."""
        moved = [Region(as_index(self._starts[plane] + part.start), part.voxels) for plane, part in parts]
        if filled := [part for part in moved if part.count]:
            extent = np.ptp([corner for part in filled for corner in (part.start, part.stop)], axis=0)
            check_size(extent.tolist(), 1, f"A segment of {self._path}")
        region = Region.union(*moved)
        if self._stack:
            return region_of_stack(region, self._stack)
        return region, grid_of(
            tuple(self._starts.max(axis=0) + np.array([1, *size])), self._origin, self._steps
        )


def _same_pixels(stack: Stack, pixel_steps_mm: np.ndarray) -> bool:
    return np.allclose(stack.pixel_steps_mm, pixel_steps_mm, rtol=0, atol=1e-4)


def _stack_indices(origins_mm: np.ndarray, stack: Stack) -> np.ndarray | None:
    normal = normal_of(stack.pixel_steps_mm)
    slices = np.abs((origins_mm @ normal)[:, None] - stack.origins_mm @ normal).argmin(axis=1)
    offsets = (origins_mm - stack.origins_mm[slices]) @ np.linalg.inv(
        np.vstack([normal, stack.pixel_steps_mm])
    )
    if np.abs(offsets[:, 0]).max() > _SLACK or not _is_whole(offsets):
        return None
    return np.column_stack([slices, np.rint(offsets[:, 1:])]).astype(int)


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.abs(values - np.rint(values)).max() < _SLACK)


def _lattice(
    origins_mm: np.ndarray, pixel_steps_mm: np.ndarray, stated_mm: float | None, grid: Grid, path: Path
) -> np.ndarray:
    """The steps of a grid that has a voxel at each origin."""
    normal = normal_of(pixel_steps_mm)
    heights = origins_mm @ normal
    span = origins_mm[heights.argmax()] - origins_mm[heights.argmin()]
    gaps = [gap for gap in np.diff(np.sort(heights)) if gap > 0.01]
    of_image = float(np.abs(np.array(grid.steps_mm) @ normal).max())
    for spacing in filter(None, (stated_mm, of_image, min(gaps, default=None))):
        count = round(span @ normal / spacing)
        if not _is_whole(np.array([0, *gaps]) / spacing) or (gaps and not count):
            continue
        # Measured over all planes, so that rounding in the stated spacing does not add up.
        for step in (normal * (span @ normal) / count, span / count) if count else (normal * spacing,):
            steps = np.vstack([step, pixel_steps_mm])
            if _is_whole((origins_mm - origins_mm[0]) @ np.linalg.inv(steps)):
                return steps
    raise InputError(f"The outlines of {path} lie neither on the image's slices nor on evenly spaced ones.")
