"""The compressed voxels of NRRD and MetaImage files, read up to their checksum.

ITK stops at the last voxel, and so takes some damaged files for sound ones.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from zlib_ng import zlib_ng

from vst_annotator.case.limits import MOST_BYTES

CUT_SHORT = "it ends before its last voxel"
_CHUNK_BYTES = 2**18
_GZIP_OR_ZLIB = zlib_ng.MAX_WBITS + 32  # Tells the library to expect either header.
_GZIP_MAGIC = b"\x1f\x8b"


def unpack_into(buffer: memoryview, file: BinaryIO) -> int:
    """Fill the buffer from the file's position, and return the number of bytes that there were."""
    count = 0
    for chunk in _unpacked(file):
        room = buffer[count : count + len(chunk)]
        room[:] = chunk[: len(room)]
        count += len(chunk)
    return count


def require_intact(path: Path, start: int) -> int:
    """Check the compressed data that begins at the byte `start`, and return its unpacked length."""
    with path.open("rb") as file:
        file.seek(start)
        return sum(map(len, _unpacked(file)))


def _unpacked(file: BinaryIO) -> Iterator[bytes]:
    """Unlike `GzipFile`, this lets be what follows the data, such as a line break that an editor added."""
    stream, packed, count = zlib_ng.decompressobj(_GZIP_OR_ZLIB), b"", 0
    while not stream.eof:
        packed = packed or file.read(_CHUNK_BYTES)
        try:
            chunk = stream.decompress(packed, _CHUNK_BYTES)
        except zlib_ng.error as error:  # type: ignore[misc]  # Its stub declares an instance.
            raise OSError(str(error)) from error
        if not (packed or chunk):
            raise OSError(CUT_SHORT)
        if (count := count + len(chunk)) > MOST_BYTES:
            raise OSError("it holds far more than its header says")
        yield chunk
        packed = stream.unused_data + file.read(len(_GZIP_MAGIC)) if stream.eof else stream.unconsumed_tail
        if stream.eof and packed.startswith(_GZIP_MAGIC):  # A parallel compressor writes several members.
            stream = zlib_ng.decompressobj(_GZIP_OR_ZLIB)
