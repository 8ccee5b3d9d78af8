"""What ITK gets wrong in NIfTI: it fills a truncated file with zeros, turns NaN into 0, and drops shear."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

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
_SFORM_CODE, _SFORM_ROWS = slice(254, 256), slice(280, 328)  # Their bytes in the header.
_MOST_SKEW = 1e-5  # A cosine between two axes. ITK refuses an sform from about 1e-4.


def nifti_voxels(path: Path, fields: dict[str, str], shape: tuple[int, ...], channels: int) -> np.ndarray:
    """The voxels that follow the header of which ITK gave the `fields`, with any channels last."""
    code = int(fields["datatype"])
    if code not in _TYPES and code not in _RGB_TYPES:
        raise OSError("its voxels are no real numbers")
    voxels = np.empty(math.prod(shape) * channels, _TYPES.get(code, "u1"))
    with _opened(path) as file:
        swapped = _is_swapped(file.read(4))
        file.seek(max(int(float(fields["vox_offset"])), _HEADER_BYTES))
        buffer = voxels.data.cast("B")
        chunks = range(0, len(buffer), _CHUNK_BYTES)
        if sum(file.readinto(buffer[at : at + _CHUNK_BYTES]) for at in chunks) < len(buffer):
            raise OSError("it ends before its last voxel")
        file.read(1)  # Reaches the checksum.
    if swapped:
        voxels.byteswap(inplace=True)
    if code in _RGB_TYPES:
        return voxels.reshape(*shape, channels)
    slope, intercept = float(fields["scl_slope"]), float(fields["scl_inter"])
    if slope and math.isfinite(slope + intercept) and (slope, intercept) != (1, 0):
        voxels = rescaled(voxels, slope, intercept)
    return np.moveaxis(voxels.reshape(channels, *shape), 0, -1) if channels > 1 else voxels.reshape(shape)


@contextmanager
def header_for_itk(path: Path) -> Iterator[tuple[Path, np.ndarray | None]]:
    """A file whose header ITK will read, and the rows of the sform in LPS if it is sheared.

    ITK refuses a sheared sform, as from a gantry tilt. It is then given a copy of the header without one.
    """
    with _opened(path) as file:
        header = bytearray(file.read(_HEADER_BYTES))
    if len(header) < _HEADER_BYTES:
        raise OSError("its header does not end")
    if (sheared := _sheared_affine(header)) is None:
        yield path, None
        return
    header[_SFORM_CODE] = bytes(2)
    with TemporaryDirectory() as folder:
        copy = Path(folder, "header.nii")
        copy.write_bytes(header + bytes(4))  # Four zeros say that no extension follows.
        yield copy, sheared


def _sheared_affine(header: bytearray) -> np.ndarray | None:
    numbers = np.frombuffer(header[_SFORM_ROWS], np.float32)
    ras_rows = (numbers.byteswap() if _is_swapped(header) else numbers).reshape(3, 4).astype(float)
    axes = ras_rows[:, :3]
    if not (any(header[_SFORM_CODE]) and np.isfinite(axes).all() and np.linalg.det(axes)):
        return None
    directions = axes / np.linalg.norm(axes, axis=0)
    skew = np.abs(directions.T @ directions - np.eye(3)).max()
    return ras_rows * [[-1], [-1], [1]] if skew > _MOST_SKEW else None


def _is_swapped(header: bytes | bytearray) -> bool:
    """Whether the file has the other byte order. Its first number is the header's length."""
    return bool(np.frombuffer(header[:4], np.int32)[0] != _HEADER_BYTES)


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as raw:
        try:
            yield gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        except (EOFError, zlib.error) as error:
            raise OSError(str(error)) from error
