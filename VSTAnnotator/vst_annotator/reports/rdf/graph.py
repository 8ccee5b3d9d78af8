"""A Report's graph: its records, and beside them the statements that are derived for search."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec

from vst_annotator.packs.vocabulary import Code, Scale, Term
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import (
    PROV,
    RADLEX,
    RDFS,
    SKOS,
    TERM,
    TYPE,
    URN,
    VST,
    Triple,
    Triples,
    identifier,
    local,
    report_base,
    value_iri,
)
from vst_annotator.reports.rdf.onlira import onlira_triples
from vst_annotator.reports.rdf.records import Records, record_triples
from vst_annotator.reports.rdf.schema import POSITION
from vst_annotator.reports.report import Answer, Finding, Report, Status

_VOCABULARY, _DEFINITION = f"{VST}vocabulary", f"{VST}definition"


def report_iri(report_id: str) -> str:
    return f"{report_base(report_id)}report"


def lesion_iri(report_id: str, lesion: Finding) -> str:
    return f"{report_base(report_id)}lesion.{identifier(lesion.id)}"


def vocabulary_iri(terms: Mapping[str, Term]) -> str:
    """Named by its content, so that the reports of one pack share it."""
    return f"{URN}vocabulary:{hashlib.sha256(msgspec.json.encode(terms)).hexdigest()[:16]}:terms"


def report_triples(report: Report) -> Triples:
    """All but the vocabulary's own."""
    iri = report_iri(report.id)
    software = f"{URN}software:{quote(report.software, safe='')}"
    yield from record_triples(iri, report, skip=("terms", "answers", "lesions"))
    yield iri, _VOCABULARY, vocabulary_iri(report.terms)
    yield from _provenance(iri, software, report)
    answers = _Answers(report)
    yield from answers.records(iri, report.answers)
    yield from answers.statements(iri, report.answers)
    kept = {}
    kept_ids = {lesion.id for lesion in report.kept_lesions}
    for position, lesion in enumerate(report.lesions, 1):
        node = lesion_iri(report.id, lesion)
        yield iri, f"{VST}finding", node
        yield node, POSITION, literal(position)
        yield from record_triples(node, lesion, skip=("answers",))
        yield from answers.records(node, lesion.answers)
        if lesion.id in kept_ids:
            kept[node] = lesion
            yield node, TYPE, f"{VST}Lesion"
            yield node, f"{VST}inReport", iri
            yield from answers.statements(node, lesion.answers)
    yield from onlira_triples(report, kept, software)


def vocabulary_triples(terms: Mapping[str, Term]) -> Triples:
    iri = vocabulary_iri(terms)
    for position, term in enumerate(terms.values(), 1):
        node = iri.removesuffix("terms") + "term." + local(term.name)
        yield iri, _DEFINITION, node
        yield node, POSITION, literal(position)
        yield from record_triples(node, term)
        yield from ((TERM + local(term.name), f"{SKOS}closeMatch", code) for code in _radlex(term.codes))
        for value in term.values:
            concept = value_iri(term.name, value.name)
            yield from ((concept, f"{SKOS}closeMatch", code) for code in _radlex(value.codes))
            yield from ((concept, f"{SKOS}broader", value_iri(*_pair(wider))) for wider in value.broader)


def report_fields(triples: Iterable[Triple]) -> dict[str, Any]:
    """The graph's one report, as JSON would hold it. Derived statements play no part."""
    records = Records(triples)
    found = [iri for iri, said in records.nodes.items() if f"{VST}Report" in said.get(TYPE, ())]
    if len(found) != 1:
        raise ValueError(f"it holds {len(found)} reports")
    fields = records.read(found[0], Report)
    fields["terms"] = terms = term_fields(records, records.one(found[0], _VOCABULARY) or "")
    places = {name: place for place, name in enumerate(terms)}
    for owner in (fields, *fields["lesions"]):
        owner["answers"] = dict(sorted(owner["answers"].items(), key=lambda item: places.get(item[0], 0)))
    return fields


def term_fields(records: Records, vocabulary: Any) -> dict[str, Any]:
    terms = [records.read(node, Term) for node in records.in_order(vocabulary, _DEFINITION)]
    return {term["name"]: term for term in terms}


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
        self._values = {
            (term.name, value.name): value for term in self._terms.values() for value in term.values
        }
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
            for name in answer.values:
                if value := self._values.get((term, name)):
                    yield from ((iri, f"{VST}radlex", code) for code in _radlex(value.codes))

    def statements(self, owner: str, answers: Mapping[str, Answer]) -> Triples:
        """One triple for each value that holds now, or that follows from one which does."""
        current = {
            term: answer for term, answer in answers.items() if answer.status is not Status.OUT_OF_DATE
        }
        decided = {term: answer for term, answer in current.items() if answer.decision}
        for predicate, stated in ((f"{VST}describedAs", current), (f"{VST}confirmedAs", decided)):
            pairs = [(term, name) for term, answer in stated.items() for name in answer.values]
            for pair in pairs:  # The list grows as broader values are found.
                if value := self._values.get(pair):
                    yield owner, predicate, value_iri(*pair)
                    wider = map(_pair, value.broader)
                    pairs += [one for one in wider if one not in pairs and not self._overruled(*one, decided)]

    def _overruled(self, term: str, value: str, decided: Mapping[str, Answer]) -> bool:
        if term not in decided or self._terms[term].scale is Scale.MULTIPLE:
            return False
        return decided[term].values not in ((), (value,))


def _pair(broader: str) -> tuple[str, str]:
    term, _, value = broader.partition("=")
    return term, value


def _radlex(codes: Iterable[Code]) -> list[str]:
    return [RADLEX + local(code.value) for code in codes if code.scheme == "RADLEX"]
