"""What ITK does not heed in an NRRD file, and plain files, which are read sooner than ITK is imported."""

import re
from pathlib import Path

import numpy as np

from vst_annotator.case.limits import check_size
from vst_annotator.errors import InputError
from vst_annotator.io.volumes.compressed import CUT_SHORT, require_intact, unpack_into
from vst_annotator.io.volumes.units import unit_mm

_MOST_HEADER_BYTES = 2**24  # A segmentation's header has about 400 bytes for each segment.
_PLAIN_HEADER_BYTES = 2**12
_TYPES = {
    **{"int8": "i1", "uint8": "u1", "int16": "<i2", "uint16": "<u2", "int32": "<i4", "uint32": "<u4"},
    **{"unsigned char": "u1", "short": "<i2", "unsigned short": "<u2", "int": "<i4"},
    **{"float": "<f4", "double": "<f8"},
}
_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_VECTOR = rf"\({_NUMBER},{_NUMBER},{_NUMBER}\)"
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
    header, _ = _header(path)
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


def require_intact_nrrd(path: Path) -> None:
    """Check gzipped voxels that follow the header, or that fill one file beside it."""
    header, header_bytes = _header(path)
    if not re.search(r"(?m)^encoding: gz", header) or re.search(r"(?m)^line ?skip: [1-9]", header):
        return
    if not (detached := re.search(r"(?m)^data ?file: (.*)", header)):
        require_intact(path, header_bytes)
    elif (data := path.parent / detached[1]).is_file():
        require_intact(data, 0)


def _header(path: Path) -> tuple[str, int]:
    """Its text, and its length in bytes."""
    with path.open("rb") as file:
        # An empty line ends the header.
        lines = iter(lambda: file.readline(_MOST_HEADER_BYTES - file.tell()).strip(), b"")
        return b"\n".join(lines).decode(errors="replace"), file.tell()


def plain_nrrd(path: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """The voxels, and the rows (step along i, along j, along k, origin). None if the file is one for ITK."""
    with path.open("rb") as file:
        if not (header := _PLAIN_HEADER.match(file.read(_PLAIN_HEADER_BYTES))):
            return None
        kind = np.dtype(_TYPES[header["type"].decode()])
        if kind.itemsize > 1 and not header["endian"]:
            return None
        sizes = [int(size) for size in header["sizes"].split()]
        check_size(sizes, kind.itemsize, str(path))
        voxels = np.empty(sizes[::-1], kind)
        buffer = voxels.data.cast("B")
        file.seek(header.end())
        count = file.readinto(buffer) if header["encoding"] == b"raw" else unpack_into(buffer, file)
    if count < len(buffer):
        raise OSError(CUT_SHORT)
    return voxels, np.array([*map(float, header.groups()[2:11] + header.groups()[-3:])]).reshape(4, 3)
