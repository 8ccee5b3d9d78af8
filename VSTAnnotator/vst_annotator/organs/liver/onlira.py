"""The findings in ONLIRA's words, as the vocabulary's ONLIRA codes direct.

ONLIRA cannot say who holds a statement. So an individual is attributed to readers only if they decided
every statement about it, and otherwise to the software. The answers tell the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from vst_annotator.packs.vocabulary import Code, Scale, Term
from vst_annotator.registry import NAMESPACES
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import PROV, TYPE, VST, Node, Triple, Triples, local, report_base
from vst_annotator.reports.rdf.records import reader_iri
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.standing import standing_answers

ONLIRA = NAMESPACES["onlira"]
_LESION = ("Area", "Lesion")
_COMPONENTS = ("Capsule", "MultilocularCystic", "Polyp", "Pseudocapsule", "Septa", "SolidComponent", "Wall")
# A liver may have one vein of each class, and a branch's class lies under its trunk's. Linking a branch
# as well would make a reasoner take the two for one vessel.
_TRUNKS = ("HepaticArtery", "HepaticPortalVein", "HepaticVein", "VenacavaInferior")
_TO_INDIVIDUALS = (
    "isLocatedInLobe",
    "isLocatedInSegment",
    "isCloseToVein",
    "hasLesionComposition",
    "hasLesionComponent",
)
_REPEATABLE = (*_TO_INDIVIDUALS, "hasLesionVeinProximity")
_NOT_ON_LESIONS = {"hasAreaShape": "hasLesionShape", "hasAreaContrastPattern": "hasLesionContrastPattern"}
_LESION_SHAPES = {"round": "spheric", "irregular": "other"}


class _Claim(NamedTuple):
    concept: str
    property: str
    value: str | int | bool
    reader: str | None = None


def onlira_triples(report: Report, lesions: Mapping[str, Finding], software: str) -> Triples:
    """Nothing for a pack that has no ONLIRA codes. `lesions` are keyed by their IRIs."""
    asked = {code.partition(".")[2] for term in report.terms.values() for code in _codes(term.codes)}
    if not asked:
        return
    graph = _Individuals(report_base(report.id))
    of_case = list(_claims(report.answers, report.terms))
    for claim in of_case:
        if claim.concept not in (*_LESION, *_COMPONENTS):
            graph.state(claim, "")
    for iri, lesion in lesions.items():
        graph.add_lesion(iri)
        claims = [
            *_claims(lesion.answers, report.terms),
            *(claim for claim in of_case if claim.concept in _LESION),
        ]
        # ONLIRA's margin has one value, where we rate definition and contour apart.
        claims.sort(key=lambda claim: claim.value == "well defined")
        if report.calibrated:  # A pack that asks for the size decides when there is none.
            claims += [claim for claim in _sizes(report, lesion) if claim.property not in asked]
        for claim in claims:
            graph.state(claim, iri)
    yield from graph.triples
    for iri, readers in graph.readers.items():
        agents = (
            [software]
            if None in readers
            else [reader_iri(str(reader)) for reader in sorted(readers, key=str)]
        )
        yield from ((iri, f"{PROV}wasAttributedTo", agent) for agent in agents)


def _claims(answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> Iterator[_Claim]:
    for name, answer in standing_answers(answers, terms).items():
        if codes := _codes(terms[name].codes):
            reader = answer.decision.reader if answer.decision else None
            concept, _, property_name = codes[0].partition(".")
            property_name = _NOT_ON_LESIONS.get(property_name, property_name)
            for value in _values(terms[name], answer.values):
                if property_name == "hasLesionShape":
                    value = _LESION_SHAPES.get(str(value), value)
                yield _Claim(concept, property_name, value, reader)


def _values(term: Term, names: tuple[str, ...]) -> list[str | int | bool]:
    if term.scale is Scale.NUMBER:
        return [round(float(name)) for name in names]
    codes = [
        code for name in names for value in term.values if value.name == name for code in _codes(value.codes)
    ]
    return [
        int(code) if code.isdecimal() else {"true": True, "false": False}.get(code, code) for code in codes
    ]


def _sizes(report: Report, lesion: Finding) -> list[_Claim]:
    axes = zip(("hasAreaLengthFirst", "hasAreaLengthSecond"), stated_axes(report, lesion), strict=True)
    return [
        _Claim("Area", name, round(one.length), one.reader) for name, one in axes if one.length is not None
    ]


def _codes(codes: Iterable[Code]) -> list[str]:
    return [code.value for code in codes if code.scheme == "ONLIRA"]


class _Individuals:
    def __init__(self, base: str) -> None:
        self._liver = f"{base}Liver"
        self._base = base
        self._stated: set[tuple[str, str]] = set()
        self.triples: dict[Triple, None] = {(self._liver, TYPE, f"{ONLIRA}Liver"): None}  # An ordered set.
        self.readers: dict[str, set[str | None]] = defaultdict(set)

    def add_lesion(self, iri: str) -> None:
        self._add(iri, TYPE, f"{ONLIRA}Lesion")
        self._add(self._liver, f"{ONLIRA}hasArea", iri)

    def state(self, claim: _Claim, lesion: str) -> None:
        subject = self._individual(claim.concept, lesion)
        if (subject, claim.property) in self._stated and claim.property not in _REPEATABLE:
            return
        self._stated.add((subject, claim.property))
        self.readers[subject].add(claim.reader)
        if claim.concept in _COMPONENTS:  # That the lesion has it is a statement about the lesion.
            self.readers[lesion].add(claim.reader)
        to_individual = claim.property in _TO_INDIVIDUALS
        value = self._individual(str(claim.value), lesion) if to_individual else literal(claim.value)
        self._add(subject, ONLIRA + local(claim.property), value)

    def _individual(self, concept: str, lesion: str) -> str:
        if concept in _LESION:
            return lesion
        of_liver = concept.endswith(("Liver", "Lobe", "Vein", "Parenchyma", *_TRUNKS)) or concept.startswith(
            "Segment"
        )
        iri = (self._base if of_liver or not lesion else f"{lesion}.") + local(concept)
        self._add(iri, TYPE, ONLIRA + local(concept))
        if concept in _COMPONENTS:
            self._add(lesion, f"{ONLIRA}hasLesionComponent", iri)
        elif concept.endswith("Lobe"):
            self._add(self._liver, f"{ONLIRA}hasLobe", iri)
        elif concept in _TRUNKS:
            self._add(self._liver, f"{ONLIRA}hasHepaticVascularity", iri)
        elif concept == "Parenchyma":
            self._add(self._liver, f"{ONLIRA}hasParenchyma", iri)
        elif of_liver and iri != self._liver:
            self._add(iri, f"{VST}partOf", self._liver)
        return iri

    def _add(self, subject: str, predicate: str, value: Node) -> None:
        self.triples[subject, predicate, value] = None
