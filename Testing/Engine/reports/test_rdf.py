from dataclasses import replace
from datetime import date
from importlib.resources import files

import pytest
from pyshacl import validate
from rdflib import PROV, RDF, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic

from support.rdf_schema import SCHEMA, statements
from support.reports import TIME, answers_of, decided, finding, report_of, typical_lesion
from vst_annotator.case.geometry import Grid
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Code
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.rdf import names
from vst_annotator.reports.rdf.syntax import to_graph
from vst_annotator.reports.report import Judgement, PackInfo, Series, Signature, Study, Verdict

VST, TERM, VALUE, ONLIRA = map(Namespace, (names.VST, names.TERM, names.VALUE, names.PREFIXES["onlira"]))
SHAPES = Graph()
for shapes in ("reports/rdf/shapes.ttl", "organs/liver/onlira-shapes.ttl"):
    SHAPES.parse(data=files("vst_annotator").joinpath(shapes).read_text("utf-8"))
REVIEWED = report_of(decided(typical_lesion(), "shape", "round"), signature=Signature("Reader A", TIME))


def graph_of(*lesions):
    graph = to_graph(report_of(*lesions))
    return graph, graph.value(None, RDF.type, VST.Finding)


def test_the_three_syntaxes_hold_the_same_triples(tmp_path):
    graphs = []
    for name in ("a.ttl", "a.rdf", "a.jsonld"):
        write_report(REVIEWED, tmp_path / name)
        graphs.append(Graph().parse(tmp_path / name))
    assert isomorphic(graphs[0], graphs[1])
    assert isomorphic(graphs[0], graphs[2])


def test_a_report_that_another_tool_saved_again_still_opens(tmp_path):
    to_graph(REVIEWED).serialize(tmp_path / "resaved.ttl", format="nt", encoding="utf-8")
    assert read_report(tmp_path / "resaved.ttl") == REVIEWED


def test_an_answer_gives_its_status_source_probability_model_and_code():
    graph, lesion = graph_of(typical_lesion())
    shape = graph.value(lesion, TERM.shape)
    said = [graph.value(shape, VST[name]).toPython() for name in ("status", "source", "probability", "model")]
    assert said == ["proposed", "model", 0.8125, "pmei"]
    assert graph.value(graph.value(lesion, TERM.density), VST.radlex) == URIRef(f"{names.RADLEX}RID6042")


@pytest.mark.parametrize(
    ("ours", "theirs"), [("round", "spheric"), ("ovoid", "ovoid"), ("irregular", "other")]
)
def test_a_lesion_has_a_lesion_shape_and_never_an_area_shape(ours, theirs):
    graph, lesion = graph_of(finding(shape=ours))
    assert graph.value(lesion, ONLIRA.hasLesionShape) == Literal(theirs)
    assert (None, ONLIRA.hasAreaShape, None) not in graph


def test_onlira_gets_one_margin_and_whole_millimetres_and_an_individual_for_the_segment():
    graph, lesion = graph_of(typical_lesion(margin_definition="circumscribed", margin_contour="lobulated"))
    assert list(graph.objects(lesion, ONLIRA.hasAreaMarginType)) == [Literal("lobular")]
    assert graph.value(lesion, ONLIRA.hasAreaLengthFirst) == Literal(32)
    assert graph.value(graph.value(lesion, ONLIRA.isLocatedInSegment), RDF.type) == ONLIRA.SegmentVII


def test_pixels_are_not_given_to_onlira_as_millimetres():
    assert (None, ONLIRA.hasAreaLengthFirst, None) not in to_graph(report_of(finding(), calibrated=False))


def test_only_what_a_reader_decided_is_confirmed_even_in_a_signed_report():
    graph = to_graph(REVIEWED)
    assert set(graph.objects(None, VST.confirmedAs)) == {VALUE["shape.round"]}
    reader = graph.value(None, RDF.type, PROV.Person)
    credited = {graph.value(node, RDF.type) for node in graph.subjects(PROV.wasAttributedTo, reader)}
    assert credited == {VST.Decision, VST.Signature}


def test_a_decision_that_is_out_of_date_states_nothing():
    graph, lesion = graph_of(decided(finding(shape="ovoid"), "shape", "round", out_of_date=True))
    assert not {ONLIRA.hasLesionShape, VST.describedAs, VST.confirmedAs} & set(graph.predicates(lesion))


def test_a_broader_value_follows_unless_a_reader_said_otherwise():
    graph, lesion = graph_of(finding(segment="VI"))
    assert (lesion, VST.describedAs, VALUE["lobe.right"]) in graph
    graph, lesion = graph_of(decided(finding(segment="VI"), "lobe", "left"))
    assert (lesion, VST.describedAs, VALUE["lobe.right"]) not in graph


def test_an_outline_that_is_no_lesion_is_no_onlira_lesion():
    graph, _ = graph_of(replace(typical_lesion(), verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION)))
    assert not {ONLIRA.Lesion, VST.Lesion} & set(graph.objects(None, RDF.type))


