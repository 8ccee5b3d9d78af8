"""Reading Turtle, RDF/XML and JSON-LD files, and writing the last two, through rdflib."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.parsers import expat

from rdflib import Graph, Literal, URIRef
from rdflib.store import Store

from vst_annotator.case.case import Case
from vst_annotator.reports.content import read_content, write_content
from vst_annotator.reports.rdf.graph import document_prefixes, document_triples, report_fields
from vst_annotator.reports.rdf.names import PREFIXES, XSD, Node, Triple, Typed
from vst_annotator.reports.report import Report
from vst_annotator.reports.validation import validated

_SYNTAXES = {".ttl": "turtle", ".rdf": "xml", ".jsonld": "json-ld"}


def to_graph(report: Report) -> Graph:
    # This store keeps the order of insertion, and fills in half the default's time.
    graph = Graph("SimpleMemory", bind_namespaces="none")
    for prefix, namespace in document_prefixes(report).items():
        graph.bind(prefix, namespace)

    @cache
    def term(node: Node) -> Any:
        if isinstance(node, str):
            return URIRef(node)
        return Literal(node.text, datatype=term(node.datatype) if node.datatype else None, normalize=False)

    for subject, predicate, value in document_triples(report):
        graph.store.add((term(subject), term(predicate), term(value)), graph)
    return graph


def write(report: Report, path: Path, case: Case | None = None) -> None:
    syntax = _SYNTAXES[path.suffix.lower()]
    write_content(path, to_graph(report).serialize(format=syntax, encoding="utf-8", context=dict(PREFIXES)))


def read(path: Path) -> Report:
    content = read_content(path)
    return validated(lambda: report_fields(parse(content, _SYNTAXES[path.suffix.lower()])), str(path))


def parse(content: bytes, syntax: str) -> list[Triple]:
    collector = _Collector()
    try:
        if syntax == "xml":
            _refuse_document_types(content)
        elif syntax == "json-ld":
            # rdflib is given what was checked, so the two cannot read the bytes differently.
            content = json.dumps(json.loads(content, object_hook=_refuse_outside_contexts)).encode()
        with _quiet_rdflib():
            Graph(collector, bind_namespaces="none").parse(
                BytesIO(content), format=syntax, publicID="urn:base"
            )
    except MemoryError:
        raise
    except Exception as error:  # Its parsers raise a dozen types on malformed input.
        raise ValueError(" ".join(str(error).split())[:200] or "its syntax is broken") from error
    return list(collector.found)


class _Collector(Store):
    """Takes the triples from a parser. rdflib's own stores would spend as long again on indexing them."""

    context_aware = graph_aware = True  # As the parser of JSON-LD requires.

    def __init__(self) -> None:
        super().__init__()
        self.found: dict[Triple, None] = {}  # An ordered set.

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        self.found[str(subject), str(predicate), _node(value)] = None

    def add_graph(self, graph: Graph) -> None:
        """Named graphs are read as one."""


def _node(term: Any) -> Node:
    if not isinstance(term, Literal):
        return str(term)
    datatype = str(term.datatype or "")
    return Typed(str(term), "" if datatype == f"{XSD}string" else datatype)


def _refuse_document_types(content: bytes) -> None:
    def refuse(*_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could read other files")

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.Parse(content, True)


def _refuse_outside_contexts(members: dict[str, Any]) -> dict[str, Any]:
    context = members.get("@context")
    contexts = context if isinstance(context, list) else [context]
    if "@import" in members or not all(one is None or isinstance(one, dict) for one in contexts):
        raise ValueError("it refers to a JSON-LD context elsewhere, which is never fetched")
    return members


@contextmanager
def _quiet_rdflib() -> Iterator[None]:
    """rdflib logs a traceback for each malformed literal; we refuse those with a message of our own."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
