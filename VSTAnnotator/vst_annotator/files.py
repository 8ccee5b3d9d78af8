"""Writing files so that a crash or a full disk leaves the earlier one whole."""

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vst_annotator.errors import OutputError

PathLike = str | os.PathLike[str]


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


def require_other_file(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse an output that would replace one of the inputs."""
    path = Path(output)
    if path.exists() and any(given.exists() and path.samefile(given) for given in map(Path, inputs)):
        raise OutputError(f"{path} is one of the inputs. Choose another name for the output.")
