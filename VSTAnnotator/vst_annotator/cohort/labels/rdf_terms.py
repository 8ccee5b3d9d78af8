"""Findings that others wrote in an ontology's words, as the values of terms."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

from vst_annotator.cohort.labels.labelled import Labels, Said, term_as_asked
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.xml_files import parse_xml
from vst_annotator.packs.vocabulary import Term, Value
from vst_annotator.registry import FINDING_READERS
from vst_annotator.reports.content import read_content
from vst_annotator.reports.rdf.names import TYPE, VST, Triple
from vst_annotator.reports.rdf.syntax import parse

RDF_SUFFIXES = {
    **dict.fromkeys((".rdf", ".owl", ".xml"), "xml"),
    **dict.fromkeys((".ttl", ".nt"), "turtle"),
    ".jsonld": "json-ld",
}


class Findings(Protocol):
    """What one file says of one lesion and its case. An organ registers a class for its ontology."""

    def answers(self, term: Term) -> list[Said]:
        """Those to the term, by its codes."""

    def stated(self, question: str) -> list[str]:
        """The values of one of the ontology's properties."""

    def questions(self) -> set[str]:
        """All that `stated` has values for."""


def rdf_labels(files: Sequence[tuple[Path, str]], names: Sequence[str], known: Mapping[str, Term]) -> Labels:
    """`files` are paths, each with the name of one of its lesions, which may be empty if it has only one.

    A name is that of a `known` term, or of one of the ontology's properties.
    """
    lesions = [_findings(path, lesion) for path, lesion in files]
    labels = Labels([{} for _ in lesions])
    for name in names:
        term = known.get(column_key(name))
        if term and any(answers := [lesion.answers(term) for lesion in lesions]):
            labels.add(term, answers)
        elif any(stated := [list(map(Value, lesion.stated(name))) for lesion in lesions]):
            label = re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", name).capitalize()
            labels.add(*term_as_asked(name, label, stated))
        else:
            terms = [term.name for term in known.values() if any(one.answers(term) for one in lesions)]
            questions = sorted(set().union(*(lesion.questions() for lesion in lesions)))
            raise InputError(
                f'No file answers "{name}". They answer these terms: {", ".join(terms) or "none"}. '
                f"Their properties are: {', '.join(questions) or 'none'}."
            )
    return labels


def _findings(path: Path, lesion: str) -> Findings:
    try:
        triples = _triples(path)
        if any(predicate == TYPE and value == f"{VST}Report" for _, predicate, value in triples):
            # Its findings are partly proposals, which must never pass for a reader's labels.
            raise ValueError("it is a VSTAnnotator report; give it directly, without a table")
        for reader in FINDING_READERS.values():
            if findings := reader.of(triples, lesion):
                return findings
        raise ValueError(f"it uses none of these ontologies: {', '.join(FINDING_READERS)}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read labels from {path}: {error}.") from error


def _triples(path: Path) -> list[Triple]:
    content, syntax = read_content(path), RDF_SUFFIXES.get(path.suffix.lower(), "json-ld")
    if syntax == "xml":  # Ontology editors write a DOCTYPE. It is gone once the harmless ones are expanded.
        content = ElementTree.tostring(parse_xml(content), encoding="utf-8")
    return parse(content, syntax)
