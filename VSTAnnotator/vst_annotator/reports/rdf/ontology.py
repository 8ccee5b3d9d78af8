"""A term whose values are a branch of an OWL ontology."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import quote

from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import spelling_key
from vst_annotator.packs.vocabulary import Code, Term, Value
from vst_annotator.packs.vocabulary_file import MOST_ROWS, default_label
from vst_annotator.reports.rdf.names import FORMER_RADLEX, IRI_SCHEME, RADLEX, RDFS, SKOS, TYPE
from vst_annotator.reports.rdf.ontology_files import Text, read_statements

_MOST_LISTED = 8
_OWL = "http://www.w3.org/2002/07/owl#"
_DEPRECATED = f"{_OWL}deprecated"
_BELOW = (f"{RDFS}subClassOf", TYPE)
# Best first. RadLex's own labels may be mere IDs.
_LABELS = (f"{RADLEX}Preferred_name", f"{FORMER_RADLEX}Preferred_name", f"{SKOS}prefLabel", f"{RDFS}label")


class _Ontology:
    """The hierarchy and the labels of an ontology's classes and individuals, by their IRIs."""

    def __init__(self, path: Path) -> None:
        statements = read_statements(path, {*_BELOW, _DEPRECATED, *_LABELS})
        deprecated = {
            subject
            for subject, predicate, value in statements
            if predicate == _DEPRECATED and isinstance(value, Text) and value.text.strip() in ("true", "1")
        }
        self.children: dict[str, set[str]] = defaultdict(set)
        self._labels: dict[str, list[tuple[bool, int, str]]] = defaultdict(list)
        for subject, predicate, value in statements:
            if isinstance(value, Text) and predicate in _LABELS:
                is_foreign = not (value.language or "en").startswith("en")
                self._labels[subject].append((is_foreign, _LABELS.index(predicate), value.text))
            elif isinstance(value, str) and predicate in _BELOW and subject not in deprecated:
                self.children[value].add(subject)

    def label(self, node: str) -> str:
        """English before other languages, and then by the kind of label."""
        *_, text = min(self._labels[node], default=("",))
        return " ".join(text.replace("|", "/").split()) or _local(node)


def term_of_branch(path: Path, branch: str, name: str = "") -> Term:
    """`branch` is a class's IRI, label or local name. The classes and individuals below it are the values."""
    ontology = _Ontology(path)
    children, root = ontology.children, _find(ontology, branch, path)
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
    labels = {node: ontology.label(node) for node in members}
    uses = Counter(map(spelling_key, labels.values()))
    names = {
        node: text if uses[spelling_key(text)] == 1 else f"{text} ({node})" for node, text in labels.items()
    }
    name = name or re.sub(r"\W+", "_", ontology.label(root).lower()).strip("_") or "term"
    wider = defaultdict(list)
    for parent in members:
        for child in children[parent] & members.keys() - {parent}:
            wider[child].append(f"{name}={names[parent]}")
    values = tuple(Value(names[node], (_code(node, labels[node]),), tuple(wider[node])) for node in members)
    return Term(name, default_label(name), values=values, codes=(_code(root, ontology.label(root)),))


def _find(ontology: _Ontology, branch: str, path: Path) -> str:
    parents = [node for node in ontology.children if not node.startswith((_OWL, RDFS))]
    key = spelling_key(branch)
    found = [n for n in parents if key in map(spelling_key, (n, _local(n), ontology.label(n)))]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f'"{branch}" names several classes. Give one of: {", ".join(sorted(found))}')
    labels = sorted(ontology.label(node) for node in parents)
    offered = ", ".join(([label for label in labels if key in label.casefold()] or labels)[:_MOST_LISTED])
    hint = f"It has, for example: {offered}." if offered else "Save it as RDF/XML (.owl) or Turtle (.ttl)."
    raise InputError(f'{path} has no class "{branch}" with anything below it. {hint}')


def _local(node: str) -> str:
    return re.split(r"[#/:]", node.rstrip("/#"))[-1]


def _code(node: str, meaning: str) -> Code:
    if "radlex" in node.lower() and re.fullmatch(r"RID\d+", _local(node)):
        return Code("RADLEX", _local(node), meaning)
    return Code(IRI_SCHEME, quote(node, safe="/#"), meaning)
