"""Finding a user's file, and writing files so that a crash or a full disk leaves the earlier one whole."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from vst_annotator.errors import InputError, OutputError

PathLike = str | os.PathLike[str]
# A text, page or table that holds a reader's work bears such a stamp. See reports/history.py.
STAMP = re.compile(rb"vst-(?:signed|draft)-[0-9a-f]{12}")
GIVEN_AXES = "vst-given-axes"  # In place of a stamp, where running the command again restores all.
_STAMPED_LINES = 20  # Each row of a table has the stamp, but a cell may hold line breaks.
HOLDS_WORK = "{} holds a reader's decisions or signature. Choose another name for the output."


def existing(path: PathLike) -> Path:
    if not os.path.exists(path):  # noqa: PTH110  Unlike Path.exists, it never raises.
        raise InputError(f"Cannot read {path}: there is no such file or folder.")
    return Path(path)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same extensions, that replaces `path` if the block succeeds."""
    path = Path(path)
    temporary = path.parent / f".{uuid.uuid4().hex}{''.join(path.suffixes[-2:])}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_other_file(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that would replace one of the inputs, or a reviewed report's lesion table."""
    path = Path(output)
    if path.exists() and any(given.exists() and path.samefile(given) for given in map(Path, inputs)):
        raise OutputError(f"{path} is one of the inputs. Choose another name for the output.")
    if path.suffix.lower() == ".csv":
        with suppress(OSError), path.open("rb") as table:
            if STAMP.search(b"".join(islice(table, _STAMPED_LINES))):
                raise OutputError(HOLDS_WORK.format(path))
