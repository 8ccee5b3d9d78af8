"""The fields of an NRRD header that ITK does not heed, and small plain files, which need no ITK."""

import math
import re
import zlib
from itertools import islice
from pathlib import Path

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.volumes.units import unit_mm

_MOST_LINES, _MOST_LINE_BYTES = 2**12, 2**12
# ITK takes 0.7 ms to open any file, but unpacks a large one faster.
_SMALL_BYTES = 2**20
_TYPES = {
    **{name: name for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")},
    **{"unsigned char": "uint8", "short": "int16", "unsigned short": "uint16", "int": "int32"},
    **{"float": "float32", "double": "float64"},
}
_VECTOR = r"\(([-+.\deE]+),([-+.\deE]+),([-+.\deE]+)\)"
# One volume in LPS millimetres, with its fields in the order that ITK and pynrrd write them, and no others.
_PLAIN_HEADER = re.compile(
    rf"""NRRD000[45]
(?:#.*\n)*type: (?P<type>{"|".join(_TYPES)})
dimension: 3
space: left-posterior-superior
sizes: (?P<sizes>\d{{1,6}} \d{{1,6}} \d{{1,6}})
space directions: {_VECTOR} {_VECTOR} {_VECTOR}
kinds: domain domain domain
(?P<endian>endian: little\n)?encoding: (?P<encoding>raw|gzip)
space origin: {_VECTOR}

""".encode()
)


def nrrd_unit_mm(path: Path) -> float:
    """The length in which the file gives its spacing and origin. Refuses a space that ITK would misplace."""
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(_MOST_LINE_BYTES).strip(), b"")  # An empty line ends the header.
        header = b"\n".join(islice(lines, _MOST_LINES)).decode(errors="replace")
    if re.search(r"(?m)^space dimension: 4", header) and "Segment0_" in header:
        raise InputError(
            f"{path} is a segmentation in Slicer's oldest layout, whose position cannot be trusted. "
            "Load it in Slicer and save it again."
        )
    stated = re.search(r"(?m)^(?:space )?units: (.*)", header)
    units = {unit_mm(name) for name in re.findall(r'"([^"]*)"', stated[1] if stated else "")} - {None}
    if len(units) > 1:
        raise InputError(f"{path} gives its axes in different units. Save it in millimetres.")
    return next(iter(units), None) or 1.0


def small_plain_nrrd(path: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """The voxels, and the rows (step along i, along j, along k, origin). None if the file is one for ITK."""
    if path.stat().st_size > _SMALL_BYTES or not (
        header := _PLAIN_HEADER.match(content := path.read_bytes())
    ):
        return None
    kind = np.dtype(_TYPES[header["type"].decode()]).newbyteorder("<")
    shape = [int(size) for size in header["sizes"].split()][::-1]
    size = math.prod(shape) * kind.itemsize
    if not 0 < size <= _SMALL_BYTES or (kind.itemsize > 1 and not header["endian"]):
        return None
    packed, unpacker = memoryview(content)[header.end() :], zlib.decompressobj(zlib.MAX_WBITS + 16)
    try:
        vectors = np.array([*map(float, header.groups()[2:11] + header.groups()[-3:])]).reshape(4, 3)
        data = bytearray(packed if header["encoding"] == b"raw" else unpacker.decompress(packed, size + 1))
    except (ValueError, zlib.error) as error:
        raise OSError(str(error)) from error
    if len(data) < size or (header["encoding"] == b"gzip" and len(data) == size and not unpacker.eof):
        raise OSError("it ends before its last voxel")
    return np.frombuffer(data, kind, math.prod(shape)).reshape(shape), vectors
