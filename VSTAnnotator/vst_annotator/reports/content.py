"""The bytes of a stored report."""

import codecs
from pathlib import Path

from vst_annotator.errors import InputError

MOST_BYTES = 128 * 2**20


def read_content(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(f"{path} has {size >> 20} MB; a report may have {MOST_BYTES >> 20} MB at most.")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
