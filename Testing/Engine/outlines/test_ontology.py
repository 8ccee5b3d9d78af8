import pytest
import rdflib

from support.command import vst
from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary_file import read_vocabulary, write_vocabulary
from vst_annotator.reports.rdf.graph import vocabulary_triples
from vst_annotator.reports.rdf.ontology import term_of_branch
from vst_annotator.reports.rdf.ontology_files import read_statements

KIDNEY = """
@prefix : <http://example.org:8080/kidney#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Structure rdfs:label "Renal structure" ; rdfs:subClassOf :Sclerosed .
:Glomerulus rdfs:subClassOf :Structure ; rdfs:label "Nierenkörperchen"@de , "glomerulus"@en .
:Sclerosed rdfs:subClassOf :Glomerulus , [ a owl:Restriction ] ; rdfs:label "=sclerosed | scarred" .
:Old rdfs:subClassOf :Structure ; owl:deprecated true .
<http://radlex.org/RID/RID205> rdfs:subClassOf :Structure .
:Liver rdfs:subClassOf :Organ .
"""


@pytest.fixture
def kidney(tmp_path):
    (tmp_path / "kidney.ttl").write_text(KIDNEY, "utf-8")
    return tmp_path / "kidney.ttl"


def test_a_branch_with_a_cycle_becomes_a_term_that_survives_its_file_and_reaches_the_rdf(kidney, tmp_path):
    term = term_of_branch(kidney, "renal structure")
    assert term.value_names == ("glomerulus", "RID205", "=sclerosed / scarred")
    assert term.values[2].broader == ("renal_structure=glomerulus",)
    assert term.values[1].codes[0].scheme == "RADLEX"
    write_vocabulary(tmp_path / "terms.csv", [term])
    assert read_vocabulary(tmp_path / "terms.csv") == {"renal_structure": term}
    assert "http://example.org:8080/kidney#Glomerulus" in {
        node for *_, node in vocabulary_triples({"t": term})
    }


def test_an_unknown_class_a_broken_file_and_a_missing_one_are_refused(kidney, tmp_path):
    with pytest.raises(InputError, match="for example: Renal structure"):
        term_of_branch(kidney, "renal")
    with pytest.raises(InputError, match="Save it as RDF/XML"):
        term_of_branch(kidney.rename(tmp_path / "kidney.owl"), "Structure")
    with pytest.raises(InputError, match="Cannot read"):
        term_of_branch(kidney, "Structure")


def test_an_entity_reads_no_other_file(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    (tmp_path / "o.owl").write_text(
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2000/01/rdf-schema#">'
        '<r:Description r:about="urn:x:b"><s:label>b&e;</s:label><s:subClassOf r:resource="urn:x:a"/>'
        "</r:Description></r:RDF>"
    )
    with pytest.raises(InputError, match="undefined entity &e;"):
        term_of_branch(tmp_path / "o.owl", "a")


def test_radlex_names_and_classes_that_are_described_in_passing_are_found(tmp_path):
    (tmp_path / "o.owl").write_text(
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="http://radlex.org/RID/" '
        'xmlns:s="http://www.w3.org/2000/01/rdf-schema#" xml:base="http://radlex.org/RID/">'
        '<s:Class r:about="RID1"><s:label>RID1</s:label><x:Preferred_name>margin</x:Preferred_name>'
        '<x:Related><s:Class r:about="RID2" s:label="smooth"><s:subClassOf r:resource="RID1"/></s:Class>'
        '</x:Related></s:Class><x:RID1 r:about="RID3"/></r:RDF>'
    )
    term = term_of_branch(tmp_path / "o.owl", "margin")
    assert (term.name, term.value_names) == ("margin", ("smooth", "RID3"))


def test_the_command_reads_a_real_ontology(data, tmp_path):
    vst("vocabulary", data / "terms" / "onlira.owl", "Segment", "--term", "class", "-o", tmp_path / "v.csv")
    assert "SegmentVIII" in read_vocabulary(tmp_path / "v.csv")["class"].value_names


EVERY_FORM_OF_RDF_XML = """<!DOCTYPE r:RDF [<!ENTITY x "http://example.org/x#">]>
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2000/01/rdf-schema#"
       xmlns:x="&x;" xml:base="http://example.org/a/b.owl#" xml:lang="de">
  <s:Class r:ID="A" s:label="an attribute" r:type="Kind"><s:label xml:lang="">no language</s:label></s:Class>
  <r:Description about="B" xml:base="../c/" xml:lang="en">
    <s:label>inherited</s:label><s:label/><s:comment>not asked for</s:comment>
    <s:subClassOf resource="&x;C"/>
    <s:subClassOf><s:Class r:about="#D" xml:base="d.owl"><s:label>nested</s:label></s:Class></s:subClassOf>
    <s:subClassOf><x:Blank s:label="unnamed"><x:on><x:Kind r:about="E"/></x:on></x:Blank></s:subClassOf>
    <s:subClassOf r:nodeID="blank"/>
    <s:subClassOf r:parseType="Resource"><s:label>b</s:label><x:on><x:Kind r:ID="F"/></x:on></s:subClassOf>
    <x:oneOf r:parseType="Collection"><x:Kind r:about="G"/><x:Kind r:about=""/></x:oneOf>
    <x:note r:parseType="Literal"><x:Kind r:about="no-node"/></x:note>
    <x:see r:resource="H" s:label="of the resource"/>
  </r:Description>
</r:RDF>"""
ONE_NODE = """<s:Class xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" r:about="urn:x:a"
    xmlns:s="http://www.w3.org/2000/01/rdf-schema#"><s:label>a</s:label><s:label>b</s:label></s:Class>"""


def assert_read_as_rdflib_reads_it(path, tmp_path):
    rdflib.Graph().parse(path, format="xml").serialize(tmp_path / "same.nt", "nt", encoding="utf-8")
    predicates = {str(rdflib.RDF.type), str(rdflib.RDFS.subClassOf), str(rdflib.RDFS.label)}
    expected = set(read_statements(tmp_path / "same.nt", predicates))
    assert len(expected) >= 3
    assert set(read_statements(path, predicates)) == expected


@pytest.mark.parametrize("content", [EVERY_FORM_OF_RDF_XML, ONE_NODE], ids=["every form", "one node"])
def test_rdf_xml_is_read_as_rdflib_reads_it(content, tmp_path):
    (tmp_path / "o.owl").write_text(content)
    assert_read_as_rdflib_reads_it(tmp_path / "o.owl", tmp_path)


def test_a_real_ontology_is_read_as_rdflib_reads_it(data, tmp_path):
    assert_read_as_rdflib_reads_it(data / "terms" / "onlira.owl", tmp_path)
