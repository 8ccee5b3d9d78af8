"""The cohort store: reports as triples in an Oxigraph database on disk.

Each version of a report is a named graph. The default graph holds the latest version of each report with
its shortcuts, and the vocabularies, so a query that names no graph counts every lesion once.
"""

import re
from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.cohort.store.locking import LOCK_FILE
from vst_annotator.errors import InputError, OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf import names

STORE_FORMAT = 3
_OLDEST_FORMAT = 2  # It is searched as it is, and upgraded before anything is added.
PROBABILITY = f"{names.URN}probability:"
PREFIXES = names.PREFIXES | {"probability": PROBABILITY}
FORMAT_IS = f"<{names.URN}store> vst:storeFormat"
_FIRST_FILES = re.compile(r"LOCK|LOG(\.old\.\d+)?|IDENTITY|MANIFEST-\d+|\d+\.dbtmp")


def open_store(folder: PathLike, *, writing: bool = False) -> Any:
    """The `pyoxigraph.Store` in `folder`. Writing creates it. Use it only while the folder is `locked`."""
    folder = Path(folder)
    store = _open(folder, writing)
    if not store.query("ASK { ?s ?p ?o }"):
        if writing:
            _state_format(store, folder)
        return store
    found = format_of(store)
    if found > STORE_FORMAT:
        raise InputError(f"The store {folder} has format {found}. Try a newer VSTAnnotator.")
    if found < _OLDEST_FORMAT:
        raise InputError(
            f"The store {folder} has format {found}, which cannot be read. "
            "Index its reports again, into a new folder."
        )
    return store


def is_store(folder: Path) -> bool:
    return (folder / "CURRENT").is_file()


def format_of(store: Any) -> int:
    stated = [int(number) for (number,) in select(store, f"?format {{ {FORMAT_IS} ?format }}")]
    return max(stated, default=1)  # Format 1 did not state itself.


def graph_triples(store: Any, graph: str) -> names.Triples:
    for subject, predicate, term in store.query(f"SELECT ?s ?p ?o {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}"):
        is_literal = hasattr(term, "datatype")
        value = names.Typed(term.value, term.datatype.value) if is_literal else term.value
        yield subject.value, predicate.value, value


def select(store: Any, query: str) -> list[tuple[str, ...]]:
    return [tuple(term.value for term in row) for row in store.query(f"SELECT {query}", prefixes=PREFIXES)]


def vocabularies(store: Any) -> list[dict[str, Term]]:
    found = select(store, "?vocabulary ?terms { ?vocabulary vst:asJson ?terms } ORDER BY ?vocabulary")
    return [msgspec.json.decode(terms, type=dict[str, Term]) for _, terms in found]


def make_folder(folder: Path) -> None:
    """For a store, and never among other files."""
    if folder.exists() and not is_store(folder):
        names = {path.name for path in folder.iterdir()}
        # RocksDB makes its LOCK first. A full disk may have stopped it before it wrote CURRENT.
        is_begun = "LOCK" in names and all(map(_FIRST_FILES.fullmatch, names - {LOCK_FILE}))
        if names - {LOCK_FILE} and not is_begun:
            raise OutputError(f"{folder} holds other files. Give the store a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)


def _open(folder: Path, writing: bool) -> Any:
    oxigraph = import_extra("pyoxigraph", "store")
    if not writing and not is_store(folder):
        raise InputError(f"{folder} is not a store. Make one with: vst index REPORTS --store DIR")
    try:
        return oxigraph.Store(str(folder)) if writing else oxigraph.Store.read_only(str(folder))
    except (OSError, RuntimeError) as error:
        if writing:
            raise OutputError(f"Cannot write to the store {folder}: {error}.") from error
        raise InputError(
            f"Cannot open the store {folder}: {error}. If `vst index` was cut short, run it again."
        ) from error


def _state_format(store: Any, folder: Path) -> None:
    try:
        store.update(f"INSERT DATA {{ {FORMAT_IS} {STORE_FORMAT} }}", prefixes=PREFIXES)
        store.flush()
    except OSError as error:
        raise OutputError(f"Cannot write to the store {folder}: {error}.") from error
