import csv
import os
import subprocess
import sys
import threading
import time
import tracemalloc
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from PIL import Image

from support.cohorts import SHAPE, write_case, write_cohort
from support.command import vst
from support.damage import SAMPLES
from vst_annotator import read_case, run_batch
from vst_annotator.case.geometry import Region
from vst_annotator.cohort.batch.case import Outcome, process
from vst_annotator.cohort.batch.rows import cases_of
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.tables.table import read_table
from vst_annotator.io.volumes.writing import write_labelmap
from vst_annotator.reports.formats import read_report
from vst_annotator.review.session import Reading
from vst_annotator.review.worklist import Worklist


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "reports").glob("[!.]*")}


def test_a_bad_case_is_listed_while_the_others_finish_and_names_stay_text(tmp_path):
    names = ["../x", "=1+1", "Läsion 肝", "007", "bad"]
    table, out = write_cohort(tmp_path, names), tmp_path / "deep" / "out"
    (tmp_path / "4.nrrd").write_bytes((tmp_path / "4.nrrd").read_bytes()[:500])
    done = vst("batch", table, "-o", out, "--jobs", 1, "--also", "txt", ok=False)
    assert "bad (line 6)" in done.stderr
    assert [row["case_id"] for row in rows_of(out / "lesions.csv")] == ["../x", "'=1+1", "Läsion 肝", "007"]
    (failure,) = rows_of(out / "failures.csv")
    assert "4.nrrd" in failure["cause"]
    assert (len(contents(out)), list(out.parent.iterdir())) == (8, [out])
    write_case(tmp_path, 4)
    assert "1 computed, 4 up to date" in vst("batch", table, "-o", out).stdout
    assert not (out / "failures.csv").exists()


def test_one_bad_case_among_200_is_listed_and_199_finish(tmp_path):
    write_case(tmp_path, "good")
    (tmp_path / "bad.nrrd").write_bytes((tmp_path / "good.nrrd").read_bytes()[:500])
    lines = [f"c{number},{'bad' if number == 77 else 'good'}.nrrd,good_mask.nrrd" for number in range(200)]
    (tmp_path / "cases.csv").write_text("\n".join(["case_id,image,mask", *lines]))
    done = vst("batch", tmp_path / "cases.csv", "-o", tmp_path, "--pack", SAMPLES / "pack", ok=False)
    assert "199 computed" in done.stdout
    (failure,) = rows_of(tmp_path / "failures.csv")
    assert (failure["line"], failure["case_id"], "bad.nrrd" in failure["cause"]) == ("79", "c77", True)
    assert [row["case_id"] for row in rows_of(tmp_path / "lesions.csv")] == [
        f"c{number}" for number in range(200) if number != 77
    ]


def test_a_case_that_hangs_is_listed_while_the_others_finish(tmp_path, monkeypatch):
    def process(settings, task):
        if task.row.case_id == "stuck":
            threading.Event().wait()
        return Outcome({f"{task.row.case_id}.json": report})

    report = (SAMPLES / "report.json").read_bytes()
    monkeypatch.setattr("vst_annotator.cohort.batch.run.process", process)
    summary = run_batch(write_cohort(tmp_path, ["a", "stuck", "b"]), tmp_path, jobs=1, minutes=0.02)
    (failure,) = rows_of(tmp_path / "failures.csv")
    assert (summary.computed, failure["case_id"]) == (2, "stuck")
    assert "stopped after 0.02 minutes" in failure["cause"]


def test_the_cases_wait_on_disk_and_outlast_a_change_to_the_table(tmp_path):
    lines = [f"c{number // 2},a.nrrd,b.nrrd|c.nrrd,d.nrrd,portal" for number in range(2000)]
    (table := tmp_path / "cases.csv").write_text("\n".join(["case_id,image,mask,mask_liver,phase", *lines]))
    expected = read_table(table)[::2]
    tracemalloc.start()
    with cases_of(table, tmp_path) as cases:
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        table.unlink()
        assert list(cases) == list(cases) == expected
    assert peak_bytes < 1.5 * 10**6


def test_a_second_run_does_only_what_changed_and_keeps_decisions(tmp_path):
    table, out = write_cohort(tmp_path, ["same", "touched", "changed", "reviewed"]), tmp_path / "out"
    run_batch(table, out, exports=["txt"], jobs=1)
    reading = Reading(read_report(out / "reports/reviewed.json"), "Reader A")
    reading.decide(reading.report.lesions[0].id, "density", "hyperdense")
    reading.save(out / "reports/reviewed.json")
    before = contents(out)
    os.utime(tmp_path / "1.nrrd", (0, 0))
    write_case(tmp_path, 2, 9)
    write_case(tmp_path, 3, 9)

    summary = run_batch(table, out, jobs=1)
    assert (summary.computed, summary.up_to_date, summary.changed_since_review) == (1, 2, ["reviewed"])
    assert {name for name, _ in contents(out).items() - before.items()} == {"changed.json", "changed.txt"}
    last = rows_of(out / "lesions.csv")[-1]
    assert (last["density"], last["density_status"]) == ("hyperdense", "changed")

    damaged = before["reviewed.json"][:-50]
    (out / "reports/reviewed.json").write_bytes(damaged)
    summary = run_batch(table, out, split=False, jobs=1)
    assert (summary.computed, list(summary.failures)) == (3, ["reviewed"])
    assert contents(out)["reviewed.json"] == damaged