def test_the_shapes_accept_our_reports():
    lesion = decided(decided(typical_lesion(), "density"), "shape", "ovoid", out_of_date=True)
    for report in (REVIEWED, report_of(lesion), report_of()):
        conforms, _, why = validate(Graph() + to_graph(report), shacl_graph=SHAPES)
        assert conforms, why


CHAIN = VST.hasStudy / VST.hasSeries / VST.hasOrgan / VST.hasLesion
LIVER_PACK = PackInfo("test", "1", "", site=Code("SCT", "10200004", "Liver"))


def study_report(name, study, series):
    facts = Study(study, date(2015, 3, 4), series=(Series(series, 4),))
    return report_of(typical_lesion(), id=name, patient_key="P-1", study=facts)


def test_the_chain_leads_from_the_patient_through_the_liver_to_each_lesion():
    rejected = replace(finding("L-2"), verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION))
    graph = to_graph(replace(report_of(typical_lesion(), rejected), pack=LIVER_PACK))
    (lesion,) = graph.objects(graph.value(None, RDF.type, VST.Patient), CHAIN)
    assert graph.value(lesion, VST.id) == Literal("L-1")
    liver = graph.value(None, VST.hasLesion, lesion)
    snomed = URIRef("http://snomed.info/id/10200004")
    assert set(graph.objects(liver, RDF.type)) == {VST.Organ, ONLIRA.Liver, snomed}


def test_reports_of_one_patient_join_in_their_patient_study_and_series():
    graph = Graph()
    for keys in (("first", "S-1", "R-1"), ("second reader", "S-1", "R-1"), ("later", "S-2", "R-2")):
        graph += to_graph(study_report(*keys))
    counts = [
        len(set(graph.subjects(RDF.type, VST[name]))) for name in ("Patient", "Study", "Series", "Organ")
    ]
    assert counts == [1, 2, 2, 3]
    assert len(set(graph.objects(None, CHAIN))) == 3


def test_a_whole_image_is_no_lesion():
    graph = to_graph(replace(report_of(finding()), grid=Grid.axial((2, 3, 3), (1, 1, 1))))
    classes = set(graph.objects(None, RDF.type))
    assert VST.WholeImage in classes
    assert not {VST.Lesion, VST.Organ} & classes


def test_values_match_the_current_iris_of_radlex_and_snomed():
    graph = to_graph(report_of(terms=load_pack("liver-ct").terms))
    matches = set(map(str, graph.objects(VALUE["shape.round"], SKOS.closeMatch)))
    assert matches == {"http://www.radlex.org/RID/RID5799", "http://snomed.info/id/42700002"}


def test_the_schema_defines_all_that_a_report_says():
    defined = set(Graph().parse(SCHEMA).subjects())
    missing = {VST[name] for name in statements()} - defined
    assert not missing, "Run: python Testing/support/rdf_schema.py"
    terms = load_pack("liver-ct").terms
    lesion = replace(finding(terms=terms), answers=answers_of({"size": "3", "segment": "II"}, terms=terms))
    for report in (
        REVIEWED,
        study_report("a", "S-1", "R-1"),
        report_of(lesion, replace(lesion, id="L-2"), terms=terms),
    ):
        used = {getattr(node, "datatype", node) for triple in to_graph(report) for node in triple}
        assert {node for node in used if node and node.startswith(names.VST)} <= defined


ACCEPT = "DELETE {?a vst:status ?s} INSERT {?a vst:status 'accepted'} "
BREAKAGES = {
    "a proposal called accepted": ACCEPT + "WHERE {?l term:density ?a . ?a vst:status ?s}",
    "a status that its decision lacks": ACCEPT + "WHERE {?l term:shape ?a . ?a vst:status ?s}",
    "confirmed without a decision": "DELETE WHERE {?l term:shape ?a}",
    "no status": "DELETE WHERE {?a vst:status 'proposed'}",
    "no source": "DELETE WHERE {?a vst:source ?s}",
    "no model": "DELETE WHERE {?a vst:model ?s}",
    "no reason": "DELETE WHERE {?a vst:reason ?s}",
    "no reader": "DELETE WHERE {?a vst:reader ?s}",
    "a probability of 2": "INSERT {?a vst:probability 2} WHERE {?l term:density ?a}",
    "an area's shape": "INSERT {?l onlira:hasAreaShape 'round'} WHERE {?l a onlira:Lesion}",
    "two margins": "INSERT {?l onlira:hasAreaMarginType 'lobular'} WHERE {?l a onlira:Lesion}",
    "a class": "INSERT {?l onlira:isLocatedInSegment onlira:SegmentI} WHERE {?l a onlira:Lesion}",
    "segmented by": "INSERT {?l onlira:isSegmentedBy ?s} WHERE {?l a onlira:Liver . ?s a onlira:SegmentVII}",
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_the_shapes_reject_a_broken_graph(breakage):
    graph = Graph() + to_graph(REVIEWED)
    graph.update(BREAKAGES[breakage], initNs=names.PREFIXES)
    assert not validate(graph, shacl_graph=SHAPES)[0]
