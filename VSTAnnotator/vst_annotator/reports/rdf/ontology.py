"""A term whose values are a branch of an OWL ontology."""

import re
from collections import Counter, defaultdict
from io import BytesIO
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef

from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import spelling_key
from vst_annotator.packs.vocabulary import Code, Term, Value
from vst_annotator.packs.vocabulary_file import MOST_ROWS, default_label
from vst_annotator.reports.rdf.names import FORMER_RADLEX, IRI_SCHEME, RADLEX

MOST_BYTES = 200 * 2**20
_MOST_LISTED = 8
_RADLEX_NAMES = [URIRef(f"{radlex}Preferred_name") for radlex in (RADLEX, FORMER_RADLEX)]
_LABELS = (*_RADLEX_NAMES, SKOS.prefLabel, RDFS.label)  # RadLex's own labels may be mere IDs.
_USED = set(map(str, (RDF.type, RDFS.subClassOf, OWL.deprecated, *_LABELS)))
_NAMING = (f"{{{RDF}}}about", f"{{{RDF}}}ID", "about", "ID")


def term_of_branch(path: Path, branch: str, name: str = "") -> Term:
    """`branch` is a class's IRI, label or local name. The classes and individuals below it are the values."""
    graph = _read(path)
    children = defaultdict(set)
    for child, parent in (*graph.subject_objects(RDFS.subClassOf), *graph.subject_objects(RDF.type)):
        if (
            isinstance(child, URIRef)
            and isinstance(parent, URIRef)
            and (child, OWL.deprecated, Literal(True)) not in graph
        ):
            children[parent].add(child)
    root = _find(
        graph, [node for node in children if not str(node).startswith((str(OWL), str(RDFS)))], branch, path
    )
    members, pending = {root: None}, [root]
    while pending:
        found = sorted(children[pending.pop()] - members.keys())
        members |= dict.fromkeys(found)
        pending += found
    del members[root]
    if len(members) >= MOST_ROWS:
        raise InputError(
            f"The branch has {len(members):,} classes; a vocabulary may have {MOST_ROWS:,} rows."
        )
    labels = {node: _label(graph, node) for node in members}
    uses = Counter(map(spelling_key, labels.values()))
    names = {
        node: text if uses[spelling_key(text)] == 1 else f"{text} ({node})" for node, text in labels.items()
    }
    name = name or re.sub(r"\W+", "_", _label(graph, root).lower()).strip("_") or "term"
    wider = defaultdict(list)
    for parent in members:
        for child in children[parent] & members.keys() - {parent}:
            wider[child].append(f"{name}={names[parent]}")
    values = tuple(Value(names[node], (_code(node, labels[node]),), tuple(wider[node])) for node in members)
    return Term(name, default_label(name), values=values, codes=(_code(root, _label(graph, root)),))


def _read(path: Path) -> Graph:
    """Only the file itself: its imports are not followed, and an external entity is refused."""
    syntax = "turtle" if path.suffix.lower() in (".ttl", ".nt", ".n3") else "xml"
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{path} has {size >> 20} MB; an ontology may have {MOST_BYTES >> 20} MB at most."
            )
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        content = _without_detail(content) if syntax == "xml" else content
        return Graph("SimpleMemory").parse(BytesIO(content), format=syntax, publicID="urn:base")
    except Exception as error:  # Its parsers raise a dozen types on malformed input.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"Cannot read {path}: {cause}. Save it as RDF/XML (.owl) or Turtle (.ttl)."
        ) from error


def _without_detail(content: bytes) -> bytes:
    """RDF/XML less what says nothing of names or hierarchy. That is most of it, and rdflib reads slowly."""
    root = ElementTree.fromstring(content)
    if root.tag != f"{{{RDF}}}RDF":
        return content
    for node in root:
        node[:] = [said for said in node if _matters(said)]
    root[:] = [node for node in root if len(node) or any(map(node.get, _NAMING))]
    return ElementTree.tostring(root)


def _matters(said: ElementTree.Element) -> bool:
    if len(said):  # It describes another node in passing.
        return any(inner.get(name) for inner in said.iter() for name in _NAMING)
    return said.tag[1:].replace("}", "") in _USED


def _find(graph: Graph, parents: list[URIRef], branch: str, path: Path) -> URIRef:
    key = spelling_key(branch)
    found = [n for n in parents if key in map(spelling_key, (n, _local(n), _label(graph, n)))]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f'"{branch}" names several classes. Give one of: {", ".join(sorted(found))}')
    labels = sorted(_label(graph, node) for node in parents)
    offered = ", ".join(([label for label in labels if key in label.casefold()] or labels)[:_MOST_LISTED])
    hint = f"It has, for example: {offered}." if offered else "Save it as RDF/XML (.owl) or Turtle (.ttl)."
    raise InputError(f'{path} has no class "{branch}" with anything below it. {hint}')


def _label(graph: Graph, node: URIRef) -> str:
    labels = [label for kind in _LABELS for label in sorted(graph.objects(node, kind), key=str)]
    labels.sort(key=lambda label: not (getattr(label, "language", None) or "en").startswith("en"))
    return " ".join(str(labels[0] if labels else "").replace("|", "/").split()) or _local(node)


def _local(node: URIRef) -> str:
    return re.split(r"[#/:]", node.rstrip("/#"))[-1]


def _code(node: URIRef, meaning: str) -> Code:
    if "radlex" in node.lower() and re.fullmatch(r"RID\d+", _local(node)):
        return Code("RADLEX", _local(node), meaning)
    return Code(IRI_SCHEME, quote(node, safe="/#"), meaning)
