"""What the first release stored still opens whole. The pack's and the scene's tests are with their kind."""

import shutil
from dataclasses import replace
from unittest.mock import Mock
from zipfile import ZipFile

import msgspec
import pytest
from pyoxigraph import Store

from support.command import vst
from support.damage import SAMPLES
from support.dicom_files import save_series
from support.image_files import GRID, abdomen
from vst_annotator import read_case
from vst_annotator.cohort.precedents import read_precedents
from vst_annotator.cohort.store import upgrade
from vst_annotator.cohort.store.copies import IndexOutcome
from vst_annotator.cohort.store.database import format_of, open_store, select
from vst_annotator.cohort.store.indexing import index_reports
from vst_annotator.cohort.store.queries import run_query
from vst_annotator.errors import InputError
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.report import Judgement, Status
from vst_annotator.review.autosave import Autosave


def holds(now, stored):
    """Whether all that was stored is still there; a later release may have added fields."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize("extension", [".json", ".ttl", ".rdf", ".jsonld", ".dcm"])
def test_a_signed_report_opens_with_all_its_fields(extension):
    report = read_report(SAMPLES / f"report{extension}")
    stored = msgspec.json.decode((SAMPLES / "report.json").read_bytes())
    stored["organ_centre_mm"] = stored.pop("liver_centre_mm")
    assert report.organ_centre_mm
    assert holds(msgspec.to_builtins(report), stored)
    large, small = report.lesions
    assert (report.case_id, report.signature.reader) == ("Läsion 肝", "Reader A")
    assert [large.answers[term].value for term in ("density", "shape", "contents")] == [
        "hypodense",
        "ovoid",
        "fat|gas",
    ]
    assert large.answers["contents"].decision.comment == 'a/"b" <i>\n=1+1'
    assert [former.decision.reader for former in report.former_decisions] == ["Reader B"]
    assert small.answers["shape"].status is Status.CANNOT_ASSESS
    assert small.verdict.judgement is Judgement.NOT_A_LESION
    assert all(lesion.outline.region().digest == lesion.mask_hash for lesion in report.lesions)


def test_an_autosave_gives_the_work_up_to_the_signature():
    signed, recovered = (
        read_report(SAMPLES / "report.json"),
        Autosave(SAMPLES / "autosave").recover("Läsion 肝"),
    )
    # Features are added on signing.
    lesions = tuple(replace(lesion, features={}) for lesion in signed.lesions)
    assert recovered == replace(signed, signature=None, lesions=lesions)


def test_a_segmentation_gives_the_outline_that_the_reader_kept(tmp_path):
    ct, _ = abdomen()
    save_series(tmp_path, ct, GRID.to_world([(k, 0, 0) for k in range(len(ct))]), GRID.spacing_mm[1:])
    (lesion,) = read_case(tmp_path, [SAMPLES / "report.seg.dcm"]).lesions
    assert [lesion.region.digest] == [
        one.mask_hash for one in read_report(SAMPLES / "report.json").kept_lesions
    ]


@pytest.fixture(params=[2, 3])
def store(request, tmp_path):
    with ZipFile(SAMPLES.with_name(f"store-format-{request.param}") / "store.zip") as archive:
        archive.extractall(tmp_path / "store")
    return tmp_path / "store"


@pytest.mark.parametrize("command", [["query", "hypodense"], ["index", SAMPLES / "report.json"]])
def test_a_store_of_format_1_is_refused_and_left_as_it_is(tmp_path, command):
    with ZipFile(SAMPLES / "store.zip") as archive:
        archive.extractall(tmp_path)
    stored = set(Store.read_only(str(tmp_path)))
    assert "format 1, which cannot be read" in vst(*command, "--store", tmp_path, ok=False).stderr
    assert set(Store.read_only(str(tmp_path))) == stored


def test_a_released_store_answers_a_query(store):
    found = vst("query", "--store", store, "hypodense, over 5 mm", "--csv")
    assert found.stdout.splitlines()[1].startswith("Läsion 肝,L-")
    assert select(
        open_store(store), "?reader { GRAPH ?version { [] vst:signature/vst:reader ?reader } }"
    ) == [("Reader A",)]


def test_a_released_store_has_what_a_new_one_has_and_takes_further_reports(store, tmp_path):
    def shortcuts(folder):
        return set(select(open_store(folder), "* { ?s ?p ?o FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } } }"))

    signed = read_report(SAMPLES / "report.json")
    reports = [signed, replace(signed, version=2, signature=None)]
    index_reports(reports, tmp_path / "new")
    assert read_precedents([store]) == read_precedents([tmp_path / "new"])
    assert index_reports(reports, store) == {IndexOutcome.UNCHANGED: 2}
    assert shortcuts(store) == shortcuts(tmp_path / "new")
    assert index_reports([replace(signed, version=3, lesions=())], store) == {IndexOutcome.ADDED: 1}
    assert [(past.version, past.lesions) for past in read_precedents([store])] == [(3, ())]
    assert not select(open_store(store), "?lesion { ?lesion vst:inCase ?case }")


@pytest.mark.parametrize("store", [2], indirect=True)
def test_a_store_of_format_2_finds_the_same_codes_before_and_after_its_upgrade(store):
    def found(code):
        query = f"SELECT ?id {{ ?lesion vst:describedAs/skos:closeMatch {code} ; vst:id ?id }}"
        return [row["id"] for row in run_query(open_store(store), query).rows]

    spellings = ["radlex:RID6042", "<http://radlex.org/RID/RID6042>", "<http://www.radlex.org/RID/RID6042>"]
    expected = [[read_report(SAMPLES / "report.json").lesions[0].id]] * 3
    chain = "SELECT ?lesion { ?patient vst:hasStudy/vst:hasSeries/vst:hasOrgan/vst:hasLesion ?lesion }"
    assert list(map(found, spellings)) == expected
    with pytest.raises(InputError, match="Upgrade it: vst index"):
        run_query(open_store(store), chain)
    assert format_of(open_store(store)) == 2
    vst("index", "--store", store)
    assert list(map(found, spellings)) == expected
    assert len(list(run_query(open_store(store), chain).rows)) == 1


@pytest.mark.parametrize("store", [2], indirect=True)
def test_an_upgrade_that_was_cut_short_is_finished_by_the_next_run(store, tmp_path, monkeypatch):
    shutil.copytree(store, tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "vocabularies", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            index_reports([], store)
    assert format_of(open_store(store)) == 2
    for folder in (store, tmp_path / "whole"):
        index_reports([], folder)
    assert set(open_store(store)) == set(open_store(tmp_path / "whole"))
