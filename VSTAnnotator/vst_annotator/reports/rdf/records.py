"""Dataclasses as triples, and triples as the plain values from which msgspec builds them again."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from vst_annotator.reports.rdf.literals import json_literal, literal, plain
from vst_annotator.reports.rdf.names import (
    PROV,
    RDFS,
    TYPE,
    URN,
    VST,
    Node,
    Triple,
    Triples,
    Typed,
    from_local,
    local,
)
from vst_annotator.reports.rdf.schema import POSITION, Field, Layout, schema


def record_triples(iri: str, record: Any, skip: Collection[str] = ()) -> Triples:
    """`record` as the node `iri`, with the records inside it, but without the fields in `skip`."""
    yield iri, TYPE, VST + type(record).__name__
    yield from _fields(iri, record, skip)
    if (reader := getattr(record, "reader", None)) is not None:
        person = reader_iri(reader)
        yield iri, f"{PROV}wasAttributedTo", person
        yield person, TYPE, f"{PROV}Person"
        yield person, f"{RDFS}label", literal(reader)


def reader_iri(reader: str) -> str:
    return f"{URN}reader:{local(reader)}"


def _fields(iri: str, record: Any, skip: Collection[str]) -> Triples:
    cls: type = type(record)
    for field in schema(cls):
        value = getattr(record, field.name)
        if value is None or value == field.blank or field.name in skip:
            continue
        if field.layout is Layout.ONE:
            yield from _item(iri, field.predicate, value, field)
        elif field.layout is Layout.INLINE:
            yield from _fields(iri, value, ())
        elif field.layout is Layout.MANY:
            yield from _sequence(iri, value, field)
        else:
            for key, item in value.items():
                yield from _item(iri, field.predicate + local(key), item, field, f".{local(key)}")


def _item(owner: str, predicate: str, value: Any, field: Field, suffix: str = "") -> Triples:
    if field.node_type:
        iri = f"{owner}.{field.short_name}{suffix}"
        yield owner, predicate, iri
        yield from record_triples(iri, value)
    else:
        yield owner, predicate, literal(value)


def _sequence(owner: str, items: tuple[Any, ...], field: Field) -> Triples:
    if field.node_type:
        for position, item in enumerate(items, 1):
            yield from _item(owner, field.predicate, item, field, str(position))
            yield f"{owner}.{field.short_name}{position}", POSITION, literal(position)
        return
    # RDF's lists are hard to query. So items are plain triples, and their order is told only if unsorted.
    # rdflib's JSON-LD drops a bare "" or 0 that stands beside other values.
    nodes = [literal(item) if item else json_literal(item) for item in items]
    distinct = sorted(set(nodes))
    yield from ((owner, field.predicate, node) for node in distinct)
    if nodes != distinct:
        yield owner, f"{field.predicate}Order", literal([distinct.index(node) for node in nodes])


class Records:
    """A graph, to read records from. What does not fit raises ValueError or LookupError."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.nodes: dict[Node, dict[str, list[Node]]] = defaultdict(dict)
        self._read: dict[tuple[Node, type], dict[str, Any]] = {}
        for subject, predicate, node in triples:
            self.nodes[subject].setdefault(predicate, []).append(node)

    def read(self, iri: Node, cls: type) -> dict[str, Any]:
        if (iri, cls) not in self._read:
            found = ((field, self._field(iri, field)) for field in schema(cls))
            # msgspec does not encode a default that it filled in, so hashes would differ from the original's.
            filled = ((field, field.blank if value is None else value) for field, value in found)
            self._read[iri, cls] = {
                field.name: value for field, value in filled if value is not None or field.optional
            }
        return self._read[iri, cls]

    def one(self, iri: Node, predicate: str) -> Node | None:
        found = self.nodes[iri].get(predicate, [])
        if len(found) > 1:
            raise ValueError(f"<{iri}> has {len(found)} values of <{predicate}>")
        return found[0] if found else None

    def in_order(self, iri: Node, predicate: str) -> list[Node]:
        """The nodes of a repeated predicate, by their positions."""
        nodes = self.nodes[iri].get(predicate, [])
        return sorted(nodes, key=lambda node: int(self._value(self.one(node, POSITION), None) or 0))

    def _field(self, iri: Node, field: Field) -> Any:
        if field.layout is Layout.ONE:
            return self._value(self.one(iri, field.predicate), field.node_type)
        if field.layout is Layout.INLINE:
            return self._value(iri, field.node_type)
        if field.layout is Layout.KEYED:
            keys = sorted(name for name in self.nodes[iri] if name.startswith(field.predicate))
            return {
                from_local(key.removeprefix(field.predicate)): self._value(
                    self.one(iri, key), field.node_type
                )
                for key in keys
            }
        if field.node_type:
            return [self.read(node, field.node_type) for node in self.in_order(iri, field.predicate)]
        items = [self._value(node, None) for node in sorted(self.nodes[iri].get(field.predicate, []))]
        order = self._value(self.one(iri, f"{field.predicate}Order"), None)
        if order and set(order) != set(range(len(items))):
            raise ValueError(f"the order of <{field.predicate}> in <{iri}> does not fit its values")
        return [items[index] for index in order] if order else items

    def _value(self, node: Node | None, node_type: type | None) -> Any:
        if node is None:
            return None
        if node_type:
            return self.read(node, node_type)
        if not isinstance(node, Typed):
            raise ValueError(f"<{node}> stands where a literal should")
        return plain(node)
