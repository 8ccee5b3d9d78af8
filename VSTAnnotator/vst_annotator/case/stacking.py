"""From an array and its geometry to an Image."""

from dataclasses import replace

import numpy as np

from vst_annotator.case.geometry import Grid
from vst_annotator.case.image import Image, Stack
from vst_annotator.case.orientation import grid_of, is_upright_axial, tidy, upright
from vst_annotator.case.rectify import even_grid, is_orthogonal, normal_of, rectified
from vst_annotator.errors import InputError

IN_PIXELS = "The picture has no pixel size, so lengths are in pixels, not mm."
_LEAST_CHROMA = 0.03  # Of the brightest value: how far a coloured pixel's channels lie apart.
_LEAST_COLOURED = 0.02  # The share of coloured pixels in a colour picture.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


def image_from_array(voxels: np.ndarray, grid: Grid, *, modality: str = "") -> Image:
    """An Image from voxels in any axis order, with RGB(A) as a fourth axis if they have it.

    `orientation.grid_from_affine` makes the grid. The array is not copied if it is upright already.
    """
    if voxels.shape[:3] != grid.shape or voxels.ndim > 4 or voxels.dtype.kind not in "buif":
        raise InputError(
            f"An array of {voxels.dtype} and shape {voxels.shape} is not an image of shape {grid.shape}."
        )
    grey, colour = _grey_and_colour(voxels)
    if colour is not None and _is_nearly_grey(colour):
        return replace(image_from_array(grey, grid, modality=modality), stray_colour=True)
    steps = np.array(grid.steps_mm)
    if is_upright_axial(grid) or is_orthogonal(steps):
        turned, upright_grid = upright(grey, grid)
        colour = None if colour is None else np.ascontiguousarray(upright(colour, grid)[0])
        return Image(np.ascontiguousarray(turned), tidy(upright_grid), grid, colour, modality=modality)
    grey, sheared = upright(grey, grid)
    steps = np.array(sheared.steps_mm)
    # The slices are the planes whose own axes are at right angles.
    across = next((axis for axis in range(3) if is_orthogonal(np.delete(steps, axis, 0))), 0)
    origins = sheared.origin_mm + np.arange(sheared.shape[across])[:, None] * steps[across]
    image = _resampled(
        np.moveaxis(grey, across, 0), origins, np.delete(steps, across, 0), steps[across], modality
    )
    return replace(image, stored_grid=grid)


def image_from_slices(
    voxels: np.ndarray, origins_mm: np.ndarray, pixel_steps_mm: np.ndarray, *, modality: str = ""
) -> Image:
    """An Image from two or more parallel slices in order, which may be tilted or unevenly spaced.

    `origins_mm` holds each slice's first pixel, and `pixel_steps_mm` one step to the next row and to the
    next column, all in LPS.
    """
    if grid := even_grid(voxels.shape[:3], origins_mm, pixel_steps_mm):
        return image_from_array(voxels, grid, modality=modality)
    return _resampled(_grey_and_colour(voxels)[0], origins_mm, pixel_steps_mm, np.zeros(3), modality)


def image_from_picture(
    pixels: np.ndarray, pixel_mm: tuple[float, float] | None, *, modality: str = ""
) -> Image:
    """An Image from (row, column) pixels, with or without channels, that have no place in the patient."""
    if pixel_mm and not all(0 < size < np.inf for size in pixel_mm):
        raise InputError(f"A pixel's size must be a positive number of mm, not {pixel_mm[0]:g}.")
    grid = Grid.axial((1, *pixels.shape[:2]), (1, *(pixel_mm or (1, 1))))
    notes = () if pixel_mm else (IN_PIXELS,)
    image = image_from_array(pixels[None], grid, modality=modality)
    return replace(image, calibrated=bool(pixel_mm), picture=True, notes=notes)


def _resampled(
    voxels: np.ndarray, origins_mm: np.ndarray, pixel_steps_mm: np.ndarray, step_mm: np.ndarray, modality: str
) -> Image:
    if len(voxels) == 1:  # Only its thickness is sheared.
        normal = normal_of(pixel_steps_mm)
        steps = np.vstack([normal * (step_mm @ normal), pixel_steps_mm])
        if is_orthogonal(steps):
            return image_from_array(voxels, grid_of(voxels.shape, origins_mm[0], steps), modality=modality)
    stack = Stack(voxels.shape[1:], origins_mm, pixel_steps_mm)
    voxels, grid, notes = rectified(voxels, origins_mm, pixel_steps_mm)
    return replace(image_from_array(voxels, grid, modality=modality), stack=stack, notes=notes)


def _grey_and_colour(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    if voxels.ndim == 3:
        return voxels.view(np.uint8) if voxels.dtype == bool else voxels, None
    if voxels.shape[3] > 4:
        raise InputError(f"The image has {voxels.shape[3]} values in each voxel. Choose one frame of it.")
    colour = voxels[..., :3]
    if voxels.shape[3] < 3 or (colour == colour[..., :1]).all():
        return voxels[..., 0], None
    grey = colour @ _LUMA
    return (grey if voxels.dtype.kind == "f" else np.rint(grey)).astype(voxels.dtype), colour


def _is_nearly_grey(colour: np.ndarray) -> bool:
    """Calipers, a logo or the noise of JPEG leave a grey picture grey."""
    red, green, blue = np.moveaxis(colour, -1, 0)
    brightest = np.maximum(np.maximum(red, green), blue)
    chroma = np.subtract(brightest, np.minimum(np.minimum(red, green), blue), dtype=np.float32)
    return bool(np.mean(chroma > _LEAST_CHROMA * brightest.max()) < _LEAST_COLOURED)
