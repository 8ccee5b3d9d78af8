"""Writing images and label maps."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.placement import place
from vst_annotator.case.rectify import is_orthogonal
from vst_annotator.case.segments import AUTOMATIC_TAG, ROLE_TAG
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import PathLike, atomic_path
from vst_annotator.io.volumes.files import read_volume, volume_suffix
from vst_annotator.io.volumes.itk_paths import utf8_paths

_NIFTI = (".nii", ".nii.gz")
_VOLUMES = (".nrrd", *_NIFTI, ".mha")  # One file each, so they can be replaced atomically.
_PICTURES = (".png", ".tif", ".tiff")  # Lossless.
_CUT_SHORT = "it was cut short; the disk may be full"


def write_labelmap(
    path: PathLike,
    image: Image,
    regions: Mapping[int, Region],
    automatic_roles: Mapping[int, str] | None = None,
) -> None:
    """Write regions of the image on the grid of the file that it came from. Later labels lie on top.

    `automatic_roles` gives the role of each label, where the engine drew them all. Only NRRD can keep that.
    """
    grid = image.stored_grid or image.grid
    if volume_suffix(Path(path)) in _NIFTI and not is_orthogonal(np.array(grid.steps_mm)):
        grid = image.grid  # ITK would write the tilted voxels without their tilt.
    dtype = np.result_type(np.uint8, *(np.min_scalar_type(label) for label in regions))
    labels = np.zeros(grid.shape, dtype)
    for label, region in regions.items():
        placed = place(region, image.grid, grid)
        labels[placed.box][placed.voxels] = label
    is_nrrd = volume_suffix(Path(path)) == ".nrrd"
    _write(Path(path), labels, grid, _segment_fields(automatic_roles) if automatic_roles and is_nrrd else {})


def _segment_fields(automatic_roles: Mapping[int, str]) -> dict[str, str]:
    """The header of a segmentation, as Slicer writes it."""
    fields: dict[str, str] = {}
    for number, (label, role) in enumerate(automatic_roles.items()):
        segment = {
            "ID": f"Segment_{label}",
            "Name": f"{role.capitalize()} (label {label})",
            "LabelValue": str(label),
            "Layer": "0",
            "Tags": f"{ROLE_TAG}:{role}|{AUTOMATIC_TAG}:1|",
        }
        fields |= {f"Segment{number}_{key}": text for key, text in segment.items()}
    return fields


def write_image(path: PathLike, image: Image) -> None:
    """Write the image upright, as it is held."""
    _write(Path(path), image.voxels if image.colour is None else image.colour, image.grid, {})


def _write(path: Path, voxels: np.ndarray, grid: Grid, fields: Mapping[str, str]) -> None:
    flat = len(voxels) == 1 and voxels.dtype in (np.uint8, np.uint16)
    if flat and path.suffix.lower() in _PICTURES:
        from PIL.Image import fromarray

        with atomic_path(path) as temporary:
            fromarray(voxels[0]).save(temporary)
    elif volume_suffix(path) in _VOLUMES:
        _write_volume(path, voxels, grid, fields)
    else:
        raise OutputError(
            f"Cannot write {path}: its name must end in {', '.join(_VOLUMES + _PICTURES * flat)}."
        )


def _write_volume(path: Path, voxels: np.ndarray, grid: Grid, fields: Mapping[str, str]) -> None:
    import SimpleITK as sitk

    stored = sitk.GetImageFromArray(voxels, isVector=voxels.ndim == 4)
    spacing = np.array(grid.spacing_mm[::-1])
    stored.SetSpacing(spacing.tolist())
    stored.SetOrigin(grid.origin_mm)
    stored.SetDirection((np.array(grid.steps_mm[::-1]).T / spacing).ravel().tolist())
    for key, text in fields.items():
        stored.SetMetaData(key, text)
    with atomic_path(path) as temporary:
        try:
            with utf8_paths():
                sitk.WriteImage(stored, str(temporary), useCompression=True)
            # ITK says nothing when it runs out of room for a NIfTI, or for the last bytes of any file.
            pairs = zip(read_volume(temporary).voxels, voxels, strict=True)
            if not all(np.array_equal(*slices, equal_nan=True) for slices in pairs):
                raise OSError(_CUT_SHORT)
        except InputError as error:
            raise OSError(_CUT_SHORT) from error
        except RuntimeError as error:
            raise OSError(str(error).strip().splitlines()[-1]) from error
