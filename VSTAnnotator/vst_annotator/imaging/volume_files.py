"""Reading NRRD, NIfTI and MetaImage files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.imaging.geometry import Grid
from vst_annotator.imaging.limits import check_size
from vst_annotator.imaging.orientation import grid_from_affine

READERS = {
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}


@dataclass(frozen=True, eq=False)
class Volume:
    """A file's content as it is stored."""

    voxels: np.ndarray  # (k, j, i), and a fourth axis for channels, layers or frames.
    grid: Grid
    fields: dict[str, str]
    flat: bool  # The file has two dimensions.
    colour: bool  # The fourth axis holds channels.


def volume_suffix(path: Path) -> str | None:
    return next((suffix for suffix in READERS if path.name.lower().endswith(suffix)), None)


def read_volume(path: Path) -> Volume:
    import SimpleITK as sitk

    # ITK refuses a sheared NIfTI matrix unless told otherwise; `_affine` then takes it from the header.
    os.environ.setdefault("ITK_NIFTI_SFORM_PERMISSIVE", "1")
    reader = sitk.ImageFileReader()
    reader.SetImageIO(READERS[volume_suffix(path) or ""])
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        bits = re.search(r"(\d+)-bit", sitk.GetPixelIDValueAsString(reader.GetPixelID()))
        check_size(
            reader.GetSize(), reader.GetNumberOfComponents() * int(bits[1] if bits else 64) // 8, str(path)
        )
        stored = reader.Execute()
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1].rpartition("): ")[2]
        raise InputError(
            f"Cannot read {path}: it is cut short, damaged or of another format ({cause})."
        ) from error
    fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    voxels = np.asarray(_Owner(stored, sitk.GetArrayViewFromImage(stored)))
    dimension, channels = stored.GetDimension(), stored.GetNumberOfComponentsPerPixel()
    if dimension > 4 or (dimension == 4 and channels > 1):
        raise InputError(f"{path} has more than four dimensions. Save one volume of it.")
    voxels = voxels[None] if dimension == 2 else np.moveaxis(voxels, 0, 3) if dimension == 4 else voxels
    colour = 1 < channels <= 4 and voxels.dtype == np.uint8
    try:
        grid = grid_from_affine(voxels.shape[:3], _affine(stored, fields))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Volume(voxels, grid, fields, dimension == 2, colour)


class _Owner:
    """Keeps an ITK image alive for as long as an array looks at its buffer, which saves a copy."""

    def __init__(self, image: Any, view: np.ndarray) -> None:
        self.image = image
        self.__array_interface__ = view.__array_interface__


def _affine(stored: Any, fields: dict[str, str]) -> np.ndarray:
    dimension = stored.GetDimension()
    used = min(dimension, 3)
    affine = np.eye(4)
    steps = np.reshape(stored.GetDirection(), (dimension, dimension)) * stored.GetSpacing()
    affine[:used, :used] = steps[:used, :used]
    affine[:used, 3] = stored.GetOrigin()[:used]
    return affine
