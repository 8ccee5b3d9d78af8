"""Reading the few kinds of statement that we need from an ontology's file.

RDF/XML is read as a stream, without rdflib, which takes ten times as long over RadLex's million statements.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import urldefrag, urljoin
from xml.etree.ElementTree import Element, iterparse

from vst_annotator.errors import InputError
from vst_annotator.reports.rdf.names import RDF, TYPE

MOST_BYTES = 200 * 2**20
_DEFAULT_BASE = "urn:base"
_BASE, _LANGUAGE = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("base", "lang"))
_ROOT, _UNTYPED_NODE, _TYPE = (f"{{{RDF}}}{name}" for name in ("RDF", "Description", "type"))
_ABOUT, _ID, _RESOURCE = (f"{{{RDF}}}{name}" for name in ("about", "ID", "resource"))
_NODE_ID, _PARSE_TYPE = (f"{{{RDF}}}{name}" for name in ("nodeID", "parseType"))
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")


class Text(NamedTuple):
    text: str
    language: str = ""


Statement = tuple[str, str, str | Text]  # A str is an IRI.


def read_statements(path: Path, predicates: Collection[str]) -> list[Statement]:
    """The statements with these predicates, less those that involve a blank node.

    Only the file itself is read: its imports are not followed, and an external entity is refused.
    """
    is_turtle = path.suffix.lower() in (".ttl", ".nt", ".n3")
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{path} has {size >> 20} MB; an ontology may have {MOST_BYTES >> 20} MB at most."
            )
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with file:
            return list(_turtle(file, predicates) if is_turtle else _RdfXml(predicates).read(file))
    except Exception as error:  # The parsers raise a dozen types on malformed input.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"Cannot read {path}: {cause}. Save it as RDF/XML (.owl) or Turtle (.ttl)."
        ) from error


def _turtle(file: BinaryIO, predicates: Collection[str]) -> Iterator[Statement]:
    from rdflib import Graph, Literal, URIRef

    for subject, predicate, value in Graph("SimpleMemory").parse(file, _DEFAULT_BASE, "turtle"):
        if not isinstance(subject, URIRef) or str(predicate) not in predicates:
            continue
        if isinstance(value, URIRef):
            yield str(subject), str(predicate), str(value)
        elif isinstance(value, Literal):
            yield str(subject), str(predicate), Text(str(value), value.language or "")


class _Scope(NamedTuple):
    """What an element inherits from those around it."""

    base: str = _DEFAULT_BASE
    language: str = ""

    def within(self, element: Element) -> "_Scope":
        base, language = element.get(_BASE), element.get(_LANGUAGE, self.language)
        return _Scope(self.base if base is None else urldefrag(self.resolve(base)).url, language)

    def resolve(self, reference: str) -> str:
        return reference if _SCHEME.match(reference) else urljoin(self.base, reference)


class _RdfXml:
    """In RDF/XML, elements for nodes and elements for their properties alternate from level to level."""

    def __init__(self, predicates: Collection[str]) -> None:
        self._predicates = predicates

    def read(self, file: BinaryIO) -> Iterator[Statement]:
        events = iterparse(file, events=("start",))
        _, root = next(events)
        scope, is_list_of_nodes = _Scope().within(root), root.tag == _ROOT
        for _ in events:
            while is_list_of_nodes and len(root) > 1:  # The last may not be complete yet.
                yield from self._node(root[0], scope)
                del root[0]
        if is_list_of_nodes:
            yield from self._nodes(root, scope)
        else:
            yield from self._node(root, _Scope())

    def _nodes(self, parent: Element, scope: _Scope) -> Iterator[Statement]:
        for node in parent:
            yield from self._node(node, scope)

    def _node(self, node: Element, outer: _Scope) -> Iterator[Statement]:
        scope = outer.within(node)
        subject = _name(node, scope)
        if subject is not None:
            if node.tag != _UNTYPED_NODE and TYPE in self._predicates:
                yield subject, TYPE, _iri(node.tag)
            yield from self._attributes(subject, node, scope)
        yield from self._properties(subject, node, scope)

    def _attributes(self, subject: str, element: Element, scope: _Scope) -> Iterator[Statement]:
        for name, text in element.items():
            if (predicate := _iri(name)) in self._predicates:
                yield subject, predicate, scope.resolve(text) if name == _TYPE else Text(text, scope.language)

    def _properties(self, subject: str | None, node: Element, outer: _Scope) -> Iterator[Statement]:
        for element in node:
            predicate = _iri(element.tag)
            if subject is not None and predicate in self._predicates:
                value = _value(element, outer.within(element))
                if value is not None:
                    yield subject, predicate, value
            if len(element):
                yield from self._nested(element, outer.within(element))
            elif len(element.keys()) > 1 and (resource := element.get(_RESOURCE)) is not None:
                scope = outer.within(element)
                yield from self._attributes(scope.resolve(resource), element, scope)

    def _nested(self, element: Element, scope: _Scope) -> Iterator[Statement]:
        """What a property says of other nodes in passing."""
        parse_type = element.get(_PARSE_TYPE)
        if parse_type == "Resource":
            yield from self._properties(None, element, scope)
        elif parse_type in (None, "Collection"):
            yield from self._nodes(element, scope)


@lru_cache(maxsize=1024)
def _iri(tag: str) -> str:
    return tag.removeprefix("{").replace("}", "", 1)


def _name(node: Element, scope: _Scope) -> str | None:
    """None for a blank node. Early files leave out the prefix of RDF's own attributes."""
    if (about := node.get(_ABOUT, node.get("about"))) is not None:
        return scope.resolve(about)
    fragment = node.get(_ID, node.get("ID"))
    return None if fragment is None else scope.resolve(f"#{fragment}")


def _value(element: Element, scope: _Scope) -> str | Text | None:
    """A property's object. None for a blank node."""
    if (resource := element.get(_RESOURCE, element.get("resource"))) is not None:
        return scope.resolve(resource)
    parse_type = element.get(_PARSE_TYPE)
    if parse_type in ("Resource", "Collection") or element.get(_NODE_ID) is not None:
        return None
    if len(element) and parse_type is None:
        return _name(element[0], scope.within(element[0]))
    return Text("".join(element.itertext()), scope.language)
