import contextlib
import csv
import gc
import io
import sys
from dataclasses import replace
from datetime import date, timedelta
from itertools import count

import pytest
from pyoxigraph import DefaultGraph, RdfFormat
from rdflib import Graph

from support.command import vst
from support.reports import TIME, decided, finding, report_of, typical_lesion
from vst_annotator.cohort import precedents
from vst_annotator.cohort.precedents import read_precedents
from vst_annotator.cohort.store.copies import IndexOutcome
from vst_annotator.cohort.store.database import PREFIXES, open_store
from vst_annotator.cohort.store.indexing import index_reports
from vst_annotator.cohort.store.queries import EXAMPLES, run_query
from vst_annotator.errors import InputError, OutputError
from vst_annotator.extras import MissingExtra
from vst_annotator.reports.formats import write_report
from vst_annotator.reports.rdf.names import TERM, URN, VALUE
from vst_annotator.reports.report import Signature, Study

DRAFT = report_of(typical_lesion(), case_id='a/"b" <i>\n肝')
READ = replace(DRAFT, lesions=(decided(typical_lesion(), "shape", "round"),))
SIGNED = replace(READ, signature=Signature("Reader A", TIME + timedelta(hours=1)))
AMENDED = replace(DRAFT, version=2, lesions=(decided(typical_lesion(), "shape", "irregular"),))
SHAPES = "SELECT ?shape { ?lesion onlira:hasLesionShape ?shape }"


def column(folder, sparql):
    return sorted(value for row in run_query(open_store(folder), sparql).rows for value in row.values())


def test_indexing_again_changes_nothing(tmp_path):
    assert index_reports([DRAFT, DRAFT], tmp_path) == {IndexOutcome.ADDED: 1, IndexOutcome.UNCHANGED: 1}
    before = set(open_store(tmp_path))
    assert index_reports([DRAFT], tmp_path) == {IndexOutcome.UNCHANGED: 1}
    assert set(open_store(tmp_path)) == before
    assert column(tmp_path, "SELECT ?id { ?report vst:caseId ?id }") == [DRAFT.case_id]


@pytest.mark.parametrize(
    "order", [(DRAFT, READ, SIGNED, AMENDED), (AMENDED, SIGNED, READ, DRAFT), (READ, AMENDED, DRAFT, SIGNED)]
)
def test_each_version_is_a_graph_and_only_the_latest_is_searched_whatever_the_order(tmp_path, order):
    index_reports(order, tmp_path / "all")
    index_reports([SIGNED, AMENDED], tmp_path / "final")
    assert set(open_store(tmp_path / "all")) == set(open_store(tmp_path / "final"))
    assert len(list(open_store(tmp_path / "all").named_graphs())) == 2
    assert column(tmp_path / "all", SHAPES) == ["other"]
    assert column(tmp_path / "all", "SELECT ?shape { GRAPH ?g { ?l onlira:hasLesionShape ?shape } }") == [
        "other",
        "spheric",
    ]


def test_an_earlier_copy_of_a_report_does_not_undo_a_reader_s_decisions(tmp_path):
    index_reports([READ], tmp_path)
    assert index_reports([DRAFT], tmp_path) == {IndexOutcome.STALE: 1}
    assert column(tmp_path, SHAPES) == ["spheric"]


def test_a_run_that_was_cut_short_is_made_good_by_the_next(tmp_path):
    def interrupted():
        yield READ
        raise KeyboardInterrupt

    index_reports([DRAFT], tmp_path / "cut")
    with contextlib.suppress(KeyboardInterrupt):
        index_reports(interrupted(), tmp_path / "cut")
    for name in ("cut", "whole"):
        index_reports([READ], tmp_path / name)
    assert set(open_store(tmp_path / "cut")) == set(open_store(tmp_path / "whole"))


def many_reports():
    return [replace(report, id=f"r{number}") for report in (DRAFT, SIGNED, AMENDED) for number in range(4)]


def held(folder):
    return set(open_store(folder)), sorted(read_precedents([folder]), key=lambda past: past.id)


@pytest.mark.parametrize("failing", [1, 2, 5])
def test_many_loads_give_the_store_that_one_gives_even_if_one_is_not_recorded(tmp_path, monkeypatch, failing):
    index_reports(many_reports(), tmp_path / "one")
    monkeypatch.setattr("vst_annotator.cohort.store.loading._MOST_LOAD_BYTES", 50_000)
    monkeypatch.setattr("vst_annotator.cohort.store.indexing._MOST_DEFERRED", 2)
    write_bytes, calls = precedents.write_bytes, count(1)

    def disk_fills_once(*arguments):
        if next(calls) == failing:
            raise OSError("No space left")
        write_bytes(*arguments)

    monkeypatch.setattr(precedents, "write_bytes", disk_fills_once)
    with pytest.raises(OutputError, match="No space"):
        index_reports(many_reports(), tmp_path / "many")
    gc.collect()  # The error's traceback holds the store open.
    (tmp_path / "many" / "loading-7.trig").write_text("left by a run that was killed")
    index_reports(many_reports(), tmp_path / "many")
    assert held(tmp_path / "many") == held(tmp_path / "one")
    assert not list((tmp_path / "many").glob("*.trig"))


def test_a_store_of_a_later_release_is_refused(tmp_path):
    open_store(tmp_path, writing=True).update(
        "INSERT DATA { <urn:vstannotator:store> vst:storeFormat 4 }", prefixes=PREFIXES
    )
    with pytest.raises(InputError, match="newer VSTAnnotator"):
        open_store(tmp_path)


