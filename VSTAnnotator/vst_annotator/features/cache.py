"""Features kept between runs, under a hash of the case's content and of the code that defines them.

The cache only saves time: whatever goes wrong with it, the features are computed.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.features.extraction import DEFAULT_FAMILIES, Features, compute_together
from vst_annotator.features.family import family, resolve_families
from vst_annotator.memo import memoised

LIMIT_BYTES = 1 << 30
_Entry = list[float | str]  # A value or a reason for each feature of a family.
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("numpy", "scipy", "scikit-image", "SimpleITK", "pillow", "torch", "transformers")


def cached_features(case: Case, lesion: Lesion, families: Iterable[str] = DEFAULT_FAMILIES) -> Features:
    """What `extract_features` gives."""
    features = Features(case, lesion)
    compute_cached([features], resolve_families(families))
    return features


def compute_cached(lesions: Sequence[Features], families: Sequence[str]) -> None:
    """What `compute_together` does, with all that the cache holds taken from there."""
    cached = [name for name in families if _is_cached(name)]
    keys = {(features, name): _key(features, name) for features in lesions for name in cached}
    found = _load(keys.values()) if keys else {}
    for (features, name), key in keys.items():
        if len(entry := found.get(key, [])) == len(features.names(name)):
            features.adopt(name, [NotAssessable(each) if isinstance(each, str) else each for each in entry])
    new = {key: (features, name) for (features, name), key in keys.items() if not features.has_computed(name)}
    compute_together(lesions, families)
    if new:
        _store({key: _entry(features, name) for key, (features, name) in new.items()})


def _entry(features: Features, name: str) -> _Entry:
    return [
        features.values[key] if key in features.values else features.missing[key]
        for key in features.names(name)
    ]


def cache_file() -> Path | None:
    """`VST_CACHE` names another folder, or is "off"."""
    folder = os.environ.get("VST_CACHE") or platformdirs.user_cache_dir("VSTAnnotator", appauthor=False)
    return None if folder.lower() == "off" else Path(folder, "features.sqlite")


def _is_cached(name: str) -> bool:
    """The key knows only our own code, so a family from elsewhere is computed each time.

    So is one that computes many lesions at once, which takes less time than to hash their images.
    """
    is_ours = family(name).compute.__module__.startswith("vst_annotator.")
    return is_ours and not family(name).compute_many and cache_file() is not None


def _key(features: Features, name: str) -> bytes:
    case, lesion = features.patch.case, features.patch.lesion
    parts = (_code_digest(), _case_digest(case), lesion.region.digest, lesion.lost_share, name)
    return hashlib.sha256(repr(parts).encode()).digest()


@memoised
def _case_digest(case: Case) -> str:
    """Of all that a family can see, since any may look at the surroundings."""
    images = [(case.phase, case.image), *case.other_phases.items()]
    content = (
        [(phase, _image_digest(image)) for phase, image in images],
        [lesion.region.digest for lesion in case.lesions],
        case.organ_type,
        sorted((role, region.digest) for role, region in case.anatomy.items()),
    )
    return hashlib.sha256(repr(content).encode()).hexdigest()


def _image_digest(image: Image) -> str:
    kind = (image.calibrated, image.modality, image.modality_is_given, image.quantity)
    layout = (image.grid, image.slice_thickness_mm, image.voxels.dtype)
    digest = hashlib.sha256(repr((kind, layout)).encode())
    for plane in (*image.voxels, *(() if image.colour is None else image.colour)):
        digest.update(np.ascontiguousarray(plane).data)
    return digest.hexdigest()


@cache
def _code_digest() -> str:
    """Of all the engine's code and models, and its libraries' versions: any may have a part in a value."""
    from importlib import metadata  # Slow to import.

    versions = [found.version for name in _LIBRARIES for found in metadata.distributions(name=name)]
    digest = hashlib.sha256(repr(versions).encode())
    for path in sorted(_PACKAGE.rglob("*")):
        if path.suffix in (".py", ".npz", ".npy", ".json", ".csv"):
            digest.update(path.relative_to(_PACKAGE).as_posix().encode())
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _load(keys: Iterable[bytes]) -> dict[bytes, _Entry]:
    found = {}
    with suppress(OSError, sqlite3.Error, msgspec.DecodeError), _database() as database:
        for key in keys:
            for (content,) in database.execute("SELECT content FROM features WHERE key = ?", (key,)):
                found[key] = msgspec.msgpack.decode(content, type=_Entry)
    return found


def _store(entries: dict[bytes, _Entry]) -> None:
    rows = [(key, msgspec.msgpack.encode(entry)) for key, entry in entries.items()]
    with suppress(OSError, sqlite3.Error), _database() as database:
        database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        if (pages - free) * size > LIMIT_BYTES:
            database.execute("DELETE FROM features WHERE rowid <= (SELECT avg(rowid) FROM features)")


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. SQLite's locks keep processes apart, and its journal undoes a write cut short."""
    path = cache_file()
    assert path is not None
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=10)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, content BLOB)")
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            path.unlink()
        raise
