"""The features of a whole table, their stability, and their settings in a pack."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import vst_annotator as api
from support.cohorts import dask_cluster
from support.command import vst
from support.nodules import nodule, write_nodule_table, write_volume
from vst_annotator.cohort.features import run, worker
from vst_annotator.cohort.features.stability import intraclass_correlation
from vst_annotator.errors import VSTError
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.packs.models import model_of
from vst_annotator.packs.subject import Subject
from vst_annotator.parallel.processes import Lost


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rewrite(table, rows):
    write_csv(table, list(rows[0]), rows)


@pytest.fixture
def table(tmp_path):
    return write_nodule_table(tmp_path, 4)


@pytest.fixture
def in_process(monkeypatch):
    """Does the workers' tasks here, which is quicker."""
    monkeypatch.setattr(run.parallel, "run", lambda work, tasks, *_: ((task, work(task)) for task in tasks))


def test_a_table_gives_what_each_image_gives_with_its_other_columns(table, tmp_path):
    options = ("--families", "ibsi,shape", "--bin-width", 25, "--resample", 2, "--range", "-1000,400")
    done = vst("features", table, *options, "--jobs", 2, "-o", tmp_path / "all.csv")
    files = (tmp_path / "ct3.nrrd", tmp_path / "mask3.nrrd", "--case-id", "003", "--families", "ibsi,shape")
    vst("features", *files, "--settings", tmp_path / "all.settings.json", "-o", tmp_path / "one.csv")
    rows, (alone,) = rows_of(tmp_path / "all.csv"), rows_of(tmp_path / "one.csv")
    assert "4 rows: 4 computed" in done.stdout
    assert [(row["case_id"], row["patient_id"], row["border"]) for row in rows[2:]] == [
        ("002", "P1", "smooth"),
        ("003", "P1", "lobed"),
    ]
    assert alone.items() <= rows[3].items()
    record = json.loads((tmp_path / "all.settings.json").read_text("utf-8"))
    assert (record["version"], record["families"]) == (api.__version__, ["ibsi", "shape"])
    assert "resampled to 2 mm" in record["methods"]


def test_a_bad_row_is_listed_and_the_others_are_written(table, tmp_path):
    (tmp_path / "ct1.nrrd").write_text("cut short")
    (tmp_path / "mask2.nrrd").unlink()
    done = vst("features", table, "--jobs", 1, "-o", tmp_path / "out.csv", ok=False)
    assert [row["case_id"] for row in rows_of(tmp_path / "out.csv")] == ["000", "003"]
    assert [row["line"] for row in rows_of(tmp_path / "out.failures.csv")] == ["3", "4"]
    assert "002 (line 4): Cannot read" in done.stderr


@pytest.mark.usefixtures("in_process")
def test_a_second_run_measures_only_what_changed(table, tmp_path):
    output = tmp_path / "out.csv"
    api.run_features(table, output)
    first = output.read_bytes()
    assert (api.run_features(table, output).up_to_date, output.read_bytes()) == (4, first)
    shutil.copy(tmp_path / "mask0.nrrd", tmp_path / "mask1.nrrd")
    rewrite(table, [row | {"border": "relabelled"} for row in reversed(rows_of(table))])
    assert str(api.run_features(table, output)) == "4 rows: 1 computed, 3 up to date, 0 failed"
    assert rows_of(output)[0].items() >= {"case_id": "003", "border": "relabelled"}.items()
    assert api.run_features(table, output, settings=api.FeatureSettings(bins=8)).computed == 4


@pytest.mark.usefixtures("in_process")
def test_an_interrupted_run_resumes(table, tmp_path):
    def interrupt(summary):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.run_features(table, tmp_path / "out.csv", jobs=1, on_progress=interrupt)
    assert str(api.run_features(table, tmp_path / "out.csv")) == "4 rows: 2 computed, 2 up to date, 0 failed"


def test_a_row_that_kills_its_worker_does_not_take_its_chunk_along(table, tmp_path, monkeypatch):
    def fatal(work, tasks, *_):
        for task in tasks:
            yield task, Lost.DIED if "001" in [row.case_id for row in task.values()] else work(task)

    monkeypatch.setattr(run.parallel, "run", fatal)
    summary = api.run_features(table, tmp_path / "out.csv", jobs=1)
    assert (summary.computed, [case_id for _, case_id, _ in summary.failures]) == (3, ["001"])


@pytest.mark.usefixtures("in_process")
def test_a_bug_on_one_case_does_not_take_its_chunk_along(table, tmp_path, monkeypatch):
    def faulty(cases, families, feature_rows=worker.feature_rows):
        return 1 / 0 if "002" in [case.id for case in cases] else feature_rows(cases, families)

    monkeypatch.setattr(worker, "feature_rows", faulty)
    summary = api.run_features(table, tmp_path / "out.csv", jobs=1)
    assert summary.failures == [(4, "002", "Unexpected ZeroDivisionError: division by zero")]


