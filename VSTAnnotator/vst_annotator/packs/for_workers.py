"""Handing a pack to other processes, which load it themselves."""

from functools import lru_cache

from vst_annotator.errors import PackError
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import builtin_folder, builtin_packs, load_pack


def name_for_workers(pack: Pack) -> str:
    """On another machine, a built-in pack lies in another folder, so it goes by its name."""
    builtin = (name for name in builtin_packs() if builtin_folder(name) == pack.folder)
    name = next(builtin, str(pack.folder))
    stored = load_pack(name)
    if (stored.manifest, stored.terms) != (pack.manifest, pack.terms):
        raise PackError(
            f"The pack differs from its folder {pack.folder}, which workers would use. Load it again."
        )
    return name


@lru_cache(maxsize=2)
def worker_pack(name: str, run: str) -> Pack:
    """Loaded once in each process, for each `run`."""
    return load_pack(name)
