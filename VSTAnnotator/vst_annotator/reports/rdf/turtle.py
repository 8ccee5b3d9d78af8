"""rdflib's Turtle serialiser, changed where a report needs it."""

import json
from typing import Any

from rdflib import Graph, Literal
from rdflib.plugins.serializers.turtle import VERB, TurtleSerializer

from vst_annotator.reports.rdf.literals import BOOLEAN, DOUBLE, INTEGER
from vst_annotator.reports.rdf.names import TYPE


class ExactTurtle(TurtleSerializer):
    """The stock one rounds doubles to seven digits, and spends most of its time sorting and finding prefixes.

    This one keeps the graph's order. It is for graphs of IRIs whose local names need no escaping.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._prefixes = {str(namespace): prefix for prefix, namespace in graph.namespaces()}
        self._labels: dict[Any, str] = {}

    def preprocess(self) -> None:
        for prefix, namespace in self.store.namespaces():
            self.addNamespace(prefix, namespace)

    def orderSubjects(self) -> list[Any]:
        return list(dict.fromkeys(self.store.subjects()))

    def sortProperties(self, properties: Any) -> list[Any]:
        return list(properties)

    def s_squared(self, subject: Any) -> bool:
        return False

    def path(self, node: Any, position: int, newline: bool = False) -> None:
        self.p_default(node, position, newline)

    def label(self, node: Any, position: int) -> str:
        if isinstance(node, Literal):
            return self._literal(str(node), str(node.datatype or ""))
        iri = str(node)
        return "a" if position == VERB and iri == TYPE else self._iri(iri)

    def _iri(self, iri: str) -> str:
        if iri not in self._labels:
            cut = max(map(iri.rfind, ":#/")) + 1
            prefix = self._prefixes.get(iri[:cut])
            self._labels[iri] = f"<{iri}>" if prefix is None else f"{prefix}:{iri[cut:]}"
        return self._labels[iri]

    def _literal(self, text: str, datatype: str) -> str:
        if datatype in (BOOLEAN, INTEGER):
            return text
        if datatype == DOUBLE:
            return text if "e" in text else f"{text}e0"
        quoted = json.dumps(text, ensure_ascii=False)  # Turtle has the same escapes.
        return f"{quoted}^^{self._iri(datatype)}" if datatype else quoted
