"""The bytes of a stored report."""

import codecs
from pathlib import Path

from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import write_bytes

MOST_BYTES = 2**30  # Room for the most lesions that a case may have, in the longest format.


def read_content(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(f"{path} has {size >> 20} MB; a report may have {MOST_BYTES >> 20} MB at most.")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def write_content(path: Path, content: bytes) -> None:
    write_bytes(path, within_limit(content, str(path)))


def within_limit(content: bytes, name: str) -> bytes:
    """The content, unless `read_content` would refuse it."""
    if len(content) > MOST_BYTES:
        raise OutputError(
            f"{name} would have {len(content) >> 20} MB; a report may have {MOST_BYTES >> 20} MB at most. "
            "Remove specks from the mask, or give `split=False`."
        )
    return content