def test_a_killed_run_loses_and_repeats_no_finished_case_and_leaves_no_worker(tmp_path):
    table, out = write_cohort(tmp_path, range(24)), tmp_path / "out"
    command = [sys.executable, "-m", "vst_annotator", "batch", table, "-o", out, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(contents(out)) < 2 and process.poll() is None:
            time.sleep(0.005)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    _, alive = psutil.wait_procs(children, timeout=20)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    finished = contents(out)
    summary = run_batch(table, out, jobs=1)
    assert (summary.up_to_date, summary.computed) == (len(finished), 24 - len(finished))
    assert finished.items() <= contents(out).items()


def test_one_id_for_two_cases_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="lines 2 and 3"):
        run_batch(write_cohort(tmp_path, ["a", "A"]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_table_is_never_overwritten(tmp_path):
    table = write_cohort(tmp_path, "a").rename(tmp_path / "lesions.csv")
    with pytest.raises(OutputError, match="its own table"):
        run_batch(table, tmp_path)


def test_only_the_key_names_the_files_of_a_folder_per_class(tmp_path):
    films, out = tmp_path / "films", tmp_path / "out"

    def add(name):
        (films / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.arange(256, dtype=np.uint8).reshape(16, 16)).save(films / name)

    add("hand/Surname_1950.png")
    assert "case_files.csv" in vst("batch", films, "-o", out, "--also", "html", "--also", "ttl").stdout
    add("chest/Surname_1960.png")
    summary = run_batch(films, out, jobs=1)
    assert (summary.computed, summary.up_to_date) == (1, 1)
    key = {row["case_id"]: row["file"] for row in rows_of(out / "case_files.csv")}
    files = [key[row["case_id"]] for row in rows_of(out / "lesions.csv")]
    assert files == ["chest/Surname_1960.png", "hand/Surname_1950.png"]
    written = [path for path in out.rglob("*") if path.is_file()]
    assert [path.name for path in written if b"Surname" in bytes(path) + path.read_bytes()] == [
        "case_files.csv"
    ]
    assert [item.case_id for item in Worklist(films, tmp_path / "study", "Reader A").items] == list(key)


@pytest.mark.parametrize("second", ["b\u200b,b.nrrd,p2", "c,c.nrrd,P1"])
def test_ids_that_only_look_alike_are_refused_before_any_work(tmp_path, second):
    (tmp_path / "t.csv").write_text(f"case_id,image,patient_id\nb,b.nrrd,p1\n{second}\n", "utf-8")
    with pytest.raises(InputError, match="lines 2 and 3"), cases_of(tmp_path / "t.csv", tmp_path):
        pass


def test_cases_without_a_lesion_are_counted_and_named_on_every_run(tmp_path):
    table, out = write_cohort(tmp_path, ["full", "empty"]), tmp_path / "out"
    image = read_case(tmp_path / "1.nrrd").image
    write_labelmap(tmp_path / "1_mask.nrrd", image, {})
    assert run_batch(table, out, jobs=1).without_lesion == ["empty"]
    said = vst("batch", table, "-o", out).stdout
    assert "2 up to date, 0 kept as reviewed, 0 failed; 1 without a lesion" in said
    assert "lists all: empty" in said
    assert rows_of(out / "without_lesion.csv") == [{"case_id": "empty"}]
    write_case(tmp_path, 1)
    run_batch(table, out, jobs=1)
    assert not (out / "without_lesion.csv").exists()
    assert run_batch(table, out, roles=["liver=1"], jobs=1).without_lesion == ["full", "empty"]


def test_a_report_that_could_not_be_read_fails_its_case_alone_and_is_not_filed(tmp_path, monkeypatch):
    table, out = write_cohort(tmp_path, ["small", "large"]), tmp_path / "out"
    specks = np.zeros(SHAPE, bool)
    specks[::3, 5::6, 5::6] = True
    write_labelmap(tmp_path / "1_mask.nrrd", read_case(tmp_path / "1.nrrd").image, {1: Region.of(specks)})

    def with_a_low_limit(settings, task):
        with patch("vst_annotator.reports.content.MOST_BYTES", 30_000):
            return process(settings, task)

    monkeypatch.setattr("vst_annotator.cohort.batch.run.process", with_a_low_limit)
    summary = run_batch(table, out, SAMPLES / "pack", jobs=1)
    assert "at most" in summary.failures["large"][1]
    assert list(contents(out)) == ["small.json"]


def test_a_report_that_is_damaged_during_the_run_does_not_end_it(tmp_path):
    def damage(summary):
        if summary.computed == 2:
            (tmp_path / "reports/a.json").write_text("{")

    summary = run_batch(write_cohort(tmp_path, "ab"), tmp_path, SAMPLES / "pack", jobs=1, on_progress=damage)
    assert list(summary.failures) == ["a"]
    assert [row["case_id"] for row in rows_of(tmp_path / "lesions.csv")] == ["b"]
