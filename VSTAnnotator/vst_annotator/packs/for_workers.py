"""Handing a pack to other processes, which load it themselves."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

from vst_annotator.errors import PackError
from vst_annotator.files import file_hash
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import builtin_folder, builtin_packs, load_pack


@dataclass(frozen=True)
class PackTicket:
    """What a worker needs to load a pack, and to know that its copy is the same."""

    name: str  # A built-in name or an absolute path.
    files_hash: str

    @classmethod
    def of(cls, pack: Pack) -> "PackTicket":
        # On another machine, a built-in pack lies in another folder, so it goes by its name.
        builtin = (name for name in builtin_packs() if builtin_folder(name) == pack.folder)
        name = next(builtin, str(pack.folder))
        stored = load_pack(name)
        if (stored.manifest, stored.terms) != (pack.manifest, pack.terms):
            raise PackError(
                f"The pack differs from its folder {pack.folder}, which workers would use. Load it again."
            )
        return cls(name, _files_hash(pack))


@lru_cache(maxsize=2)
def worker_pack(ticket: PackTicket) -> Pack:
    """Loaded once in each process."""
    pack = load_pack(ticket.name)
    if _files_hash(pack) != ticket.files_hash:
        raise PackError(
            f"The worker's copy of the pack {ticket.name} differs. Share one copy, and run again."
        )
    return pack


def _files_hash(pack: Pack) -> str:
    files = sorted(path for path in pack.folder.rglob("*") if path.suffix in (".json", ".csv", ".npz"))
    return hashlib.sha256("".join(map(file_hash, files)).encode()).hexdigest()
