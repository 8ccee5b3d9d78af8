"""Asking the store in SPARQL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vst_annotator.cohort.store.database import PREFIXES, format_of
from vst_annotator.errors import InputError
from vst_annotator.registry import QUERY_FOLDERS
from vst_annotator.reports.rdf.names import FORMER_RADLEX, RADLEX

_FOLDERS = (Path(__file__).parent / "examples", *QUERY_FOLDERS)
EXAMPLES = dict(sorted((path.stem, path) for folder in _FOLDERS for path in folder.glob("*.rq")))

_OPENING = re.compile(r"(?:\s|#[^\n]*\n)*+(?:prefix|base|select|ask|construct|describe)\b", re.IGNORECASE)
# Strings, IRIs, comments, variables and prefixed names, in which the word is no keyword; then the keyword.
_SERVICE = re.compile(
    r"""\"{3}(?:\\.|[^\\])*?\"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
    r"|<[^<>\"\s]*>|#[^\n\r]*|[?$:](?:\\.|[\w-])*|(?P<keyword>service)",
    re.IGNORECASE | re.DOTALL,
)
_SINCE_FORMAT_3 = re.compile(
    r"(\bvst|schema):(Patient|Study|Series|Organ|WholeImage|has[A-Z]\w+|describes|track)\b|\bsct:\d|<http://snomed"
)


@dataclass(frozen=True)
class Results:
    columns: tuple[str, ...]
    rows: Iterator[dict[str, str]]  # Worked out as they are taken.


def is_sparql(text: str) -> bool:
    return bool(_OPENING.match(text))


def run_query(store: Any, sparql: str) -> Results:
    """Any form of query, as a table. The prefixes of a report need not be declared."""
    if any(found["keyword"] for found in _SERVICE.finditer(sparql)):
        raise InputError("SERVICE would send a query over the network, which VSTAnnotator never does.")
    is_format_2 = format_of(store) == 2
    if is_format_2 and _SINCE_FORMAT_3.search(sparql):
        raise InputError("This store knows no studies or SNOMED codes yet. Upgrade it: vst index --store DIR")
    # Either spelling of RadLex's IRIs finds the same, where the other would silently find nothing.
    held, other = (FORMER_RADLEX, RADLEX) if is_format_2 else (RADLEX, FORMER_RADLEX)
    try:
        found = store.query(sparql.replace(f"<{other}", f"<{held}"), prefixes=PREFIXES | {"radlex": held})
    except (SyntaxError, OSError, RuntimeError) as error:
        raise InputError(f"The query cannot be run: {' '.join(str(error).split())[:200]}") from error
    if not hasattr(found, "__iter__"):
        return Results(("answer",), iter([{"answer": "yes" if found else "no"}]))
    variables = getattr(found, "variables", None)
    columns = (
        ("subject", "predicate", "object") if variables is None else tuple(one.value for one in variables)
    )
    return Results(columns, _rows(columns, found))


def _rows(columns: tuple[str, ...], solutions: Any) -> Iterator[dict[str, str]]:
    try:
        for solution in solutions:
            cells = ("" if term is None else getattr(term, "value", term) for term in solution)
            yield dict(zip(columns, cells, strict=True))
    except (OSError, RuntimeError) as error:
        raise InputError(f"The query failed: {error}") from error
