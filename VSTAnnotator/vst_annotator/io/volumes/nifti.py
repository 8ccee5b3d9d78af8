"""What ITK gets wrong in NIfTI: it fills a truncated file with zeros, turns NaN into 0, and drops shear."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np

from vst_annotator.case.rectify import is_orthogonal
from vst_annotator.io.rescaling import rescaled

_TYPES = {
    2: "u1",
    4: "i2",
    8: "i4",
    16: "f4",
    64: "f8",
    256: "i1",
    512: "u2",
    768: "u4",
    1024: "i8",
    1280: "u8",
}
_RGB_TYPES = {128: 3, 2304: 4}
_HEADER_BYTES = 348
_CHUNK_BYTES = 2**22


def nifti_voxels(path: Path, fields: dict[str, str], shape: tuple[int, ...], channels: int) -> np.ndarray:
    """The voxels that follow the header of which ITK gave the `fields`, with any channels last."""
    code = int(fields["datatype"])
    if code not in _TYPES and code not in _RGB_TYPES:
        raise OSError("its voxels are no real numbers")
    voxels = np.empty(math.prod(shape) * channels, _TYPES.get(code, "u1"))
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            swapped = np.frombuffer(file.read(4), np.int32)[0] != _HEADER_BYTES
            file.seek(max(int(float(fields["vox_offset"])), _HEADER_BYTES))
            buffer = voxels.data.cast("B")
            chunks = range(0, len(buffer), _CHUNK_BYTES)
            if sum(file.readinto(buffer[at : at + _CHUNK_BYTES]) for at in chunks) < len(buffer):
                raise OSError("it ends before its last voxel")
            file.read(1)  # Reaches the checksum.
        except (EOFError, zlib.error) as error:
            raise OSError(str(error)) from error
    if swapped:
        voxels.byteswap(inplace=True)
    if code in _RGB_TYPES:
        return voxels.reshape(*shape, channels)
    slope, intercept = float(fields["scl_slope"]), float(fields["scl_inter"])
    if slope and math.isfinite(slope + intercept) and (slope, intercept) != (1, 0):
        voxels = rescaled(voxels, slope, intercept)
    return np.moveaxis(voxels.reshape(channels, *shape), 0, -1) if channels > 1 else voxels.reshape(shape)


def sheared_affine(fields: dict[str, str]) -> np.ndarray | None:
    """The rows of the sform, in LPS, if it holds a gantry tilt."""
    if not int(fields.get("sform_code", 0)):
        return None
    rows = np.array([fields[f"srow_{axis}"].split() for axis in "xyz"], float) * [[-1], [-1], [1]]
    return rows if np.linalg.det(rows[:, :3]) and not is_orthogonal(rows[:, :3].T) else None