def test_replacing_one_report_leaves_the_others_whole(tmp_path):
    index_reports([READ, replace(READ, id="other")], tmp_path)
    index_reports([replace(DRAFT, version=2)], tmp_path)
    readers = "SELECT ?name { ?decision prov:wasAttributedTo [ a prov:Person ; rdfs:label ?name ] }"
    assert column(tmp_path, readers) == ["Reader A"]


def test_a_store_is_not_made_among_other_files_nor_by_a_query(tmp_path):
    (tmp_path / "000001.log").write_text("mine")
    with pytest.raises(OutputError, match="folder of its own"):
        index_reports([DRAFT], tmp_path)
    with pytest.raises(InputError, match="not a store"):
        open_store(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["000001.log"]


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoxigraph", None)
    with pytest.raises(MissingExtra, match=r"pip install .vst-annotator\[store\]"):
        open_store(tmp_path)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    first = decided(typical_lesion(calcification="present", shape="irregular"), "density", "hypodense")
    report = report_of(first, decided(finding("L-2", shape="ovoid", segment="II"), "shape", "round"))
    report = replace(report, patient_key="P-1", study=Study(date=date(2015, 3, 4)))
    folder = tmp_path_factory.mktemp("store")
    index_reports([report], folder)
    return open_store(folder)


FOUND = {
    "calcified-right-lobe": [["case-1", "L-1", "proposed", "41 HU darker than nearby liver"]],
    "confirmed-hypodense": [["case-1", "L-1", "32.3"]],
    "corrections": [[f"{TERM}shape", "ovoid", "round", "1"]],
    "doubtful-shapes": [["case-1", "L-1", "0.8125"]],
    "lesions-over-time": [
        [f"{URN}patient:P-1", f"{URN}track:{DRAFT.id}:{name}", "2015-03-04", "case-1", name, "32.3"]
        for name in ("L-1", "L-2")
    ],
    "lesions-per-segment": [[f"{VALUE}segment.II", "1"], [f"{VALUE}segment.VII", "1"]],
    "onlira-margins": [["ill defined", "1"]],
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_finds_what_the_report_says_and_so_does_rdflib(cohort, name):
    query = EXAMPLES[name].read_text("utf-8")
    assert [list(row.values()) for row in run_query(cohort, query).rows] == FOUND[name]
    graph = Graph().parse(
        data=cohort.dump(format=RdfFormat.N_TRIPLES, from_graph=DefaultGraph()), format="nt"
    )
    assert [list(map(str, row)) for row in graph.query(query, initNs=PREFIXES)] == FOUND[name]


def test_a_decided_or_overruled_proposal_has_no_probability_to_rank_it_by(tmp_path):
    index_reports([READ], tmp_path)
    ranked = column(tmp_path, "SELECT ?value { ?lesion a vst:Lesion ; ?value 0.8125e0 }")
    assert [iri.removeprefix(PREFIXES["probability"]) for iri in ranked] == [
        "margin_definition.poorly-defined",
        "uniformity.heterogeneous",
    ]


def test_every_form_of_query_gives_a_table(cohort):
    assert list(run_query(cohort, "ASK { ?a a vst:Lesion }").rows) == [{"answer": "yes"}]
    assert len(list(run_query(cohort, "CONSTRUCT WHERE { ?service a vst:Lesion }").rows)) == 2


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { SERVICE <urn:elsewhere> { ?a ?b ?c } }", "network"),
        ("SELECT {", "cannot be run"),
        ("DROP ALL", "cannot be run"),
    ],
)
def test_a_query_cannot_reach_out_or_change_the_store(cohort, query, message):
    with pytest.raises(InputError, match=message):
        run_query(cohort, query)


def test_the_commands_index_past_a_bad_file_and_answer_in_csv(tmp_path):
    write_report(replace(READ, case_id="=1+1"), tmp_path / "reports" / "a.ttl")
    (tmp_path / "reports" / "bad.json").write_text("{")
    done = vst("index", tmp_path / "reports", "--store", tmp_path / "store", ok=False)
    assert "1 added" in done.stdout
    assert "bad.json" in done.stderr
    done = vst("query", "--store", tmp_path / "store", "right lobe, over 2 cm", "--csv")
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert (row["case_id"], row["lobe"], row["lobe_status"]) == ("'=1+1", "right", "implied")


@pytest.mark.parametrize("step", [1, -1])
def test_two_readers_copies_of_one_report_are_both_kept_through_their_amendments(tmp_path, step):
    theirs = replace(DRAFT, lesions=(decided(typical_lesion(), "shape", "irregular", reader="Reader B"),))
    signed = replace(theirs, signature=Signature("Reader B", TIME + timedelta(hours=2)))
    reports = [DRAFT, READ, theirs, SIGNED, signed, replace(theirs, version=2)][::step]
    for report in reports:
        index_reports([report], tmp_path)
    assert column(tmp_path, SHAPES) == ["other", "spheric"]
    assert len(list(open_store(tmp_path).named_graphs())) == 3
    assert set(index_reports(reports, tmp_path)) == {IndexOutcome.UNCHANGED, IndexOutcome.STALE}


def test_a_colleague_who_continues_a_report_makes_no_second_copy(tmp_path):
    lesion = decided(READ.lesions[0], "density", "hyperdense", reader="Reader B")
    outcomes = index_reports([READ, replace(READ, lesions=(lesion,)), READ], tmp_path)
    assert outcomes == {IndexOutcome.ADDED: 1, IndexOutcome.UPDATED: 1, IndexOutcome.STALE: 1}