@pytest.mark.usefixtures("in_process")
def test_each_island_of_each_reader_has_a_row_and_no_column_is_lost(tmp_path):
    voxels, mask = nodule()
    spotted = mask.copy()
    spotted[0, 0, 0] = True
    image = write_volume(tmp_path / "ct.nrrd", voxels)
    rows = [
        {"case_id": "a", "image": image, "mask": write_volume(tmp_path / f"{reader}.nrrd", outline)}
        | {"reader": reader, "segment": "VII", "Comment": "=1+1"}
        for reader, outline in (("x", mask), ("y", spotted))
    ]
    rewrite(tmp_path / "table.csv", rows)
    api.run_features(tmp_path / "table.csv", tmp_path / "out.csv", "ibsi")
    found = rows_of(tmp_path / "out.csv")
    assert [row["reader"] for row in found] == ["x", "y", "y"]
    assert [found[2][column] for column in ("voxel_count", "table_segment", "Comment")] == [
        "1",
        "VII",
        "'=1+1",
    ]


def test_a_cluster_gives_the_same_table(table, tmp_path):
    with dask_cluster() as cluster:
        api.run_features(table, tmp_path / "dask.csv", scheduler=cluster.scheduler_address)
    api.run_features(table, tmp_path / "here.csv", jobs=1)
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_mistakes_are_refused_before_any_work(table, tmp_path):
    before = sorted(tmp_path.iterdir())
    for arguments, message in (
        (["-o", table], "one of the inputs"),
        ([tmp_path / "mask0.nrrd", "-o", tmp_path / "out.csv"], "names its own masks"),
        (["--bins", 8, "--bin-width", 25, "-o", tmp_path / "out.csv"], "--bins or --bin-width"),
        (["--role", "tumour_x=1", "-o", tmp_path / "out.csv"], "is not a role"),
    ):
        assert message in vst("features", table, *arguments, ok=False).stderr
    assert sorted(tmp_path.iterdir()) == before


def test_the_icc_is_that_of_shrout_and_fleiss():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    columns = np.stack([ratings, ratings * 0 + 0.1, ratings * 0 + np.arange(6)[:, None]], axis=2)
    lesions = [*columns, np.array([[5, 0.1, 9], [np.nan] * 3])]  # The last has only one value.
    icc, low, high, subjects, outlines = intraclass_correlation(lesions)
    assert (icc[0], low[0], high[0]) == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert (subjects[0], outlines[0], icc[2]) == (6, 24, 1)
    assert np.isnan(icc[1])


def test_readers_who_agree_on_the_centre_but_not_the_size_give_a_stable_peak(table, tmp_path):
    rows = rows_of(table)
    with pytest.raises(VSTError, match="two readers"):
        api.feature_stability(table, jobs=1)
    small = write_volume(tmp_path / "small.nrrd", nodule(3)[1])
    rewrite(table, [*rows, *(row | {"mask": small} for row in rows)])
    vst("stability", table, "--jobs", 1, "-o", tmp_path / "icc.csv")
    found = {row["feature"]: row for row in rows_of(tmp_path / "icc.csv")}
    assert float(found["intensity_median"]["icc"]) > 0.95
    assert float(found["shape_voxel_volume_mm3"]["icc"]) < 0.1
    assert (found["intensity_median"]["lesions"], found["intensity_median"]["outlines"]) == ("4", "8")


def test_disturbed_outlines_follow_the_seed(table):
    first, again, other = (
        api.feature_stability(table, "shape", disturb=4, seed=n, jobs=1) for n in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert 0.5 < first["icc"][0] < 1
    assert "seed was 1" in first.attrs["methods"]


def test_a_pack_keeps_its_settings_and_annotates_with_them(tmp_path):
    table, folder = write_nodule_table(tmp_path), tmp_path / "pack"
    options = ("--families", "intensity,ibsi", "--bin-width", 50, "--resample", 1.5, "--seed", 7)
    options += ("--aggregation", "3d-averaged")
    vst("train", table, "--terms", "density", *options, "-o", folder)
    record, pack = json.loads((folder / "features.json").read_text("utf-8")), api.load_pack(folder)
    assert (record["seed"], record["settings"]["bin_width"]) == (7, 50)
    assert "fixed bin width of 50" in (folder / "card.html").read_text("utf-8")

    case = api.read_case(tmp_path / "ct2.nrrd", tmp_path / "mask2.nrrd")
    settings = api.FeatureSettings(bin_width=50, resample=1.5, aggregation="3d-averaged")
    expected = api.extract_features(case, case.lesions[0], "ibsi", settings)["ibsi_glcm_contrast_ACUI"]
    (name,) = (name for name in model_of(pack, "density").features if name.endswith("ACUI"))
    assert Subject(case, pack).of(case.lesions[0]).features[name] == expected
    report = api.annotate(case, pack)
    assert report.lesions[0].answers["density"].value == "3"

    reviewed = replace(report, lesions=(replace(report.lesions[0], features={name: expected}),))
    api.write_report(reviewed, tmp_path / "report.ttl")
    assert api.read_report(tmp_path / "report.ttl").lesions[0].features == {name: expected}
