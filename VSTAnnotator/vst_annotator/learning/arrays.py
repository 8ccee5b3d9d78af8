"""Dataclasses that hold arrays, as `.npz` files: the arrays, and a JSON outline of the rest. No pickles."""

import io
import math
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from vst_annotator.errors import PackError

T = TypeVar("T")
MOST_BYTES = 512 * 2**20  # Of one file's content, unpacked.
_OUTLINE = "outline.json"
_DAMAGE = (OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error)


def to_npz(value: object) -> bytes:
    """The same value always gives the same bytes."""
    members: dict[str, bytes] = {}

    def set_aside(item: object) -> object:
        if isinstance(item, np.generic):
            return item.item()
        name, content = f"{len(members)}.npy", io.BytesIO()
        np.lib.format.write_array(content, np.asarray(item, order="C"), (1, 0), allow_pickle=False)
        members[name] = content.getvalue()
        return name

    outline = msgspec.json.encode(value, enc_hook=set_aside)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {_OUTLINE: outline, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_npz(path: Path, kind: type[T]) -> T:
    """What `to_npz` wrote, checked against the annotations of `kind`. Every number is finite."""
    try:
        with zipfile.ZipFile(path) as archive:
            unread = {member.filename: member for member in archive.infolist()}
            if sum(member.file_size for member in unread.values()) > MOST_BYTES:
                raise PackError(f"{path} unpacks to more than the limit of {MOST_BYTES >> 20} MB.")

            def content(name: str) -> bytes:
                member = unread.pop(name)  # Once each, or one array could be multiplied without limit.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("it is compressed in an unknown way")
                with archive.open(member) as stream:
                    return stream.read(member.file_size)

            def fetch(_: type, name: Any) -> np.ndarray:
                return _array(content(str(name)))

            return msgspec.json.decode(content(_OUTLINE), type=kind, dec_hook=fetch)
    except (*_DAMAGE, msgspec.MsgspecError) as error:
        raise PackError(f"Cannot read the model {path}: {error}. Copy or train the pack again.") from error


def _array(content: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates nothing on the word of a header."""
    start = 10 + int.from_bytes(content[8:10], "little")  # Magic, version and the header's length come first.
    shape, dtype = _header(content[:start])
    if dtype.kind not in "biuf" or max(shape, default=0) > MOST_BYTES:
        raise ValueError("an array holds something other than numbers")
    if math.prod(shape) * dtype.itemsize != len(content) - start:
        raise ValueError("an array is not of its stated size")
    array = np.frombuffer(content, dtype, offset=start).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a number is not finite")
    return array.astype(np.float32) if dtype == np.float16 else array


@lru_cache(maxsize=256)  # Most arrays share one, and parsing it takes longer than reading them.
def _header(content: bytes) -> tuple[tuple[int, ...], np.dtype]:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    try:
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # NumPy lets its parser's many kinds of error through.
        raise ValueError("an array's header is damaged") from error
    return shape, dtype
