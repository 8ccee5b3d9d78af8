"""The cohort store: reports as triples in an Oxigraph database on disk.

Each version of a report is a named graph. The default graph holds the latest version of each report,
and the vocabularies, so a query that names no graph counts every lesion once.
"""

from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.errors import InputError, OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf.names import PREFIXES


def open_store(folder: PathLike, *, writing: bool = False) -> Any:
    """The `pyoxigraph.Store` in `folder`. Writing creates it, but never among other files."""
    oxigraph, folder = import_extra("pyoxigraph", "store"), Path(folder)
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


def vocabularies(store: Any) -> list[dict[str, Term]]:
    found = store.query(
        "SELECT ?terms { ?vocabulary vst:asJson ?terms } ORDER BY ?vocabulary", prefixes=PREFIXES
    )
    return [msgspec.json.decode(terms.value, type=dict[str, Term]) for (terms,) in found]
