"""Images and masks that are in memory already: SimpleITK images and NumPy arrays."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from vst_annotator.case.geometry import Grid
from vst_annotator.case.image import Image
from vst_annotator.case.limits import check_size
from vst_annotator.case.stacking import image_from_array, image_from_picture
from vst_annotator.errors import InputError
from vst_annotator.io.volumes.files import Volume, itk_volume

ASSUMED_AXIAL = "The image was an array. It is taken as axial, with its axes towards the head, back and left."
_AXES = "(slice, row, column)"


@runtime_checkable
class SimpleITKImage(Protocol):
    """A `SimpleITK.Image`, named without importing SimpleITK."""

    def GetPixelIDTypeAsString(self) -> Any: ...


def volume_of_itk_image(image: SimpleITKImage, name: str) -> Volume:
    import SimpleITK as sitk

    if not isinstance(image, sitk.Image) or not image.GetNumberOfPixels():
        raise InputError(f"{name} is an empty SimpleITK image.")
    if image.GetPixelIDTypeAsString().startswith("label"):  # Asking for its array would end the process.
        raise InputError(f"{name} is a run-length label map. Convert it with SimpleITK.LabelMapToLabel.")
    return itk_volume(image, _own_copy(sitk.GetArrayViewFromImage(image), name), name)


def volume_of_labels(labels: np.ndarray, image: Image, name: str) -> Volume:
    """An array has no geometry, so it lies on the image voxel for voxel, as the image was stored."""
    grid = image.stored_grid or image.grid
    voxels = _own_copy(labels[None] if labels.ndim == 2 else labels, name)
    if voxels.shape != grid.shape:
        raise InputError(
            f"The array {name} has the shape {labels.shape}, but must have the image's: "
            f"{grid.shape}, as {_AXES}."
        )
    return Volume(voxels, grid, {}, flat=False, colour=False)


def image_of_array(array: np.ndarray, spacing_mm: Sequence[float] | None) -> Image:
    """A volume, or a picture in grey or colour. `spacing_mm` follows the array's axes."""
    voxels = _own_copy(array, "The image")
    spacing = tuple(map(float, spacing_mm or ()))
    if not all(0 < step < math.inf for step in spacing):
        raise InputError(f"`spacing_mm` must hold positive numbers, not {spacing}.")
    is_colour_picture = voxels.ndim == 3 and voxels.shape[2] in (3, 4) and len(spacing) != 3
    if (voxels.ndim == 2 or is_colour_picture) and len(spacing) in (0, 2):
        return image_from_picture(voxels, (spacing[0], spacing[1]) if spacing else None)
    if voxels.ndim not in (2, 3):
        raise InputError(f"An array of shape {voxels.shape} is not an image. Give one volume, as {_AXES}.")
    if voxels.ndim == 2:
        raise InputError(f"A picture needs `spacing_mm` as (row, column), not {spacing}.")
    if len(spacing) != 3:
        raise InputError(f"A volume needs `spacing_mm` as {_AXES}, such as `spacing_mm=(2.5, 0.7, 0.7)`.")
    between_slices, between_rows, between_columns = spacing
    if math.isclose(between_slices, between_rows, rel_tol=1e-3) and not math.isclose(
        between_rows, between_columns, rel_tol=1e-3
    ):
        raise InputError(
            f"`spacing_mm={spacing}` seems to be in the order (x, y, z). The array and its spacing must "
            f"both be {_AXES}. Reverse them, or give a SimpleITK image."
        )
    image = image_from_array(
        voxels, Grid.axial(voxels.shape, (between_slices, between_rows, between_columns))
    )
    return replace(image, notes=(ASSUMED_AXIAL,))


def _own_copy(array: np.ndarray, name: str) -> np.ndarray:
    """A Case remembers what was measured, so it must not change when the caller edits the array."""
    if array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"{name} must hold real numbers, but is of {array.dtype} and shape {array.shape}.")
    if np.ma.is_masked(array):
        raise InputError(f"{name} is a masked array. Fill it first, as with numpy.ma.filled.")
    check_size(array.shape[::-1], array.itemsize, name)
    # The filters know neither half precision nor the other byte order.
    native = array.dtype.newbyteorder("=")
    return np.array(array, np.float32 if native == np.float16 else native, order="C")
