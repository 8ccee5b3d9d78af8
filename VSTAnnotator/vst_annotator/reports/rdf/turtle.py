"""Turtle files.

They are written without rdflib, whose serialiser rounds doubles to seven digits and takes longer than the
annotation. Our graphs need little of the syntax: they have no blank nodes, and no name needs escaping.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import msgspec

from vst_annotator.case.case import Case
from vst_annotator.reports.content import write_content
from vst_annotator.reports.rdf.graph import document_prefixes, document_triples
from vst_annotator.reports.rdf.literals import BOOLEAN, DOUBLE, INTEGER
from vst_annotator.reports.rdf.names import TYPE, Node, Triple
from vst_annotator.reports.report import Report

_AND = ",\n        "


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_content(path, "".join(_lines(document_triples(report), document_prefixes(report))).encode())


def read(path: Path) -> Report:
    from vst_annotator.reports.rdf import syntax

    return syntax.read(path)


def _lines(triples: Iterable[Triple], namespaces: Mapping[str, str]) -> Iterator[str]:
    prefixes = {namespace: prefix for prefix, namespace in namespaces.items()}

    @cache
    def label(node: Node) -> str:
        if isinstance(node, str):
            cut = max(node.rfind(":"), node.rfind("#"), node.rfind("/")) + 1
            prefix = prefixes.get(node[:cut])
            return f"<{node}>" if prefix is None else f"{prefix}:{node[cut:]}"
        text, datatype = node
        if datatype in (BOOLEAN, INTEGER):
            return text
        if datatype == DOUBLE:
            return text if "e" in text else f"{text}e0"
        quoted = msgspec.json.encode(text).decode()  # Turtle has the same escapes.
        return f"{quoted}^^{label(datatype)}" if datatype else quoted

    said: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for subject, predicate, value in dict.fromkeys(triples):
        said[subject].setdefault(predicate, []).append(label(value))
    yield from (f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in sorted(namespaces.items()))
    for subject, values in said.items():
        pairs = [
            f"{'a' if verb == TYPE else label(verb)} {_AND.join(texts)}" for verb, texts in values.items()
        ]
        yield f"\n{label(subject)} " + " ;\n    ".join(pairs) + " .\n"
