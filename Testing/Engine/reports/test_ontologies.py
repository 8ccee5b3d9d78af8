"""Every code of every built-in pack, against the ontologies themselves."""

import gzip
import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from xml.sax.saxutils import escape

import pytest
from rdflib import OWL, RDF, RDFS, SKOS, XSD, Graph, Literal, URIRef
from rdflib.collection import Collection

from support.damage import SAMPLES
from support.reports import answers_of, finding, report_of
from vst_annotator.organs.liver.onlira import ONLIRA
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.packs.vocabulary import Scale, Scope
from vst_annotator.reports.rdf.names import RADLEX, VST
from vst_annotator.reports.rdf.syntax import to_graph


@pytest.fixture(scope="module")
def onlira(data):
    return Graph().parse(data / "terms" / "onlira.owl")


@pytest.fixture(scope="module")
def radlex(data):
    """All that RadLex says of each ID, its names and synonyms included."""
    text = gzip.decompress((data / "terms" / "RADLEX.owl.gz").read_bytes()).decode()
    blocks = defaultdict(str)
    for block in re.split(r'\n    <[\w:]+ rdf:about="http://radlex.org/RID/', text)[1:]:
        blocks[block[: block.index('"')]] += block
    return blocks


def graphs_with_every_value(terms):
    """Reports that answer every term: first with its first value, then with its second, and so on."""
    most = max(len(term.values) for term in terms.values())
    for index in range(most):
        values = {
            name: "12.6" if term.scale is Scale.NUMBER else term.value_names[index % len(term.values)]
            for name, term in terms.items()
        }
        lesion = replace(finding(terms=terms), answers=answers_of(values, terms=terms))
        yield to_graph(report_of(lesion, terms=terms, answers=answers_of(values, Scope.CASE, terms)))


def faults(graph, onlira):
    """What the graph says that ONLIRA's classes, domains, ranges and cardinalities do not allow."""
    classes = defaultdict(set)
    for node, one in graph.subject_objects(RDF.type):
        classes[node].update(onlira.transitive_objects(one, RDFS.subClassOf))
        if one.startswith(ONLIRA) and (one, RDF.type, OWL.Class) not in onlira:
            yield f"no class {one}"
    for subject, predicate, value in graph:
        if not predicate.startswith(ONLIRA):
            continue
        domain = members(onlira, onlira.value(predicate, RDFS.domain) or OWL.Nothing, OWL.unionOf)
        if not domain & classes[subject]:
            yield f"{subject} is outside the domain of {predicate}"
        elif not in_range(onlira, value, classes[value], onlira.value(predicate, RDFS.range)):
            yield f"{value} is outside the range of {predicate}"
        values = list(graph.objects(subject, predicate))
        if (predicate, RDF.type, OWL.FunctionalProperty) in onlira and len(values) > 1:
            yield f"several values of {predicate}"
        for rule in classes[subject] & set(onlira.subjects(OWL.onProperty, predicate)):
            kind = onlira.value(rule, OWL.onClass)
            for most in onlira.objects(rule, OWL.maxQualifiedCardinality | OWL.qualifiedCardinality):
                if sum(not kind or kind in classes[one] for one in values) > int(most):
                    yield f"too many values of {predicate}"


def members(onlira, node, predicate):
    listed = onlira.value(node, predicate)
    return set(Collection(onlira, listed)) if listed else {node}


def in_range(onlira, value, classes, allowed):
    if not isinstance(value, Literal):
        return allowed in classes
    if isinstance(allowed, URIRef):
        return value.datatype == (XSD.boolean if allowed == XSD.boolean else XSD.integer)
    return repr(value.toPython()) in {repr(one.toPython()) for one in members(onlira, allowed, OWL.oneOf)}


@pytest.mark.parametrize("pack", builtin_packs())
def test_all_that_a_pack_can_say_is_allowed_by_onlira(onlira, pack):
    found = {
        fault for graph in graphs_with_every_value(load_pack(pack).terms) for fault in faults(graph, onlira)
    }
    assert not found


@pytest.mark.parametrize("pack", builtin_packs())
def test_every_onlira_code_is_in_onlira_even_where_another_term_s_wins(onlira, pack):
    known = {str(node).removeprefix(ONLIRA) for node in onlira.all_nodes()} | {"true", "false"}
    for term in load_pack(pack).terms.values():
        codes = [code for item in (term, *term.values) for code in item.codes if code.scheme == "ONLIRA"]
        assert {part for code in codes for part in code.value.split(".")} <= known, term.name


@pytest.mark.parametrize(
    ("predicate", "value"),
    [
        ("hasAreaShape", "round"),
        ("hasLesionShape", "round"),
        ("hasLiverContour", "regular"),
        ("hasColour", "red"),
    ],
)
def test_the_check_against_onlira_finds_faults(onlira, predicate, value):
    graph = to_graph(report_of(finding()))
    assert not list(faults(graph, onlira))
    lesion = graph.value(None, RDF.type, URIRef(f"{ONLIRA}Lesion"))
    graph.add((lesion, URIRef(ONLIRA + predicate), Literal(value)))
    assert list(faults(graph, onlira))


@pytest.mark.parametrize("pack", builtin_packs())
def test_every_radlex_code_is_in_radlex_under_its_meaning(radlex, pack):
    items = [item for term in load_pack(pack).terms.values() for item in (term, *term.values)]
    codes = {code for item in items for code in item.codes if code.scheme == "RADLEX"}
    wrong = [
        code
        for code in codes
        if not re.search(f">{re.escape(escape(code.meaning))}<", radlex.get(code.value, ""), re.IGNORECASE)
    ]
    assert not wrong


def with_ancestors(radlex, rid):
    parents = re.findall(r'subClassOf rdf:resource="http://radlex.org/RID/(\w+)', radlex[rid])
    return {rid}.union(*(with_ancestors(radlex, parent) for parent in parents))


@pytest.mark.parametrize(
    ("pack", "margin_terms"),
    [
        ("liver-ct", ("margin_definition", "margin_contour")),
        (SAMPLES.with_name("format-1-packs") / "liver-copy", ("margin_definition", "margin_contour")),
        ("lung-nodule-ct", ("margin", "lobulation")),
        ("lung-nodule-ct", ("margin", "spiculation")),
    ],
)
def test_no_margin_is_both_circumscribed_and_not_in_radlex(radlex, pack, margin_terms):
    circumscribed, not_circumscribed = "RID5707", "RID34355"
    terms = {name: load_pack(pack).terms[name] for name in margin_terms}
    seen = set()
    for values in product(*(term.value_names for term in terms.values())):
        graph = to_graph(
            report_of(finding(terms=terms, **dict(zip(terms, values, strict=True))), terms=terms)
        )
        matched = URIRef(f"{VST}describedAs") / SKOS.closeMatch
        iris = set(graph.objects(None, matched | URIRef(f"{VST}radlex")))
        codes = [iri.removeprefix(RADLEX) for iri in iris if iri.startswith(RADLEX)]
        classes = set().union(*(with_ancestors(radlex, code) for code in codes))
        assert not {circumscribed, not_circumscribed} <= classes, values
        seen |= classes
    assert {circumscribed, not_circumscribed} <= seen
