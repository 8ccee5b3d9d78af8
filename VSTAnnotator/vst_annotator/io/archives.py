"""Unpacking a ZIP file, as archives deliver a series."""

import shutil
import weakref
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from vst_annotator.case.limits import MOST_BYTES, MOST_FILES
from vst_annotator.errors import InputError

Result = TypeVar("Result")


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def read_unpacked(
    path: Path, read: Callable[[Path], Result], user: Callable[[Result], object] | None = None
) -> Result:
    """`read` the archive's content from a private folder. A refusal names the archive in the folder's place.

    The folder is deleted at once, or else together with the part of the result that `user` picks.
    """
    with ExitStack() as cleanup:
        folder = mkdtemp(prefix="vst-")
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        _extract(path, folder)
        try:
            result = read(_content(Path(folder)))
        except InputError as error:
            raise InputError(str(error).replace(folder, str(path))) from error
        if user:
            weakref.finalize(user(result), cleanup.pop_all().close)
    return result


def _content(folder: Path) -> Path:
    """What was packed: archives wrap one file or folder in further folders."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    if len(entries) != 1 or is_archive(entries[0]):
        return folder
    return _content(entries[0]) if entries[0].is_dir() else entries[0]


def _extract(path: Path, folder: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_BYTES:
                raise InputError(
                    f"{path} holds over {MOST_FILES:,} files or {MOST_BYTES // 2**30} GiB. "
                    "Unpack it, and give the folder of one series."
                )
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {path}: {str(error).rstrip('.')}.") from error
