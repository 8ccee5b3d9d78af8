"""The cohort store: reports as triples in an Oxigraph database on disk.

Each version of a report is a named graph. The default graph holds the latest version of each report with
its shortcuts, and the vocabularies, so a query that names no graph counts every lesion once.
"""

from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.errors import InputError, OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf import names

STORE_FORMAT = 2
PROBABILITY = f"{names.URN}probability:"
PREFIXES = names.PREFIXES | {"probability": PROBABILITY}
_FORMAT_IS = f"<{names.URN}store> vst:storeFormat"


def open_store(folder: PathLike, *, writing: bool = False) -> Any:
    """The `pyoxigraph.Store` in `folder`. Writing creates it, but never among other files."""
    folder = Path(folder)
    store = _open(folder, writing)
    formats = [int(stated) for (stated,) in select(store, f"?format {{ {_FORMAT_IS} ?format }}")]
    if not formats and not store.query("ASK { ?s ?p ?o }"):
        if writing:
            _state_format(store, folder)
        return store
    found = max(formats, default=1)  # Format 1 did not state itself.
    if found > STORE_FORMAT:
        raise InputError(f"The store {folder} has format {found}. Try a newer VSTAnnotator.")
    if found < STORE_FORMAT:
        raise InputError(
            f"The store {folder} has format {found}, which cannot be read. "
            "Index its reports again, into a new folder."
        )
    return store


def select(store: Any, query: str) -> list[tuple[str, ...]]:
    return [tuple(term.value for term in row) for row in store.query(f"SELECT {query}", prefixes=PREFIXES)]


def vocabularies(store: Any) -> list[dict[str, Term]]:
    found = select(store, "?vocabulary ?terms { ?vocabulary vst:asJson ?terms } ORDER BY ?vocabulary")
    return [msgspec.json.decode(terms, type=dict[str, Term]) for _, terms in found]


def _open(folder: Path, writing: bool) -> Any:
    oxigraph = import_extra("pyoxigraph", "store")
    try:
        if not (folder / "CURRENT").is_file():
            if not writing:
                raise InputError(f"{folder} is not a store. Make one with: vst index REPORTS --store DIR")
            if folder.exists() and any(folder.iterdir()):
                raise OutputError(f"{folder} holds other files. Give the store a folder of its own.")
            folder.mkdir(parents=True, exist_ok=True)
        return oxigraph.Store(str(folder)) if writing else oxigraph.Store.read_only(str(folder))
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot open the store {folder}. Is `vst index` running on it? ({error})"
        ) from error


def _state_format(store: Any, folder: Path) -> None:
    try:
        store.update(f"INSERT DATA {{ {_FORMAT_IS} {STORE_FORMAT} }}", prefixes=PREFIXES)
        store.flush()
    except OSError as error:
        raise OutputError(f"Cannot write to the store {folder}: {error}.") from error
