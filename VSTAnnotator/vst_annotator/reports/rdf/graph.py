"""A Report's graph: its records, and beside them the statements that are derived for search."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any
from urllib.parse import quote

import msgspec

from vst_annotator.outlines.relations import relations
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.registry import ONTOLOGIES, RENAMED_FIELDS
from vst_annotator.reports.codes import value_codes
from vst_annotator.reports.rdf.follow_up import follow_up_triples
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import (
    PREFIXES,
    PROV,
    RDFS,
    SKOS,
    TERM,
    TYPE,
    URN,
    VST,
    Triple,
    Triples,
    code_iris,
    lesion_iri,
    local,
    report_base,
    report_iri,
    value_iri,
)
from vst_annotator.reports.rdf.records import Records, record_triples
from vst_annotator.reports.rdf.schema import POSITION, camel_case
from vst_annotator.reports.rdf.study_chain import chain_triples, study_records
from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.standing import as_pair, implied, standing_answers

_VOCABULARY, _DEFINITION = f"{VST}vocabulary", f"{VST}definition"


def vocabulary_iri(terms: Mapping[str, Term]) -> str:
    """Named by its content, so that the reports of one pack share it."""
    return f"{URN}vocabulary:{hashlib.sha256(msgspec.json.encode(terms)).hexdigest()[:16]}:terms"


def document_triples(report: Report) -> Triples:
    """What a report's own file holds."""
    return chain(report_triples(report), vocabulary_triples(report.terms))


def document_prefixes(report: Report) -> dict[str, str]:
    vocabulary = vocabulary_iri(report.terms).removesuffix("terms")
    return PREFIXES | {"": report_base(report.id), "vocabulary": vocabulary}


def report_triples(report: Report) -> Triples:
    """All but the vocabulary's own."""
    iri = report_iri(report.id)
    software = f"{URN}software:{quote(report.software, safe='')}"
    yield from record_triples(iri, report, skip=("terms", "answers", "lesions", "study"))
    yield iri, _VOCABULARY, vocabulary_iri(report.terms)
    yield from _provenance(iri, software, report)
    answers = _Answers(report)
    yield from answers.records(iri, report.answers)
    yield from _statements(iri, report.answers, report.terms)
    yield from study_records(report)
    yield from chain_triples(report)
    for position, lesion in enumerate(report.lesions, 1):
        node = lesion_iri(report.id, lesion.id)
        yield iri, f"{VST}finding", node
        yield node, POSITION, literal(position)
        yield from record_triples(node, lesion, skip=("answers",))
        yield from answers.records(node, lesion.answers)
    kept = {lesion_iri(report.id, lesion.id): lesion for lesion in report.kept_lesions}
    for node, lesion in kept.items():
        yield node, f"{VST}inReport", iri
        yield from _statements(node, lesion.answers, report.terms)
    yield from follow_up_triples(report)
    yield from _relations(report, kept)
    for ontology_triples in ONTOLOGIES.values():
        yield from ontology_triples(report, kept, software)


def vocabulary_triples(terms: Mapping[str, Term]) -> Triples:
    iri = vocabulary_iri(terms)
    for position, term in enumerate(terms.values(), 1):
        node = iri.removesuffix("terms") + "term." + local(term.name)
        yield iri, _DEFINITION, node
        yield node, POSITION, literal(position)
        yield from record_triples(node, term)
    yield from concept_triples(terms)


def concept_triples(terms: Mapping[str, Term]) -> Triples:
    """How the terms and their values relate to public codes, and to one another."""
    for term in terms.values():
        yield from ((TERM + local(term.name), f"{SKOS}closeMatch", code) for code in code_iris(term.codes))
        for value in term.values:
            concept = value_iri(term.name, value.name)
            yield from ((concept, f"{SKOS}closeMatch", code) for code in code_iris(value_codes(term, value)))
            yield from ((concept, f"{SKOS}broader", value_iri(*as_pair(wider))) for wider in value.broader)


def report_fields(triples: Iterable[Triple]) -> dict[str, Any]:
    """The graph's one report, as JSON would hold it. Derived statements play no part."""
    records = Records(triples)
    found = [iri for iri, said in records.nodes.items() if f"{VST}Report" in said.get(TYPE, ())]
    if len(found) != 1:
        raise ValueError(f"it holds {len(found)} reports")
    statements = records.nodes[found[0]]
    for former, present in RENAMED_FIELDS.items():
        if VST + camel_case(former) in statements:
            statements[VST + camel_case(present)] = statements[VST + camel_case(former)]
    fields = records.read(found[0], Report)
    definitions = records.in_order(records.one(found[0], _VOCABULARY) or "", _DEFINITION)
    fields["terms"] = {term["name"]: term for term in (records.read(node, Term) for node in definitions)}
    places = {name: place for place, name in enumerate(fields["terms"])}
    for owner in (fields, *fields["lesions"]):
        owner["answers"] = dict(sorted(owner["answers"].items(), key=lambda item: places.get(item[0], 0)))
    return fields


def _provenance(iri: str, software: str, report: Report) -> Triples:
    case = f"{URN}case:{quote(report.case_id, safe='')}"
    yield iri, f"{PROV}wasAttributedTo", software
    yield iri, f"{PROV}wasDerivedFrom", case
    yield case, TYPE, f"{VST}Case"
    yield software, TYPE, f"{PROV}SoftwareAgent"
    yield software, f"{RDFS}label", literal(f"VSTAnnotator {report.software}")


class _Answers:
    def __init__(self, report: Report) -> None:
        self._base = report_base(report.id)
        self._terms = report.terms
        self._unassessed: dict[Answer, str] = {}

    def records(self, owner: str, answers: Mapping[str, Answer]) -> Triples:
        for term, answer in answers.items():
            iri = f"{owner}.term.{local(term)}"
            if not answer.decision and not answer.values:  # Most are alike, and share a node.
                is_new = answer not in self._unassessed
                iri = self._unassessed.setdefault(
                    answer, f"{self._base}unassessed{len(self._unassessed) + 1}"
                )
                if not is_new:
                    yield owner, TERM + local(term), iri
                    continue
            yield owner, TERM + local(term), iri
            yield from record_triples(iri, answer)
            yield iri, f"{VST}status", literal(answer.status)
            yield from self._current(iri, answer, self._terms[term])

    def _current(self, iri: str, answer: Answer, term: Term) -> Triples:
        if answer.status is Status.OUT_OF_DATE:
            return
        if term.scale is Scale.NUMBER:
            yield from ((iri, f"{VST}number", literal(float(number))) for number in answer.values)
        for value in term.values:
            if value.name in answer.values:
                codes = code_iris(code for code in value_codes(term, value) if code.scheme == "RADLEX")
                yield from ((iri, f"{VST}radlex", code) for code in codes)


def _statements(owner: str, answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> Triples:
    """One triple for each value that holds now, so that a search needs no joins and no reasoner."""
    current = standing_answers(answers, terms)
    decided = {term: answer for term, answer in current.items() if answer.decision}
    for predicate, stated in ((f"{VST}describedAs", current), (f"{VST}confirmedAs", decided)):
        yield from ((owner, predicate, value_iri(*pair)) for pair in implied(stated, terms))


def _relations(report: Report, lesions: Mapping[str, Finding]) -> Triples:
    regions = {node: region for node, one in lesions.items() if (region := one.outline.region()).count}
    nodes = list(regions)
    for subject, relation, other in relations(list(regions.values()), report.grid):
        yield nodes[subject], VST + relation, nodes[other]
