"""`vst evaluate` with a finished pack, its predictions and its plots."""

import csv

import numpy as np
import pytest
from sklearn import metrics

import vst_annotator
from support.command import vst
from support.nodules import write_nodule_table
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import write_csv


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_nodule_table(tmp_path_factory.mktemp("nodules"), 44)


def part(table, name, rows):
    write_csv(table.with_name(name), list(rows[0]), rows)
    return table.with_name(name)


@pytest.fixture(scope="module")
def pack(table):
    first = part(table, "first.csv", rows_of(table)[:30])
    return vst_annotator.train(first, table.with_name("pack"), terms="border,density", ordinal="density").pack


def test_a_pack_is_scored_on_new_patients_only_with_the_answers_of_annotate(table, pack, tmp_path):
    files = [tmp_path / name for name in ("figures.csv", "predictions.csv", "plots.html")]
    done = vst(
        "evaluate",
        table,
        "--pack",
        pack.folder,
        "-o",
        files[0],
        "--predictions",
        files[1],
        "--plots",
        files[2],
    )
    assert "as it learned from them: 30 lesions of 15 patients" in done.stdout
    assert {row["term"]: row["n"] for row in rows_of(files[0])} == {"border": "14", "density": "14"}
    page = files[2].read_text("utf-8")
    assert page.count("<img") == 2
    assert f"Sensitivity for “{rows_of(files[0])[0]['positive_value']}”" in page
    for row, source in zip(rows_of(files[1]), rows_of(table)[30:], strict=True):
        case = vst_annotator.read_case(table.with_name(source["image"]), table.with_name(source["mask"]))
        proposal = vst_annotator.annotate(case, pack).lesions[0].answers["border"].proposal
        assert (row["case_id"], row["border_label"], row["border"]) == (
            source["case_id"],
            source["border"],
            proposal.value,
        )
        if proposal.values:
            assert float(row[f"border_probability_{proposal.value}"]) == pytest.approx(
                proposal.probability, abs=1e-3
            )


def test_a_patient_whom_the_pack_knows_under_another_name_is_left_out_whole(table, pack):
    rows = rows_of(table)
    renamed = [row | {"case_id": f"x{n}", "patient_id": "Other"} for n, row in enumerate((rows[0], rows[30]))]
    figures = vst_annotator.evaluate(part(table, "mixed.csv", renamed + rows[32:]), pack=pack, terms="border")
    assert figures.evaluations["border"].count == 12


def test_a_pack_is_not_scored_on_its_own_patients_or_with_a_learner(table, pack):
    with pytest.raises(InputError, match="learned from all"):
        vst_annotator.evaluate(table.with_name("first.csv"), pack=pack)
    with pytest.raises(InputError, match="brings its own"):
        vst_annotator.evaluate(table, pack=pack, learner="forest")
    with pytest.raises(InputError, match='no term "rare"'):
        vst_annotator.evaluate(table, pack=pack, terms="rare")


def test_measured_terms_of_a_pack_are_scored_too(data, tmp_path):
    files = {
        name: data / "liver-ct" / f"crlm_1100_{suffix}.nrrd"
        for name, suffix in (("image", "ct"), ("mask", "seg"))
    }
    write_csv(
        tmp_path / "a.csv", ["case_id", *files, "density"], [files | {"case_id": "a", "density": "hypodense"}]
    )
    liver = vst_annotator.load_pack("liver-ct")
    roles = {"liver": 1, "lesion": 2}
    figures = vst_annotator.evaluate(tmp_path / "a.csv", pack=liver, roles=roles)
    assert figures.evaluations["density"].figures["accuracy"].value == 1


def test_the_figures_can_be_recomputed_from_the_predictions(table, tmp_path):
    rows = rows_of(table)
    noisy = [row | {"border": "lobed"} if index % 5 == 0 else row for index, row in enumerate(rows)]
    figures = vst_annotator.evaluate(
        part(table, "noisy.csv", noisy), terms="border,density", ordinal="density"
    )
    figures.write_predictions(tmp_path / "a.csv")
    said = rows_of(tmp_path / "a.csv")
    assert [row["case_id"] for row in said] == [row["case_id"] for row in rows]
    patients_folds = {(source["patient_id"], row["fold"]) for source, row in zip(rows, said, strict=True)}
    assert (len(patients_folds), len({fold for _, fold in patients_folds})) == (22, 5)

    found, (truth, answers) = (
        figures.evaluations["border"],
        ([row[c] for row in said] for c in ("border_label", "border")),
    )
    positive, negative = "smooth", "lobed"
    assert found.positive_value == positive
    recalls = metrics.recall_score(truth, answers, labels=[positive, negative], average=None)
    assert [found.figures[name].value for name in ("sensitivity", "specificity")] == pytest.approx(recalls)
    false_rate, true_rate = found.by_value[positive].roc.T
    assert np.trapezoid(true_rate, false_rate) == pytest.approx(found.figures["auc"].value)
