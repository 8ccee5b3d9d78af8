import logging
import multiprocessing
import re
import socket
from pathlib import Path

import pytest

import vst_annotator
from support.cohorts import dask_cluster, write_cohort
from support.mortal import square, stuck
from vst_annotator import run_batch
from vst_annotator.cohort.training import gather, recipe_of, row_mapper
from vst_annotator.errors import InputError
from vst_annotator.parallel import parallel_map, run
from vst_annotator.parallel.processes import Lost


@pytest.fixture(scope="module")
def scheduler():
    import dask

    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), dask_cluster() as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("where", ["one job", "two jobs", "dask"])
def test_an_item_that_kills_its_worker_is_named_and_the_others_finish(where, request, tmp_path):
    options = (
        {"scheduler": request.getfixturevalue("scheduler")}
        if where == "dask"
        else {"jobs": 1 + ("two" in where)}
    )
    results = list(run(square, [1, tmp_path / "once", 2, 3, 4, 5], **options))
    assert len(results) == 6
    results = dict(results)
    assert results.pop(3) is Lost.DIED
    assert results == {1: 1, tmp_path / "once": "second try", 2: 4, 4: 16, 5: 25}


@pytest.mark.parametrize("where", ["here", "dask"])
def test_items_that_hang_in_every_worker_are_stopped_and_the_others_finish(where, request):
    options = {"scheduler": request.getfixturevalue("scheduler")} if where == "dask" else {"jobs": 2}
    results = dict(run(stuck, [0, 1, 2, 4, 5], seconds=1, **options))
    assert results == {0: Lost.TIMED_OUT, 1: Lost.TIMED_OUT, 2: 4, 4: 16, 5: 25}


def test_a_crash_within_the_time_limit_is_no_hang_on_a_cluster(scheduler):
    assert dict(run(square, [2, 3], scheduler=scheduler, seconds=600)) == {2: 4, 3: Lost.DIED}


def test_results_can_be_had_in_order_and_items_are_taken_as_needed():
    assert list(parallel_map(square, range(4, 40), jobs=2)) == [n * n for n in range(4, 40)]
    items = iter(range(4, 10**9))
    results = run(square, items, jobs=2)
    next(results)
    results.close()
    assert next(items) < 10


def test_one_job_two_jobs_and_a_cluster_give_the_same_table(scheduler, tmp_path):
    table = write_cohort(tmp_path, "abcd")
    for name, options in {"one": {"jobs": 1}, "two": {"jobs": 2}, "dask": {"scheduler": scheduler}}.items():
        assert run_batch(table, tmp_path / name, **options).computed == 4
    assert len({(tmp_path / name / "lesions.csv").read_bytes() for name in ("one", "two", "dask")}) == 1


def test_training_measures_the_same_features_on_a_cluster(scheduler, tmp_path):
    header, *lines = write_cohort(tmp_path, "abc").read_text().splitlines()
    (tmp_path / "cases.csv").write_text("\n".join([f"{header},rim", *(f"{line},thin" for line in lines)]))
    here, there = (
        gather(
            [tmp_path / "cases.csv"],
            recipe_of("rim"),
            "intensity",
            map_rows=row_mapper(None, address, lambda rows, _: rows),
        )[0]
        for address in (None, scheduler)
    )
    assert [each.features for each in here] == [each.features for each in there]
    assert len({each.features["intensity_mean"] for each in there}) == 3


def test_a_cluster_that_would_give_other_pseudonyms_is_refused(scheduler, monkeypatch):
    monkeypatch.setenv("VST_SITE_SECRET", "another site")
    with pytest.raises(InputError, match="VST_SITE_SECRET"):
        list(run(square, [1], scheduler=scheduler))


def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch):
    monkeypatch.setattr("vst_annotator.parallel.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach"):
            list(run(square, [1], scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"))


def test_a_run_leaves_the_cluster_and_the_logging_as_it_found_them(scheduler):
    from distributed import Client

    level = logging.getLogger("distributed.client").level
    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        assert dict(run(square, [2, 4, 5], scheduler=scheduler, seconds=600)) == {2: 4, 4: 16, 5: 25}
        assert set(client.run(lambda: multiprocessing.current_process().daemon).values()) == {True}
    assert logging.getLogger("distributed.client").level == level != logging.CRITICAL


def test_no_other_part_of_the_engine_starts_a_process_or_a_thread():
    package = Path(vst_annotator.__file__).parent
    starts = re.compile(
        r"(?m)^ *(from|import) (joblib|concurrent|multiprocessing|distributed)|Thread\(|os\.fork"
    )
    found = {path.parent for path in package.rglob("*.py") if starts.search(path.read_text("utf-8"))}
    assert found == {package / "parallel"}
