"""The store follows corrections, and outlasts other processes, Ctrl+C and a full disk."""

import signal
import subprocess
import sys
import time
from dataclasses import replace
from datetime import date, timedelta
from itertools import permutations
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from support.cohorts import SHAPE, write_case
from support.command import vst
from support.damage import SAMPLES
from support.image_files import save
from support.reports import TIME, decided, finding, report_of, typical_lesion
from vst_annotator import Reading, read_case, run_batch
from vst_annotator.cohort.precedents import read_precedents
from vst_annotator.cohort.store.copies import IndexOutcome
from vst_annotator.cohort.store.database import open_store, select
from vst_annotator.cohort.store.indexing import index_reports
from vst_annotator.cohort.store.loading import Loader
from vst_annotator.cohort.store.locking import LOCK_FILE, locked
from vst_annotator.errors import OutputError
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.report import Judgement, Series, Study

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs signals and resource limits.")
COUNT = "SELECT (COUNT(*) AS ?n) { ?lesion a vst:Lesion }"
FIRST = report_of(finding("L-1"), finding("L-2"), finding("L-3"), id="first", image_hash="scan")
SECOND = replace(FIRST, id="second", created=TIME + timedelta(days=1), lesions=(finding("L-4"),))


def lesions(store):
    """Their IDs, which the search for similar lesions must agree on."""
    found = sorted(name for (name,) in select(open_store(store), "?id { [] a vst:Lesion ; vst:id ?id }"))
    assert found == sorted(lesion.id for past in read_precedents([store]) for lesion in past.lesions)
    return found


def confirmed(store):
    return select(open_store(store), "?value { ?lesion vst:confirmedAs ?value }")


def started(*arguments):
    command = [sys.executable, "-m", "vst_annotator", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_batch_that_was_run_again_after_a_correction_replaces_its_case(tmp_path):
    write_case(tmp_path, "a")
    grid = read_case(tmp_path / "a.nrrd").image.grid
    (tmp_path / "cases.csv").write_text("case_id,image,mask\na,a.nrrd,m.nrrd")
    eight, one = np.zeros((2, *SHAPE), np.uint8)
    eight[3:5, 5:8, 4:36:4], one[7:9, 25:30, 25:30] = 1, 1
    for labels, count in ((eight, 8), (one, 1)):
        save(tmp_path / "m.nrrd", labels, grid)
        run_batch(tmp_path / "cases.csv", tmp_path, SAMPLES / "pack", jobs=1)
        index_reports([read_report(tmp_path / "reports/a.json")], tmp_path / "store")
        assert len(lesions(tmp_path / "store")) == count


@pytest.mark.parametrize("in_one_run", [True, False])
def test_only_the_latest_draft_of_a_case_stays_whatever_the_order(tmp_path, in_one_run):
    third = replace(SECOND, id="third", created=TIME + timedelta(days=2), lesions=(finding("L-5"),))
    index_reports([third], tmp_path / "alone")
    for number, order in enumerate(permutations([FIRST, SECOND, third])):
        store = tmp_path / str(number)
        for reports in [order] if in_one_run else [[report] for report in order]:
            index_reports(reports, store)
        assert lesions(store) == ["L-5"]
        assert set(open_store(store)) == set(open_store(tmp_path / "alone"))
    assert index_reports(order, store) == {IndexOutcome.UNCHANGED: 1, IndexOutcome.STALE: 2}


def test_a_folder_of_reports_gives_the_same_precedents(tmp_path):
    write_report(FIRST, tmp_path / "a.json")
    write_report(SECOND, tmp_path / "b.json")
    assert [past.id for past in read_precedents([tmp_path])] == ["second"]


def test_an_earlier_run_under_the_same_id_is_older(tmp_path):
    outcomes = index_reports([replace(SECOND, id=FIRST.id), FIRST], tmp_path)
    assert (outcomes[IndexOutcome.STALE], lesions(tmp_path)) == (1, ["L-4"])


ELSEWHERE = replace(finding("L-4"), outline=replace(finding().outline, start=(2, 3, 7)))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (FIRST, replace(SECOND, case_id="another")),
        (FIRST, replace(SECOND, image_hash="another")),
        (FIRST, replace(SECOND, pack=replace(SECOND.pack, name="another"))),
        (FIRST, replace(SECOND, lesions=(ELSEWHERE,))),
        (replace(FIRST, lesions=(decided(finding(), "shape", "round"), *FIRST.lesions[1:])), SECOND),
    ],
)
def test_another_case_scan_pack_or_lesion_and_a_reader_s_work_all_stay(tmp_path, earlier, later):
    index_reports([earlier, later], tmp_path)
    assert lesions(tmp_path) == ["L-1", "L-2", "L-3", "L-4"]


