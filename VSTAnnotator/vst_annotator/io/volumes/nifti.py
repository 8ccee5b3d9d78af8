"""What ITK gets wrong in NIfTI.

It fills a truncated file with zeros, turns NaN into 0, drops shear, and may prefer a stale qform.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from zlib_ng import gzip_ng, zlib_ng

from vst_annotator.errors import InputError
from vst_annotator.io.rescaling import rescaled
from vst_annotator.io.volumes.compressed import CUT_SHORT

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
_QFORM_CODE = slice(252, 254)
_MAGIC = slice(344, 348)
_UNITS = 123  # Its lowest three bits say whether lengths are in m, mm or µm.
_UNITS_MM = {1: 1000.0, 3: 1e-3}
_MOST_EXTENSION_BYTES = 2**20
_LABEL = re.compile(r'<Label Key="(\d+)"[^>]*>\s*(?:<!\[CDATA\[)?(.*?)(?:]]>)?\s*</Label>')
PAIR_SUFFIXES = (".hdr", ".img", ".hdr.gz", ".img.gz")
_MOST_SKEW = 1e-5  # A cosine between two axes. ITK refuses an sform from about 1e-4.


def nifti_voxels(path: Path, fields: dict[str, str], shape: tuple[int, ...], channels: int) -> np.ndarray:
    """The voxels that follow the header of which ITK gave the `fields`, with any channels last."""
    code = int(fields["datatype"])
    if code not in _TYPES and code not in _RGB_TYPES:
        raise OSError("its voxels are not real numbers")
    voxels = np.empty(math.prod(shape) * channels, _TYPES.get(code, "u1"))
    swapped = _is_swapped(nifti_header(path))
    least_offset = 0 if _is_pair(path) else _HEADER_BYTES
    with _opened(_part(path, ".img")) as file:
        file.seek(max(int(float(fields["vox_offset"])), least_offset))
        buffer = voxels.data.cast("B")
        chunks = range(0, len(buffer), _CHUNK_BYTES)
        if sum(file.readinto(buffer[at : at + _CHUNK_BYTES]) for at in chunks) < len(buffer):
            raise OSError(CUT_SHORT)
        file.read(1)  # Reaches the checksum.
    if swapped:
        voxels.byteswap(inplace=True)
    if code in _RGB_TYPES:
        return voxels.reshape(*shape, channels)
    slope, intercept = float(fields.get("scl_slope", 0)), float(fields.get("scl_inter", 0))
    if slope and math.isfinite(slope + intercept) and (slope, intercept) != (1, 0):
        voxels = rescaled(voxels, slope, intercept)
    return np.moveaxis(voxels.reshape(channels, *shape), 0, -1) if channels > 1 else voxels.reshape(shape)


def nifti_header(path: Path) -> bytes:
    with _opened(_part(path, ".hdr")) as file:
        header = file.read(_HEADER_BYTES)
    if header[4:7] in (b"n+2", b"ni2"):
        raise InputError(f"{path} is NIfTI-2, which ITK and Slicer do not read. Save it as NIfTI-1 or NRRD.")
    if len(header) < _HEADER_BYTES:
        raise OSError("its header does not end")
    return header


def is_oriented(header: bytes) -> bool:
    """Whether it has a qform or an sform. Analyze, NIfTI's forerunner, has no magic string and neither."""
    return header[_MAGIC] in (b"n+1\0", b"ni1\0") and any(header[_QFORM_CODE] + header[_SFORM_CODE])


def sform_of(header: bytes) -> np.ndarray | None:
    """The rows of the sform in LPS millimetres, if the file has one."""
    numbers = np.frombuffer(header[_SFORM_ROWS], np.float32)
    ras_rows = (numbers.byteswap() if _is_swapped(header) else numbers).reshape(3, 4).astype(float)
    if not (is_oriented(header) and any(header[_SFORM_CODE])):
        return None
    if not (np.isfinite(ras_rows).all() and np.linalg.det(ras_rows[:, :3])):
        return None
    return ras_rows * [[-1], [-1], [1]] * _UNITS_MM.get(header[_UNITS] & 0b111, 1.0)


def is_sheared(sform: np.ndarray) -> bool:
    directions = sform[:, :3] / np.linalg.norm(sform[:, :3], axis=0)
    return bool(np.abs(directions.T @ directions - np.eye(3)).max() > _MOST_SKEW)


@contextmanager
def header_for_itk(path: Path, header: bytes) -> Iterator[Path]:
    """A file whose header ITK will read.

    ITK refuses a sheared sform, as from a gantry tilt. It is then given a copy of the header without one.
    """
    if (sform := sform_of(header)) is None or not is_sheared(sform):
        yield _part(path, ".hdr")
        return
    plain = bytearray(header)
    plain[_SFORM_CODE], plain[_MAGIC] = bytes(2), b"n+1\0"
    with TemporaryDirectory() as folder:
        copy = Path(folder, "header.nii")
        copy.write_bytes(plain + bytes(4))  # Four zeros say that no extension follows.
        yield copy


def label_names(path: Path, fields: dict[str, str]) -> dict[float, str]:
    """From the label table in a header extension, as TotalSegmentator and Connectome Workbench write it."""
    with _opened(_part(path, ".hdr")) as file:
        start = file.read(min(int(float(fields["vox_offset"])), _MOST_EXTENSION_BYTES))
    return {
        int(label): name for label, name in _LABEL.findall(start[_HEADER_BYTES:].decode(errors="replace"))
    }


def _is_pair(path: Path) -> bool:
    return path.name.lower().endswith(PAIR_SUFFIXES)


def _part(path: Path, suffix: str) -> Path:
    """The file with the header (.hdr) or the voxels (.img), where these are two. Either may be compressed."""
    if not _is_pair(path):
        return path
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    part = plain.with_suffix(suffix.upper() if plain.suffix.isupper() else suffix)
    compressed = part.with_name(f"{part.name}.gz")
    return compressed if compressed.exists() and not part.exists() else part


def _is_swapped(header: bytes) -> bool:
    """Whether the file has the other byte order. Its first number is the header's length."""
    return bool(np.frombuffer(header[:4], np.int32)[0] != _HEADER_BYTES)


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as raw:
        try:
            yield gzip_ng.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        except (EOFError, zlib_ng.error) as error:  # type: ignore[misc]  # As in compressed.py.
            raise OSError(str(error)) from error
