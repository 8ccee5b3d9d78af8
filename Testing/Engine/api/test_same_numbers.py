"""The calls give what the commands write."""

import sys
from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import vst_annotator as vst
from support.command import vst as command

CASE = ("ct.nrrd", "seg.nrrd", "--role=liver=1", "--role=lesion=2")
TERMS = {"terms": ["border", "density", "rare"], "ordinal": ["density"], "seed": 3}
OPTIONS = ("--terms=border,density,rare", "--ordinal=density", "--seed=3")


def assert_written(frame, path):
    texts = dict.fromkeys(frame.select_dtypes(exclude="number"), str)
    assert_frame_equal(frame, pd.read_csv(path, dtype=texts), check_dtype=False, rtol=1e-12)


def test_the_lesion_table(report, tmp_path):
    command("annotate", *CASE, "--phase=portal", "--jobs=2", "-o", tmp_path / "a.csv")
    table = vst.lesion_table(report)
    assert_written(table, tmp_path / "a.csv")
    quantities = [name for name, term in report.terms.items() if term.scale == "number"]
    assert table[quantities].select_dtypes("number").count().sum() == table[quantities].count().sum() > 0


def test_the_feature_table(case, tmp_path):
    command("features", *CASE, "--families=shape,lbp", "-o", tmp_path / "a.csv")
    assert_written(vst.feature_table(case, ["shape", "lbp"]), tmp_path / "a.csv")


def test_the_features_of_an_image_without_a_mask(tmp_path):
    command("features", "ct1.nrrd", "--families=intensity", "-o", tmp_path / "a.csv")
    assert_written(vst.feature_table(vst.read_case("ct1.nrrd"), "intensity"), tmp_path / "a.csv")


def test_the_figures(tmp_path):
    command("evaluate", "lesions.csv", *OPTIONS, "-o", tmp_path / "a.csv")
    assert_written(vst.evaluate("lesions.csv", **TERMS).to_frame(), tmp_path / "a.csv")


def test_the_trained_pack(tmp_path):
    command("train", "lesions.csv", *OPTIONS, "-o", tmp_path / "command" / "pack")
    training = vst.train("lesions.csv", tmp_path / "pack", **TERMS)
    assert (
        training.pack.manifest == vst.load_pack(tmp_path / "command" / "pack").manifest
    )  # And its models' hash.
    assert_frame_equal(training.figures.to_frame(), vst.evaluate("lesions.csv", **TERMS).to_frame())


def test_a_pack_is_a_name_a_path_or_a_pack(case, report):
    pack = vst.load_pack("liver-ct")
    for given in ("liver-ct", pack.folder, str(pack.folder), pack):
        assert replace(vst.annotate(case, given, jobs=2), id=report.id, created=report.created) == report


def test_a_decision_stands_beside_its_proposal_and_a_refusal_has_its_reason(case):
    reading = vst.Reading.start(case, vst.load_pack("liver-ct"), "Reader A")
    reading.finish()
    reading.decide(case.lesions[0].id, "density", "hyperdense")
    answers = vst.answer_table(reading.report)
    row = answers.query("term == 'density'").iloc[0]
    assert row[["value", "status", "reader", "proposed"]].tolist() == [
        "hyperdense",
        "changed",
        "Reader A",
        "hypodense",
    ]
    unanswered = answers.query("status == 'not assessed'")
    assert len(unanswered) == unanswered["reason"].count() == unanswered["value"].isna().sum() > 0


def test_reports_of_two_packs_share_a_table_and_none_make_an_empty_one(report):
    nodule = vst.annotate(vst.read_case("ct1.nrrd", "mask1.nrrd"), "lung-nodule-ct")
    table = vst.lesion_table(iter([report, nodule]))
    assert table["spiculation_status"].notna().tolist() == [False, False, True]
    assert vst.lesion_table([]).empty


def test_without_pandas_only_the_data_frames_are_refused(report, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pandas", None)
    vst.Figures({}, {"a": "Too few."}).write_csv(tmp_path / "a.csv")
    with pytest.raises(vst.VSTError, match=r"vst-annotator\[pandas\]"):
        vst.lesion_table(report)