@pytest.mark.parametrize("decisions", [1, 2])
def test_an_undone_decision_leaves_the_store_and_an_older_file_does_not_bring_it_back(tmp_path, decisions):
    reading = Reading(report_of(typical_lesion()), "Reader A")
    for term in ("shape", "density")[:decisions]:
        reading.accept("L-1", term)
    before = reading.report
    index_reports([before], tmp_path)
    reading.undo()
    assert index_reports([reading.report, before], tmp_path) == {
        IndexOutcome.UPDATED: 1,
        IndexOutcome.STALE: 1,
    }
    assert len(confirmed(tmp_path)) == decisions - 1


def test_an_undone_verdict_brings_the_lesion_back(tmp_path):
    reading = Reading(FIRST, "Reader A")
    reading.judge("L-1", Judgement.NOT_A_LESION)
    index_reports([reading.report], tmp_path)
    reading.undo()
    index_reports([reading.report], tmp_path)
    assert lesions(tmp_path) == ["L-1", "L-2", "L-3"]


def test_a_copy_that_went_on_never_replaces_a_signed_report(tmp_path):
    reading = Reading(report_of(typical_lesion()), "Reader A")
    reading.accept("L-1", "shape")
    signer = Reading(reading.report, "Reader A")
    signer.sign()
    reading.undo()
    assert index_reports([signer.report, reading.report], tmp_path)[IndexOutcome.STALE] == 1


def test_a_run_that_fails_while_it_replaces_a_report_leaves_one_of_the_two(tmp_path, monkeypatch):
    index_reports([FIRST], tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Loader, "load", Mock(side_effect=OSError("No space left")))
        with pytest.raises(OutputError, match="No space"):
            index_reports([SECOND], tmp_path)
    assert select(open_store(tmp_path), COUNT.removeprefix("SELECT")) == [("1",)]
    index_reports([SECOND], tmp_path)
    assert lesions(tmp_path) == ["L-4"]


def test_a_query_waits_for_indexing_and_then_counts_all(tmp_path):
    queries = []

    def reports():
        yield FIRST
        queries.append(started("query", "--store", tmp_path, COUNT, "--csv"))
        assert "Waiting" in queries[0].stderr.readline()
        yield replace(SECOND, case_id="another")

    index_reports(reports(), tmp_path)
    assert queries[0].communicate(timeout=60)[0].split() == ["n", "4"]


def test_queries_share_the_store_and_indexing_waits_for_them(tmp_path):
    store = tmp_path / "store"
    index_reports([FIRST], store)
    write_report(SECOND, tmp_path / "r.json")
    with locked(store):
        assert vst("query", "--store", store, COUNT, "--csv", timeout=60).stdout.split() == ["n", "3"]
        indexing = started("index", tmp_path / "r.json", "--store", store)
        assert "Waiting" in indexing.stderr.readline()
    assert "1 added" in indexing.communicate(timeout=60)[0]


@posix_only
def test_ctrl_c_stops_a_slow_query_and_leaves_no_file(tmp_path):
    index_reports([FIRST], tmp_path / "store")
    endless = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"
    with started("query", "--store", tmp_path / "store", endless, "-o", tmp_path / "out/n.csv") as query:
        try:
            process = psutil.Process(query.pid)
            while not any(file.path.endswith(LOCK_FILE) for file in process.open_files()):
                time.sleep(0.02)
            time.sleep(1)
            query.send_signal(signal.SIGINT)
            assert query.wait(5) == -signal.SIGINT
        finally:
            query.kill()
    assert not list(tmp_path.glob("out/*"))


@posix_only
@pytest.mark.parametrize(
    ("room", "is_new"), [(0, True), (100, True), (5000, True), (0, False), (200_000, False)]
)
def test_a_store_that_met_a_full_disk_is_whole_after_the_next_run(tmp_path, room, is_new):
    import resource

    store = tmp_path / "store"
    if not is_new:
        index_reports([FIRST], store)
    many = replace(SECOND, lesions=tuple(finding(f"L-{number}") for number in range(100)))
    write_report(many, tmp_path / "r.json")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    failed = vst("index", tmp_path / "r.json", "--store", store, ok=False, preexec_fn=fill_disk)
    assert "Cannot write to the store" in failed.stderr
    index_reports([many], store)
    assert len(lesions(store)) == 100


def test_a_replaced_report_leaves_of_its_study_only_what_another_report_says(tmp_path):
    def of_study(report, key, day):
        return replace(report, patient_key="P-1", study=Study(key, date(2015, 3, day), series=(Series(key),)))

    other = of_study(replace(FIRST, id="other", case_id="other"), "S-1", 1)
    first, corrected = of_study(FIRST, "S-1", 2), of_study(SECOND, "S-2", 3)
    index_reports([other, first], tmp_path / "all")
    index_reports([corrected], tmp_path / "all")
    index_reports([other, corrected], tmp_path / "final")
    assert set(open_store(tmp_path / "all")) == set(open_store(tmp_path / "final"))
