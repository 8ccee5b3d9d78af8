"""From format 2 to format 3, which has the chain of the study and the current IRIs of codes."""

from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.cohort.store.database import (
    FORMAT_IS,
    PREFIXES,
    STORE_FORMAT,
    graph_triples,
    select,
    vocabularies,
)
from vst_annotator.cohort.store.loading import Loader, as_text
from vst_annotator.registry import CORRECTED_CODES, RENAMED_FIELDS
from vst_annotator.reports.rdf.graph import concept_triples
from vst_annotator.reports.rdf.names import FORMER_RADLEX, RADLEX, local
from vst_annotator.reports.rdf.records import Records
from vst_annotator.reports.rdf.schema import camel_case
from vst_annotator.reports.rdf.study_chain import chain_triples
from vst_annotator.reports.report import Report


def upgrade(store: Any, folder: Path) -> None:
    """All but the last step only add triples, and that is one transaction. So it may be cut short."""
    _add_chains(store, folder)
    concepts = "".join(as_text(concept_triples(terms)) for terms in vocabularies(store))
    steps = [
        *_in_every_graph("?image a vst:Lesion", "", "?image a vst:WholeImage"),
        *_in_every_graph(
            "?answer vst:radlex ?former",
            "?answer vst:radlex ?current",
            f'?answer vst:radlex ?former FILTER STRSTARTS(STR(?former), "{FORMER_RADLEX}") '
            f'BIND (IRI(CONCAT("{RADLEX}", STRAFTER(STR(?former), "{FORMER_RADLEX}"))) AS ?current)',
        ),
        *_code_corrections(),
        *_renamed_fields(),
        "DELETE WHERE { ?concept skos:closeMatch ?code }",
        f"DELETE WHERE {{ {FORMAT_IS} ?format }}",
        f"INSERT DATA {{ {concepts} {FORMAT_IS} {STORE_FORMAT} }}",
    ]
    store.update(" ; ".join(steps), prefixes=PREFIXES)
    store.flush()


def _add_chains(store: Any, folder: Path) -> None:
    latest = set(select(store, "?report ?version { ?report a vst:Report ; vst:version ?version }"))
    stored = select(
        store, "?graph ?report ?version { GRAPH ?graph { ?report a vst:Report ; vst:version ?version } }"
    )
    with Loader(store, folder, after_load=lambda: None) as loader:
        for graph, iri, version in stored:
            fields: dict[str, Any] = Records(graph_triples(store, graph)).read(iri, Report) | {
                "terms": {}
            }  # They lie elsewhere.
            text = as_text(chain_triples(msgspec.convert(fields, Report)))
            loader.add(f"GRAPH <{graph}> {{\n{text}}}\n")
            if (iri, version) in latest:
                loader.add(text)


def _code_corrections() -> list[str]:
    steps = []
    for (term, _, former), corrected in CORRECTED_CODES.items():
        stated = f"?answer vst:radlex radlex:{former}"
        replacement = f"?answer vst:radlex radlex:{corrected[0]}" if corrected else ""
        steps += _in_every_graph(stated, replacement, f"{stated} . ?lesion term:{local(term)} ?answer")
    return steps


def _renamed_fields() -> list[str]:
    steps = []
    for names in RENAMED_FIELDS.items():
        former, present = (f"?report vst:{camel_case(name)} ?value" for name in names)
        steps += _in_every_graph(former, present, former)
    return steps


def _in_every_graph(delete: str, insert: str, where: str) -> list[str]:
    """One update of the default graph, and the same of each named graph."""
    parts = (delete, insert, where)
    in_named_graphs = [f"GRAPH ?graph {{ {part} }}" for part in parts]
    return [
        "DELETE {{ {} }} INSERT {{ {} }} WHERE {{ {} }}".format(*each) for each in (parts, in_named_graphs)
    ]
