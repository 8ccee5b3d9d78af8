"""Packs on disk: a folder with pack.json, vocabulary.csv, models/, card.html and NOTICE."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from vst_annotator.errors import InputError, OutputError, PackError
from vst_annotator.features.methods import IN_PACK
from vst_annotator.files import PathLike, write_bytes
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Pack
from vst_annotator.packs.upgrade import upgraded
from vst_annotator.packs.validation import validate
from vst_annotator.packs.vocabulary import Term
from vst_annotator.packs.vocabulary_file import read_vocabulary, write_vocabulary
from vst_annotator.registry import PACKS

MANIFEST, VOCABULARY, CARD, NOTICE = "pack.json", "vocabulary.csv", "card.html", "NOTICE"
MOST_MANIFEST_BYTES = 8 * 2**20
# What a pack may hold, and what file managers leave behind. Anything else is the user's.
_OURS = (MANIFEST, VOCABULARY, CARD, NOTICE, IN_PACK, "models", "models/*.npz", ".DS_Store", "Thumbs.db")


class _Header(msgspec.Struct):
    format: int


def builtin_packs() -> tuple[str, ...]:
    """The names of the built-in packs, with the default first."""
    return tuple(PACKS)


def builtin_folder(name: str) -> Path:
    return PACKS[name]


def is_builtin(folder: Path) -> bool:
    return folder in PACKS.values()


@contextmanager
def blaming_damage(pack: Pack, title: str, file: str) -> Iterator[None]:
    """Around the run of a network, whose missing or misshapen weights show only then."""
    try:
        yield
    except (KeyError, ValueError) as error:
        if is_builtin(pack.folder):
            raise  # The fault is ours.
        raise PackError(
            f"The {title} {pack.folder / file} is damaged ({error!r}). Copy the pack again."
        ) from error


def load_pack(name_or_path: Pack | PathLike) -> Pack:
    """A built-in pack by its name, or the pack in a folder (`./NAME`, if it has a built-in name)."""
    if isinstance(name_or_path, Pack):
        return name_or_path
    builtin = isinstance(name_or_path, str) and name_or_path in PACKS
    folder = PACKS[str(name_or_path)] if builtin else Path(name_or_path).absolute()
    if folder.name == MANIFEST:
        folder = folder.parent
    if not os.path.lexists(folder) and os.path.lexists(_set_aside(folder)):
        folder = _set_aside(folder)
    manifest = read_manifest(folder)
    try:
        terms = read_vocabulary(pack_file(folder, VOCABULARY), as_stored=True)
        validate(manifest, terms)
    except (InputError, PackError) as error:
        raise PackError(f"Cannot use the pack {folder}. {error}") from error
    return Pack(upgraded(manifest), terms, folder)


def pack_file(folder: Path, name: str) -> Path:
    """A file of the pack. A link could make someone's pack read what is not its own."""
    try:
        path = (folder / name).resolve()
        if not path.is_file():
            raise PackError(f"The pack {folder} has no file {name}. Copy or train it again.")
        if not path.is_relative_to(folder.resolve()) and not is_builtin(folder):
            raise PackError(f"{name} in the pack {folder} is a link to a file outside it.")
    except (OSError, RuntimeError) as error:
        raise PackError(f"Cannot read {name} in the pack {folder}: {error}.") from error
    return path


def read_manifest(folder: Path) -> Manifest:
    try:
        if not (folder / MANIFEST).exists():
            names = ", ".join(builtin_packs())
            raise PackError(
                f"There is no pack at {folder}. Give a folder with a {MANIFEST}, or one of: {names}."
            )
        path = pack_file(folder, MANIFEST)
        if path.stat().st_size > MOST_MANIFEST_BYTES:
            raise PackError(f"{path} is larger than the limit of {MOST_MANIFEST_BYTES >> 20} MB.")
        text = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Header).format) != PACK_FORMAT:
            raise PackError(f"The pack {folder} has format {found}, not {PACK_FORMAT}. Update VSTAnnotator.")
        return msgspec.json.decode(text, type=Manifest)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise PackError(f"Cannot read {folder / MANIFEST}: {error}.") from error


def require_replaceable(folder: PathLike) -> None:
    """Refuse a place where saving a pack would destroy anything but an earlier pack."""
    folder = Path(folder)
    try:
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        read_manifest(folder)
        ours = {path for pattern in _OURS for path in folder.glob(pattern)}
        stray = next((path for path in folder.rglob("*") if path not in ours), None)
    except (OSError, PackError) as error:
        raise OutputError(f"{folder} exists and is not a pack. Choose a new or empty folder.") from error
    if stray:
        raise OutputError(
            f"{stray} is not part of the pack, and would be lost. Move it, or choose a new folder."
        )


def save_pack(
    folder: PathLike, manifest: Manifest, terms: Iterable[Term], files: Mapping[str, bytes]
) -> Pack:
    """Write a whole pack, or nothing. `files` are its models, card and notice, by their paths within it."""
    folder = Path(folder).resolve()
    require_replaceable(folder)
    fresh, earlier = folder.parent / f".{uuid.uuid4().hex}.new", _set_aside(folder)
    try:
        write_bytes(fresh / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        write_vocabulary(fresh / VOCABULARY, terms)
        for name, content in files.items():
            write_bytes(fresh / name, content)
        load_pack(fresh)
        _swap(fresh, folder, earlier)
    except OSError as error:
        raise OutputError(f"Cannot write {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
    shutil.rmtree(earlier, ignore_errors=True)
    return load_pack(folder)


def _set_aside(folder: Path) -> Path:
    """Where a pack waits while it is replaced, and is found if a kill falls between the two renamings."""
    return folder.parent / f".{folder.name}.vst-earlier"


def _swap(fresh: Path, folder: Path, earlier: Path) -> None:
    if folder.exists():
        shutil.rmtree(earlier, ignore_errors=True)
        folder.rename(earlier)
    try:
        fresh.rename(folder)
    except BaseException:
        if earlier.exists():
            earlier.rename(folder)
        raise
