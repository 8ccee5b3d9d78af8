"""Bringing a store of format 1 up to date, from nothing but what it holds."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from pyoxigraph import NamedNode

from vst_annotator.cohort.store.copies import graph_iri
from vst_annotator.cohort.store.database import select, vocabularies_by_iri
from vst_annotator.cohort.store.loading import Loader, as_text
from vst_annotator.cohort.store.shortcuts import shortcut_triples
from vst_annotator.reports.rdf.graph import report_fields
from vst_annotator.reports.rdf.names import XSD, Node, Typed
from vst_annotator.reports.report import Report


def add_shortcuts(store: Any, folder: Path) -> None:
    with Loader(store, folder) as loader:
        for report in _latest_reports(store):
            loader.add(as_text(shortcut_triples(report)))


def _latest_reports(store: Any) -> Iterator[Report]:
    terms = vocabularies_by_iri(store)
    query = "?report ?version ?terms { ?report vst:vocabulary ?terms ; vst:version ?version }"
    for report, version, vocabulary in select(store, query):
        quads = store.quads_for_pattern(None, None, None, NamedNode(graph_iri(report, int(version))))
        triples = ((quad.subject.value, quad.predicate.value, _node(quad.object)) for quad in quads)
        yield replace(msgspec.convert(report_fields(triples), Report), terms=terms[vocabulary])


def _node(term: Any) -> Node:
    if isinstance(term, NamedNode):
        return term.value
    datatype = term.datatype.value
    return Typed(term.value, "" if datatype == f"{XSD}string" else datatype)
