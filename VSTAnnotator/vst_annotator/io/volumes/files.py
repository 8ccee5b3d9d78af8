"""Reading NRRD, NIfTI and MetaImage files."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from vst_annotator.case.geometry import Grid
from vst_annotator.case.limits import check_size, out_of_memory
from vst_annotator.case.orientation import grid_from_affine, grid_of
from vst_annotator.case.placement import have_same_voxels
from vst_annotator.errors import InputError
from vst_annotator.io.volumes import nifti
from vst_annotator.io.volumes.itk_paths import utf8_paths
from vst_annotator.io.volumes.metaimage import metaimage_header, require_all_voxels
from vst_annotator.io.volumes.nrrd import nrrd_unit_mm, plain_nrrd, require_intact_nrrd

READERS = {
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
    **dict.fromkeys(nifti.PAIR_SUFFIXES, "NiftiImageIO"),
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}
_NO_SIDES = "The file does not say which side is the patient's left. Check sides and segments."
_SFORM = "The file's two NIfTI matrices differ. The sform is used, where Slicer would use the qform."


@dataclass(frozen=True, eq=False)
class Volume:
    """A file's content as it is stored."""

    voxels: np.ndarray  # (k, j, i), and a fourth axis for channels, layers or frames.
    grid: Grid
    fields: dict[str, str]
    flat: bool  # The file has two dimensions.
    colour: bool  # The fourth axis holds channels.
    label_names: dict[float, str] = field(default_factory=dict)
    qform_grid: Grid | None = None  # ITK's grid, where that is not the sform's.
    notes: tuple[str, ...] = ()


def volume_suffix(path: Path) -> str | None:
    return next((suffix for suffix in READERS if path.name.lower().endswith(suffix)), None)


def is_listed_volume(path: Path) -> bool:
    """Whether a file counts as a volume of its folder. An .img is counted with its .hdr."""
    return volume_suffix(path) not in (None, ".img", ".img.gz")


def read_volume(path: Path) -> Volume:
    kind = READERS[volume_suffix(path) or ""]
    try:
        if kind == "NrrdImageIO" and (plain := plain_nrrd(path)):
            return _plain_volume(path, *plain)
        with utf8_paths():
            return _read_nifti(path) if kind == "NiftiImageIO" else _read_by_itk(path, kind)
    except (RuntimeError, OSError, MemoryError, TypeError) as error:  # TypeError: a path that is no Unicode.
        if isinstance(error, MemoryError) or "allocate" in str(error):
            raise out_of_memory(path) from error
        cause = str(error).strip().rpartition("\n")[2].rpartition("): ")[2].rstrip(".")
        raise InputError(
            f"Cannot read {path}: it is cut short, damaged or of another format ({cause})."
        ) from error


def _plain_volume(path: Path, voxels: np.ndarray, vectors: np.ndarray) -> Volume:
    try:
        return Volume(voxels, grid_of(voxels.shape, vectors[3], vectors[2::-1]), {}, flat=False, colour=False)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read_by_itk(path: Path, kind: str) -> Volume:
    unit_mm = nrrd_unit_mm(path) if kind == "NrrdImageIO" else 1.0
    reader = _reader(path, kind)
    voxel_bytes = _checked_bytes(reader, path)
    if kind == "MetaImageIO":
        require_all_voxels(path, voxel_bytes)
    else:
        require_intact_nrrd(path)
    return itk_volume(reader, np.asarray(_Owner(reader.Execute())), str(path), _affine(reader) * unit_mm)


def _read_nifti(path: Path) -> Volume:
    header = nifti.nifti_header(path)
    with nifti.header_for_itk(path, header) as readable:
        reader = _reader(readable, "NiftiImageIO")
    _checked_bytes(reader, path)
    fields = _fields(reader)
    voxels = nifti.nifti_voxels(path, fields, reader.GetSize()[::-1], reader.GetNumberOfComponents())
    volume = replace(itk_volume(reader, voxels, str(path)), label_names=nifti.label_names(path, fields))
    sform = nifti.sform_of(header)
    if sform is None or volume.flat:
        return replace(volume, notes=() if volume.flat or nifti.is_oriented(header) else (_NO_SIDES,))
    grid = grid_from_affine(volume.grid.shape, sform)
    if nifti.is_sheared(sform):
        return replace(volume, grid=grid)
    if have_same_voxels(grid, volume.grid):
        return volume
    # A registration updates only the sform, and nibabel, FSL and SPM read that first.
    return replace(volume, grid=grid, qform_grid=volume.grid, notes=(_SFORM,))


def itk_volume(header: Any, voxels: np.ndarray, name: str, affine: np.ndarray | None = None) -> Volume:
    """From voxels in ITK's order, and the SimpleITK reader or image that describes them."""
    dimension = header.GetDimension()
    channels = voxels.shape[-1] if voxels.ndim > dimension else 1
    if dimension not in (2, 3, 4) or (dimension == 4 and channels > 1):
        raise InputError(f"{name} has {voxels.ndim} dimensions. Save one volume of it.")
    if dimension == 2:
        voxels = voxels[None]
    elif dimension == 4:
        voxels = np.moveaxis(voxels, 0, 3)
    try:
        grid = grid_from_affine(voxels.shape[:3], _affine(header) if affine is None else affine)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    is_colour = 1 < channels <= 4 and voxels.dtype == np.uint8
    return Volume(voxels, grid, _fields(header), dimension == 2, is_colour)


def _reader(path: Path, kind: str) -> Any:
    """A reader that has read the header."""
    import SimpleITK as sitk

    if kind == "MetaImageIO":
        metaimage_header(path)  # Refuses one that is cut short.
    reader = sitk.ImageFileReader()
    reader.SetImageIO(kind)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return reader


def _checked_bytes(reader: Any, path: Path) -> int:
    """The size of all voxels, if they are real numbers and not too many."""
    import SimpleITK as sitk

    pixel_type = sitk.GetPixelIDValueAsString(reader.GetPixelID())
    if "complex" in pixel_type or not (bits := re.search(r"(\d+)-bit", pixel_type)):
        raise OSError("its voxels are not real numbers")
    bytes_each = reader.GetNumberOfComponents() * int(bits[1]) // 8
    check_size(reader.GetSize(), bytes_each, str(path))
    return math.prod(reader.GetSize()) * bytes_each


def _fields(reader: Any) -> dict[str, str]:
    # Older files hold names in other encodings, which SimpleITK passes on as surrogates.
    texts = {
        key: reader.GetMetaData(key).encode(errors="surrogateescape") for key in reader.GetMetaDataKeys()
    }
    return {key: text.decode(errors="replace") for key, text in texts.items()}


class _Owner:
    """Keeps an ITK image alive for as long as an array looks at its buffer, which saves a copy."""

    def __init__(self, image: Any) -> None:
        import SimpleITK as sitk

        self.image = image
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__


def _affine(reader: Any) -> np.ndarray:
    dimension = reader.GetDimension()
    used = min(dimension, 3)
    affine = np.eye(4)
    steps = np.reshape(reader.GetDirection(), (dimension, dimension)) * reader.GetSpacing()
    affine[:used, :used] = steps[:used, :used]
    affine[:used, 3] = reader.GetOrigin()[:used]
    return affine
